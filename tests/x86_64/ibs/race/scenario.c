#include "tests/x86_64/ibs/race/trial.h"

#include "drivers/model/core/irq.h"
#include "drivers/model/counters/counters.h"
#include "drivers/model/x86_64/ibs/ibs.h"
#include "tests/support/x86_64/nmi.h"

#define AFTER_END (UINT64_MAX - 1)
#define NEVER	  UINT64_MAX
#define HELD_BACK BIT(40) /* a latency so long that only arrive() delivers the NMI */

static const char *const source_names[] = { "fetch", "op", "core counter" };

static uint64_t delivered(const struct trial *trial)
{
	return trial->sampler[IBS_FETCH].samples + trial->sampler[IBS_OP].samples;
}

static void note_flags(struct trial *trial)
{
	for_each_bit(n, trial->units)
		trial->logged_flags[n] = atomic_load(unit_of(trial, n)->flags);
}

static void log_boundary(struct model_sweep *sweep, const struct sweep_boundary *boundary)
{
	static const char *const flag_names[] = { "STARTED", "STOPPING", "STOPPED" };
	struct trial *trial = container_of(sweep, struct trial, sweep);
	const char *actor = trial->starting ? "start" : "stop";

	for_each_bit(n, trial->units) {
		const struct ibs_unit *unit = unit_of(trial, n);
		uint64_t flags = atomic_load(unit->flags);
		bool accessed = boundary->cause == SWEEP_READ || boundary->cause == SWEEP_WRITE;

		for_each_bit(flag, flags ^ trial->logged_flags[n])
			log_step(trial, "%s %s %s", actor, flags & BIT(flag) ? "sets" : "clears",
				 flag_names[flag]);
		if (accessed && boundary->reg == unit->control)
			log_step(trial, "%s %s enable=%d valid=%d", actor,
				 boundary->cause == SWEEP_READ ? "reads" : "writes",
				 (boundary->value & unit->enable) != 0,
				 (boundary->value & unit->valid) != 0);
	}
	note_flags(trial);
}

static void raise(struct trial *trial, unsigned int i)
{
	enum source source = trial->scenario->source[i];
	uint64_t latency = trial->core->latency;

	trial->core->latency = HELD_BACK;
	trial->injection[i].raise_at = NEVER;
	trial->injection[i].raised = source > FROM_OP || model_ibs_sample(trial->core, source);
	if (source == FROM_CORE) {
		model_counters_overflow(model_counters_of(trial->core), trial->core_counter);
		trial->core_due++;
	}
	trial->core->latency = latency;
	if (!trial->injection[i].raised)
		trial->injection[i].arrive_at = NEVER;
	else if (source <= FROM_CORE)
		log_step(trial, source == FROM_CORE ? "a %s overflows" : "the %s unit sets valid",
			 source_names[source]);
}

static const char *describe_nmi(const struct trial *trial, uint64_t samples, uint64_t unknown,
				uint64_t core_served)
{
	const struct ibs_unit *unit = unit_of(trial, trial->scenario->source[0]);

	if (unknown_interrupts(trial->tc) != unknown)
		return "nothing is found, and nobody claims it";
	if (delivered(trial) == samples)
		return trial->core_served != core_served
			       ? "serves the core counter"
			       : "nothing is found; it is claimed as late";
	if (unit->throttled)
		return "serves the sample, and throttles";
	return ibs_read_control(unit) & unit->enable ? "serves the sample, and re-arms"
						     : "serves the sample";
}

/* The model delivers a pending NMI at any register access, so a dummy read takes it. */
static void take_nmi(struct trial *trial, const char *whose)
{
	uint64_t samples = delivered(trial), unknown = unknown_interrupts(trial->tc);
	uint64_t core_served = trial->core_served;

	pmu_read(trial->tc->pmu, IBS_CTL);
	log_step(trial, "%s NMI: %s", whose, describe_nmi(trial, samples, unknown, core_served));
	note_flags(trial);
}

/* An NMI does not identify its source, so any pending one can stand for this injection's. */
static void arrive(struct trial *trial, unsigned int i)
{
	static const char *const whose[] = { "the fetch sample's", "the op sample's",
					     "the core counter's", "a foreign" };
	enum source source = trial->scenario->source[i];

	trial->injection[i].arrive_at = NEVER;
	if (source == FROM_ELSEWHERE) {
		model_interrupt(trial->core, IRQ_NMI);
		trial->foreign++;
	} else if (trial->core->timers) {
		model_fire_timer(trial->core);
	}
	if (i == 1 || trial->scenario->pattern != PATTERN_TOGETHER || !trial->injection[1].raised)
		take_nmi(trial, whose[source]);
}

static uint64_t next_injection(const struct trial *trial)
{
	return MIN(MIN(trial->injection[0].raise_at, trial->injection[0].arrive_at),
		   MIN(trial->injection[1].raise_at, trial->injection[1].arrive_at));
}

static void inject(struct model_sweep *sweep, const struct sweep_boundary *boundary)
{
	struct trial *trial = container_of(sweep, struct trial, sweep);

	if (boundary->number == trial->search->x && boundary->cause == SWEEP_INSTRUCTION &&
	    trial->search->grain == GRAIN_FINE_Y)
		trial->injection[0] = trial->injection[1] =
			(struct injection){ NEVER, NEVER, false };
	for (unsigned int i = 0; i < 2; i++)
		if (trial->injection[i].raise_at == boundary->number)
			raise(trial, i);
	for (unsigned int i = 0; i < 2; i++)
		if (trial->injection[i].arrive_at == boundary->number)
			arrive(trial, i);
	/* An injection after the end keeps the sweep stepping, so that it counts all boundaries. */
	if (next_injection(trial) != NEVER)
		sweep->at = next_injection(trial);
}

static void start(struct trial *trial)
{
	trial->starting = true;
	trial->starts++;
	trial->tc->pmu->driver->start(trial->tc->pmu, trial->units);
	trial->starting = false;
}

static void stop(struct trial *trial)
{
	trial->stops++;
	trial->tc->pmu->driver->stop(trial->tc->pmu, trial->units);
}

static void run_body(void *argument)
{
	struct trial *trial = argument;
	enum body body = trial->scenario->body;

	if (body != BODY_START)
		stop(trial);
	if (body != BODY_STOP)
		start(trial);
	if (body == BODY_TWO_STOPS)
		stop(trial);
}

static void look_for_phantom(struct ibs_sampler *sampler, const struct sample *sample)
{
	struct trial *trial = sampler->context;
	const struct ibs_record *record = sample->record;

	if (trial->starting && !(record->value[IBS_SLOT_CONTROL] & sampler->unit->enable))
		trial->violations |= BIT(VIOLATION_PHANTOM);
}

static bool serve_core_counter(struct listener *listener, const struct sample *sample)
{
	struct trial *trial = container_of(listener, struct trial, core_listener);
	struct pmu *pmu = trial->core_pmu;

	(void)sample;
	trial->core_served++;
	pmu->driver->arm(pmu, trial->core_counter, pmu->counter[trial->core_counter].max_period);
	return true;
}

static void set_injections(struct trial *trial, uint64_t x, uint64_t y)
{
	const struct injection injections[][2] = {
		[PATTERN_ALONE] = { { x, y, false }, { NEVER, NEVER, false } },
		[PATTERN_TOGETHER] = { { x, y, false }, { x, y, false } },
		[PATTERN_TWO_NMIS] = { { 0, y, false }, { x, x, false } },
		[PATTERN_OVERTAKEN] = { { x, AFTER_END, false }, { x, y, false } },
		[PATTERN_BOTH_LATE] = { { x, AFTER_END, false }, { y, AFTER_END, false } },
	};

	trial->injection[0] = injections[trial->scenario->pattern][0];
	trial->injection[1] = injections[trial->scenario->pattern][1];
	trial->sweep.at = next_injection(trial);
	/* The latency of an NMI that the scenario does not inject, such as erratum 420's. */
	trial->core->latency = y - MIN(x, y);
}

static void set_up(struct trial *trial)
{
	struct pmu *pmu = trial->tc->pmu;

	ibs_use_protocol(pmu, trial->search->protocol);
	for (unsigned int i = 0; i < 2; i++)
		trial->units |= BIT(trial->scenario->source[i]) & low_bits(IBS_UNITS);
	for_each_bit(n, trial->units) {
		trial->sampler[n] =
			(struct ibs_sampler){ .unit = unit_of(trial, n),
					      .limit = trial->scenario->throttles ? 1 : UINT64_MAX,
					      .on_sample = look_for_phantom,
					      .context = trial };
		ibs_sampler_attach(&trial->sampler[n]);
		trial->samples_before[n] = model_ibs_samples(trial->core, n);
	}
	if (trial->scenario->source[1] == FROM_CORE) {
		trial->core_pmu = ibs_core_pmu(trial->tc, EVENT_INSTRUCTIONS, &trial->core_counter);
		trial->core_listener.overflow = serve_core_counter;
		trial->core_pmu->counter[trial->core_counter].listener = &trial->core_listener;
	}
	if (trial->scenario->body != BODY_START)
		start(trial);
	pmu_irq_expire_credits();
	note_flags(trial);
}

static void deliver_pending_nmis(struct trial *trial)
{
	for (unsigned int i = 0; i < 2; i++)
		if (trial->injection[i].raised && trial->injection[i].arrive_at != NEVER)
			arrive(trial, i);
	while (trial->core->timers) {
		model_fire_timer(trial->core);
		if (model_has_interrupt(trial->core))
			take_nmi(trial, "a late");
	}
}

/* Stops the units, delivers the pending NMIs and removes the listeners. */
static void clear_up(struct trial *trial)
{
	trial->title = NULL;
	ibs_use_protocol(trial->tc->pmu, &ibs_race_free_protocol);
	deliver_pending_nmis(trial);
	for_each_bit(n, trial->units)
		trial->tc->pmu->counter[n].listener = NULL;
	if (trial->core_pmu)
		trial->core_pmu->counter[trial->core_counter].listener = NULL;
}

/* Which of x and y the search should advance next. */
enum next { NEXT_NONE, NEXT_X, NEXT_Y };

static enum next run_trial(struct search *search, const struct scenario *scenario,
			   const char *title)
{
	struct test_case *tc = search->tc;
	struct trial trial = {
		.sweep = { .scope = SWEEP_BODY,
			   .every_instruction = search->grain != GRAIN_COARSE,
			   .watch = ibs_of(tc->pmu)->flags,
			   .watch_size = sizeof(ibs_of(tc->pmu)->flags),
			   .timeless = search->grain != GRAIN_COARSE,
			   .land = inject,
			   .each = title ? log_boundary : NULL },
		.search = search,
		.scenario = scenario,
		.tc = tc,
		.core = model_core_of(tc->pmu->io),
		.title = title,
	};
	uint64_t unknown = unknown_interrupts(tc), late = tc->interrupts->stats[1].late;
	uint64_t boundaries;

	/* Comparing the flags at each step is slow, and GRAIN_FINE stops at every step anyway. */
	if (search->grain == GRAIN_FINE && !title)
		trial.sweep.watch_size = 0;
	set_up(&trial);
	set_injections(&trial, search->x, search->y);
	model_sweep(tc->pmu->io, &trial.sweep, run_body, &trial);
	boundaries = trial.sweep.boundaries;
	deliver_pending_nmis(&trial);
	ibs_trial_find_violations(&trial, unknown_interrupts(tc) - unknown);
	search->late += tc->interrupts->stats[1].late - late;
	search->violations = trial.violations;
	search->trials++;
	clear_up(&trial);

	/* If the unit could not sample at x there is no NMI, so other values of y add nothing. */
	if (search->y < boundaries && (trial.injection[0].raised || trial.injection[1].raised))
		return NEXT_Y;
	return search->x < boundaries ? NEXT_X : NEXT_NONE;
}

bool ibs_search_run(struct search *search, const struct scenario *scenario, uint64_t wanted)
{
	enum next next = NEXT_X;

	for (search->x = 0; next != NEXT_NONE; search->x++) {
		case_extend(search->tc, 0);
		search->y = scenario->pattern == PATTERN_TWO_NMIS ? 0 : search->x;
		for (;; search->y++) {
			next = run_trial(search, scenario, NULL);
			if (search->violations & wanted)
				return true;
			if (next != NEXT_Y)
				break;
		}
	}
	return false;
}

void ibs_search_log_trial(struct search *search, const struct scenario *scenario, const char *title)
{
	run_trial(search, scenario, title);
}

void ibs_search_open(struct search *search, struct test_case *tc,
		     const struct ibs_protocol *protocol)
{
	unsigned int counter;
	struct pmu *core = ibs_core_pmu(tc, EVENT_INSTRUCTIONS, &counter);

	if (tc->counters != low_bits(IBS_UNITS))
		case_skip(tc, "needs both IBS units, and one failed an earlier test");
	*search = (struct search){ .tc = tc, .protocol = protocol };
	nmi_control_latency(tc);
	pmu_route(core, DELIVER_NMI);
	core->driver->select(
		core, counter,
		&(struct event_spec){ EVENT_INSTRUCTIONS, .levels = IN_USER, .interrupt = true });
	core->driver->arm(core, counter, core->counter[counter].max_period);
	core->driver->start(core, BIT(counter));
}
