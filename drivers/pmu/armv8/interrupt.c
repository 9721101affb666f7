/* The overflow handler. The line is a level, so the flags are cleared before it returns. */
#include "drivers/pmu/armv8/armv8.h"
#include "drivers/pmu/irq.h"

static void call_listeners(struct pmu *pmu, const struct frame *frame, uint64_t due)
{
	const struct sample sample = { .frame = frame, .pc = frame->pc };

	for_each_bit(n, due) {
		if (!pmu_overflow(pmu, n, &sample)) {
			armv8_of(pmu)->throttled |= BIT(n);
			pmu_write(pmu, PMCNTENCLR_EL0, BIT(n));
		}
	}
}

/*
 * An edge stays latched after its flag is cleared, and a second overflow while the line is high
 * makes none. The latch is cleared before the flags are read, so that no overflow falls between.
 */
void armv8_resample_edge(struct pmu *pmu)
{
	const struct armv8 *arm = armv8_of(pmu);

	if (!arm->line_is_edge)
		return;
	pmu_write(pmu, LINE_LATCH(arm->line), 0);
	if (pmu_read(pmu, PMOVSSET_EL0) & pmu_read(pmu, PMINTENSET_EL1) & pmu->usable)
		pmu_write(pmu, LINE_LATCH(arm->line), 1);
}

/* The flags are read once, and exactly those are cleared: a later one keeps the line high. */
unsigned int armv8_interrupt(struct pmu *pmu, const struct frame *frame)
{
	struct armv8 *arm = armv8_of(pmu);
	uint64_t due = pmu_read(pmu, PMOVSSET_EL0) & pmu->usable;

	if (!due) {
		/* The GIC may see the line fall late, so one empty interrupt may follow a clear. */
		if (arm->line_may_linger)
			pmu_irq_add_credit(pmu);
		arm->line_may_linger = false;
		return 0;
	}
	pmu_write(pmu, PMOVSCLR_EL0, due);
	arm->line_may_linger = true;
	if (pmu->held) {
		/* Clearing PMCR.E would stop firmware's counters too. */
		uint64_t running = pmu_read(pmu, PMCNTENSET_EL0) & pmu->usable;

		pmu->driver->stop(pmu, running);
		call_listeners(pmu, frame, due);
		pmu->driver->start(pmu, running);
	} else {
		/*
		 * PMCR.E stops all counters without changing PMCNTENSET, so none starts by mistake.
		 */
		uint64_t pmcr = pmu_read(pmu, PMCR_EL0);

		pmu_write(pmu, PMCR_EL0, pmcr & ~PMCR_E);
		call_listeners(pmu, frame, due);
		pmu_write(pmu, PMCR_EL0, pmcr);
	}
	if (arm->line_is_edge)
		armv8_resample_edge(pmu);
	return count_bits(due);
}
