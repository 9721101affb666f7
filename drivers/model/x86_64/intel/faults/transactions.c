/* Faults of the IN_TX and IN_TXCP event select bits. */
#include "drivers/model/x86_64/intel/faults/faults.h"

MODEL_FAULT(transaction_bit_ignored, "D7", "model.intel.count.transactions",
	    "One counter ignores the IN_TX bit of its event select");
MODEL_FAULT(checkpoint_drops_events, "D7", "model.intel.count.transactions",
	    "A counter with both IN_TXCP and INT set counts nothing");

static enum model_answer faulty_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_intel *intel = intel_under(unit);
	uint64_t n = reg - IA32_PERFEVTSEL0, ignored = 0;
	enum model_answer answer;

	if (n >= MODEL_INTEL_GENERAL_LIMIT || !(intel->counters.general & BIT(n)))
		return MODEL_NOT_MINE;
	if (fault_strikes(&intel->counters, n, transaction_bit_ignored))
		ignored = value & SELECT_IN_TRANSACTION;
	answer = model_ask_write(unit->below, reg, value & ~ignored);
	if (answer != MODEL_DONE)
		return answer;
	intel->select[n] |= ignored;
	if (has_fault(intel, checkpoint_drops_events) && (value & SELECT_CHECKPOINTED) &&
	    (value & SELECT_INTERRUPT)) {
		struct model_setting silent = model_x86_setting(value, MODEL_NOTHING);

		model_counters_configure(&intel->counters, n, &silent);
	}
	return MODEL_DONE;
}

void model_intel_add_transaction_faults(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .write = faulty_write };

	if (intel->unit.core->fault && (intel->select_bits & SELECT_IN_TRANSACTION))
		attach_fault_unit(intel, &ops);
}
