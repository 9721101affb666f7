/* The stack of units that makes up a core, and how a register access passes down it. */
#include "drivers/model/core/core.h"
#include "lib/machine.h"
#include "lib/memory.h"

void *model_alloc(struct model_core *core, size_t size)
{
	return memory_alloc(size, sizeof(uint64_t), machine.cpu[core->cpu].domain);
}

void model_attach(struct model_core *core, struct model_unit *unit,
		  const struct model_unit_ops *ops)
{
	*unit = (struct model_unit){ .ops = ops, .core = core, .below = core->top };
	core->top = unit;
}

struct model_unit *model_find_unit(struct model_core *core, const struct model_unit_ops *ops)
{
	struct model_unit *unit = core->top;

	while (unit && unit->ops != ops)
		unit = unit->below;
	return unit;
}

enum model_answer model_ask_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	enum model_answer answer = MODEL_NOT_MINE;

	*value = 0;
	for (; unit && answer == MODEL_NOT_MINE; unit = unit->below)
		if (unit->ops->read)
			answer = unit->ops->read(unit, reg, value);
	if (answer != MODEL_DONE)
		*value = 0;
	return answer == MODEL_NOT_MINE ? MODEL_UNDEFINED : answer;
}

enum model_answer model_ask_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	enum model_answer answer = MODEL_NOT_MINE;

	for (; unit && answer == MODEL_NOT_MINE; unit = unit->below)
		if (unit->ops->write)
			answer = unit->ops->write(unit, reg, value);
	return answer == MODEL_NOT_MINE ? MODEL_UNDEFINED : answer;
}
