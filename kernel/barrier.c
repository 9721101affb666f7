#include "kernel/barrier.h"

#include <stdatomic.h>
#include <string.h>

#include "kernel/cpus.h"
#include "kernel/test.h"
#include "lib/memory.h"

static atomic_uint arrived, generation;
static atomic_bool deserted;
static void *shared;

void barrier_reset(void)
{
	if (!shared)
		shared = memory_alloc(SHARED_SIZE, PAGE_SIZE, ANY_DOMAIN);
	memset(shared, 0, SHARED_SIZE);
	arrived = 0;
	deserted = false;
}

void *run_shared(struct run *run)
{
	(void)run;
	return shared;
}

static void wake(const struct cpuset *cpus)
{
	for_each_cpu(cpu, cpus)
		if (cpu != cpu_current())
			irq_send(cpu, IRQ_WAKE);
}

void barrier_leave(const struct cpuset *cpus)
{
	if (!atomic_exchange(&deserted, true) && arrived)
		wake(cpus);
}

void run_barrier(struct run *run)
{
	unsigned int entered = generation;
	bool unmasked = irq_mask();
	uint64_t wakes = cpus_wakes();

	if (++arrived == run->ranks) {
		arrived = 0;
		generation++;
		wake(run->cpus);
	} else {
		while (generation == entered ? !deserted : cpus_wakes() == wakes)
			cpu_sleep();
	}
	irq_restore(unmasked);
	if (generation == entered)
		skip(run, "another CPU left the test early");
	run_extend(run, run->interrupts->limit - run->interrupts->taken);
}
