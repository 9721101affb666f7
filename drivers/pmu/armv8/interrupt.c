/* The overflow handler. The line is a level, so the flags are cleared before it returns. */
#include "drivers/pmu/armv8/armv8.h"
#include "drivers/pmu/irq.h"

RARE static void throttle(struct pmu *pmu, unsigned int n)
{
	armv8_of(pmu)->throttled |= BIT(n);
	pmu_write(pmu, PMCNTENCLR_EL0, BIT(n));
}

ALWAYS_INLINE unsigned int tell_listeners(struct pmu *pmu, const struct frame *frame, uint64_t due)
{
	const struct sample sample = { .frame = frame, .pc = frame->pc };
	unsigned int served = 0;

	do {
		unsigned int n = __builtin_ctzll(due);

		if (!pmu_overflow(pmu, n, &sample))
			throttle(pmu, n);
		served++;
	} while (due &= due - 1);
	return served;
}

/* Clearing PMCR.E would stop firmware's counters too. */
RARE static unsigned int serve_beside_firmware(struct pmu *pmu, const struct frame *frame,
					       uint64_t due)
{
	uint64_t running = pmu_read(pmu, PMCNTENSET_EL0) & pmu->usable;

	pmu->driver->stop(pmu, running);

	unsigned int served = tell_listeners(pmu, frame, due);

	pmu->driver->start(pmu, running);
	return served;
}

/* The controller may hear late that the line fell, so one empty interrupt may follow a clear. */
RARE static unsigned int find_nothing(struct pmu *pmu)
{
	struct armv8 *arm = armv8_of(pmu);

	if (arm->line_may_linger)
		pmu_irq_add_credit(pmu);
	arm->line_may_linger = false;
	return 0;
}

/* The flags are read once, and exactly those are cleared: a later one keeps the line high. */
unsigned int armv8_interrupt(struct pmu *pmu, const struct frame *frame)
{
	struct armv8 *arm = armv8_of(pmu);
	uint64_t due = pmu_read(pmu, PMOVSSET_EL0) & pmu->usable, pmcr;
	unsigned int served;

	if (!due)
		return find_nothing(pmu);
	pmu_write(pmu, PMOVSCLR_EL0, due);
	arm->line_may_linger = true;
	/* Counters that leave the kernel out stand still here as it is. */
	if (!(due & ~arm->user_only) && !arm->counts_kernel)
		return tell_listeners(pmu, frame, due);
	if (pmu->held)
		return serve_beside_firmware(pmu, frame, due);

	/* PMCR.E stops them all and leaves their own enables alone, so none starts by mistake. */
	pmcr = pmu_read(pmu, PMCR_EL0);
	pmu_write(pmu, PMCR_EL0, pmcr & ~PMCR_E);
	served = tell_listeners(pmu, frame, due);
	pmu_write(pmu, PMCR_EL0, pmcr);
	return served;
}
