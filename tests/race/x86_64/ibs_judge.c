/* What can have gone wrong in one play. */
#include "drivers/pmu/model/x86_64/ibs.h"
#include "tests/race/x86_64/ibs_play.h"

#define STRAY_WORK 10000 /* more events than the few instructions of any play */

static void flag_if(struct play *play, bool happened, enum flaw flaw)
{
	if (happened)
		play->flaws |= BIT(flaw);
}

static void judge_count(struct play *play, unsigned int n)
{
	const struct sampler *sampler = &play->sampler[n];
	struct ibs_unit *unit = sampler->unit;
	uint64_t made = model_ibs_samples(play->core, n) - play->samples_before[n];
	uint64_t lost = made - MIN(made, sampler->samples);

	flag_if(play, sampler->samples > made, FLAW_DOUBLED);
	flag_if(play, unit->stops > play->starts, FLAW_STOPPED_TWICE);
	flag_if(play, lost > play->stops, FLAW_LOST);
	flag_if(play, sampler->events + unit->counted > made * unit->period + STRAY_WORK,
		FLAW_MISCOUNTED);
	play->search->lost += lost;
	tell(play, "in the end: sampled=%u delivered=%u stops=%u", (unsigned int)made,
	     (unsigned int)sampler->samples, (unsigned int)unit->stops);
}

static void judge_enable(struct play *play, const struct ibs_unit *unit)
{
	bool enabled = read_control(unit) & unit->enable;
	bool should_run = play->starts > play->stops && !unit->throttled;

	flag_if(play, !enabled && should_run, FLAW_LEFT_STOPPED);
	flag_if(play, enabled && !should_run, FLAW_LEFT_RUNNING);
	if (enabled && !should_run)
		tell(play, "the stopped unit is still enabled");
}

/* Each stop of a unit may swallow a foreign one. */
void play_judge(struct play *play, uint64_t unknown)
{
	uint64_t swallowed = play->foreign - MIN(unknown, play->foreign), allowed = 0;

	for_each_bit(n, play->units) {
		judge_count(play, n);
		allowed += unit_of(play, n)->stops *
			   (1 + has_erratum(play->run->pmu, ERRATUM_IBS_420));
	}
	flag_if(play, unknown > play->foreign, FLAW_UNKNOWN_NMI);
	flag_if(play, swallowed > allowed, FLAW_SWALLOWED);
	flag_if(play, play->core_served < play->core_due, FLAW_LOST);
	flag_if(play, play->core_served > play->core_due, FLAW_DOUBLED);
	play->search->swallowed += swallowed;
	/* Last, since time passes in each access, and a running unit may sample again. */
	for_each_bit(n, play->units)
		judge_enable(play, unit_of(play, n));
}
