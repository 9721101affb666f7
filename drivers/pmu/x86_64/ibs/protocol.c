/* Starting, stopping and serving an IBS unit, with an NMI possible at each instruction. */
#include "drivers/pmu/irq.h"
#include "drivers/pmu/x86_64/ibs/ibs.h"

static void start(struct ibs_unit *unit)
{
	/* A tagged op can end after a stop, and leave valid set. */
	pmu_write(unit->pmu, unit->control, 0);
	ibs_set_flag(unit, IBS_STARTED);
	ibs_clear_flag(unit, IBS_STOPPING);
	ibs_enable(unit, 0);
}

static void stop(struct ibs_unit *unit)
{
	uint64_t hw_periods, control;

	if (ibs_set_flag(unit, IBS_STOPPING))
		return;
	hw_periods = unit->hw_periods;
	control = pmu_read(unit->pmu, unit->control);
	pmu_irq_add_credit(unit->pmu);
	/* Write 0, not `control`: its valid bit may have been served since, and must not return. */
	ibs_disable(unit, 0);
	ibs_clear_flag(unit, IBS_STARTED);

	unit->stops++;
	if (hw_periods == unit->hw_periods)
		ibs_account(unit, ibs_progress(unit, control));
}

static bool serve(struct ibs_unit *unit, const struct frame *frame)
{
	uint64_t control;
	bool goes_on;

	if (!ibs_has_flag(unit, IBS_STARTED))
		return false;
	control = pmu_read(unit->pmu, unit->control);
	if (!(control & unit->valid))
		return false;
	/* A sample with a maximum count of 0 was caused by the stop itself, and ends no period. */
	if (!ibs_period_of(unit, control)) {
		pmu_write(unit->pmu, unit->control, 0);
		return true;
	}

	unit->serving = true;
	goes_on = ibs_deliver(unit, control, frame);
	/* The stop that we have interrupted may be past its write, so nothing may be left armed. */
	if (ibs_has_flag(unit, IBS_STOPPING))
		pmu_write(unit->pmu, unit->control, 0);
	else if (goes_on)
		ibs_enable(unit, control);
	else
		stop(unit);
	unit->serving = false;
	return true;
}

const struct ibs_protocol ibs_race_free_protocol = { "E", start, stop, serve };
