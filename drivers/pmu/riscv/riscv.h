/* The driver's view of a hart and its firmware. Counters are numbered by their SBI index. */
#pragma once

#include "drivers/pmu/riscv/sbi.h"

/*
 * S-mode can only read a counter, so the driver offers the tests registers of its own, and turns
 * each write into calls. They never reach the interface below the driver.
 */
#define RISCV_REGISTER(kind, n) REG(SPACE_HART, BIT(32) | (kind) << 8 | (n))
#define RISCV_COUNT(n)		RISCV_REGISTER(0, n)
#define RISCV_CONTROL(n)	RISCV_REGISTER(1, n)
#define RISCV_CONTROL_EVENT	BITS(19, 0)
#define RISCV_CONTROL_KERNEL	BIT(32)
#define RISCV_CONTROL_USER	BIT(33)
#define RISCV_CONTROL_INTERRUPT BIT(34)
#define RISCV_CONTROL_STARTED	BIT(35)
#define RISCV_OVERFLOWS		RISCV_REGISTER(2, 0) /* write 1 to clear */

struct riscv_counter {
	uint8_t number; /* of its CSR, from CYCLE up */
	uint8_t width;
	uint16_t takes;	  /* BIT(EVENT_...) for each that the firmware accepts on it */
	uint64_t control; /* RISCV_CONTROL() */
	uint64_t data;	  /* of a raw event */
	uint64_t value;	  /* as last loaded, or to be loaded */
};

struct riscv {
	struct pmu *pmu;
	struct pmu_io io, *direct;

	uint64_t version, extensions, indexes; /* `indexes` is the firmware's number of counters */
	uint64_t hardware, firmware;	       /* counters */
	uint64_t programmable;		       /* hardware counters other than cycle and instret */
	struct riscv_counter counter[COUNTER_LIMIT];

	uint64_t configured; /* by anybody, and not yet released */
	bool page_was_set;
	uint64_t bound;	    /* the firmware has the event and filters of `control` */
	uint64_t loaded;    /* the count is in the CSR, and not in `value` */
	uint64_t running;   /* started at the firmware */
	uint64_t watched;   /* started since the last acknowledgement, so OF means an overflow */
	uint64_t overflows; /* seen and not acknowledged. A start clears OF, so it cannot keep them
			     */
	uint64_t started, interrupting, throttled;
	bool frozen, routed, lcofie;
};

static inline struct riscv *riscv_of(const struct pmu *pmu)
{
	return pmu->state;
}

static inline bool riscv_sbi_since(const struct pmu *pmu, unsigned int major)
{
	return field_get(SBI_MAJOR, riscv_of(pmu)->version) >= major;
}

static inline reg_t riscv_csr_of(const struct pmu *pmu, unsigned int n)
{
	return HPMCOUNTER(riscv_of(pmu)->counter[n].number);
}

/* The driver's probe() and claim(). */
const char *riscv_probe(struct pmu *pmu);
const char *riscv_claim(struct pmu *pmu);

/* counters.c */
void riscv_reset(struct pmu *pmu);
/* Gives the firmware the counter's settings, unless it has them. False if it refuses. */
bool riscv_bind(struct pmu *pmu, unsigned int n);
uint64_t riscv_count(struct pmu *pmu, unsigned int n);
/* With `now`, a stopped counter is loaded at once if that cannot make it count. */
void riscv_set_count(struct pmu *pmu, unsigned int n, uint64_t value, bool now);
/* Returns false if the firmware refuses the event on that counter. */
bool riscv_set_control(struct pmu *pmu, unsigned int n, uint64_t control, uint64_t data);
void riscv_start(struct pmu *pmu, uint64_t counters);
void riscv_stop(struct pmu *pmu, uint64_t counters);
uint64_t riscv_overflowed(struct pmu *pmu);
void riscv_acknowledge(struct pmu *pmu, uint64_t counters);
bool riscv_route(struct pmu *pmu, enum delivery delivery);
unsigned int riscv_interrupt(struct pmu *pmu, const struct frame *frame);

/* registers.c. Puts the driver's registers between pmu->io and its users. */
void riscv_add_registers(struct pmu *pmu);
