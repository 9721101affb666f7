/* How an engine of the IBS model counts, tags and waits. */
#include "drivers/model/x86_64/ibs/engine.h"

#include "drivers/model/core/irq.h"
#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/ibs/ibs.h"

#define OP_RANDOM_STARTS    128
#define FETCH_RANDOM_STARTS 16
#define LINGER		    12 /* instructions from a tag to its end */
#define FLUSHED_ONE_IN	    16
#define STUCK_INTERRUPTS    8 /* stand for the one that erratum 420 leaves for good */
#define ECHO_DELAY	    300
#define RARE_SAMPLE	    700
#define FADE_DELAY	    20000

MODEL_SHAPE(ibs_lingering, "A tagged op ends later, even after a stop, and some are flushed");

MODEL_FAULT(ibs_dead, "A1", "model.ibs.sample.valid_rises,model.ibs.context.samples",
	    "One unit never counts");
MODEL_FAULT(ibs_stop_echoes, "K1", "model.ibs.race.stop_window",
	    "A stop that wipes a sample whose NMI is on its way brings two more");
MODEL_FAULT(ibs_stop_always_echoes, "K1", "model.ibs.race.foreign_nmi",
	    "Every stop of a running unit brings two NMIs");
MODEL_FAULT(ibs_nmi_before_valid, "K1", "model.ibs.sample.valid_before_nmi",
	    "One sample in 50 raises its NMI before valid is set");
MODEL_FAULT(ibs_ignores_disable, "K2", "model.ibs.race.stays_silent",
	    "A unit whose enable bit is clear counts on while it has a maximum");
MODEL_FAULT(ibs_enable_sticks, "K2", "model.ibs.race.throttle",
	    "A write in the NMI handler cannot clear enable");
MODEL_FAULT(ibs_restart_samples, "K2", "model.ibs.race.restart",
	    "A unit that was stopped in mid-count samples as soon as it starts again");
MODEL_FAULT(ibs_loses_nmi, "K3", "model.ibs.sample.every_sample_interrupts",
	    "Each 700th sample raises no NMI");
MODEL_FAULT(ibs_doubles_nmi, "K3", "model.ibs.sample.every_sample_interrupts",
	    "Each 700th sample raises two NMIs");
MODEL_FAULT(ibs_silent_after_idle, "K3", "model.ibs.sample.interrupts_after_idle",
	    "The first sample after idling raises no NMI");
MODEL_FAULT(ibs_valid_fades, "K4", "model.ibs.sample.valid_holds", "Valid clears by itself");
MODEL_FAULT(ibs_read_clears_valid, "K4", "model.ibs.sample.valid_holds",
	    "Reading the control register clears valid");
MODEL_FAULT(ibs_overwrites_record, "K4", "model.ibs.sample.data_holds",
	    "A valid unit counts on, and overwrites its record");
MODEL_FAULT(ibs_valid_does_not_block, "K4", "model.ibs.sample.valid_blocks",
	    "A valid unit counts on, and interrupts again");
MODEL_FAULT(ibs_period_bit_ignored, "K6", "model.ibs.sample.period_bits",
	    "One bit of the maximum reads back, and has no effect");
MODEL_FAULT(ibs_period_bit_lost, "K6", "model.ibs.sample.control_bits",
	    "One high bit of the maximum is not stored");
MODEL_FAULT(ibs_count_not_reset, "K6", "model.ibs.sample.follows_work",
	    "Without an enable edge, a new lap starts half-way");
MODEL_FAULT(ibs_cycle_laps_short, "K6", "model.ibs.sample.follows_cycles",
	    "Counting cycles, and without an enable edge, a new lap starts half-way");
MODEL_FAULT(ibs_rearm_drops_high_bits, "K6", "model.ibs.sample.long_rearm",
	    "Without an enable edge, the op maximum loses its 7 high bits");
MODEL_FAULT(ibs_half_rate, "K6", "model.ibs.sample.count_rate",
	    "The op unit counts every other event");
MODEL_FAULT(ibs_count_reads_zero, "K6", "model.ibs.sample.remainder",
	    "One unit's count always reads 0");
MODEL_FAULT(ibs_shared_valid, "K7", "model.ibs.sample.units_apart",
	    "A write to one unit's control clears the other's valid bit");
MODEL_FAULT(ibs_shared_line, "K7", "model.ibs.sample.interrupts_apart",
	    "A sample raises no NMI while the other unit is valid");
MODEL_FAULT(ibs_one_at_a_time, "K7", "model.ibs.sample.both_units",
	    "One unit stands still while the other is enabled");

static struct model_core *core_of(const struct ibs_engine *engine)
{
	return engine->ibs->unit.core;
}

static bool op_fault(const struct ibs_engine *engine, const char *fault)
{
	return engine->n == ENGINE_OP && fault_on(core_of(engine), fault);
}

static void echo(struct model_core *core, void *engine)
{
	(void)core;
	engine_interrupt(engine);
}

static void interrupt_again(struct ibs_engine *engine, unsigned int times)
{
	for (uint64_t i = 1; i <= times; i++)
		model_after(core_of(engine), i * ECHO_DELAY, echo, engine);
}

static void fade(struct model_core *core, void *argument)
{
	struct ibs_engine *engine = argument;

	(void)core;
	engine->control.valid = false;
	engine->control.count = 0;
}

static void set_valid(struct model_core *core, void *argument)
{
	struct ibs_engine *engine = argument;

	engine->tagged = false;
	engine->control.valid = true;
	if (engine_fault(engine, ibs_valid_fades)) {
		model_cancel(core, fade, engine);
		model_after(core, FADE_DELAY, fade, engine);
	}
}

static bool loses_nmi(const struct ibs_engine *engine, bool rare)
{
	return (rare && engine_fault(engine, ibs_loses_nmi)) ||
	       (engine->has_idled && engine_fault(engine, ibs_silent_after_idle)) ||
	       (engine->ibs->engine[!engine->n].control.valid &&
		engine_fault(engine, ibs_shared_line));
}

static void end_tag(struct model_core *core, void *argument)
{
	struct ibs_engine *engine = argument;
	bool rare = ++engine->samples % RARE_SAMPLE == 0;
	bool early = engine_fault(engine, ibs_nmi_before_valid) && engine->samples % 50 == 0;

	engine_record(engine);
	model_after(core, early ? core->latency + core->jitter + ECHO_DELAY : 0, set_valid, engine);
	if (!loses_nmi(engine, rare))
		engine_interrupt(engine);
	if (rare && engine_fault(engine, ibs_doubles_nmi))
		interrupt_again(engine, 1);
	engine->has_idled = false;
}

static uint32_t random_start(struct ibs_engine *engine)
{
	if (engine->n == ENGINE_OP)
		return random_below(&core_of(engine)->random, OP_RANDOM_STARTS);
	return engine->control.mode ? random_below(&core_of(engine)->random, FETCH_RANDOM_STARTS)
				    : 0;
}

/* The count has reached the maximum. The fetch count stays there; the op count starts anew. */
static void tag(struct ibs_engine *engine, const struct workload *work)
{
	struct model_core *core = core_of(engine);
	bool lingers = shape_chosen(ibs_lingering) && engine->n == ENGINE_OP;
	bool filtered =
		engine->control.l3_misses_only && !(work && work->traits & WORK_MISSES_CACHE);

	engine->tagged_in = work;
	if (engine->n == ENGINE_OP || filtered || engine->control.valid)
		engine->control.count = random_start(engine);
	if (engine->control.valid && engine_fault(engine, ibs_overwrites_record)) {
		engine_record(engine);
	} else if (engine->control.valid) {
		engine_interrupt(engine);
	} else if (!filtered && !(lingers && fault_rarely(core, FLUSHED_ONE_IN))) {
		engine->tagged = true;
		model_after(core, lingers ? LINGER : 0, end_tag, engine);
	}
}

static bool is_counting(const struct ibs_engine *engine)
{
	const struct ibs_control *control = &engine->control;

	if (!control->maximum || engine->tagged || engine_fault(engine, ibs_dead))
		return false;
	if (engine_fault(engine, ibs_one_at_a_time) &&
	    engine->ibs->engine[!engine->n].control.enabled)
		return false;
	if (control->valid && !engine_fault(engine, ibs_overwrites_record) &&
	    !engine_fault(engine, ibs_valid_does_not_block))
		return false;
	return control->enabled || engine_fault(engine, ibs_ignores_disable);
}

/* A fetch ends at each branch. */
static uint64_t rate(const struct ibs_engine *engine, const struct model_stretch *stretch)
{
	const uint32_t *per_round = stretch->mix->per_round;

	if (engine->n == ENGINE_FETCH)
		return per_round[MODEL_BRANCHES];
	return per_round[engine->control.mode ? MODEL_INSTRUCTIONS : MODEL_CYCLES];
}

static uint64_t events_to_go(const struct ibs_engine *engine)
{
	uint64_t maximum = engine->control.maximum;

	if (engine_fault(engine, ibs_period_bit_ignored))
		maximum &= ~fault_bit(engine->n == ENGINE_OP ? BITS(26, 4) : BITS(19, 4));
	return maximum > engine->control.count ? maximum - engine->control.count : 1;
}

uint64_t engine_horizon(struct ibs_engine *engine, const struct model_stretch *stretch,
			uint64_t limit)
{
	if (!is_counting(engine))
		return limit;
	return model_instructions_until(stretch, rate(engine, stretch), events_to_go(engine),
					limit);
}

void engine_retire(struct ibs_engine *engine, const struct model_stretch *stretch,
		   uint64_t instructions)
{
	uint64_t events, to_go;

	if (!is_counting(engine))
		return;
	events = model_events_in(stretch, rate(engine, stretch), instructions);
	if (op_fault(engine, ibs_half_rate)) {
		events += engine->odd;
		engine->odd = events % 2;
		events /= 2;
	}
	to_go = events_to_go(engine);
	engine->control.count += MIN(events, to_go);
	if (events >= to_go)
		tag(engine, stretch->work);
}

bool model_ibs_sample(struct model_core *core, unsigned int n)
{
	struct ibs_engine *engine = &model_ibs_of(core)->engine[n];

	if (!is_counting(engine) || engine->control.valid)
		return false;
	engine->tagged_in = NULL;
	engine->control.count = n == ENGINE_OP ? random_start(engine) : engine->control.maximum;
	end_tag(core, engine);
	return true;
}

uint64_t model_ibs_samples(struct model_core *core, unsigned int n)
{
	return model_ibs_of(core)->engine[n].samples;
}

struct ibs_control engine_read(struct ibs_engine *engine)
{
	struct ibs_control control = engine->control;

	if (engine_fault(engine, ibs_read_clears_valid) && control.valid)
		fade(core_of(engine), engine);
	if (engine_fault(engine, ibs_count_reads_zero))
		control.count = 0;
	return control;
}

/* What a write does to the count of a unit that is already enabled. */
static uint32_t count_without_edge(struct ibs_engine *engine, const struct ibs_control *written)
{
	unsigned int family = engine->ibs->x86->family;

	if (engine->n == ENGINE_FETCH && family >= 0x16 && family <= 0x18)
		return engine->control.count;
	if (engine_fault(engine, ibs_count_not_reset) ||
	    (op_fault(engine, ibs_cycle_laps_short) && !written->mode))
		return written->maximum / 2;
	return written->count;
}

static void note_stop(struct ibs_engine *engine)
{
	const struct ibs_control *was = &engine->control;

	if (engine->ibs->x86->family == 0x10 && was->maximum && !was->valid)
		interrupt_again(engine, STUCK_INTERRUPTS);
	if (engine_fault(engine, ibs_stop_always_echoes) ||
	    (engine_fault(engine, ibs_stop_echoes) && was->valid && core_of(engine)->timers))
		interrupt_again(engine, 2);
	engine->has_stopped = !was->valid;
	engine->has_idled = false;
}

void engine_write(struct ibs_engine *engine, struct ibs_control written)
{
	const struct ibs_control was = engine->control;

	if (engine_fault(engine, ibs_enable_sticks) && core_of(engine)->host->in_nmi)
		written.enabled |= was.enabled;
	if (engine_fault(engine, ibs_period_bit_lost))
		written.maximum &= ~fault_bit(BITS(19, 16));
	if (op_fault(engine, ibs_rearm_drops_high_bits) && was.enabled)
		written.maximum &= BITS(19, 0);
	if (engine_fault(engine, ibs_shared_valid))
		engine->ibs->engine[!engine->n].control.valid = false;

	if (was.enabled && !written.enabled)
		note_stop(engine);
	else if (was.enabled)
		written.count = count_without_edge(engine, &written);
	else if (written.enabled && engine->has_stopped &&
		 engine_fault(engine, ibs_restart_samples))
		written.count = written.maximum;
	engine->control = written;
	if (engine->n == ENGINE_FETCH && written.enabled)
		engine->control.count += random_start(engine);

	/* On family 10h, the count is past a maximum of 0 at once. */
	if (engine->ibs->x86->family == 0x10 && was.enabled && was.maximum && written.enabled &&
	    !written.maximum && !written.valid && !engine->tagged) {
		engine->control.valid = true;
		engine_interrupt(engine);
	}
}
