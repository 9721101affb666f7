#include "tests/race/x86_64/ibs_play.h"

#include "drivers/pmu/model/bank.h"
#include "drivers/pmu/model/host.h"
#include "drivers/pmu/model/x86_64/ibs.h"
#include "tests/support/x86_64/nmi.h"

#define AFTER_END (UINT64_MAX - 1)
#define NEVER	  UINT64_MAX
#define HELD_BACK BIT(40) /* a latency that lasts until the scene lets the NMI arrive */

static const char *const source_names[] = { "fetch", "op", "core counter" };

static uint64_t delivered(const struct play *play)
{
	return play->sampler[IBS_FETCH].samples + play->sampler[IBS_OP].samples;
}

static void note_flags(struct play *play)
{
	for_each_bit(n, play->units)
		play->told_flags[n] = atomic_load(unit_of(play, n)->flags);
}

static void tell_boundary(struct model_sweep *sweep, const struct sweep_boundary *boundary)
{
	static const char *const flag_names[] = { "STARTED", "STOPPING", "STOPPED" };
	struct play *play = container_of(sweep, struct play, sweep);
	const char *actor = play->starting ? "start" : "stop";

	for_each_bit(n, play->units) {
		const struct ibs_unit *unit = unit_of(play, n);
		uint64_t flags = atomic_load(unit->flags);
		bool accessed = boundary->cause == SWEEP_READ || boundary->cause == SWEEP_WRITE;

		for_each_bit(flag, flags ^ play->told_flags[n])
			tell(play, "%s %s %s", actor, flags & BIT(flag) ? "sets" : "clears",
			     flag_names[flag]);
		if (accessed && boundary->reg == unit->control)
			tell(play, "%s %s enable=%d valid=%d", actor,
			     boundary->cause == SWEEP_READ ? "reads" : "writes",
			     (boundary->value & unit->enable) != 0,
			     (boundary->value & unit->valid) != 0);
	}
	note_flags(play);
}

static void raise(struct play *play, unsigned int i)
{
	enum source source = play->scene->source[i];
	uint64_t latency = play->core->latency;

	play->core->latency = HELD_BACK;
	play->cue[i].raise_at = NEVER;
	play->cue[i].raised = source > FROM_OP || model_ibs_sample(play->core, source);
	if (source == FROM_CORE) {
		model_bank_overflow(model_bank_of(play->core), play->core_counter);
		play->core_due++;
	}
	play->core->latency = latency;
	if (!play->cue[i].raised)
		play->cue[i].arrive_at = NEVER;
	else if (source <= FROM_CORE)
		tell(play, source == FROM_CORE ? "a %s overflows" : "the %s unit sets valid",
		     source_names[source]);
}

static const char *outcome_of_nmi(const struct play *play, uint64_t samples, uint64_t unknown,
				  uint64_t core_served)
{
	const struct ibs_unit *unit = unit_of(play, play->scene->source[0]);

	if (unknown_interrupts(play->run) != unknown)
		return "nothing is found, and nobody claims it";
	if (delivered(play) == samples)
		return play->core_served != core_served ? "serves the core counter"
							: "nothing is found; it is claimed as late";
	if (unit->throttled)
		return "serves the sample, and throttles";
	return read_control(unit) & unit->enable ? "serves the sample, and re-arms"
						 : "serves the sample";
}

/* Any access lets the model deliver what is pending, as a real NMI. */
static void take_nmi(struct play *play, const char *whose)
{
	uint64_t samples = delivered(play), unknown = unknown_interrupts(play->run);
	uint64_t core_served = play->core_served;

	pmu_get(play->run->pmu, IBS_CTL);
	tell(play, "%s NMI: %s", whose, outcome_of_nmi(play, samples, unknown, core_served));
	note_flags(play);
}

/* NMIs carry no source, so any one that is on its way stands for this one. */
static void arrive(struct play *play, unsigned int i)
{
	static const char *const whose[] = { "the fetch sample's", "the op sample's",
					     "the core counter's", "a foreign" };
	enum source source = play->scene->source[i];

	play->cue[i].arrive_at = NEVER;
	if (source == FROM_ELSEWHERE) {
		model_interrupt(play->core, IRQ_NMI);
		play->foreign++;
	} else if (play->core->timers) {
		model_fire_timer(play->core);
	}
	if (i == 1 || play->scene->pattern != PATTERN_TOGETHER || !play->cue[1].raised)
		take_nmi(play, whose[source]);
}

static uint64_t next_cue(const struct play *play)
{
	return MIN(MIN(play->cue[0].raise_at, play->cue[0].arrive_at),
		   MIN(play->cue[1].raise_at, play->cue[1].arrive_at));
}

static void land(struct model_sweep *sweep, const struct sweep_boundary *boundary)
{
	struct play *play = container_of(sweep, struct play, sweep);

	if (boundary->number == play->search->x && boundary->cause == SWEEP_INSTRUCTION &&
	    play->search->grain == GRAIN_FINE_Y)
		play->cue[0] = play->cue[1] = (struct cue){ NEVER, NEVER, false };
	for (unsigned int i = 0; i < 2; i++)
		if (play->cue[i].raise_at == boundary->number)
			raise(play, i);
	for (unsigned int i = 0; i < 2; i++)
		if (play->cue[i].arrive_at == boundary->number)
			arrive(play, i);
	/* A cue at the end keeps the sweep going, so that it counts all boundaries. */
	if (next_cue(play) != NEVER)
		sweep->at = next_cue(play);
}

static void start(struct play *play)
{
	play->starting = true;
	play->starts++;
	play->run->pmu->driver->start(play->run->pmu, play->units);
	play->starting = false;
}

static void stop(struct play *play)
{
	play->stops++;
	play->run->pmu->driver->stop(play->run->pmu, play->units);
}

static void perform(void *argument)
{
	struct play *play = argument;
	enum body body = play->scene->body;

	if (body != BODY_START)
		stop(play);
	if (body != BODY_STOP)
		start(play);
	if (body == BODY_TWO_STOPS)
		stop(play);
}

static void look_for_phantom(struct sampler *sampler, const struct sample *sample)
{
	struct play *play = sampler->context;
	const struct ibs_record *record = sample->record;

	if (play->starting && !(record->value[IBS_SLOT_CONTROL] & sampler->unit->enable))
		play->flaws |= BIT(FLAW_PHANTOM);
}

static bool serve_core_counter(struct listener *listener, const struct sample *sample)
{
	struct play *play = container_of(listener, struct play, core_listener);
	struct pmu *pmu = play->core_pmu;

	(void)sample;
	play->core_served++;
	pmu->driver->arm(pmu, play->core_counter, pmu->counter[play->core_counter].max_period);
	return true;
}

static void set_cues(struct play *play, uint64_t x, uint64_t y)
{
	const struct cue cues[][2] = {
		[PATTERN_ALONE] = { { x, y, false }, { NEVER, NEVER, false } },
		[PATTERN_TOGETHER] = { { x, y, false }, { x, y, false } },
		[PATTERN_TWO_NMIS] = { { 0, y, false }, { x, x, false } },
		[PATTERN_OVERTAKEN] = { { x, AFTER_END, false }, { x, y, false } },
		[PATTERN_BOTH_LATE] = { { x, AFTER_END, false }, { y, AFTER_END, false } },
	};

	play->cue[0] = cues[play->scene->pattern][0];
	play->cue[1] = cues[play->scene->pattern][1];
	play->sweep.at = next_cue(play);
	/* For an NMI that the scene does not place, such as that of erratum 420. */
	play->core->latency = y - MIN(x, y);
}

static void set_up(struct play *play)
{
	struct pmu *pmu = play->run->pmu;

	use_protocol(pmu, play->search->protocol);
	for (unsigned int i = 0; i < 2; i++)
		play->units |= BIT(play->scene->source[i]) & low_bits(IBS_UNITS);
	for_each_bit(n, play->units) {
		play->sampler[n] =
			(struct sampler){ .unit = unit_of(play, n),
					  .limit = play->scene->throttles ? 1 : UINT64_MAX,
					  .on_sample = look_for_phantom,
					  .context = play };
		attach_sampler(&play->sampler[n]);
		play->samples_before[n] = model_ibs_samples(play->core, n);
	}
	if (play->scene->source[1] == FROM_CORE) {
		play->core_pmu = core_pmu(play->run, EVENT_INSTRUCTIONS, &play->core_counter);
		play->core_listener.overflow = serve_core_counter;
		play->core_pmu->counter[play->core_counter].listener = &play->core_listener;
	}
	if (play->scene->body != BODY_START)
		start(play);
	dispatch_lapse_credits();
	note_flags(play);
}

static void let_all_arrive(struct play *play)
{
	for (unsigned int i = 0; i < 2; i++)
		if (play->cue[i].raised && play->cue[i].arrive_at != NEVER)
			arrive(play, i);
	while (play->core->timers) {
		model_fire_timer(play->core);
		if (model_has_interrupt(play->core))
			take_nmi(play, "a late");
	}
}

/* Leaves nothing running, on its way or hooked. */
static void clear_up(struct play *play)
{
	play->title = NULL;
	use_protocol(play->run->pmu, &ibs_sound_protocol);
	let_all_arrive(play);
	for_each_bit(n, play->units)
		play->run->pmu->counter[n].listener = NULL;
	if (play->core_pmu)
		play->core_pmu->counter[play->core_counter].listener = NULL;
}

/* Which boundary can still move on. */
enum next { NEXT_NONE, NEXT_X, NEXT_Y };

static enum next play_once(struct search *search, const struct scene *scene, const char *title)
{
	struct run *run = search->run;
	struct play play = {
		.sweep = { .scope = SWEEP_BODY,
			   .every_instruction = search->grain != GRAIN_COARSE,
			   .watch = ibs_of(run->pmu)->flags,
			   .watch_size = sizeof(ibs_of(run->pmu)->flags),
			   .timeless = search->grain != GRAIN_COARSE,
			   .land = land,
			   .each = title ? tell_boundary : NULL },
		.search = search,
		.scene = scene,
		.run = run,
		.core = model_core_of(run->pmu->regs),
		.title = title,
	};
	uint64_t unknown = unknown_interrupts(run), late = run->interrupts->tally[1].late;
	uint64_t boundaries;

	/* Watching costs time at each step. */
	if (search->grain == GRAIN_FINE && !title)
		play.sweep.watch_size = 0;
	set_up(&play);
	set_cues(&play, search->x, search->y);
	model_sweep(run->pmu->regs, &play.sweep, perform, &play);
	boundaries = play.sweep.boundaries;
	let_all_arrive(&play);
	play_judge(&play, unknown_interrupts(run) - unknown);
	search->late += run->interrupts->tally[1].late - late;
	search->flaws = play.flaws;
	search->plays++;
	clear_up(&play);

	/* Where the unit cannot sample, there is no NMI for y to move. */
	if (search->y < boundaries && (play.cue[0].raised || play.cue[1].raised))
		return NEXT_Y;
	return search->x < boundaries ? NEXT_X : NEXT_NONE;
}

bool scene_search(struct search *search, const struct scene *scene, uint64_t wanted)
{
	enum next next = NEXT_X;

	for (search->x = 0; next != NEXT_NONE; search->x++) {
		run_extend(search->run, 0);
		search->y = scene->pattern == PATTERN_TWO_NMIS ? 0 : search->x;
		for (;; search->y++) {
			next = play_once(search, scene, NULL);
			if (search->flaws & wanted)
				return true;
			if (next != NEXT_Y)
				break;
		}
	}
	return false;
}

void scene_tell(struct search *search, const struct scene *scene, const char *title)
{
	play_once(search, scene, title);
}

void search_open(struct search *search, struct run *run, const struct ibs_protocol *protocol)
{
	unsigned int counter;
	struct pmu *core = core_pmu(run, EVENT_INSTRUCTIONS, &counter);

	if (run->counters != low_bits(IBS_UNITS))
		skip(run, "a unit failed an earlier test");
	*search = (struct search){ .run = run, .protocol = protocol };
	borrow_latency(run);
	pmu_route(core, DELIVER_NMI);
	core->driver->select(
		core, counter,
		&(struct event_spec){ EVENT_INSTRUCTIONS, .levels = IN_USER, .interrupt = true });
	core->driver->arm(core, counter, core->counter[counter].max_period);
	core->driver->start(core, BIT(counter));
}
