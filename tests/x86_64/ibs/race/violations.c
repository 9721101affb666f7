/* Finds the violations in one trial. */
#include "drivers/model/x86_64/ibs/ibs.h"
#include "tests/x86_64/ibs/race/trial.h"

#define STRAY_WORK 10000 /* more events than the instructions of one trial can cause */

static void flag_if(struct trial *trial, bool happened, enum violation violation)
{
	if (happened)
		trial->violations |= BIT(violation);
}

static void check_counts(struct trial *trial, unsigned int n)
{
	const struct ibs_sampler *sampler = &trial->sampler[n];
	struct ibs_unit *unit = sampler->unit;
	uint64_t made = model_ibs_samples(trial->core, n) - trial->samples_before[n];
	uint64_t lost = made - MIN(made, sampler->samples);

	flag_if(trial, sampler->samples > made, VIOLATION_DOUBLED);
	flag_if(trial, unit->stops > trial->starts, VIOLATION_STOPPED_TWICE);
	flag_if(trial, lost > trial->stops, VIOLATION_LOST);
	flag_if(trial, sampler->events + unit->counted > made * unit->period + STRAY_WORK,
		VIOLATION_MISCOUNTED);
	trial->search->lost += lost;
	log_step(trial, "in the end: sampled=%u delivered=%u stops=%u", (unsigned int)made,
		 (unsigned int)sampler->samples, (unsigned int)unit->stops);
}

static void check_enable(struct trial *trial, const struct ibs_unit *unit)
{
	bool enabled = ibs_read_control(unit) & unit->enable;
	bool should_run = trial->starts > trial->stops && !unit->throttled;

	flag_if(trial, !enabled && should_run, VIOLATION_LEFT_STOPPED);
	flag_if(trial, enabled && !should_run, VIOLATION_LEFT_RUNNING);
	if (enabled && !should_run)
		log_step(trial, "the stopped unit is still enabled");
}

/* Each stop of a unit leaves a credit, which may claim one foreign NMI. */
void ibs_trial_find_violations(struct trial *trial, uint64_t unknown)
{
	uint64_t swallowed = trial->foreign - MIN(unknown, trial->foreign), allowed = 0;

	for_each_bit(n, trial->units) {
		check_counts(trial, n);
		allowed += unit_of(trial, n)->stops *
			   (1 + has_erratum(trial->tc->pmu, ERRATUM_IBS_420));
	}
	flag_if(trial, unknown > trial->foreign, VIOLATION_UNKNOWN_NMI);
	flag_if(trial, swallowed > allowed, VIOLATION_SWALLOWED);
	flag_if(trial, trial->core_served < trial->core_due, VIOLATION_LOST);
	flag_if(trial, trial->core_served > trial->core_due, VIOLATION_DOUBLED);
	trial->search->swallowed += swallowed;
	/*
	 * This comes last: each read advances the model's time, so a running unit may sample again.
	 */
	for_each_bit(n, trial->units)
		check_enable(trial, unit_of(trial, n));
}
