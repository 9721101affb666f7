/* What firmware does behind the Intel model's back: SMIs, and counters of its own. */
#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/intel/layout.h"

/* Jobs from one SMI to the next: at least the first, and up to as many more. */
#define SMI_INTERVAL	  150
#define SMI_INSTRUCTIONS  1200
#define MEDDLING_INTERVAL 500000   /* instructions */
#define COUNTING_CYCLES	  0x43003c /* at every level, with no interrupt */

MODEL_SHAPE(intel_firmware, "Firmware holds general counter 0 and fixed counter 1");
MODEL_SHAPE(intel_smi, "An SMI falls in one job of about 200, and counters cannot be frozen in it");

MODEL_FAULT(intel_smi_hidden, "D11", "model.intel.count.firmware_work",
	    "SMIs add to the counts, and the SMI count stays still");
MODEL_FAULT(intel_firmware_meddles, "I6", "model.intel.state.untouched",
	    "Now and then, firmware programs one counter for itself");

struct firmware {
	struct model_unit unit;
	struct model_intel *intel;
	uint64_t jobs_to_smi;
};

static void take_counter(struct model_intel *intel, unsigned int n)
{
	intel->select[n] = COUNTING_CYCLES;
	intel_apply_select(intel, n);
}

static void run_smi(struct model_intel *intel)
{
	struct model_bank *bank = &intel->bank;

	if (!has_fault(intel, intel_smi_hidden))
		intel->x86->smis++;
	/* No filter keeps SMM out. */
	for_each_bit(n, bank->running) {
		const struct model_setting *setting = &bank->counter[n].setting;
		uint64_t events = model_access_mix.per_round[setting->event] * SMI_INSTRUCTIONS /
				  model_access_mix.per_round[MODEL_INSTRUCTIONS];

		if (setting->levels)
			model_bank_count(bank, n, (enum level)lowest_bit(setting->levels), events);
	}
}

static void firmware_retire(struct model_unit *unit, const struct model_stretch *stretch,
			    uint64_t instructions)
{
	struct firmware *firmware = container_of(unit, struct firmware, unit);
	struct model_intel *intel = firmware->intel;
	uint64_t now = unit->core->now;

	if (has_fault(intel, intel_firmware_meddles)) {
		if (now % MEDDLING_INTERVAL < instructions)
			take_counter(intel, intel->bank.victim);
		return;
	}
	if (!stretch->work || stretch->done || firmware->jobs_to_smi--)
		return;
	firmware->jobs_to_smi = SMI_INTERVAL + random_below(&unit->core->random, SMI_INTERVAL);
	run_smi(intel);
}

static void hold_counters(struct model_intel *intel)
{
	take_counter(intel, 0);
	if (model_bank_has(&intel->bank, FIXED(1))) {
		intel->fixed_control = field_put(FIXED_CONTROL(1), FIXED_KERNEL | FIXED_USER);
		intel_apply_fixed_control(intel, 1);
		intel_set_global_control(intel, intel->global_control | BIT(FIXED(1)));
	}
}

static void firmware_build(struct model_core *core)
{
	static const struct model_unit_ops ops = { .retire = firmware_retire };
	struct model_intel *intel = model_intel_of(core);
	struct firmware *firmware;

	if (shape_chosen(intel_firmware))
		hold_counters(intel);
	if (!shape_chosen(intel_smi) && !has_fault(intel, intel_smi_hidden) &&
	    !has_fault(intel, intel_firmware_meddles))
		return;
	if (!has_fault(intel, intel_firmware_meddles))
		intel->capabilities &= ~CAPABLE_OF_SMM_FREEZE;
	firmware = model_alloc(core, sizeof(*firmware));
	firmware->intel = intel;
	firmware->jobs_to_smi = random_below(&core->random, SMI_INTERVAL);
	model_attach(core, &firmware->unit, &ops);
}

MODEL_EXTENSION(intel, firmware_build);
