#include "arch/aarch64/smp.h"

#include "arch/aarch64/gic/gic.h"
#include "arch/aarch64/mmu.h"
#include "arch/aarch64/psci.h"
#include "arch/aarch64/take_over.h"
#include "arch/aarch64/timer.h"
#include "arch/cpu.h"
#include "lib/memory.h"

#define START_TIME (10 * SECOND)
#define PARK_TIME  (5 * SECOND)
#define PARK_POLL  (100 * MICROSECOND)

/* In start.S. smp_starting_cpu names the CPU that may come in, which then sets it to NULL. */
extern struct cpu_local *smp_starting_cpu __attribute__((visibility("hidden")));
void smp_secondary_entry(void);

static void (*start_run)(void);
static const char *start_problem;
static bool start_done;

void cpu_park(void)
{
	irq_mask();
	timer_cancel();
	gic_stop_cpu();
	/* CPU 0 stays on: with every CPU off, the machine may look powered off under exit=wait. */
	if (cpu_current())
		psci_cpu_off();
	cpu_halt();
}

/* The starting CPU and the boot CPU, when it gives up, both try this. Only the first succeeds. */
static bool claim_start(struct cpu_local *local)
{
	return __sync_bool_compare_and_swap(&smp_starting_cpu, local, NULL);
}

__attribute__((noreturn)) static void secondary_main(struct cpu_local *local)
{
	cpu_adopt(local);
	cpu_set_up_levels();
	if (!claim_start(local))
		cpu_park();

	void (*run)(void) = start_run;
	const char *problem = gic_init_cpu();

	start_problem = problem;
	if (!problem) {
		timer_init_cpu();
		cpu_locals[local->number] = local;
	}
	__atomic_store_n(&start_done, true, __ATOMIC_RELEASE);
	if (!problem) {
		irq_send(0, IRQ_WAKE);
		run();
	}
	cpu_park();
}

/* Sleeps until an interrupt or the deadline, and leaves the timer as its user set it. */
static void sleep_until(uint64_t deadline)
{
	bool unmasked = irq_mask();
	struct timer_state saved;

	timer_save(&saved);
	this_cpu()->timer_is_silent = true;
	timer_set(deadline);
	cpu_sleep();
	this_cpu()->timer_is_silent = false;
	timer_load(&saved);
	irq_restore(unmasked);
}

static bool wait_for_start(void)
{
	uint64_t deadline = clock_now() + START_TIME;
	bool unmasked = irq_mask();

	while (!__atomic_load_n(&start_done, __ATOMIC_ACQUIRE) && clock_now() < deadline)
		sleep_until(deadline);
	irq_restore(unmasked);
	return __atomic_load_n(&start_done, __ATOMIC_ACQUIRE);
}

static const char *release(const struct machine_cpu *cpu)
{
	if (!cpu->release_address)
		return psci_cpu_on(cpu->id, smp_secondary_entry);

	volatile uint64_t *slot = (uint64_t *)mmu_map_memory(cpu->release_address, sizeof(*slot));

	if (!slot || cpu->release_address % sizeof(*slot))
		return "its spin table has an impossible address";
	*slot = (uintptr_t)smp_secondary_entry;
	cache_flush(slot, sizeof(*slot));
	instruction("sev");
	return NULL;
}

const char *cpu_start(unsigned int cpu, void (*run)(void))
{
	const struct machine_cpu *info = &machine.cpu[cpu];
	char *memory = memory_try_alloc(PAGE_SIZE + CPU_STACK_SIZE + sizeof(struct cpu_local),
					PAGE_SIZE, info->domain);

	if (!memory)
		return "there is no memory for its stack";

	struct cpu_local *local = (struct cpu_local *)(memory + PAGE_SIZE + CPU_STACK_SIZE);

	local->scratch = memory;
	local->stack_top = local;
	local->mpidr = info->id;
	local->entry = secondary_main;
	local->number = cpu;
	gic_map_cpu(info);
	start_run = run;
	__atomic_store_n(&start_done, false, __ATOMIC_RELEASE);
	__atomic_store_n(&smp_starting_cpu, local, __ATOMIC_RELEASE);
	instruction("dsb sy");

	const char *problem = release(info);

	if (!problem && wait_for_start())
		return start_problem;
	if (claim_start(local))
		return problem ? problem
			       : "it did not answer, or came up at another exception level";
	return wait_for_start() ? start_problem : "it hung while setting itself up";
}

void smp_wait_until_parked(void)
{
	uint64_t deadline = clock_now() + PARK_TIME;

	for (unsigned int cpu = 1; cpu < machine.cpu_count; cpu++)
		while (cpu_locals[cpu] && !psci_cpu_is_off(machine.cpu[cpu].id) &&
		       clock_now() < deadline)
			sleep_until(clock_now() + PARK_POLL);
}
