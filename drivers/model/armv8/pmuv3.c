/* Builds model.armv8, and routes each register access to the file that implements it. */
#include "drivers/model/armv8/pmuv3.h"

#include "drivers/model/armv8/faults/faults.h"

static enum model_answer answer(struct model_unit *unit, reg_t reg, uint64_t *value, bool writes)
{
	struct pmuv3 *pmu = container_of(unit, struct pmuv3, unit);

	if (pmu->line_is_edge)
		pmuv3_notice_handler(pmu);
	if (field_get(REG_SPACE, reg) == SPACE_LINE)
		return writes ? pmuv3_line_write(pmu, reg, *value)
			      : pmu->impl.line_read(pmu, reg, value);

	struct pmuv3_access access = pmu->impl.decode(pmu, reg, writes);

	if (access.name == PMUV3_NO_REGISTER)
		return pmuv3_identity_access(pmu, reg, value, writes);

	enum model_answer permission = pmu->impl.permit(pmu, &access);

	if (permission != MODEL_DONE)
		return permission;
	if (pmu->late_carries)
		pmuv3_order_carries(pmu, &access);
	if (writes)
		pmu->impl.write(pmu, &access, *value);
	else
		*value = pmu->impl.read(pmu, &access);
	if (writes)
		pmuv3_count_isb(pmu, access.level);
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

static void counter_overflowed(struct model_counters *counters, unsigned int n, bool interrupts)
{
	struct pmuv3 *pmu = container_of(counters, struct pmuv3, counters);

	(void)interrupts;
	pmu->impl.carry(pmu, n);
}

static void flags_changed(struct model_counters *counters)
{
	struct pmuv3 *pmu = container_of(counters, struct pmuv3, counters);

	pmuv3_update_freeze(pmu);
	pmu->impl.update_line(pmu);
}

static const struct pmuv3_impl healthy = {
	.decode = pmuv3_decode,
	.user_bits = pmuv3_user_bits,
	.el2_traps = pmuv3_el2_traps,
	.permit = pmuv3_permit,
	.reset = pmuv3_reset,
	.requests_interrupt = pmuv3_requests_interrupt,
	.update_line = pmuv3_update_line,
	.line_read = pmuv3_line_read,
	.event_number = pmuv3_event_number,
	.setting_of = pmuv3_setting_of,
	.counters_to_freeze = pmuv3_counters_to_freeze,
	.increment = pmuv3_increment,
	.carry = pmuv3_carry,
	.visible = pmuv3_visible,
	.read = pmuv3_read,
	.write = pmuv3_write,
	.pmcr_bits = pmuv3_pmcr_bits,
	.zero_counters = pmuv3_zero_counters,
	.apply_pmcr = pmuv3_apply_pmcr,
	.set_enables = pmuv3_set_enables,
};

static void install_faults(struct pmuv3 *pmu)
{
	pmuv3_install_access_faults(pmu);
	pmuv3_install_counting_faults(pmu);
	pmuv3_install_identity_faults(pmu);
	pmuv3_install_line_faults(pmu);
	pmuv3_install_register_faults(pmu);
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = unit_read, .write = unit_write };
	static const struct model_counters_ops counters_ops = { .overflowed = counter_overflowed,
								.changed = flags_changed };
	struct pmuv3 *pmu = model_alloc(core, sizeof(*pmu));

	model_counters_attach(core, &pmu->counters, &counters_ops);
	model_attach(core, &pmu->unit, &unit_ops);
	pmu->impl = healthy;
	if (core->fault)
		install_faults(pmu);
	pmuv3_choose_identity(pmu);
	pmuv3_choose_inexactness(pmu);
	pmuv3_choose_line(pmu);
	model_counters_add(&pmu->counters, low_bits(pmu->event_counters),
			   pmu->version >= PMUV3_P5 ? 64 : 32, true);
	model_counters_add(&pmu->counters, BIT(PMUV3_CYCLES), 64, false);
	pmu->impl.reset(pmu);
	model_counters_set_gates(&pmu->counters, pmu->enables);
	pmuv3_update_master(pmu);
	pmuv3_configure(pmu, pmu->counters.present);
}

MODEL(armv8, build, BIT(SPACE_SYSREG) | BIT(SPACE_LINE));
