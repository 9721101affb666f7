/* Builds model.riscv: a hart's counters, with SBI firmware above them. */
#include "drivers/model/riscv/faults/faults.h"

static const struct hpm_impl healthy_hart = {
	.permits = hpm_permits,
	.read_csr = hpm_read_csr,
	.write_csr = hpm_write_csr,
	.setting_of = hpm_setting_of,
	.write_counter = hpm_write_counter,
	.set_inhibits = hpm_set_inhibits,
	.overflowed = hpm_overflowed,
	.update_line = hpm_update_line,
};

static const struct sbifw_impl healthy_firmware = {
	.pmu_call = sbifw_pmu_call,
	.candidates = sbifw_candidates,
	.count = sbifw_count,
};

static void build(struct model_core *core)
{
	struct sbifw *firmware = model_alloc(core, sizeof(*firmware));
	struct hpm *hpm = &firmware->hpm;

	riscv_design_choose(&hpm->design, core->cpu);
	riscv_faults_change_design(&hpm->design, core);
	hpm->impl = healthy_hart;
	firmware->impl = healthy_firmware;
	hpm_attach_csrs(hpm, core);
	hpm_build(hpm, core);
	sbifw_attach(firmware, core);
	sbifw_boot(firmware);
	if (core->fault)
		riscv_faults_install(firmware);
}

MODEL(riscv, build, BIT(SPACE_CSR) | BIT(SPACE_SBI) | BIT(SPACE_HART));
