/* Which interrupts that find no overflow are late, and which are unknown. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "drivers/pmu/irq.h"
#include "lib/memory.h"

static irq_handler *installed;
static unsigned int overflows;

unsigned int cpu_current(void)
{
	return 0;
}

void *memory_alloc(size_t size, size_t alignment, uint32_t domain)
{
	static struct pmu_irq memory;

	(void)alignment, (void)domain;
	assert_int_equal(size, sizeof(memory));
	return &memory;
}

void irq_set_handler(enum irq irq, irq_handler *handler)
{
	(void)irq;
	installed = handler;
}

static unsigned int serve(void *context, const struct frame *frame, enum irq irq)
{
	(void)context, (void)frame, (void)irq;
	return overflows;
}

static void interrupt(enum irq irq, unsigned int found)
{
	overflows = found;
	installed(NULL, irq);
}

static void each_extra_overflow_explains_one_empty_interrupt_of_its_kind(void **state)
{
	(void)state;
	pmu_irq_init(NULL);
	for (unsigned int found = 1; found <= 3; found++) {
		volatile struct pmu_irq *irq = pmu_irq_of(0);

		pmu_irq_attach(NULL, UINT64_MAX);
		irq->intercept = serve;
		interrupt(IRQ_NMI, found);
		interrupt(IRQ_PMU, 0);
		for (unsigned int empty = 0; empty < found; empty++)
			interrupt(IRQ_NMI, 0);
		assert_int_equal(irq->served, found);
		assert_int_equal(irq->stats[0].unknown, 1);
		assert_int_equal(irq->stats[1].late, found - 1);
		assert_int_equal(irq->stats[1].unknown, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_extra_overflow_explains_one_empty_interrupt_of_its_kind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
