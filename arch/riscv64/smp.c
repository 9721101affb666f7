#include "arch/riscv64/smp.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "arch/riscv64/harts.h"
#include "arch/riscv64/sbi.h"
#include "arch/riscv64/timer.h"
#include "lib/memory.h"

#define START_TIME (10 * SECOND)
#define PARK_TIME  (5 * SECOND)
#define POLL_TIME  (100 * MICROSECOND)

struct hart_memory {
	struct hart_pages pages;
	uint8_t stack[CPU_STACK_SIZE];
	struct cpu_local local;
};

/* In start.S. */
extern struct cpu_local *smp_starting;
/* The linker script's. */
extern char image_start[];
/* In vector.S. */
void trap_vector(void);

static void (*start_run)(void);

void cpu_adopt(struct cpu_local *local)
{
	__asm__ volatile("mv tp, %0" : : "r"(local) : "memory");
	csr_write(stvec, trap_vector);
	csr_write(satp, 0);
	instruction("sfence.vma");
	csr_write(sie, BIT(INTERRUPT_SOFTWARE));
}

void cpu_park(void)
{
	irq_mask();
	timer_cancel();
	csr_write(sie, 0);
	/* CPU 0 stays on: with every hart off, the machine may look powered off under exit=wait. */
	if (cpu_current())
		sbi_call(SBI_HSM, HSM_STOP, 0, 0, 0);
	cpu_halt();
}

/* The starting hart and the boot CPU, when it gives up, both try this. Only the first succeeds. */
static bool claim_start(struct cpu_local *local)
{
	return __sync_bool_compare_and_swap(&smp_starting, local, NULL);
}

static void secondary_main(void)
{
	struct cpu_local *local = this_cpu();
	void (*run)(void) = start_run;

	cpu_adopt(local);
	if (claim_start(local)) {
		__atomic_store_n(&cpu_locals[local->number], local, __ATOMIC_RELEASE);
		run();
	}
	cpu_park();
}

/* Takes no interrupt, and leaves the timer as its user set it. */
static void nap(void)
{
	bool unmasked = irq_mask();
	uint64_t saved = this_cpu()->deadline;

	timer_set(clock_now() + POLL_TIME);
	instruction("wfi");
	timer_load(saved);
	irq_restore(unmasked);
}

static bool has_started(unsigned int cpu)
{
	return __atomic_load_n(&cpu_locals[cpu], __ATOMIC_ACQUIRE);
}

const char *cpu_start(unsigned int cpu, void (*run)(void))
{
	struct hart_memory *memory =
		memory_try_alloc(sizeof(*memory), PAGE_SIZE, machine.cpu[cpu].domain);
	uint64_t deadline = clock_now() + START_TIME;

	if (!memory)
		return "there is no memory for its stack";

	struct cpu_local *local = &memory->local;

	harts_prepare(local, cpu, &memory->pages);
	local->stack_top = memory->stack + sizeof(memory->stack);
	local->entry = secondary_main;
	start_run = run;
	__atomic_store_n(&smp_starting, local, __ATOMIC_SEQ_CST);
	instruction("fence");
	/*
	 * OpenSBI before 1.3 may let the hart go before it has stored the address and the argument,
	 * so that the hart gets those of the boot. Hence the same address, and no argument.
	 */
	if (sbi_call(SBI_HSM, HSM_START, local->hart, (uintptr_t)image_start, 0).error)
		return "the firmware refused to start it";
	while (!has_started(cpu)) {
		if (clock_now() > deadline && claim_start(local))
			return "it did not answer";
		nap();
	}
	return NULL;
}

static bool is_stopped(uint64_t hart)
{
	struct sbi_result status = sbi_call(SBI_HSM, HSM_STATUS, hart, 0, 0);

	return status.error || status.value == HSM_STOPPED;
}

void smp_wait_until_parked(void)
{
	uint64_t deadline = clock_now() + PARK_TIME;

	for (unsigned int cpu = 1; cpu < machine.cpu_count; cpu++)
		while (cpu_locals[cpu] && !is_stopped(machine.cpu[cpu].id) &&
		       clock_now() < deadline)
			nap();
}
