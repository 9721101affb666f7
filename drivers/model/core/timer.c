/* Actions that a core runs once a given number of instructions have retired. */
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
	/* If the table is full, run the next timer early: a shorter latency is still legal. */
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
