/* The register interface on a RISC-V hart. */
#include "arch/cpu.h"
#include "arch/interpose.h"
#include "arch/riscv64/harts.h"
#include "arch/riscv64/sbi.h"
#include "arch/riscv64/stubs.h"
#include "arch/riscv64/timer.h"

#define WORKLOAD_SEED 0x9e3779b97f4a7c15
#define KIND(reg)     ((reg) & ~HART_NUMBER)

enum { MISALIGNED_LOAD, MISALIGNED_STORE, FORBIDDEN_LOAD, FORBIDDEN_STORE, ILLEGAL, SET_TIMER };

static const struct csr_stubs *stubs_of(reg_t reg)
{
	static const uint16_t others[] = { STUB_CSRS };
	unsigned int number = reg & CSR_NUMBER;

	if (number - STUB_FIRST_COUNTER < STUB_COUNTERS)
		return &stubs_for_csrs[number - STUB_FIRST_COUNTER];
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i] == number)
			return &stubs_for_csrs[STUB_COUNTERS + i];
	return NULL;
}

static enum trap access_csr(reg_t reg, uint64_t *value, bool write)
{
	const struct csr_stubs *stubs = stubs_of(reg);
	unsigned int operation = (reg & CSR_OPERATION) / (CSR_NUMBER + 1);
	struct level_result result;

	if (!stubs || operation >= (write ? ARRAY_SIZE(stubs->write) : 1))
		return TRAP_UNDEFINED;

	const struct stub *stub = write ? &stubs->write[operation] : &stubs->read;

	if (!(reg & REG_LEVEL)) {
		result = stub_call(stub, *value);
	} else if (field_get(REG_LEVEL, reg) == LEVEL_USER) {
		bool unmasked = irq_mask();

		result = level_call(TRAP_NONE, *value, 0, stub, LEVEL_USER, unmasked);
		irq_restore(unmasked);
	} else {
		return TRAP_UNDEFINED;
	}
	*value = result.a1;
	return result.a0;
}

static enum trap call_firmware(reg_t reg, uint64_t *value)
{
	const uint64_t *a = this_cpu()->argument;
	struct sbi_result result = sbi_call_with(a[0], a[1], a[2], a[3], a[4], a[5],
						 reg & SBI_FUNCTION, (uint32_t)(reg >> 16));

	if (!result.error) {
		*value = result.value;
		return TRAP_NONE;
	}
	return result.error < 0 && result.error > TRAP_SBI_FIRST - TRAP_SBI_LAST
		       ? TRAP_SBI(result.error)
		       : TRAP_SBI_LAST;
}

/* An argument or a word of the shared memory; else NULL. */
static volatile uint64_t *word_at(reg_t reg)
{
	uint64_t number = reg & HART_NUMBER;

	if (KIND(reg) == SBI_ARGUMENT(0) && number < SBI_ARGUMENTS)
		return &this_cpu()->argument[number];
	if (KIND(reg) == SBI_MEMORY(0) && number < SBI_MEMORY_SIZE && !(number % sizeof(uint64_t)))
		return &this_cpu()->pages->shared[number / sizeof(uint64_t)];
	return NULL;
}

static enum trap read_hart(reg_t reg, uint64_t *value)
{
	volatile uint64_t *word = word_at(reg);

	if (word)
		*value = *word;
	else if (reg == HART_ID)
		*value = this_cpu()->hart;
	else if (reg == HART_EXTENSIONS)
		*value = this_cpu()->extensions;
	else if (reg == HART_FORBIDDEN)
		*value = firmware_harts.firmware_page;
	else if (reg == HART_CLOBBERED)
		*value = sbi_call_clobbers(SBI_PMU);
	else
		return TRAP_UNDEFINED;
	return TRAP_NONE;
}

/* Whether the instruction traps to the kernel, to firmware only or not at all is no error. */
static enum trap cause_event(unsigned int code)
{
	uint64_t misaligned = (uintptr_t)this_cpu()->pages->scratch.free + 1;
	uint64_t forbidden = firmware_harts.firmware_page;

	if (code == MISALIGNED_LOAD || code == MISALIGNED_STORE)
		stub_call(code == MISALIGNED_LOAD ? &stub_load : &stub_store, misaligned);
	else if (code == FORBIDDEN_LOAD && forbidden)
		stub_call(&stub_load, forbidden);
	/* Only where a load faults, since a store that went through would damage the firmware. */
	else if (code == FORBIDDEN_STORE && forbidden && stub_call(&stub_load, forbidden).a0)
		stub_call(&stub_store, forbidden);
	else if (code == ILLEGAL)
		stub_call(&stub_illegal, 0);
	else if (code == SET_TIMER)
		timer_load(this_cpu()->deadline);
	else
		return TRAP_UNDEFINED;
	return TRAP_NONE;
}

static enum trap write_hart(reg_t reg, uint64_t value)
{
	volatile uint64_t *word = word_at(reg);
	uint64_t number = reg & HART_NUMBER;

	if (word)
		*word = value;
	else if (KIND(reg) == SBI_POINTER(0) && number < SBI_ARGUMENTS && value < SBI_MEMORY_SIZE)
		this_cpu()->argument[number] = (uintptr_t)this_cpu()->pages->shared + value;
	else
		return KIND(reg) == HART_CAUSE(0) ? cause_event(number) : TRAP_UNDEFINED;
	return TRAP_NONE;
}

static enum trap hardware_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	(void)io;
	*value = 0;
	if ((reg & REG_SPACE) == CSR(0))
		return access_csr(reg, value, false);
	if ((reg & ~REG_INDEX) == SBI_CALL(0, 0))
		return call_firmware(reg, value);
	return read_hart(reg, value);
}

static enum trap hardware_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	(void)io;
	if ((reg & REG_SPACE) == CSR(0))
		return access_csr(reg, &value, true);
	return write_hart(reg, value);
}

void job_enter(const struct job *job, bool unmasked)
{
	level_call(job->loops, (uintptr_t)&this_cpu()->pages->scratch, WORKLOAD_SEED,
		   job->work->plain, job->level, unmasked);
}

static void run_job(const struct job *job)
{
	if (job->level == LEVEL_KERNEL) {
		((void (*)(uint64_t, void *, uint64_t))job->work->plain)(
			job->loops, &this_cpu()->pages->scratch, WORKLOAD_SEED);
		return;
	}

	bool unmasked = irq_mask();

	job_enter(job, unmasked);
	irq_restore(unmasked);
}

/* A window returns no result, so a trapped write raises an exception that ends the test. */
static void write_gate(struct pmu_io *io, reg_t reg, uint64_t value)
{
	if (hardware_write(io, reg, value) != TRAP_NONE)
		instruction("unimp");
}

static void hardware_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	if (gate)
		write_gate(io, gate->open_reg, gate->open);
	run_job(job);
	if (gate)
		write_gate(io, gate->shut_reg, gate->shut);
}

static void hardware_halt(struct pmu_io *io, const struct gate *gate)
{
	if (gate)
		write_gate(io, gate->open_reg, gate->open);
	cpu_sleep();
}

struct pmu_io hardware_io = {
	.read = hardware_read,
	.write = hardware_write,
	.window = hardware_window,
	.halt = hardware_halt,
	.spaces = BIT(SPACE_CSR) | BIT(SPACE_SBI) | BIT(SPACE_HART),
};
