/* What can have gone wrong in one play. */
#include "drivers/model/x86_64/ibs/ibs.h"
#include "tests/x86_64/race/ibs_trial.h"

#define STRAY_WORK 10000 /* more events than the few instructions of any play */

static void flag_if(struct trial *trial, bool happened, enum violation violation)
{
	if (happened)
		trial->violations |= BIT(violation);
}

static void judge_count(struct trial *trial, unsigned int n)
{
	const struct sampler *sampler = &trial->sampler[n];
	struct ibs_unit *unit = sampler->unit;
	uint64_t made = model_ibs_samples(trial->core, n) - trial->samples_before[n];
	uint64_t lost = made - MIN(made, sampler->samples);

	flag_if(trial, sampler->samples > made, VIOLATION_DOUBLED);
	flag_if(trial, unit->stops > trial->starts, VIOLATION_STOPPED_TWICE);
	flag_if(trial, lost > trial->stops, VIOLATION_LOST);
	flag_if(trial, sampler->events + unit->counted > made * unit->period + STRAY_WORK,
		VIOLATION_MISCOUNTED);
	trial->search->lost += lost;
	tell(trial, "in the end: sampled=%u delivered=%u stops=%u", (unsigned int)made,
	     (unsigned int)sampler->samples, (unsigned int)unit->stops);
}

static void judge_enable(struct trial *trial, const struct ibs_unit *unit)
{
	bool enabled = read_control(unit) & unit->enable;
	bool should_run = trial->starts > trial->stops && !unit->throttled;

	flag_if(trial, !enabled && should_run, VIOLATION_LEFT_STOPPED);
	flag_if(trial, enabled && !should_run, VIOLATION_LEFT_RUNNING);
	if (enabled && !should_run)
		tell(trial, "the stopped unit is still enabled");
}

/* Each stop of a unit may swallow a foreign one. */
void trial_judge(struct trial *trial, uint64_t unknown)
{
	uint64_t swallowed = trial->foreign - MIN(unknown, trial->foreign), allowed = 0;

	for_each_bit(n, trial->units) {
		judge_count(trial, n);
		allowed += unit_of(trial, n)->stops *
			   (1 + has_erratum(trial->tc->pmu, ERRATUM_IBS_420));
	}
	flag_if(trial, unknown > trial->foreign, VIOLATION_UNKNOWN_NMI);
	flag_if(trial, swallowed > allowed, VIOLATION_SWALLOWED);
	flag_if(trial, trial->core_served < trial->core_due, VIOLATION_LOST);
	flag_if(trial, trial->core_served > trial->core_due, VIOLATION_DOUBLED);
	trial->search->swallowed += swallowed;
	/* Last, since time passes in each access, and a running unit may sample again. */
	for_each_bit(n, trial->units)
		judge_enable(trial, unit_of(trial, n));
}
