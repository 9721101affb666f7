/* The register interface on x86 hardware. */
#include "arch/cpu.h"
#include "arch/interpose.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/debug_store.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/local.h"
#include "arch/x86_64/pci.h"

#define SEED_STEP UINT64_C(0x9e3779b97f4a7c15)

/* Indexed by the space, then by whether it is a write, then by REG_FORCE. */
static register_access *const instructions[SPACE_CONTROL + 1][2][2] = {
	[SPACE_MSR] = { { access_rdmsr, forced_rdmsr }, { access_wrmsr, forced_wrmsr } },
	[SPACE_CPUID] = { { access_cpuid, forced_cpuid } },
	[SPACE_RDPMC] = { { access_rdpmc, forced_rdpmc } },
	[SPACE_CONTROL] = { { access_read_cr4 }, { access_write_cr4 } },
};

static enum trap access_register(reg_t reg, uint64_t *value, bool write)
{
	uint64_t space = field_get(REG_SPACE, reg), level = field_get(REG_LEVEL, reg);
	uint64_t index = reg & REG_INDEX;
	register_access *instruction = NULL;

	if (space == SPACE_APIC && !(reg & (REG_LEVEL | REG_FORCE)))
		return apic_access((unsigned int)index, value, write);
	if (space == SPACE_PCI && !(reg & (REG_LEVEL | REG_FORCE)))
		return pci_access(index, value, write);
	if (space == SPACE_MEMORY)
		return debug_store_access(reg, value, write);

	if (space < SPACE_CONTROL || REG(space, index) == CR4)
		instruction = instructions[space][write][(reg & REG_FORCE) != 0];
	if (!instruction || level > LEVEL_USER)
		return TRAP_UNDEFINED;
	if (level == LEVEL_KERNEL)
		return instruction(index, value);
	return (enum trap)launch_in_user(&(struct launch){
		.code = instruction, .first = index, .second = (uintptr_t)value });
}

static enum trap hardware_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	union {
		uint64_t whole;
		uint32_t cpuid[4];
	} result = { .cpuid = { 0 } };
	enum trap trap = access_register(reg, &result.whole, false);

	(void)io;
	*value = field_get(REG_SPACE, reg) == SPACE_CPUID ? result.cpuid[field_get(CPUID_WORD, reg)]
							  : result.whole;
	return trap;
}

static enum trap hardware_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	(void)io;
	return access_register(reg, &value, true);
}

static struct launch launch_for(const struct job *job)
{
	struct cpu_local *local = this_cpu();

	return (struct launch){
		.code = job->work->plain,
		.first = job->loops,
		.scratch = local->scratch,
		.seed = local->workload_seed += SEED_STEP,
	};
}

void job_enter(const struct job *job, bool unmasked)
{
	struct launch launch = launch_for(job);
	uint64_t flags = FLAGS_FIXED | (unmasked ? FLAGS_INTERRUPT : 0);

	(job->level == LEVEL_USER ? launch_in_user_with : launch_in_kernel_with)(&launch, flags);
}

static void hardware_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	struct launch launch = launch_for(job);

	(void)io;
	if (gate) {
		launch.msr = (uint32_t)gate->open_reg;
		launch.open = gate->open;
		launch.shut = gate->shut;
	}
	if (job->level == LEVEL_USER) {
		launch_in_user(&launch);
		return;
	}
	if (gate)
		launch.code = job->work->gated[0];
	launch_in_kernel(&launch);
}

static void hardware_halt(struct pmu_io *io, const struct gate *gate)
{
	(void)io;
	if (gate)
		gated_halt((uint32_t)gate->open_reg, gate->open);
	else
		cpu_sleep();
}

struct pmu_io hardware_io = {
	.read = hardware_read,
	.write = hardware_write,
	.window = hardware_window,
	.halt = hardware_halt,
	.spaces = BIT(SPACE_MSR) | BIT(SPACE_CPUID) | BIT(SPACE_RDPMC) | BIT(SPACE_APIC) |
		  BIT(SPACE_CONTROL) | BIT(SPACE_PCI) | BIT(SPACE_MEMORY),
};
