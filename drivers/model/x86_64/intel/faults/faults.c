/* Faults in what CPUID reports, in the state at entry, and from firmware or a halt. */
#include "drivers/model/x86_64/intel/faults/faults.h"

#define SMI_COUNT	      MSR(0x34)
#define SAMPLING_INSTRUCTIONS 0x5300c0 /* an event select */
#define MEDDLING_INTERVAL     500000   /* instructions */

MODEL_FAULT(intel_says_unavailable, "A6", "model.intel.discovery.available_bit",
	    "IA32_MISC_ENABLE says that there is no PMU, although CPUID lists one");
MODEL_FAULT(intel_width_overstated, "A3", "model.intel.register.width",
	    "CPUID reports the general counters as one bit wider than they are");
MODEL_FAULT(intel_fixed_overstated, "A2", "model.intel.register.controls",
	    "CPUID lists one fixed counter too many");
MODEL_FAULT(intel_one_cpu_differs, "I5", "model.intel.discovery.same_on_all_cpus",
	    "CPUID lists one event fewer on one CPU than on the others");

static void falsify_identity(struct model_intel *intel)
{
	unsigned int fixed = lowest_bit(~field_get(FIXED_COUNTERS, intel->counters.present));

	if (has_fault(intel, intel_says_unavailable))
		intel->misc_enable &= ~MISC_PERFMON_AVAILABLE;
	if (has_fault(intel, intel_width_overstated))
		model_x86_set_cpuid(intel->x86, PERFMON_ID, PERFMON_WIDTH, intel->width + 1);
	if (has_fault(intel, intel_fixed_overstated))
		model_x86_set_cpuid(intel->x86, PERFMON_FIXED, PERFMON_FIXED_COUNTERS, fixed + 1);
	if (has_fault(intel, intel_one_cpu_differs))
		model_x86_set_cpuid(intel->x86, PERFMON_EVENTS_MISSING, fault_bit(BITS(6, 3)), 1);
}

MODEL_FAULT(intel_starts_with_stray_flag, "J1", "model.intel.discovery.entry_state",
	    "At entry, IA32_PERF_GLOBAL_STATUS has the flag of a counter that does not exist");
MODEL_FAULT(intel_global_starts_clear, "J1", "model.intel.discovery.entry_state",
	    "At entry, IA32_PERF_GLOBAL_CTRL is 0 on one CPU");
MODEL_FAULT(intel_starts_sampling, "J1", "model.intel.discovery.entry_state",
	    "At entry, one counter is still set to sample");

static void spoil_entry_state(struct model_intel *intel)
{
	if (has_fault(intel, intel_starts_with_stray_flag))
		intel->counters.flags = fault_bit(BITS(31, 20));
	if (has_fault(intel, intel_global_starts_clear))
		model_intel_set_global_control(intel, 0);
	if (has_fault(intel, intel_starts_sampling)) {
		intel->select[intel->counters.victim] = SAMPLING_INSTRUCTIONS;
		model_intel_apply_select(intel, intel->counters.victim);
	}
}

MODEL_FAULT(intel_halt_clears_global, "J7", "model.intel.state.idle",
	    "HLT clears IA32_PERF_GLOBAL_CTRL");
MODEL_FAULT(intel_halt_clears_select, "J7", "model.intel.state.idle",
	    "HLT clears the event select of a stopped counter");

static void faulty_halt(struct model_unit *unit)
{
	struct model_intel *intel = intel_under(unit);
	unsigned int n = intel->counters.victim;

	if (has_fault(intel, intel_halt_clears_global))
		model_intel_set_global_control(intel, 0);
	if (has_fault(intel, intel_halt_clears_select) && !(intel->counters.running & BIT(n))) {
		intel->select[n] = 0;
		model_intel_apply_select(intel, n);
	}
}

MODEL_FAULT(intel_firmware_meddles, "I6", "model.intel.state.untouched",
	    "Now and then, firmware programs one counter for itself");

static void meddle(struct model_unit *unit, const struct model_stream *stream,
		   uint64_t instructions)
{
	struct model_intel *intel = intel_under(unit);

	(void)stream;
	if (unit->core->now % MEDDLING_INTERVAL < instructions)
		model_intel_firmware_take_counter(intel, intel->counters.victim);
}

MODEL_FAULT(intel_smi_hidden, "D11", "model.intel.count.firmware_work",
	    "SMIs add to the counts, but MSR_SMI_COUNT does not rise");

static enum model_answer hide_smis(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	enum model_answer answer = model_ask_read(unit->below, reg, value);

	if (reg == SMI_COUNT)
		*value = 0;
	return answer;
}

void model_intel_add_faults(struct model_intel *intel)
{
	static const struct model_unit_ops halt_ops = { .halt = faulty_halt };
	static const struct model_unit_ops meddle_ops = { .retire = meddle };
	static const struct model_unit_ops smi_ops = { .read = hide_smis };

	if (!intel->unit.core->fault)
		return;
	model_intel_add_counter_faults(intel);
	model_intel_add_event_faults(intel);
	model_intel_add_global_faults(intel);
	model_intel_add_pmi_faults(intel);
	falsify_identity(intel);
	spoil_entry_state(intel);
	attach_fault_unit(intel, &halt_ops);
	if (has_fault(intel, intel_firmware_meddles))
		attach_fault_unit(intel, &meddle_ops);
	if (has_fault(intel, intel_smi_hidden)) {
		intel->has_smis = true;
		attach_fault_unit(intel, &smi_ops);
	}
}
