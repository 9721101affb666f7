/* How the fetch and op engines of the IBS model count, tag and interrupt. */
#include "drivers/model/x86_64/ibs/engine.h"

#include "drivers/model/core/shape.h"

#define OP_RANDOM_STARTS    128
#define FETCH_RANDOM_STARTS 16
#define LINGER		    12 /* instructions from a tag to its end */
#define FLUSHED_ONE_IN	    16
#define STUCK_INTERRUPTS    8 /* in place of the endless interrupt of erratum 420 */

MODEL_SHAPE(ibs_lingering,
	    "A tagged op completes later, even after a stop, and some tagged ops are flushed");

static struct model_core *core_of(const struct ibs_engine *engine)
{
	return engine->ibs->unit.core;
}

struct model_lvt *model_ibs_lvt(struct model_ibs *ibs)
{
	uint64_t offset = field_get(OFFSET, ibs->data[LVT_CONTROL]);

	if (!(ibs->data[LVT_CONTROL] & OFFSET_VALID) || offset >= MODEL_EXTENDED_LVTS)
		return NULL;
	return &ibs->x86->extended_lvt[offset];
}

static void interrupt(struct ibs_engine *engine)
{
	struct model_lvt *lvt = model_ibs_lvt(engine->ibs);

	if (lvt)
		model_lvt_raise(core_of(engine), lvt);
}

static void repeat_interrupt(struct model_core *core, void *argument)
{
	struct ibs_engine *engine = argument;

	(void)core;
	engine->ops->interrupt(engine);
}

void model_ibs_interrupt_again(struct ibs_engine *engine, unsigned int times)
{
	for (uint64_t i = 1; i <= times; i++)
		model_after(core_of(engine), i * REPEAT_DELAY, repeat_interrupt, engine);
}

static void complete(struct ibs_engine *engine)
{
	engine->samples++;
	engine->ops->record(engine);
	engine->tagged = false;
	engine->control.valid = true;
	engine->ops->interrupt(engine);
	engine->has_idled = false;
}

static void end_tag(struct model_core *core, void *argument)
{
	struct ibs_engine *engine = argument;

	(void)core;
	engine->ops->complete(engine);
}

uint32_t model_ibs_random_start(struct ibs_engine *engine)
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
	if (engine->n == ENGINE_OP || filtered)
		engine->control.count = model_ibs_random_start(engine);
	if (!filtered && !(lingers && random_below(&core->random, FLUSHED_ONE_IN) == 0)) {
		engine->tagged = true;
		model_after(core, lingers ? LINGER : 0, end_tag, engine);
	}
}

static bool is_counting(const struct ibs_engine *engine)
{
	const struct ibs_control *control = &engine->control;

	return control->enabled && control->maximum && !control->valid && !engine->tagged;
}

/* A fetch ends at each branch. */
static uint64_t rate(const struct ibs_engine *engine, const struct model_stream *stream)
{
	const uint32_t *per_block = stream->mix->per_block;

	if (engine->n == ENGINE_FETCH)
		return per_block[MODEL_BRANCHES];
	return per_block[engine->control.mode ? MODEL_INSTRUCTIONS : MODEL_CYCLES];
}

static uint64_t events_to_go(const struct ibs_engine *engine)
{
	uint64_t maximum = engine->control.maximum;

	return maximum > engine->control.count ? maximum - engine->control.count : 1;
}

uint64_t model_ibs_max_step(struct ibs_engine *engine, const struct model_stream *stream,
			    uint64_t limit)
{
	if (!engine->ops->is_counting(engine))
		return limit;
	return model_instructions_until(stream, rate(engine, stream),
					engine->ops->events_to_go(engine), limit);
}

static void count(struct ibs_engine *engine, uint64_t events, const struct workload *work)
{
	uint64_t to_go = engine->ops->events_to_go(engine);

	engine->control.count += MIN(events, to_go);
	if (events >= to_go)
		engine->ops->tag(engine, work);
}

void model_ibs_retire(struct ibs_engine *engine, const struct model_stream *stream,
		      uint64_t instructions)
{
	if (engine->ops->is_counting(engine))
		engine->ops->count(engine,
				   model_events_in(stream, rate(engine, stream), instructions),
				   stream->work);
}

bool model_ibs_force_sample(struct ibs_engine *engine)
{
	if (!engine->ops->is_counting(engine) || engine->control.valid)
		return false;
	engine->tagged_in = NULL;
	engine->control.count =
		engine->n == ENGINE_OP ? model_ibs_random_start(engine) : engine->control.maximum;
	engine->ops->complete(engine);
	return true;
}

static struct ibs_control read_control(struct ibs_engine *engine)
{
	return engine->control;
}

/* What a write does to the count of a unit that is already enabled. */
static uint32_t count_while_enabled(struct ibs_engine *engine, const struct ibs_control *written)
{
	unsigned int family = engine->ibs->x86->family;

	/* On these families, only setting the enable bit anew resets the fetch count. */
	if (engine->n == ENGINE_FETCH && family >= 0x16 && family <= 0x18)
		return engine->control.count;
	return written->count;
}

static void note_stop(struct ibs_engine *engine)
{
	const struct ibs_control *was = &engine->control;

	/* Erratum 420: the maximum must be cleared before the enable bit. */
	if (engine->ibs->x86->family == 0x10 && was->maximum && !was->valid)
		model_ibs_interrupt_again(engine, STUCK_INTERRUPTS);
	engine->has_idled = false;
}

static void write_control(struct ibs_engine *engine, struct ibs_control written)
{
	const struct ibs_control was = engine->control;

	if (was.enabled && !written.enabled)
		note_stop(engine);
	else if (was.enabled)
		written.count = count_while_enabled(engine, &written);
	engine->control = written;
	if (engine->n == ENGINE_FETCH && written.enabled)
		engine->control.count += model_ibs_random_start(engine);

	/* On family 10h, writing a maximum of 0 to a running unit gives a sample at once. */
	if (engine->ibs->x86->family == 0x10 && was.enabled && was.maximum && written.enabled &&
	    !written.maximum && !written.valid && !engine->tagged) {
		engine->control.valid = true;
		engine->ops->interrupt(engine);
	}
}

const struct ibs_engine_ops model_ibs_healthy = {
	.read = read_control,
	.write = write_control,
	.is_counting = is_counting,
	.events_to_go = events_to_go,
	.count = count,
	.tag = tag,
	.complete = complete,
	.record = model_ibs_record,
	.interrupt = interrupt,
};
