#include "kernel/runner/barrier.h"

#include <stdatomic.h>
#include <string.h>

#include "kernel/cpus.h"
#include "kernel/runner/test.h"
#include "lib/memory.h"

static atomic_uint arrived, generation;
static atomic_bool a_cpu_left;
static void *shared;

void barrier_reset(void)
{
	if (!shared)
		shared = memory_alloc(SHARED_SIZE, PAGE_SIZE, ANY_DOMAIN);
	memset(shared, 0, SHARED_SIZE);
	arrived = 0;
	a_cpu_left = false;
}

void *case_shared(struct test_case *tc)
{
	(void)tc;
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
	if (!atomic_exchange(&a_cpu_left, true) && arrived)
		wake(cpus);
}

void case_barrier(struct test_case *tc)
{
	unsigned int entered = generation;
	bool unmasked = irq_mask();
	uint64_t wakes = cpus_wakes();

	if (++arrived == tc->ranks) {
		arrived = 0;
		generation++;
		wake(tc->cpus);
	} else {
		while (generation == entered ? !a_cpu_left : cpus_wakes() == wakes)
			cpu_sleep();
	}
	irq_restore(unmasked);
	if (generation == entered)
		case_skip(tc, "another CPU left the test early");
	case_extend(tc, tc->interrupts->limit - tc->interrupts->taken);
}
