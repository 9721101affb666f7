/* model.armv8: the unit that ties the parts together. */
#include "drivers/model/armv8/pmuv3.h"

static enum model_answer answer(struct model_unit *unit, reg_t reg, uint64_t *value, bool writes)
{
	struct pmuv3 *pmu = container_of(unit, struct pmuv3, unit);

	if (field_get(REG_SPACE, reg) == SPACE_LINE)
		return writes ? v3_line_write(pmu, reg, *value) : v3_line_read(pmu, reg, value);

	struct v3_access access = v3_decode(pmu, reg, writes);

	if (access.name == V3_NO_REGISTER)
		return v3_identity_access(pmu, reg, value, writes);

	enum model_answer permission = v3_permit(pmu, &access);

	if (permission != MODEL_DONE)
		return permission;
	if (writes)
		v3_write(pmu, &access, *value);
	else
		*value = v3_read(pmu, &access);
	return MODEL_DONE;
}

static enum model_answer unit_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	return answer(unit, reg, value, false);
}

static enum model_answer unit_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	return answer(unit, reg, &value, true);
}

MODEL_FAULT(armv8_call_loses_select, "B2", "model.armv8.access.firmware_call",
	    "A call to firmware or a hypervisor zeroes PMSELR");

static void unit_retire(struct model_unit *unit, const struct model_stretch *stretch,
			uint64_t instructions)
{
	struct pmuv3 *pmu = container_of(unit, struct pmuv3, unit);

	(void)instructions;
	if (v3_fault(pmu, armv8_call_loses_select) && stretch->work &&
	    (stretch->work->traits & WORK_INTERCEPTED))
		pmu->select = 0;
}

static void bank_overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	(void)interrupts;
	v3_carry(container_of(bank, struct pmuv3, bank), n);
}

static void bank_changed(struct model_bank *bank)
{
	struct pmuv3 *pmu = container_of(bank, struct pmuv3, bank);

	v3_update_freeze(pmu);
	v3_update_line(pmu);
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = unit_read,
							.write = unit_write,
							.retire = unit_retire };
	static const struct model_bank_ops bank_ops = { .overflowed = bank_overflowed,
							.changed = bank_changed };
	struct pmuv3 *pmu = model_alloc(core, sizeof(*pmu));

	model_bank_attach(core, &pmu->bank, &bank_ops);
	model_attach(core, &pmu->unit, &unit_ops);
	v3_choose_identity(pmu);
	v3_choose_line(pmu);
	model_bank_add_counters(&pmu->bank, low_bits(pmu->counters),
				pmu->version >= V3_P5 ? 64 : 32, true);
	model_bank_add_counters(&pmu->bank, BIT(V3_CYCLES), 64, false);
	v3_set_entry_state(pmu);
	model_bank_set_gates(&pmu->bank, pmu->enables);
	v3_update_master(pmu);
	v3_configure(pmu, pmu->bank.present);
}

MODEL(armv8, build, BIT(SPACE_SYSREG) | BIT(SPACE_LINE));
