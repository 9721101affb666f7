/* Hands overflow interrupts and NMIs to the drivers, and accounts for every one. */
#pragma once

#include "drivers/pmu/pmu.h"

/*
 * An interrupt names no source, and one handler run can serve several overflows. So each extra
 * overflow served adds a credit, as does a stop that clears a pending overflow. An interrupt that
 * finds no overflow uses up a credit and counts as late; if there is no credit, it counts as
 * unknown.
 */
struct irq_stats {
	uint64_t claimed, late, unknown;
};

/* One for each CPU. Handlers write it, so the rest of that CPU reads it as volatile. */
struct pmu_irq {
	struct pmu *first; /* the handler polls it and its siblings, if they are routed */
	/* If set, it runs in place of the drivers, and returns how many overflows it served. */
	unsigned int (*intercept)(void *context, const struct frame *frame, enum irq irq);
	void *context;
	uint64_t taken, limit;	   /* interrupts and NMIs; one past the limit is a storm */
	uint64_t served;	   /* overflows */
	struct irq_stats stats[2]; /* [1] is for NMIs */
	uint64_t credits[2];
	bool draining; /* between tests, an interrupt that finds nothing is late */

	/* Set by pmu_irq_warn(), for the report. */
	const char *warning;
	struct register_dump warning_dump;
};

/* Call on each CPU while the boot CPU waits. After a storm, the hook runs with the PMUs masked. */
void pmu_irq_init(void (*storm_hook)(const struct frame *frame));
volatile struct pmu_irq *pmu_irq_of(unsigned int cpu);
/* Clears this CPU's statistics, and serves `pmu` (may be NULL) for at most `limit` interrupts. */
void pmu_irq_attach(struct pmu *pmu, uint64_t limit);
/* Call before a write that may clear an overflow whose interrupt is still to arrive. */
void pmu_irq_add_credit(struct pmu *pmu);
/* Call once the longest interrupt latency has passed. */
void pmu_irq_expire_credits(void);
/* Has the report print the text and the registers as they are now. Safe in an NMI. */
void pmu_irq_warn(struct pmu *pmu, const char *warning);
