/* A core's time: instructions retire in steps that end wherever something must happen. */
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"

uint64_t model_latency(struct model_core *core)
{
	return core->latency + (core->jitter ? random_below(&core->random, core->jitter + 1) : 0);
}

void model_fire_timer(struct model_core *core)
{
	struct model_timer timer = core->timer[--core->timers];

	timer.action(core, timer.argument);
}

void model_after(struct model_core *core, uint64_t delay, model_action *action, void *argument)
{
	struct model_timer timer = { core->now + delay, action, argument };
	unsigned int slot;

	if (!delay) {
		action(core, argument);
		return;
	}
	/* Early is a shorter latency, which is legal; dropping one would not be. */
	while (core->timers == MODEL_TIMER_LIMIT)
		model_fire_timer(core);
	for (slot = core->timers++; slot && core->timer[slot - 1].due <= timer.due; slot--)
		core->timer[slot] = core->timer[slot - 1];
	core->timer[slot] = timer;
}

void model_cancel(struct model_core *core, model_action *action, void *argument)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < core->timers; i++)
		if (core->timer[i].action != action || core->timer[i].argument != argument)
			core->timer[kept++] = core->timer[i];
	core->timers = kept;
}

/* Retires at least one instruction and at most `limit`. Returns how many. */
static uint64_t step(struct model_core *core, struct model_stretch *stretch, uint64_t limit)
{
	uint64_t round = stretch->mix->per_round[MODEL_INSTRUCTIONS];
	uint64_t length = MIN(limit, MODEL_LONGEST_STEP);

	if (core->timers)
		length = MIN(length, core->timer[core->timers - 1].due - core->now);
	for (struct model_unit *unit = core->top; unit && length > 1; unit = unit->below)
		if (unit->ops->horizon && !unit->asleep)
			length = unit->ops->horizon(unit, stretch, length);

	core->now += length;
	core->reference_cycles +=
		model_events_in(stretch, stretch->mix->per_round[MODEL_REFERENCE_CYCLES], length);
	for (struct model_unit *unit = core->top; unit; unit = unit->below)
		if (unit->ops->retire && !unit->asleep)
			unit->ops->retire(unit, stretch, length);
	stretch->done += length;
	if (length != round)
		stretch->phase = (uint32_t)((stretch->phase + length) % round);

	while (core->timers && core->timer[core->timers - 1].due <= core->now)
		model_fire_timer(core);
	return length;
}

MODEL_FAULT(interrupt_misplaced, "F12", "model.*.sample.address,model.*.sample.resumes",
	    "An interrupt waits until the workload is left, and lands in the kernel");

void model_run(struct model_visit *visit, struct model_stretch *stretch, uint64_t instructions)
{
	while (instructions) {
		instructions -= step(visit->core, stretch, instructions);
		if (model_has_interrupt(visit->core)) {
			struct job one_loop = { stretch->work, 1, stretch->level };
			bool inside = stretch->work && !fault_on(visit->core, interrupt_misplaced);

			model_take_interrupts(visit, inside ? &one_loop : NULL);
		}
	}
}

void model_run_plain(struct model_visit *visit, enum level level, uint64_t instructions)
{
	struct model_stretch stretch = { .mix = &model_plain_mix, .level = level };

	model_run(visit, &stretch, instructions);
}
