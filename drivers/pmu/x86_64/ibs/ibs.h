/*
 * AMD APM vol. 2, "Instruction-Based Sampling". The fetch unit is counter 0, and the op unit is
 * counter 1. Neither has a privilege filter, and each always interrupts.
 */
#pragma once

#include <stdatomic.h>

#include "drivers/pmu/x86_64/counters.h"

#define IBS_CAPABILITIES      CPUID_EAX(0x8000001b)
#define IBS_CAP_FLAGS_VALID   BIT(0)
#define IBS_CAP_FETCH	      BIT(1)
#define IBS_CAP_OP	      BIT(2)
#define IBS_CAP_OP_COUNT      BIT(3) /* it can be read and written */
#define IBS_CAP_COUNT_OPS     BIT(4)
#define IBS_CAP_BRANCH_TARGET BIT(5)
#define IBS_CAP_LONG_PERIOD   BIT(6)
#define IBS_CAP_RIP_INVALID   BIT(7)
#define IBS_CAP_FETCH_EXTD    BIT(9)
#define IBS_CAP_OP_DATA4      BIT(10)
#define IBS_CAP_L3_FILTER     BIT(11)

#define IBS_MAX_CNT BITS(15, 0) /* of both controls, in steps */

#define IBS_FETCH_CTL	       MSR(0xc0011030)
#define IBS_FETCH_CNT	       BITS(31, 16) /* in steps */
#define IBS_FETCH_EN	       BIT(48)
#define IBS_FETCH_VAL	       BIT(49)
#define IBS_FETCH_RAND_EN      BIT(57)
#define IBS_FETCH_L3_MISS_ONLY BIT(59)
#define IBS_FETCH_LINADDR      MSR(0xc0011031)
#define IBS_FETCH_PHYSADDR     MSR(0xc0011032)
#define IBS_OP_CTL	       MSR(0xc0011033)
#define IBS_OP_L3_MISS_ONLY    BIT(16)
#define IBS_OP_EN	       BIT(17)
#define IBS_OP_VAL	       BIT(18)
#define IBS_OP_CNT_CTL	       BIT(19)	    /* counts dispatched ops, not cycles */
#define IBS_OP_MAX_CNT_EXT     BITS(26, 20) /* the same bits of the period */
#define IBS_OP_CUR_CNT	       BITS(58, 32)
#define IBS_OP_CUR_CNT_RANDOM  BITS(38, 32)
#define IBS_OP_RIP	       MSR(0xc0011034)
#define IBS_OP_DATA	       MSR(0xc0011035)
#define IBS_OP_BRANCH_TAKEN    BIT(35)
#define IBS_OP_BRANCH	       BIT(37)
#define IBS_OP_RIP_INVALID     BIT(38)
#define IBS_OP_DATA2	       MSR(0xc0011036)
#define IBS_OP_DATA3	       MSR(0xc0011037)
#define IBS_OP_LOAD	       BIT(0)
#define IBS_OP_STORE	       BIT(1)
#define IBS_OP_LINADDR_VALID   BIT(17)
#define IBS_DC_LINADDR	       MSR(0xc0011038)
#define IBS_DC_PHYSADDR	       MSR(0xc0011039)
#define IBS_CTL		       MSR(0xc001103a)
#define IBS_CTL_LVT_OFFSET     BITS(3, 0)
#define IBS_CTL_OFFSET_VALID   BIT(8)
#define IBS_BR_TARGET	       MSR(0xc001103b)
#define IBS_FETCH_CTL_EXTD     MSR(0xc001103c)
#define IBS_OP_DATA4	       MSR(0xc001103d)

/* AMD APM vol. 2, "Extended Interrupt Local Vector Table Registers". */
#define APIC_EXTENDED_LVT(n) APIC(0x500 + 0x10 * (n))

#define IBS_PERIOD_STEP	 16
#define IBS_RECORD_LIMIT 9

enum ibs_unit_id { IBS_FETCH, IBS_OP, IBS_UNITS };

/* What sample->record points at. A short record ends with the address, or with op data. */
struct ibs_record {
	uint32_t capabilities;
	unsigned int count;
	uint64_t value[IBS_RECORD_LIMIT]; /* of the registers that ibs_unit.record_regs lists */
};

enum ibs_slot { IBS_SLOT_CONTROL, IBS_SLOT_ADDRESS, IBS_SLOT_OP_DATA };

enum ibs_flag { IBS_STARTED = BIT(0), IBS_STOPPING = BIT(1) };

struct ibs_unit {
	struct pmu *pmu;
	enum ibs_unit_id id;
	reg_t control;
	uint64_t enable, valid;
	uint64_t options; /* the control bits that the code of EVENT_RAW may have */
	reg_t record_regs[IBS_RECORD_LIMIT];
	unsigned int record_size;

	bool full_records; /* the user's choice; reset() clears it */
	uint64_t config;   /* the options in use */
	_Atomic uint64_t *flags;
	volatile bool serving, throttled;

	/*
	 * The hardware restarts its count at each sample, so what is left of the period is kept
	 * here.
	 */
	volatile uint64_t period, counted, hw_period;
	volatile int64_t left;
	volatile uint64_t hw_periods, stops, dropped;
};

/* Enable and valid share a register and the NMI comes late, so these three must match. */
struct ibs_protocol {
	const char *name;
	void (*start)(struct ibs_unit *unit);
	void (*stop)(struct ibs_unit *unit);
	bool (*serve)(struct ibs_unit *unit, const struct frame *frame); /* true claims the NMI */
};

/* The race-free protocol, called E in the manual. Tests may swap it; reset() puts it back. */
extern const struct ibs_protocol ibs_race_free_protocol;

struct ibs_pmu {
	struct x86_pmu x86; /* for the CPU's model alone */
	uint32_t capabilities;
	unsigned int lvt_count;
	reg_t lvt;		 /* 0 if there is none that we may use */
	const char *lvt_problem; /* and why not */
	const struct ibs_protocol *protocol;
	struct ibs_unit unit[IBS_UNITS];
	_Atomic uint64_t flags[IBS_UNITS]; /* side by side, so that a test can watch both */
};

static inline struct ibs_pmu *ibs_of(struct pmu *pmu)
{
	return pmu->state;
}

/* Each returns whether the flag was set before. */
static inline bool ibs_set_flag(struct ibs_unit *unit, uint64_t flag)
{
	return atomic_fetch_or(unit->flags, flag) & flag;
}

static inline bool ibs_clear_flag(struct ibs_unit *unit, uint64_t flag)
{
	return atomic_fetch_and(unit->flags, ~flag) & flag;
}

static inline bool ibs_has_flag(struct ibs_unit *unit, uint64_t flag)
{
	return atomic_load(unit->flags) & flag;
}

/* Convert between numbers of events and the fields of a control register. */
uint64_t ibs_period_bits(const struct ibs_unit *unit, uint64_t period);
uint64_t ibs_period_of(const struct ibs_unit *unit, uint64_t control);
uint64_t ibs_count_bits(const struct ibs_unit *unit, uint64_t count);
uint64_t ibs_count_of(const struct ibs_unit *unit, uint64_t control);

/* The steps that a protocol is made of. `control` is a copy of the register. */

/* Starts the next hardware period. `control` is that of the sample just served, or 0. */
void ibs_enable(struct ibs_unit *unit, uint64_t control);
/* Writes `control`, in which enable and the maximum are clear, to a unit that may be running. */
void ibs_disable(struct ibs_unit *unit, uint64_t control);
/* Events in the current hardware period. 0 while its sample is served: they are counted then. */
uint64_t ibs_progress(const struct ibs_unit *unit, uint64_t control);
void ibs_account(struct ibs_unit *unit, uint64_t events);
/* Hands a valid sample to the listener. False if that throttled the unit. */
bool ibs_deliver(struct ibs_unit *unit, uint64_t control, const struct frame *frame);

/* For probe(). */
void ibs_list_record(struct ibs_unit *unit, uint32_t capabilities);
/* For claim(): finds the LVT entry, or says in `lvt_problem` why there is none. */
void ibs_find_lvt(struct pmu *pmu);
bool ibs_route(struct pmu *pmu, enum delivery delivery);
