/* One IBS unit's control register, and its count over several hardware periods. */
#include "drivers/pmu/irq.h"
#include "drivers/pmu/x86_64/ibs/ibs.h"

static bool can(const struct ibs_unit *unit, uint64_t capability)
{
	return ibs_of(unit->pmu)->capabilities & capability;
}

static uint64_t extension(const struct ibs_unit *unit)
{
	return unit->id == IBS_OP && can(unit, IBS_CAP_LONG_PERIOD) ? IBS_OP_MAX_CNT_EXT : 0;
}

uint64_t ibs_period_bits(const struct ibs_unit *unit, uint64_t period)
{
	return field_put(IBS_MAX_CNT, period / IBS_PERIOD_STEP) | (period & extension(unit));
}

uint64_t ibs_period_of(const struct ibs_unit *unit, uint64_t control)
{
	return field_get(IBS_MAX_CNT, control) * IBS_PERIOD_STEP | (control & extension(unit));
}

uint64_t ibs_count_bits(const struct ibs_unit *unit, uint64_t count)
{
	return unit->id == IBS_FETCH ? field_put(IBS_FETCH_CNT, count / IBS_PERIOD_STEP)
				     : field_put(IBS_OP_CUR_CNT, count);
}

uint64_t ibs_count_of(const struct ibs_unit *unit, uint64_t control)
{
	if (unit->id == IBS_FETCH)
		return field_get(IBS_FETCH_CNT, control) * IBS_PERIOD_STEP;
	return can(unit, IBS_CAP_OP_COUNT) ? field_get(IBS_OP_CUR_CNT, control) : 0;
}

static uint64_t next_hw_period(const struct ibs_unit *unit)
{
	const struct counter *counter = &unit->pmu->counter[unit->id];
	int64_t left = unit->left;

	if (left <= (int64_t)counter->min_period)
		return counter->min_period;
	return MIN(ALIGN_UP((uint64_t)left, IBS_PERIOD_STEP), counter->max_period);
}

void ibs_enable(struct ibs_unit *unit, uint64_t control)
{
	uint64_t hw_period = next_hw_period(unit);
	uint64_t value = unit->config | ibs_period_bits(unit, hw_period);

	unit->hw_period = hw_period;
	/* Without its random start, the count would lock on to a loop of the same length. */
	if (unit->id == IBS_OP && (value & IBS_OP_CNT_CTL) && can(unit, IBS_CAP_OP_COUNT))
		value |= control & IBS_OP_CUR_CNT_RANDOM;
	if (unit->id == IBS_FETCH && (control & unit->enable) &&
	    has_erratum(unit->pmu, ERRATUM_IBS_FETCH_COUNT))
		pmu_write(unit->pmu, unit->control, value);
	pmu_write(unit->pmu, unit->control, value | unit->enable);
}

void ibs_disable(struct ibs_unit *unit, uint64_t control)
{
	/* The maximum must be 0 before enable falls, and that write may itself bring an NMI. */
	if (has_erratum(unit->pmu, ERRATUM_IBS_420)) {
		pmu_irq_add_credit(unit->pmu);
		pmu_write(unit->pmu, unit->control, control | unit->enable);
	}
	pmu_write(unit->pmu, unit->control, control);
}

uint64_t ibs_progress(const struct ibs_unit *unit, uint64_t control)
{
	if (unit->serving)
		return 0;
	/* The count field means nothing while valid is set. */
	return control & unit->valid ? unit->hw_period
				     : MIN(ibs_count_of(unit, control), unit->hw_period);
}

void ibs_account(struct ibs_unit *unit, uint64_t events)
{
	unit->counted += events;
	unit->left -= (int64_t)events;
}
