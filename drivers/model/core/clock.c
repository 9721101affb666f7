/* Retires instructions in steps. A step ends where a timer is due or a unit must act. */
#include "drivers/model/core/irq.h"

/* Retires at least one instruction and at most `limit`. Returns how many. */
static uint64_t step(struct model_core *core, struct model_stream *stream, uint64_t limit)
{
	uint64_t block = stream->mix->per_block[MODEL_INSTRUCTIONS];
	uint64_t length = MIN(limit, MODEL_LONGEST_STEP);

	if (core->timers)
		length = MIN(length, core->timer[core->timers - 1].due - core->now);
	for (struct model_unit *unit = core->top; unit && length > 1; unit = unit->below)
		if (unit->ops->max_step && !unit->asleep)
			length = unit->ops->max_step(unit, stream, length);

	core->now += length;
	core->reference_cycles +=
		model_events_in(stream, stream->mix->per_block[MODEL_REFERENCE_CYCLES], length);
	for (struct model_unit *unit = core->top; unit; unit = unit->below)
		if (unit->ops->retire && !unit->asleep)
			unit->ops->retire(unit, stream, length);
	stream->done += length;
	if (length != block)
		stream->phase = (uint32_t)((stream->phase + length) % block);

	while (core->timers && core->timer[core->timers - 1].due <= core->now)
		model_fire_timer(core);
	return length;
}

void model_run(struct model_access *access, struct model_stream *stream, uint64_t instructions)
{
	while (instructions) {
		instructions -= step(access->core, stream, instructions);
		if (model_has_interrupt(access->core)) {
			struct job one_loop = { stream->work, 1, stream->level };

			access->core->impl.take_interrupts(access, stream->work ? &one_loop : NULL);
		}
	}
}

void model_run_plain(struct model_access *access, enum level level, uint64_t instructions)
{
	struct model_stream stream = { .mix = &model_plain_mix, .level = level };

	model_run(access, &stream, instructions);
}
