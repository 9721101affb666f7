#include "drivers/model/x86_64/stuck_status.h"

static struct model_stuck_status *stuck_of(struct model_unit *unit)
{
	return container_of(unit, struct model_stuck_status, unit);
}

static enum model_answer stuck_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_stuck_status *stuck = stuck_of(unit);
	enum model_answer answer;

	if (reg != stuck->status || !stuck->reads)
		return MODEL_NOT_MINE;
	answer = model_ask_read(unit->below, reg, value);
	*value |= stuck->bits;
	stuck->reads--;
	return answer;
}

static enum model_answer stuck_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	(void)value;
	if (reg == stuck_of(unit)->acknowledge)
		stuck_of(unit)->acknowledges++;
	return MODEL_NOT_MINE;
}

static const struct model_unit_ops stuck_ops = { .read = stuck_read, .write = stuck_write };

struct model_stuck_status *model_stuck_status_of(struct model_core *core)
{
	return stuck_of(model_find_unit(core, &stuck_ops));
}

static void build(struct model_core *core)
{
	struct model_stuck_status *stuck = model_alloc(core, sizeof(*stuck));

	model_attach(core, &stuck->unit, &stuck_ops);
}

MODEL_EXTENSION(intel, build);
MODEL_EXTENSION(amd, build);
MODEL_EXTENSION(knc, build);
