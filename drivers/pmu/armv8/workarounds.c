/* Workarounds for the faults in struct armv8_workarounds, which are detected by trying them. */
#include "drivers/pmu/armv8/armv8.h"

#define TRIAL_LOOPS 1000
/* A host that reschedules the CPU in mid-trial can hide a fault. */
#define TRIALS 3

static struct armv8_workarounds *workarounds_of(struct pmu_io *io)
{
	return container_of(io, struct armv8_workarounds, io);
}

static enum trap workaround_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	struct pmu_io *direct = workarounds_of(io)->direct;

	return direct->read(direct, reg, value);
}

static bool is_count(reg_t reg)
{
	return reg == PMCCNTR_EL0 || reg == PMXEVCNTR_EL0 || reg - PMEVCNTR_EL0(0) < CYCLE_COUNTER;
}

static enum trap workaround_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	const struct armv8_workarounds *workarounds = workarounds_of(io);
	struct pmu_io *direct = workarounds->direct;
	bool pauses =
		workarounds->enables_need_pause && (reg == PMCNTENSET_EL0 || reg == PMCNTENCLR_EL0);
	enum trap trap = TRAP_NONE;
	uint64_t pmcr;

	if (pauses && ((trap = direct->read(direct, PMCR_EL0, &pmcr)) ||
		       (trap = direct->write(direct, PMCR_EL0, pmcr & ~PMCR_E))))
		return trap;
	trap = direct->write(direct, reg, value);
	if (pauses) {
		enum trap resumed = direct->write(direct, PMCR_EL0, pmcr);

		trap = trap ? trap : resumed;
	}
	if (workarounds->counts_need_restart && is_count(reg) && !trap)
		trap = direct->write(direct, PMCNTENSET_EL0, 0);
	return trap;
}

static void workaround_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	struct pmu_io *direct = workarounds_of(io)->direct;

	direct->window(direct, gate, job);
}

static void workaround_halt(struct pmu_io *io, const struct gate *gate)
{
	struct pmu_io *direct = workarounds_of(io)->direct;

	direct->halt(direct, gate);
}

static void workaround_recover(struct pmu_io *io)
{
	struct pmu_io *direct = workarounds_of(io)->direct;

	if (direct->recover)
		direct->recover(direct);
}

/* Whether cycles count: in the kernel after a start, or at EL0 after a write to PMCCNTR_EL0. */
static bool cycles_count(struct pmu *pmu, enum level level)
{
	for (unsigned int trial = 0; trial < TRIALS; trial++) {
		pmu->driver->reset(pmu);
		pmu_write(pmu, PMEVTYPER_EL0(CYCLE_COUNTER), armv8_filter(pmu, BIT(level)));
		pmu_write(pmu, PMCNTENSET_EL0, BIT(CYCLE_COUNTER));
		if (level == LEVEL_USER)
			pmu_write(pmu, PMCCNTR_EL0, 0);
		pmu->io->window(pmu->io, NULL, &(struct job){ &spin_loop, TRIAL_LOOPS, level });
		pmu_write(pmu, PMCNTENCLR_EL0, BIT(CYCLE_COUNTER));
		if (!pmu_read(pmu, PMCCNTR_EL0))
			return false;
	}
	return true;
}

/* A workaround stays on only if the counter fails without it and works with it. */
static void try_workaround(struct pmu *pmu, bool *workaround, enum level level)
{
	if (cycles_count(pmu, level))
		return;
	*workaround = true;
	*workaround = cycles_count(pmu, level);
}

void armv8_find_workarounds(struct pmu *pmu)
{
	struct armv8_workarounds *workarounds = &armv8_of(pmu)->workarounds;

	workarounds->io = (struct pmu_io){ .read = workaround_read,
					   .write = workaround_write,
					   .window = workaround_window,
					   .halt = workaround_halt,
					   .recover = workaround_recover,
					   .spaces = workarounds->direct->spaces };
	pmu->io = &workarounds->io;
	try_workaround(pmu, &workarounds->enables_need_pause, LEVEL_KERNEL);
	try_workaround(pmu, &workarounds->counts_need_restart, LEVEL_USER);
	if (workarounds->enables_need_pause)
		pmu->caps &= ~(uint64_t)(CAN_GATE | CAN_GATE_MANY);
	else if (!workarounds->counts_need_restart)
		pmu->io = workarounds->direct;
}
