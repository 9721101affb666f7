/* The Intel model's overflow status, its interrupt, and the freeze that comes with that. */
#include "drivers/model/x86_64/intel/layout.h"

MODEL_FAULT(intel_status_reserved_bit, "E1", "model.intel.overflow.whole_status",
	    "With any overflow, a reserved status bit reads 1");
MODEL_FAULT(intel_status_clears_on_read, "E3", "model.intel.overflow.sticky",
	    "Reading the status clears it");
MODEL_FAULT(intel_status_hides_stopped, "E3", "model.intel.overflow.lasts",
	    "The status hides a counter whose select is off");

uint64_t intel_read_status(struct model_intel *intel)
{
	struct model_bank *bank = &intel->bank;
	uint64_t status = bank->flags;

	if (has_fault(intel, intel_status_reserved_bit) && (status & bank->present))
		status |= fault_bit(BITS(31, 16) | BITS(47, 40));
	if (has_fault(intel, intel_status_clears_on_read))
		model_bank_clear_flags(bank, bank->present);
	if (has_fault(intel, intel_status_hides_stopped))
		status &= bank->enabled | ~bank->general;
	return status;
}

MODEL_FAULT(intel_reset_takes_zero, "B9", "model.intel.register.clear_status",
	    "Writing 0 to the status-reset register clears every flag");
MODEL_FAULT(intel_reset_skips_fixed, "B9", "model.intel.register.clear_status",
	    "The status-reset register does not clear one fixed counter's flag");
MODEL_FAULT(intel_freeze_ends_early, "C7", "model.intel.control.freeze",
	    "Clearing any flag ends a freeze");
MODEL_FAULT(intel_freeze_never_ends, "C7", "model.intel.control.freeze",
	    "A freeze lasts as long as freezing is enabled");

void intel_reset_status(struct model_intel *intel, uint64_t bits)
{
	if (has_fault(intel, intel_reset_takes_zero) && !bits)
		bits = intel->bank.present;
	if (has_fault(intel, intel_reset_skips_fixed) && bits != (bits | intel->bank.present))
		bits &= ~BIT(fault_counter(intel->bank.present & FIXED_COUNTERS) % 64);
	if (has_fault(intel, intel_freeze_ends_early))
		bits |= STATUS_COUNTERS_FROZEN;
	if (has_fault(intel, intel_freeze_never_ends) &&
	    (intel->debug_control & DEBUG_FREEZE_COUNTERS))
		bits &= ~STATUS_COUNTERS_FROZEN;
	model_bank_clear_flags(&intel->bank, bits);
}

MODEL_FAULT(intel_set_replaces_status, "B9", "model.intel.register.set_status",
	    "The status-set register clears the bits written as 0");
MODEL_FAULT(intel_set_skips_counter, "B9", "model.intel.register.set_status",
	    "The status-set register ignores one counter's bit");

void intel_set_status(struct model_intel *intel, uint64_t bits)
{
	if (has_fault(intel, intel_set_replaces_status))
		model_bank_clear_flags(&intel->bank, ~bits);
	if (has_fault(intel, intel_set_skips_counter))
		bits &= ~fault_bit(intel->bank.present);
	model_bank_set_flags(&intel->bank, bits);
}

MODEL_FAULT(intel_freeze_ignored, "C7", "model.intel.control.freeze",
	    "Freeze on PMI is accepted, and does nothing");
MODEL_FAULT(intel_freezes_unasked, "C7", "model.intel.control.freeze",
	    "Once enabled, freeze on PMI cannot be disabled");

void model_intel_interrupt(struct model_intel *intel)
{
	bool freeze_counters = intel->debug_control & DEBUG_FREEZE_COUNTERS;
	bool freeze_lbr = intel->debug_control & DEBUG_FREEZE_LBR;

	intel->has_frozen |= freeze_counters;
	if (has_fault(intel, intel_freezes_unasked))
		freeze_counters = intel->has_frozen;
	if (has_fault(intel, intel_freeze_ignored))
		freeze_counters = false;
	if (intel->version >= 4) {
		model_bank_set_flags(&intel->bank, (freeze_counters ? STATUS_COUNTERS_FROZEN : 0) |
							   (freeze_lbr ? STATUS_LBR_FROZEN : 0));
	} else {
		if (freeze_counters)
			intel_set_global_control(intel, 0);
		if (freeze_lbr)
			intel->debug_control &= ~DEBUG_LBR;
	}
	model_lvt_raise(intel->x86, &intel->x86->lvtpc);
}

MODEL_FAULT(intel_masked_overflow_unflagged, "F8", "model.intel.overflow.flag",
	    "While LVTPC is masked, an overflow that should interrupt sets no flag");

static void overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	struct model_intel *intel = container_of(bank, struct model_intel, bank);

	if (!interrupts)
		return;
	if (has_fault(intel, intel_masked_overflow_unflagged) &&
	    model_lvt_masked(&intel->x86->lvtpc))
		model_bank_clear_flags(bank, BIT(n));
	model_intel_interrupt(intel);
}

static void status_changed(struct model_bank *bank)
{
	bool frozen = bank->flags & STATUS_COUNTERS_FROZEN;

	if (bank->master == frozen)
		model_bank_set_master(bank, !frozen);
}

const struct model_bank_ops intel_bank_ops = { .overflowed = overflowed,
					       .changed = status_changed };
