/* Intel SDM vol. 3A, "Multiple-Processor (MP) Initialization". */
#include "arch/x86_64/smp.h"

#include <string.h>

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/clock.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/instructions.h"
#include "arch/x86_64/local.h"
#include "arch/x86_64/paging.h"

#define INIT_DELAY    (10 * MICROSECOND)
#define FIRST_SLEEP   (300 * MICROSECOND)
#define LONGEST_SLEEP (50 * MILLISECOND)
/* A busy host may leave a virtual CPU waiting for seconds. */
#define START_LIMIT (under_hypervisor() ? 20 * SECOND : SECOND)

enum progress { CPU_SILENT, CPU_ARRIVED, CPU_READY };

static uint64_t *start_page;
static struct cpuset started;
static void (*start_run)(void);
static _Atomic enum progress progress;

void smp_init(uint64_t low_page)
{
	start_page = (uint64_t *)(uintptr_t)low_page;
}

/* May run twice up to CPU_READY, if a repeated start-up IPI restarts the CPU. */
static void cpu_arrive(struct cpu_local *local)
{
	void (*run)(void) = start_run;

	progress = CPU_ARRIVED;
	cpu_load_tables(local);
	paging_load();
	apic_init_cpu();
	clock_init_cpu();
	progress = CPU_READY;
	irq_send(0, IRQ_WAKE);
	run();
	cpu_park();
}

static const char *prepare(unsigned int cpu)
{
	uint32_t domain = machine.cpu[cpu].domain;
	struct cpu_local *local;
	char *stack;

	if (!start_page)
		return "no free page below 1 MiB to start it from";
	if (paging_root() > UINT32_MAX)
		return "no free memory below 4 GiB to start it from";
	if (!apic_can_reach(machine.cpu[cpu].id))
		return "its APIC id needs x2APIC mode, which is off";
	local = memory_try_alloc(sizeof(*local), PAGE_SIZE, domain);
	stack = memory_try_alloc(CPU_STACK_SIZE, PAGE_SIZE, domain);
	if (!local || !stack)
		return "out of memory";
	local->number = cpu;

	memcpy(start_page, smp_trampoline,
	       (uintptr_t)smp_trampoline_end - (uintptr_t)smp_trampoline);
	start_page[TRAMPOLINE_CR3 / 8] = paging_root();
	start_page[TRAMPOLINE_CR4 / 8] = CR4_PAE | (cr4_read() & CR4_LA57);
	start_page[TRAMPOLINE_STACK / 8] = (uintptr_t)(stack + CPU_STACK_SIZE);
	start_page[TRAMPOLINE_ENTRY / 8] = (uintptr_t)cpu_arrive;
	start_page[TRAMPOLINE_LOCAL / 8] = (uintptr_t)local;
	return NULL;
}

/*
 * The start-up IPI is repeated until the CPU answers, which also suits old CPUs that need 10 ms
 * after INIT. The boot CPU sleeps meanwhile, since virtual CPUs may share one host thread.
 */
static bool wake(uint32_t id)
{
	const uint64_t limit = START_LIMIT;
	uint64_t start = clock_now();

	apic_send(id, APIC_SEND_INIT);
	clock_delay(INIT_DELAY);
	for (uint64_t wait = FIRST_SLEEP; progress != CPU_READY;
	     wait = MIN(2 * wait, LONGEST_SLEEP)) {
		if (clock_now() - start > limit)
			return false;
		if (progress == CPU_SILENT)
			apic_send(id, APIC_SEND_STARTUP | (uintptr_t)start_page / PAGE_SIZE);
		clock_sleep(wait);
	}
	return true;
}

const char *cpu_start(unsigned int cpu, void (*run)(void))
{
	uint32_t id = (uint32_t)machine.cpu[cpu].id;
	const char *problem = prepare(cpu);
	bool unmasked;

	if (problem)
		return problem;
	start_run = run;
	progress = CPU_SILENT;
	unmasked = irq_mask();
	if (wake(id)) {
		cpuset_add(&started, cpu);
	} else {
		/* Reset it, or it might start late and take the next CPU's stack. */
		apic_send(id, APIC_SEND_INIT);
		problem = "it did not answer INIT and start-up IPIs";
	}
	irq_restore(unmasked);
	return problem;
}

void cpu_park(void)
{
	for (;;)
		asm volatile("cli; hlt");
}

void smp_stop_all(void)
{
	for_each_cpu(cpu, &started)
		apic_send((uint32_t)machine.cpu[cpu].id, APIC_SEND_INIT);
	clock_delay(MILLISECOND);
}
