/* Firmware on the Intel model: it handles SMIs, and may keep counters for its own use. */
#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/intel/layout.h"

/* From one SMI to the next, between this many workloads and twice as many are run. */
#define SMI_INTERVAL	 150
#define SMI_INSTRUCTIONS 1200
#define COUNTING_CYCLES	 0x43003c /* at every level, with no interrupt */

MODEL_SHAPE(intel_firmware, "Firmware is using general counter 0 and fixed counter 1");
MODEL_SHAPE(intel_smi,
	    "An SMI lands in about one workload in 200, and the counters cannot be frozen in SMM");

struct firmware {
	struct model_unit unit;
	struct model_intel *intel;
	uint64_t jobs_to_smi;
};

void model_intel_firmware_take_counter(struct model_intel *intel, unsigned int n)
{
	intel->select[n] = COUNTING_CYCLES;
	model_intel_apply_select(intel, n);
}

static void run_smi(struct model_intel *intel)
{
	struct model_counters *counters = &intel->counters;

	intel->x86->smis++;
	/* A counter counts the SMI handler whatever its OS and USR bits say. */
	for_each_bit(n, counters->running) {
		const struct model_setting *setting = &counters->counter[n].setting;
		uint64_t events = model_access_mix.per_block[setting->event] * SMI_INSTRUCTIONS /
				  model_access_mix.per_block[MODEL_INSTRUCTIONS];

		if (setting->levels)
			model_counters_count(counters, n, (enum level)lowest_bit(setting->levels),
					     events);
	}
}

static void firmware_retire(struct model_unit *unit, const struct model_stream *stream,
			    uint64_t instructions)
{
	struct firmware *firmware = container_of(unit, struct firmware, unit);
	struct model_intel *intel = firmware->intel;

	(void)instructions;
	if (!stream->work || stream->done || firmware->jobs_to_smi--)
		return;
	firmware->jobs_to_smi = SMI_INTERVAL + random_below(&unit->core->random, SMI_INTERVAL);
	run_smi(intel);
}

static void hold_counters(struct model_intel *intel)
{
	model_intel_firmware_take_counter(intel, 0);
	if (model_counters_has(&intel->counters, FIXED(1))) {
		intel->fixed_control = field_put(FIXED_CONTROL(1), FIXED_KERNEL | FIXED_USER);
		model_intel_apply_fixed_control(intel, 1);
		model_intel_set_global_control(intel, intel->global_control | BIT(FIXED(1)));
	}
}

void model_intel_attach_firmware(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .retire = firmware_retire };
	struct model_core *core = intel->unit.core;
	struct firmware *firmware;

	if (shape_chosen(intel_firmware))
		hold_counters(intel);
	if (!shape_chosen(intel_smi) && !intel->has_smis)
		return;
	intel->capabilities &= ~CAPABLE_OF_SMM_FREEZE;
	firmware = model_alloc(core, sizeof(*firmware));
	firmware->intel = intel;
	firmware->jobs_to_smi = random_below(&core->random, SMI_INTERVAL);
	model_attach(core, &firmware->unit, &ops);
}
