/* The CSRs that S-mode and U-mode can reach, and which accesses are illegal instructions. */
#include "drivers/model/riscv/hpm.h"

#define READ_ONLY_CSRS	    0xc00 /* both bits set */
#define CYCLES_IN_TIME_TICK 16

static bool is_counter(unsigned int csr)
{
	return csr - HPM_COUNTER_CSRS < HPM_COUNTERS;
}

static bool is_enable(const struct hpm *hpm, unsigned int csr)
{
	return hpm->design.overflow && csr == hpm->design.overflow->enable_csr;
}

static bool is_pending(const struct hpm *hpm, unsigned int csr)
{
	return hpm->design.overflow && csr == hpm->design.overflow->pending_csr;
}

static bool is_flags(const struct hpm *hpm, unsigned int csr)
{
	return hpm->design.overflow && csr && csr == hpm->design.overflow->flags_csr;
}

static uint64_t delegated(const struct hpm *hpm)
{
	return hpm->mcounteren & hpm->counters.present;
}

static bool permits_delegation(const struct hpm *hpm, unsigned int csr)
{
	if (!hpm_has(hpm, HART_HAS_SSCCFG))
		return false;
	if (csr == HPM_SISELECT)
		return true;
	if (hpm_trait(hpm, RISCV_UNDELEGATED))
		return false;
	if (csr == HPM_SCOUNTINHIBIT)
		return true;
	if (hpm->siselect - HPM_SISELECT_COUNTERS >= HPM_COUNTERS ||
	    !(delegated(hpm) & BIT(hpm_selected(hpm))))
		return false;
	if (csr == HPM_SIREG2)
		return hpm_selected(hpm) >= HPM_FIRST_EVENT || hpm_has(hpm, HART_HAS_SMCNTRPMF);
	return csr == HPM_SIREG;
}

bool hpm_permits(const struct hpm *hpm, unsigned int csr, bool writes)
{
	bool by_user = hpm->unit.core->access_level == LEVEL_USER;

	if (writes && (csr & READ_ONLY_CSRS) == READ_ONLY_CSRS)
		return false;
	if (is_counter(csr))
		return (hpm->mcounteren | hpm->emulated) &
		       (by_user ? hpm->scounteren : UINT64_MAX) & BIT(csr - HPM_COUNTER_CSRS);
	if (by_user)
		return false;
	return csr == HPM_SIE || csr == HPM_SIP || csr == HPM_SCOUNTEREN || is_enable(hpm, csr) ||
	       is_pending(hpm, csr) || is_flags(hpm, csr) || permits_delegation(hpm, csr);
}

static uint64_t read_counter(struct hpm *hpm, unsigned int n)
{
	if (n == HPM_TIME)
		return hpm->unit.core->reference_cycles / CYCLES_IN_TIME_TICK;
	return model_counters_has(&hpm->counters, n) ? model_counters_read(&hpm->counters, n) : 0;
}

uint64_t hpm_read_csr(struct hpm *hpm, unsigned int csr)
{
	if (is_counter(csr))
		return read_counter(hpm, csr - HPM_COUNTER_CSRS);
	if (is_enable(hpm, csr))
		return hpm->lcofie ? BIT(hpm->design.overflow->bit) : 0;
	if (is_pending(hpm, csr))
		return hpm->lcofip ? BIT(hpm->design.overflow->bit) : 0;
	if (is_flags(hpm, csr))
		return hpm->counters.flags & hpm->mcounteren;
	switch (csr) {
	case HPM_SCOUNTEREN:
		return hpm->scounteren;
	case HPM_SCOUNTINHIBIT:
		return hpm->mcountinhibit & delegated(hpm);
	case HPM_SISELECT:
		return hpm->siselect;
	case HPM_SIREG:
		return read_counter(hpm, hpm_selected(hpm));
	case HPM_SIREG2:
		return hpm_read_event(hpm, hpm_selected(hpm)) & ~HPM_MINH;
	default:
		return 0;
	}
}

static uint64_t scounteren_bits(const struct hpm *hpm)
{
	if (hpm_trait(hpm, RISCV_NO_USER_READS))
		return low_bits(HPM_FIRST_EVENT);
	return hpm->counters.present | BIT(HPM_TIME);
}

void hpm_write_csr(struct hpm *hpm, unsigned int csr, uint64_t value)
{
	unsigned int n = hpm_selected(hpm);

	if (is_enable(hpm, csr))
		hpm->lcofie = value & BIT(hpm->design.overflow->bit);
	else if (is_pending(hpm, csr))
		hpm->lcofip = value & BIT(hpm->design.overflow->bit);
	else if (csr == HPM_SCOUNTEREN)
		hpm->scounteren = value & scounteren_bits(hpm);
	else if (csr == HPM_SCOUNTINHIBIT)
		hpm->impl.set_inhibits(hpm, (hpm->mcountinhibit & ~delegated(hpm)) |
						    (value & delegated(hpm)));
	else if (csr == HPM_SISELECT)
		hpm->siselect = value & CSR_NUMBER;
	else if (csr == HPM_SIREG)
		hpm->impl.write_counter(hpm, n, value);
	else if (csr == HPM_SIREG2)
		hpm_write_event(hpm, n, (value & ~HPM_MINH) | (hpm->event[n] & HPM_MINH));
	hpm->impl.update_line(hpm);
}

static enum model_answer illegal(const struct hpm *hpm)
{
	return hpm->unit.core->access_level == LEVEL_USER ? MODEL_PROTECTION : MODEL_UNDEFINED;
}

static enum model_answer unit_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct hpm *hpm = container_of(unit, struct hpm, unit);
	unsigned int csr = field_get(CSR_NUMBER, reg);

	if (reg != CSR(csr))
		return MODEL_NOT_MINE;
	if (!hpm->impl.permits(hpm, csr, false))
		return illegal(hpm);
	*value = hpm->impl.read_csr(hpm, csr);
	return MODEL_DONE;
}

static enum model_answer unit_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct hpm *hpm = container_of(unit, struct hpm, unit);
	unsigned int csr = field_get(CSR_NUMBER, reg);

	if (reg != CSR(csr) && reg != CSR_SET(csr) && reg != CSR_CLEAR(csr))
		return MODEL_NOT_MINE;
	if (!hpm->impl.permits(hpm, csr, true))
		return illegal(hpm);
	if (reg == CSR_SET(csr))
		value |= hpm_read_csr(hpm, csr);
	else if (reg == CSR_CLEAR(csr))
		value = hpm_read_csr(hpm, csr) & ~value;
	hpm->impl.write_csr(hpm, csr, value);
	return MODEL_DONE;
}

void hpm_attach_csrs(struct hpm *hpm, struct model_core *core)
{
	static const struct model_unit_ops ops = { .read = unit_read, .write = unit_write };

	model_attach(core, &hpm->unit, &ops);
}
