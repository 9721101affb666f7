/* Faults that a hypervisor brings: the host's status bits, AMD's MSRs, and dropped controls. */
#include "drivers/model/x86_64/intel/faults/faults.h"

#define TRACE_INTERVAL	  2000 /* workloads */
#define AMD_CORE_COUNTER0 MSR(0xc0010201)
#define FEATURES_IN_GUEST BIT(31)

MODEL_FAULT(intel_host_trace_bit, "E1", "model.intel.overflow.stray_status",
	    "Now and then the host's trace interrupt sets bit 55 of IA32_PERF_GLOBAL_STATUS");
MODEL_FAULT(intel_host_buffer_bit, "E1", "model.intel.overflow.stray_status",
	    "Now and then the host's PEBS sets bit 62 of IA32_PERF_GLOBAL_STATUS");

static void leak_status(struct model_unit *unit, const struct model_stream *stream,
			uint64_t instructions)
{
	struct model_intel *intel = intel_under(unit);

	(void)instructions;
	if (stream->work && !stream->done && unit->core->jobs % TRACE_INTERVAL == 20)
		model_counters_set_flags(&intel->counters, has_fault(intel, intel_host_trace_bit)
								   ? STATUS_TRACE
								   : STATUS_BUFFER);
}

MODEL_FAULT(intel_intercept_freezes_nothing, "C7", "model.intel.control.freeze_intercepted",
	    "A wrap on an intercepted instruction interrupts, and does not freeze the counters");
MODEL_FAULT(intel_intercept_leaves_lbr, "L3", "model.intel.lbr.freeze_intercepted",
	    "A wrap on an intercepted instruction interrupts, and does not freeze the LBR");

static bool overflow_without_freeze(struct model_unit *unit, struct model_counters *counters,
				    unsigned int n, const struct workload *work)
{
	struct model_intel *intel = intel_under(unit);
	uint64_t asked = intel->debug_control &
			 (has_fault(intel, intel_intercept_leaves_lbr) ? DEBUG_FREEZE_LBR
								       : DEBUG_FREEZE_COUNTERS);

	if (!asked || !work || !work->intercepts)
		return false;
	intel->debug_control &= ~asked;
	counters->impl.signal_overflow(counters, n, work);
	intel->debug_control |= asked;
	return true;
}

MODEL_FAULT(intel_amd_counter_aliased, "B2", "model.intel.discovery.foreign_registers",
	    "A write to AMD's first core counter reaches IA32_PMC0");
MODEL_FAULT(intel_set_freeze_inert, "C7", "model.intel.control.set_freeze",
	    "IA32_PERF_GLOBAL_STATUS_SET sets CTR_Frz, and the counters run on");
MODEL_FAULT(intel_in_tx_dropped_once, "B1", "model.intel.register.implied_bits",
	    "One counter of a guest drops the IN_TX bit, which the others keep");

static enum model_answer faulty_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = intel_under(unit);

	if (!model_x86_allows(intel->x86, reg))
		return MODEL_NOT_MINE;
	if (has_fault(intel, intel_amd_counter_aliased) && reg == AMD_CORE_COUNTER0)
		return model_ask_write(unit->below, IA32_PMC0, value);
	if (has_fault(intel, intel_set_freeze_inert) && reg == IA32_PERF_GLOBAL_STATUS_SET &&
	    value == STATUS_COUNTERS_FROZEN) {
		intel->counters.flags |= value;
		return MODEL_DONE;
	}
	return MODEL_NOT_MINE;
}

static enum model_answer hide_in_tx(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_intel *intel = intel_under(unit);
	enum model_answer answer = model_ask_read(unit->below, reg, value);

	if (reg == IA32_PERFEVTSEL0 + intel->counters.victim)
		*value &= ~SELECT_IN_TRANSACTION;
	return answer;
}

void model_intel_add_hypervisor_faults(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .write = faulty_write };
	static const struct model_unit_ops leak_ops = { .retire = leak_status };
	static const struct model_unit_ops freeze_ops = { .overflow = overflow_without_freeze };
	static const struct model_unit_ops in_tx_ops = { .read = hide_in_tx };

	if (fault_chosen(intel_in_tx_dropped_once))
		model_x86_set_cpuid(intel->x86, FEATURES, FEATURES_IN_GUEST, 1);
	if (has_fault(intel, intel_in_tx_dropped_once))
		attach_fault_unit(intel, &in_tx_ops);
	if (has_fault(intel, intel_host_trace_bit) || has_fault(intel, intel_host_buffer_bit))
		attach_fault_unit(intel, &leak_ops);
	if (has_fault(intel, intel_intercept_freezes_nothing) ||
	    has_fault(intel, intel_intercept_leaves_lbr))
		attach_fault_unit(intel, &freeze_ops);
	if (has_fault(intel, intel_amd_counter_aliased) || has_fault(intel, intel_set_freeze_inert))
		attach_fault_unit(intel, &ops);
}
