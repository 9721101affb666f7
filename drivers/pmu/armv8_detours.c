/* Ways round the faults that struct armv8_detours names. They are found by trial, not by name. */
#include "drivers/pmu/armv8.h"

#define TRIAL_LOOPS 1000
/* A host that reschedules the CPU in mid-trial can hide a fault. */
#define TRIALS 3

static struct armv8_detours *detours_of(struct regs *regs)
{
	return container_of(regs, struct armv8_detours, regs);
}

static enum trap detour_read(struct regs *regs, reg_t reg, uint64_t *value)
{
	struct regs *direct = detours_of(regs)->direct;

	return direct->read(direct, reg, value);
}

static bool is_count(reg_t reg)
{
	return reg == PMCCNTR_EL0 || reg == PMXEVCNTR_EL0 || reg - PMEVCNTR_EL0(0) < CYCLE_COUNTER;
}

static enum trap detour_write(struct regs *regs, reg_t reg, uint64_t value)
{
	const struct armv8_detours *detours = detours_of(regs);
	struct regs *direct = detours->direct;
	bool pauses =
		detours->enables_need_pause && (reg == PMCNTENSET_EL0 || reg == PMCNTENCLR_EL0);
	uint64_t pmcr = pauses ? reg_read(direct, PMCR_EL0) : 0;

	if (pauses)
		reg_write(direct, PMCR_EL0, pmcr & ~PMCR_E);

	enum trap trap = reg_write(direct, reg, value);

	if (pauses)
		reg_write(direct, PMCR_EL0, pmcr);
	if (detours->counts_need_restart && is_count(reg))
		reg_write(direct, PMCNTENSET_EL0, 0);
	return trap;
}

static void detour_window(struct regs *regs, const struct gate *gate, const struct job *job)
{
	struct regs *direct = detours_of(regs)->direct;

	direct->window(direct, gate, job);
}

static void detour_halt(struct regs *regs, const struct gate *gate)
{
	struct regs *direct = detours_of(regs)->direct;

	direct->halt(direct, gate);
}

static void detour_recover(struct regs *regs)
{
	struct regs *direct = detours_of(regs)->direct;

	if (direct->recover)
		direct->recover(direct);
}

/* Kernel work after a plain start; user work after a write to the running counter. */
static bool cycles_count(struct pmu *pmu, enum level level)
{
	for (unsigned int trial = 0; trial < TRIALS; trial++) {
		pmu->driver->reset(pmu);
		pmu_set(pmu, PMEVTYPER_EL0(CYCLE_COUNTER), armv8_filter(pmu, BIT(level)));
		pmu_set(pmu, PMCNTENSET_EL0, BIT(CYCLE_COUNTER));
		if (level == LEVEL_USER)
			pmu_set(pmu, PMCCNTR_EL0, 0);
		pmu->regs->window(pmu->regs, NULL, &(struct job){ &spin_loop, TRIAL_LOOPS, level });
		pmu_set(pmu, PMCNTENCLR_EL0, BIT(CYCLE_COUNTER));
		if (!pmu_get(pmu, PMCCNTR_EL0))
			return false;
	}
	return true;
}

/* A detour is taken only if it helps. */
static void try_detour(struct pmu *pmu, bool *detour, enum level level)
{
	if (cycles_count(pmu, level))
		return;
	*detour = true;
	*detour = cycles_count(pmu, level);
}

void armv8_find_detours(struct pmu *pmu)
{
	struct armv8_detours *detours = &armv8_of(pmu)->detours;

	detours->regs = (struct regs){ .read = detour_read,
				       .write = detour_write,
				       .window = detour_window,
				       .halt = detour_halt,
				       .recover = detour_recover,
				       .spaces = detours->direct->spaces };
	pmu->regs = &detours->regs;
	try_detour(pmu, &detours->enables_need_pause, LEVEL_KERNEL);
	try_detour(pmu, &detours->counts_need_restart, LEVEL_USER);
	if (detours->enables_need_pause)
		pmu->caps &= ~(uint64_t)(CAN_GATE | CAN_GATE_MANY);
	else if (!detours->counts_need_restart)
		pmu->regs = detours->direct;
}
