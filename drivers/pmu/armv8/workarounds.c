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

/* The counters whose value a write to this register may replace. */
static uint64_t counters_at(reg_t reg)
{
	if (reg == PMCCNTR_EL0)
		return BIT(CYCLE_COUNTER);
	if (reg == PMXEVCNTR_EL0)
		return low_bits(CYCLE_COUNTER);
	return reg - PMEVCNTR_EL0(0) < CYCLE_COUNTER ? BIT(reg - PMEVCNTR_EL0(0)) : 0;
}

/* KVM restarts only the counters that the write names, so a write of 0 is not enough. */
static enum trap enable_again(struct pmu_io *direct, uint64_t counters)
{
	uint64_t enabled;
	enum trap trap = direct->read(direct, PMCNTENSET_EL0, &enabled);

	if (trap || !(enabled & counters))
		return trap;
	return direct->write(direct, PMCNTENSET_EL0, enabled & counters);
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
	if (workarounds->counts_need_restart && counters_at(reg) && !trap)
		trap = enable_again(direct, counters_at(reg));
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
static void try_workaround(struct pmu *pmu, bool *is_on, enum level level, const char *text,
			   const char *shown_by)
{
	if (cycles_count(pmu, level))
		return;
	*is_on = true;
	*is_on = cycles_count(pmu, level);
	pmu_add_workaround(pmu, (struct workaround){ text, shown_by, .helped = *is_on });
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
	try_workaround(pmu, &workarounds->enables_need_pause, LEVEL_KERNEL,
		       "clearing PMCR.E around each write to PMCNTENSET and PMCNTENCLR",
		       "masks.start_and_stop");
	try_workaround(pmu, &workarounds->counts_need_restart, LEVEL_USER,
		       "enabling a running counter again after each write to it",
		       "count.user_after_write");
	if (workarounds->enables_need_pause)
		pmu->caps &= ~(uint64_t)(CAN_GATE | CAN_GATE_MANY);
	else if (!workarounds->counts_need_restart)
		pmu->io = workarounds->direct;
}
