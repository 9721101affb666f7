/* Faults of the CSRs: which accesses are legal, and what they read and write. */
#include "drivers/model/riscv/faults/faults.h"

#define SIREG3	       0x153
#define MCOUNTINHIBIT  0x320
#define CYCLEH	       0xc80
#define COUNTER_CSR(n) (HPM_COUNTER_CSRS + (n))

RISCV_FAULT(riscv_cycle_writable, "B6", "csr.read_only", "A write to cycle does not trap");
RISCV_FAULT(riscv_scountovf_writable, "B6", "csr.scountovf", "A write to scountovf does not trap");
RISCV_FAULT(riscv_mcountinhibit_open, "H3", "csr.machine_level", "S-mode can read mcountinhibit");
RISCV_FAULT(riscv_cycleh_exists, "B7", "csr.high_halves", "cycleh can be read on RV64");
RISCV_FAULT(riscv_sireg3_exists, "B7", "delegation.illegal", "sireg3 is legal for a counter");
RISCV_FAULT(riscv_user_reads_cycle, "H3", "scounteren.denies", "U-mode can always read cycle");
RISCV_FAULT(riscv_user_reads_time, "H3", "scounteren.time", "U-mode can always read time");
RISCV_FAULT(riscv_user_reads_inhibits, "H3", "delegation.user_mode",
	    "U-mode can read scountinhibit");
RISCV_FAULT(riscv_user_denied_instret, "H3", "scounteren.allows", "U-mode can never read instret");
RISCV_STRICT_FAULT(riscv_idle_cycle_traps, "H5", "csr.unconfigured",
		   "cycle can be read only while it is configured", "mcounteren may hide it");

static bool faulty_permits(const struct hpm *hpm, unsigned int csr, bool writes)
{
	static const struct {
		const char *fault;
		uint16_t csr;
		bool by_user, writes, legal;
	} wrong[] = {
		{ riscv_cycle_writable, COUNTER_CSR(HPM_CYCLE), .writes = true, .legal = true },
		{ riscv_scountovf_writable, HPM_SCOUNTOVF, .writes = true, .legal = true },
		{ riscv_mcountinhibit_open, MCOUNTINHIBIT, .legal = true },
		{ riscv_cycleh_exists, CYCLEH, .legal = true },
		{ riscv_sireg3_exists, SIREG3, .legal = true },
		{ riscv_user_reads_cycle, COUNTER_CSR(HPM_CYCLE), .by_user = true, .legal = true },
		{ riscv_user_reads_time, COUNTER_CSR(HPM_TIME), .by_user = true, .legal = true },
		{ riscv_user_reads_inhibits, HPM_SCOUNTINHIBIT, .by_user = true, .legal = true },
		{ riscv_user_denied_instret, COUNTER_CSR(HPM_INSTRET), .by_user = true },
	};
	bool by_user = hpm->unit.core->access_level == LEVEL_USER;

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		if (hpm_fault(hpm, wrong[i].fault) && csr == wrong[i].csr &&
		    by_user == wrong[i].by_user && writes == wrong[i].writes)
			return wrong[i].legal;
	if (hpm_fault(hpm, riscv_idle_cycle_traps) && csr == COUNTER_CSR(HPM_CYCLE) &&
	    !(riscv_faults_of(hpm)->firmware->configured & BIT(HPM_CYCLE)))
		return false;
	return hpm_permits(hpm, csr, writes);
}

RISCV_FAULT(riscv_read_adds_cycle, "C3", "counters.read_twice",
	    "Each read of cycle adds one, even while it is stopped");
RISCV_FAULT(riscv_time_inhibited, "B9", "delegation.inhibit_bits",
	    "scountinhibit's bit for time reads 1");
RISCV_FAULT(riscv_minh_shown, "B1", "delegation.filter_bits", "sireg2 shows MINH");

static uint64_t faulty_read_csr(struct hpm *hpm, unsigned int csr)
{
	uint64_t value = hpm_read_csr(hpm, csr);

	if (hpm_fault(hpm, riscv_read_adds_cycle) && csr == COUNTER_CSR(HPM_CYCLE))
		hpm->counters.counter[HPM_CYCLE].value++;
	if (hpm_fault(hpm, riscv_time_inhibited) && csr == HPM_SCOUNTINHIBIT)
		return value | BIT(HPM_TIME);
	if (hpm_fault(hpm, riscv_minh_shown) && csr == HPM_SIREG2)
		return value | (hpm->event[hpm_selected(hpm)] & HPM_MINH);
	return value;
}

RISCV_FAULT(riscv_sireg_misses_cycle, "B3", "delegation.count", "sireg cannot write cycle");
RISCV_FAULT(riscv_sireg_write_overflows, "E2", "delegation.write_is_silent",
	    "A write that takes a counter from all ones to 0 sets OF");
RISCV_FAULT(riscv_rearm_loses_wrap, "E1", "delegation.overflow",
	    "A counter that is written while it runs does not overflow");

static void write_sireg(struct hpm *hpm, unsigned int n, uint64_t value)
{
	bool wraps = !value && hpm->counters.counter[n].value == low_bits(hpm_width(hpm, n));

	if (hpm_fault(hpm, riscv_sireg_misses_cycle) && n == HPM_CYCLE)
		return;
	hpm_write_csr(hpm, HPM_SIREG, value);
	if (hpm_fault(hpm, riscv_sireg_write_overflows) && wraps)
		hpm_set_of(hpm, n, true);
	if (hpm_fault(hpm, riscv_rearm_loses_wrap) && !(hpm->mcountinhibit & BIT(n)))
		riscv_faults_of(hpm)->loses_wrap |= BIT(n);
}

RISCV_FAULT(riscv_sireg2_clears_minh, "H1", "delegation.keeps_minh",
	    "A write to sireg2 clears MINH");
RISCV_FAULT(riscv_sireg2_cannot_set_of, "B3", "delegation.flag", "sireg2 cannot set OF");
RISCV_FAULT(riscv_sireg2_keeps_event, "C5", "delegation.new_event",
	    "sireg2 cannot take a stopped counter's event away");
RISCV_FAULT(riscv_sireg2_filter_waits, "C5", "delegation.new_filter",
	    "A running counter ignores a filter that is set through sireg2");
RISCV_FAULT(riscv_no_event_zeroes, "C5", "delegation.no_event",
	    "Taking a running counter's event away zeroes it");
RISCV_FAULT(riscv_fixed_cfg_has_of, "B5", "delegation.fixed_has_no_flag",
	    "Bit 63 of cyclecfg and instretcfg can be set");

static void write_sireg2(struct hpm *hpm, unsigned int n, uint64_t value)
{
	struct model_counter *counter = &hpm->counters.counter[n];
	bool runs = !(hpm->mcountinhibit & BIT(n));
	uint8_t levels = counter->setting.levels;

	if (hpm_fault(hpm, riscv_sireg2_clears_minh))
		hpm->event[n] &= ~HPM_MINH;
	if (hpm_fault(hpm, riscv_sireg2_cannot_set_of))
		value &= ~HPM_OF;
	if (hpm_fault(hpm, riscv_sireg2_keeps_event) && !runs)
		value |= hpm->event[n] & HPM_SELECTOR;
	hpm_write_csr(hpm, HPM_SIREG2, value);
	if (hpm_fault(hpm, riscv_sireg2_filter_waits) && runs)
		counter->setting.levels = levels;
	if (hpm_fault(hpm, riscv_no_event_zeroes) && runs && !counter->setting.enabled)
		counter->value = 0;
	if (hpm_fault(hpm, riscv_fixed_cfg_has_of) && n < HPM_FIRST_EVENT)
		hpm->event[n] |= value & HPM_OF;
}

RISCV_FAULT(riscv_no_lcofi_bits, "A5", "lcofi.enable", "Bit 13 of sie is fixed at 0");
RISCV_FAULT(riscv_lcofip_cannot_be_set, "A5", "lcofi.pending",
	    "Software cannot set LCOFIP while no OF is set");
RISCV_FAULT(riscv_lcofie_misses_request, "F1", "lcofi.taken",
	    "Setting LCOFIE does not take the request of a counter that has no filter");
RISCV_FAULT(riscv_lcofip_clears_of, "E3", "of.sticky",
	    "Clearing LCOFIP clears the OF of a counter that has no filter");

static void write_interrupt_csr(struct hpm *hpm, unsigned int csr, uint64_t value)
{
	if ((hpm_fault(hpm, riscv_no_lcofi_bits) && csr == HPM_SIE) ||
	    (hpm_fault(hpm, riscv_lcofip_cannot_be_set) && csr == HPM_SIP && !hpm->counters.flags))
		value = 0;
	hpm_write_csr(hpm, csr, value);
	for_each_bit(n, hpm->counters.flags) {
		if (!hpm_is_unfiltered(hpm, n))
			continue;
		if (hpm_fault(hpm, riscv_lcofie_misses_request) && csr == HPM_SIE)
			model_line_set_now(hpm->unit.core, false);
		if (hpm_fault(hpm, riscv_lcofip_clears_of) && csr == HPM_SIP && !hpm->lcofip)
			hpm_set_of(hpm, n, false);
	}
}

RISCV_FAULT(riscv_scounteren_wide, "B5", "scounteren.width", "scounteren keeps 64 bits");
RISCV_FAULT(riscv_cycle_not_inhibited, "C1", "delegation.inhibit",
	    "scountinhibit cannot stop cycle");

static void faulty_write_csr(struct hpm *hpm, unsigned int csr, uint64_t value)
{
	if (hpm_fault(hpm, riscv_cycle_not_inhibited) && csr == HPM_SCOUNTINHIBIT)
		value &= hpm->mcountinhibit | ~BIT(HPM_CYCLE);
	if (csr == HPM_SIREG)
		write_sireg(hpm, hpm_selected(hpm), value);
	else if (csr == HPM_SIREG2)
		write_sireg2(hpm, hpm_selected(hpm), value);
	else if (csr == HPM_SIE || csr == HPM_SIP)
		write_interrupt_csr(hpm, csr, value);
	else
		hpm_write_csr(hpm, csr, value);
	if (hpm_fault(hpm, riscv_scounteren_wide) && csr == HPM_SCOUNTEREN)
		hpm->scounteren = value;
}

RISCV_FAULT(riscv_empty_set_is_read, "B6", "csr.write_of_no_bits",
	    "CSRRS from a register that holds 0 is taken for a read");
RISCV_FAULT(riscv_sireg_set_replaces, "B9", "delegation.set_and_clear",
	    "CSRRS on sireg replaces the count");

enum model_answer riscv_faulty_csr_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	unsigned int csr = field_get(CSR_NUMBER, reg);

	if (fault_on(unit->core, riscv_empty_set_is_read) && reg == CSR_SET(csr) && !value)
		return model_ask_read(unit->below, CSR(csr), &value);
	if (fault_on(unit->core, riscv_sireg_set_replaces) && reg == CSR_SET(HPM_SIREG))
		return model_ask_write(unit->below, CSR(csr), value);
	return MODEL_NOT_MINE;
}

void riscv_install_csr_faults(struct hpm *hpm)
{
	hpm->impl.permits = faulty_permits;
	hpm->impl.read_csr = faulty_read_csr;
	hpm->impl.write_csr = faulty_write_csr;
}
