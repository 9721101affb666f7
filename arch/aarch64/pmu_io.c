/* The register interface on Arm hardware. */
#include "arch/pmu_io.h"

#include "arch/aarch64/gic/gic.h"
#include "arch/aarch64/level.h"
#include "arch/aarch64/sysreg_table.h"
#include "arch/cpu.h"
#include "arch/interpose.h"

#define PMCR_EL0       SYSREG(3, 3, 9, 12, 0)
#define PMCNTENSET_EL0 SYSREG(3, 3, 9, 12, 1)
#define PMCNTENCLR_EL0 SYSREG(3, 3, 9, 12, 2)

#define WORKLOAD_SEED  0x9e3779b97f4a7c15
#define LINE_KIND(reg) ((reg) & ~LINE_NUMBER)

/* The index in workload.gated[]. */
enum gate_form { GATE_PMCR, GATE_PMCNTEN, GATE_OTHER };

typedef void workload_code(uint64_t loops, void *scratch, uint64_t seed, uint64_t open,
			   uint64_t shut);

/* False for a register in another space, and for one that is accessed from a lower level. */
ALWAYS_INLINE bool is_kernel_sysreg(reg_t reg)
{
	return reg - SYSREG_FIRST < SYSREG_INDEX_LIMIT;
}

ALWAYS_INLINE const struct sysreg_stub_pair *stubs_of(reg_t reg)
{
	return &sysreg_stubs[sysreg_stub_numbers[reg - SYSREG_FIRST]];
}

static enum trap access_from_lower_level(reg_t reg, uint64_t operand, bool write)
{
	enum level level = field_get(REG_LEVEL, reg);

	reg &= ~REG_LEVEL;
	if (!is_kernel_sysreg(reg) || level > (at_el2() ? LEVEL_GUEST : LEVEL_USER))
		return TRAP_UNDEFINED;

	const void *stub = write ? stubs_of(reg)->write : stubs_of(reg)->read;
	bool unmasked = irq_mask();
	enum trap trap = level_call(&(struct level_call){ stub, { operand }, level, unmasked });

	irq_restore(unmasked);
	return trap;
}

/* Not inlined, since its stack frame would be paid for by every system register read. */
__attribute__((noinline)) static enum trap read_line_register(reg_t reg, uint64_t *value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	if (reg == LINE_OF_PMU)
		*value = machine.cpu[cpu_current()].pmu_line;
	else if (reg == LINE_IS_EDGE)
		*value = machine.cpu[cpu_current()].pmu_line_is_edge;
	else if (reg == LINE_COUNT)
		*value = gic_line_count();
	else if (reg == LINE_TAKEN)
		*value = this_cpu()->line_taken;
	else if (LINE_KIND(reg) == LINE_ENABLED(0) && number < gic_line_count())
		*value = this_cpu()->irq_of_line[number] == IRQ_PMU && gic_is_enabled(number);
	else if (LINE_KIND(reg) == LINES_PENDING(0) && number * LINES_IN_WORD < gic_line_count())
		*value = gic_pending(number);
	else
		return TRAP_UNDEFINED;
	return TRAP_NONE;
}

/* The kernel's own lines, its SGIs and its timer, cannot be taken. */
__attribute__((noinline)) static enum trap write_line_register(reg_t reg, bool value)
{
	unsigned int line = field_get(LINE_NUMBER, reg);

	if (line < FIRST_PPI || line >= gic_line_count() ||
	    this_cpu()->irq_of_line[line] == IRQ_TIMER)
		return TRAP_UNDEFINED;
	if (reg == LINE_ENABLED(line) && value)
		gic_enable(line, IRQ_PMU);
	else if (reg == LINE_ENABLED(line))
		gic_disable(line);
	else if (reg == LINE_TARGET(line))
		gic_route(line);
	else if (reg == LINE_LATCH(line))
		gic_set_pending(line, value);
	else
		return TRAP_UNDEFINED;
	return TRAP_NONE;
}

static enum trap hardware_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	(void)io;
	*value = 0;
	if (is_kernel_sysreg(reg))
		return ((sysreg_stub *)stubs_of(reg)->read)((uintptr_t)value);
	if (field_get(REG_SPACE, reg) == SPACE_LINE)
		return read_line_register(reg, value);
	return access_from_lower_level(reg, (uintptr_t)value, false);
}

static enum trap hardware_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	(void)io;
	if (is_kernel_sysreg(reg))
		return ((sysreg_stub *)stubs_of(reg)->write)(value);
	if (field_get(REG_SPACE, reg) == SPACE_LINE)
		return write_line_register(reg, value);
	return access_from_lower_level(reg, value, true);
}

void job_enter(const struct job *job, bool unmasked)
{
	level_call(&(struct level_call){
		.code = job->work->plain,
		.argument = { job->loops, (uintptr_t)this_cpu()->scratch, WORKLOAD_SEED },
		.level = job->level,
		.unmasked = unmasked,
	});
}

static enum gate_form form_of(const struct gate *gate)
{
	if (gate->open_reg == PMCR_EL0 && gate->shut_reg == PMCR_EL0)
		return GATE_PMCR;
	if (gate->open_reg == PMCNTENSET_EL0 && gate->shut_reg == PMCNTENCLR_EL0)
		return GATE_PMCNTEN;
	return GATE_OTHER;
}

static void run_code(const void *code, const struct job *job, uint64_t open, uint64_t shut)
{
	((workload_code *)code)(job->loops, this_cpu()->scratch, WORKLOAD_SEED, open, shut);
}

static void run_job(const struct job *job)
{
	if (job->level == LEVEL_KERNEL) {
		run_code(job->work->plain, job, 0, 0);
		return;
	}

	bool unmasked = irq_mask();

	job_enter(job, unmasked);
	irq_restore(unmasked);
}

/*
 * A window returns no result. So a trapped write raises an exception that ends the test, as it
 * does when the write is part of a workload's assembly.
 */
static void write_gate(struct pmu_io *io, reg_t reg, uint64_t value)
{
	if (hardware_write(io, reg, value) != TRAP_NONE)
		instruction("udf #0");
}

static void hardware_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	if (!gate) {
		run_job(job);
	} else if (job->level == LEVEL_KERNEL && form_of(gate) != GATE_OTHER) {
		run_code(job->work->gated[form_of(gate)], job, gate->open, gate->shut);
	} else {
		write_gate(io, gate->open_reg, gate->open);
		run_job(job);
		write_gate(io, gate->shut_reg, gate->shut);
	}
}

static void hardware_halt(struct pmu_io *io, const struct gate *gate)
{
	if (!gate || form_of(gate) == GATE_OTHER) {
		if (gate)
			write_gate(io, gate->open_reg, gate->open);
		cpu_sleep();
		return;
	}
	if (form_of(gate) == GATE_PMCR)
		__asm__ volatile("dsb sy; msr pmcr_el0, %0; isb; wfi" : : "r"(gate->open));
	else
		__asm__ volatile("dsb sy; msr pmcntenset_el0, %0; isb; wfi" : : "r"(gate->open));
	instruction("msr daifclr, #2; isb; msr daifset, #2");
}

struct pmu_io hardware_io = {
	.read = hardware_read,
	.write = hardware_write,
	.window = hardware_window,
	.halt = hardware_halt,
	.spaces = BIT(SPACE_SYSREG) | BIT(SPACE_LINE),
};
