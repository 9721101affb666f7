/*
 * What the x86 core PMUs share: a select and a count for each counter, global registers on the
 * later ones, and LVTPC. A driver's probe() fills in the layout, and the operations here do the
 * rest.
 */
#pragma once

#include "drivers/pmu/errata.h"

/* Intel SDM vol. 3B, "Architectural Performance Monitoring Version 1". AMD and KNC agree. */
#define EVTSEL_EVENT BITS(7, 0)
#define EVTSEL_UMASK BITS(15, 8)
#define EVTSEL_USR   BIT(16)
#define EVTSEL_OS    BIT(17)
#define EVTSEL_EDGE  BIT(18)
#define EVTSEL_INT   BIT(20)
#define EVTSEL_EN    BIT(22)
#define EVTSEL_INV   BIT(23)
#define EVTSEL_CMASK BITS(31, 24)

#define EVENT_CODE(event, umask) ((uint64_t)(event) | (uint64_t)(umask) << 8)

/* Intel SDM vol. 3A, "Local Vector Table". */
#define APIC_LVTPC   APIC(0x340)
#define LVT_VECTOR   BITS(7, 0)
#define LVT_MODE     BITS(10, 8)
#define LVT_MODE_NMI BIT(10)
#define LVT_MASKED   BIT(16)

/* Intel SDM vol. 2A, "CPUID", leaf 1AH. */
#define CORE_ID		CPUID_EAX(0x1a)
#define CORE_TYPE	BITS(31, 24)
#define CORE_TYPE_SMALL 0x20
#define CORE_TYPE_BIG	0x40

#define CR4_PCE BIT(8)

#define X86_COUNTER_LIMIT 40 /* 32 general and 8 fixed */

/* One counter's registers. A fixed counter shares its select, and lacks `enable` and `event`. */
struct x86_counter {
	reg_t select, count;
	uint64_t enable, user, kernel, interrupt, event;
	uint64_t field; /* the bits of the select that are this counter's */
};

/* The start of the state of each such driver. */
struct x86_pmu {
	struct x86_counter layout[X86_COUNTER_LIMIT];
	reg_t control, status, acknowledge, set_status; /* 0 where absent */
	uint64_t status_extras; /* bits that are no overflow: acknowledged, never claimed */
	uint64_t status_legal;	/* bits that a healthy machine may set without software's doing */
	bool unmask_lvt;	/* LVTPC may mask itself on delivery */
	struct cpu_model model;

	/* Since the last reset, for x86_stray_status(). */
	uint64_t programmed;	/* the counters that were selected or armed */
	uint64_t status_caused; /* whoever enables a source of a status bit adds the bit here */
	volatile uint64_t status_served; /* the bits that the handler has cleared */

	uint64_t lvt;
	uint64_t may_echo; /* sticky counters whose overflow has been served */
	uint64_t armed;	   /* without a status register: the counters that have a period */
	volatile uint64_t throttled; /* by x86_throttle(), until the next select() */
	/* While the handler holds all counters stopped, start() and stop() change `resume`. */
	volatile bool paused;
	volatile uint64_t resume;
	volatile uint64_t passes, times_stuck; /* of the handler's loop */
};

static inline struct x86_pmu *x86_of(struct pmu *pmu)
{
	return pmu->state;
}

/* A counter with the usual select layout. `event` is its event and unit mask bits. */
struct x86_counter x86_general_counter(reg_t select, reg_t count, uint64_t event);
/* Reads the vendor, family, model, kind of core and hypervisor bit. */
void x86_identify(struct pmu *pmu);
/* Returns 0 for a leaf past the highest, for which Intel CPUs return the highest leaf's data. */
uint64_t x86_cpuid(struct pmu *pmu, reg_t word);
/* Adds counter n, of which a write can set `write_bits`, and notes whether it is running. */
void x86_add_counter(struct pmu *pmu, unsigned int n, struct x86_counter layout, unsigned int width,
		     unsigned int write_bits);
/* The end of probe(): capabilities, LVTPC and errata. */
void x86_finish_probe(struct pmu *pmu);

void x86_reset(struct pmu *pmu);
bool x86_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec);
void x86_arm(struct pmu *pmu, unsigned int n, uint64_t period);
uint64_t x86_read(struct pmu *pmu, unsigned int n);
void x86_start(struct pmu *pmu, uint64_t counters);
void x86_stop(struct pmu *pmu, uint64_t counters);
struct gate x86_gate(struct pmu *pmu, uint64_t counters);
uint64_t x86_overflowed(struct pmu *pmu);
void x86_acknowledge(struct pmu *pmu, uint64_t counters);
struct stray_status x86_stray_status(struct pmu *pmu);
bool x86_route(struct pmu *pmu, enum delivery delivery);
unsigned int x86_interrupt(struct pmu *pmu, const struct frame *frame);
struct reg_field x86_control_field(struct pmu *pmu, unsigned int n, enum control control);
/* Turns counter n off in its own select, whatever the global control says. */
void x86_throttle(struct pmu *pmu, unsigned int n);

#define X86_CAPS                                                                                  \
	(CAN_COUNT | CAN_GATE | CAN_GATE_MANY | CAN_FILTER | CAN_FLAG | CAN_INTERRUPT | CAN_NMI | \
	 CAN_READ_IN_USER | CAN_STEP | CAN_HOLD_ANY_CODE)

#define X86_OPERATIONS                                                                        \
	.space = SPACE_MSR, .select = x86_select, .arm = x86_arm, .read = x86_read,           \
	.start = x86_start, .stop = x86_stop, .gate = x86_gate, .overflowed = x86_overflowed, \
	.acknowledge = x86_acknowledge, .route = x86_route, .interrupt = x86_interrupt,       \
	.field = x86_control_field, .stray_status = x86_stray_status
