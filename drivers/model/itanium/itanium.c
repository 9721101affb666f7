/* Builds model.itanium, and decodes the address and privilege level of each access. */
#include "drivers/model/itanium/itanium.h"

#include "drivers/model/core/shape.h"

#define ADDRESS_FILE  BITS(47, 8)
#define ADDRESS_INDEX BITS(7, 0)

MODEL_SHAPE(itanium_first, "The first Itanium: 32-bit counters, of which two count instructions");

static struct itanium_model *model_of(struct model_unit *unit)
{
	return container_of(unit, struct itanium_model, unit);
}

static enum model_answer admit(const struct model_unit *unit, reg_t reg)
{
	if (field_get(REG_SPACE, reg) != SPACE_ITANIUM)
		return MODEL_NOT_MINE;
	return unit->core->access_level == LEVEL_KERNEL ? MODEL_DONE : MODEL_PROTECTION;
}

static enum model_answer unit_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct itanium_model *model = model_of(unit);
	enum model_answer answer = admit(unit, reg);

	if (answer != MODEL_DONE)
		return answer;
	return model->impl.read(model, field_get(ADDRESS_FILE, reg), field_get(ADDRESS_INDEX, reg),
				value);
}

static enum model_answer unit_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct itanium_model *model = model_of(unit);
	enum model_answer answer = admit(unit, reg);

	if (answer != MODEL_DONE)
		return answer;
	return model->impl.write(model, field_get(ADDRESS_FILE, reg), field_get(ADDRESS_INDEX, reg),
				 value);
}

static const struct itanium_impl healthy = {
	.read = itanium_model_read,
	.write = itanium_model_write,
	.open_gates = itanium_model_open_gates,
	.setting_of = itanium_model_setting_of,
	.request_interrupt = itanium_model_request_interrupt,
};

static void build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = unit_read, .write = unit_write };
	struct itanium_model *model = model_alloc(core, sizeof(*model));

	model->impl = healthy;
	if (core->fault)
		itanium_model_install_faults(model);
	model->is_itanium2 = !shape_chosen(itanium_first);
	model->pmv = PMV_MASKED;
	itanium_model_attach_counters(core, model);
	model_attach(core, &model->unit, &unit_ops);
}

MODEL(itanium, build, BIT(SPACE_ITANIUM));
