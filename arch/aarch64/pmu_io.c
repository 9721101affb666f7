/* The seam, on the machine's own registers. */
#include "arch/pmu_io.h"

#include "arch/aarch64/gic.h"
#include "arch/aarch64/level.h"
#include "arch/aarch64/sysreg_table.h"
#include "arch/cpu.h"
#include "arch/interpose.h"
#include "lib/memory.h"

_Static_assert(SYSREG_FIRST == 0x070000000000c000 && TRAP_UNDEFINED == 2, "as in sysreg_table.S");

#define PMCR_EL0       SYSREG(3, 3, 9, 12, 0)
#define PMCNTENSET_EL0 SYSREG(3, 3, 9, 12, 1)
#define PMCNTENCLR_EL0 SYSREG(3, 3, 9, 12, 2)

#define WORKLOAD_SEED  0x9e3779b97f4a7c15
#define LINE_KIND(reg) ((reg) & ~LINE_NUMBER)

/* The index in workload.gated[]. */
enum gate_form { GATE_PMCR, GATE_PMCNTEN, GATE_OTHER };

typedef void workload_code(uint64_t loops, void *scratch, uint64_t seed, uint64_t open,
			   uint64_t shut);

/* Aligned, so that one instruction finds it. Filling it at boot keeps it out of the image. */
uint8_t sysreg_stub_numbers[SYSREG_SPAN] __attribute__((aligned(PAGE_SIZE)));

void sysreg_table_init(void)
{
	for (const uint16_t *index = sysreg_list; index != sysreg_list_end; index++)
		sysreg_stub_numbers[*index] = 1 + (index - sysreg_list);
}

/* The stubs and their dispatch use no stack, so they run at any level. */
static enum trap access_at_level(const void *access, reg_t reg, uint64_t operand)
{
	enum level level = field_get(REG_LEVEL, reg);

	reg &= ~REG_LEVEL;
	if (reg - SYSREG_FIRST >= SYSREG_SPAN || level > (at_el2() ? LEVEL_GUEST : LEVEL_USER))
		return TRAP_UNDEFINED;

	bool unmasked = irq_mask();
	enum trap trap =
		level_call(&(struct level_call){ access, { 0, reg, operand }, level, unmasked });

	irq_restore(unmasked);
	return trap;
}

enum trap other_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	unsigned int number = field_get(LINE_NUMBER, reg);

	(void)io;
	*value = 0;
	if (reg == LINE_OF_PMU)
		*value = machine.cpu[cpu_current()].pmu_line;
	else if (reg == LINE_COUNT)
		*value = gic_line_count();
	else if (reg == LINE_TAKEN)
		*value = this_cpu()->line_taken;
	else if (LINE_KIND(reg) == LINE_ENABLED(0) && number < gic_line_count())
		*value = this_cpu()->irq_of_line[number] == IRQ_PMU && gic_is_enabled(number);
	else if (LINE_KIND(reg) == LINES_PENDING(0) && number * LINES_IN_WORD < gic_line_count())
		*value = gic_pending(number);
	else
		return access_at_level(sysreg_read, reg, (uintptr_t)value);
	return TRAP_NONE;
}

/* The kernel's own lines, its SGIs and its timer, cannot be taken. */
static enum trap set_pmu_line(unsigned int line, bool enable)
{
	if (line < FIRST_PPI || line >= gic_line_count() ||
	    this_cpu()->irq_of_line[line] == IRQ_TIMER)
		return TRAP_UNDEFINED;
	if (enable)
		gic_enable(line, IRQ_PMU);
	else
		gic_disable(line);
	return TRAP_NONE;
}

enum trap other_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	(void)io;
	if (LINE_KIND(reg) == LINE_ENABLED(0))
		return set_pmu_line(field_get(LINE_NUMBER, reg), value);
	return access_at_level(sysreg_write, reg, value);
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

static void window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	if (!gate) {
		run_job(job);
	} else if (job->level == LEVEL_KERNEL && form_of(gate) != GATE_OTHER) {
		run_code(job->work->gated[form_of(gate)], job, gate->open, gate->shut);
	} else {
		sysreg_write(io, gate->open_reg, gate->open);
		run_job(job);
		sysreg_write(io, gate->shut_reg, gate->shut);
	}
}

static void halt(struct pmu_io *io, const struct gate *gate)
{
	if (!gate || form_of(gate) == GATE_OTHER) {
		if (gate)
			sysreg_write(io, gate->open_reg, gate->open);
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
	.read = sysreg_read,
	.write = sysreg_write,
	.window = window,
	.halt = halt,
	.spaces = BIT(SPACE_SYSREG) | BIT(SPACE_LINE),
};
