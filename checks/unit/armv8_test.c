/* The PMUv3 driver against numbers that are written out here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "drivers/pmu/armv8/armv8.h"
#include "drivers/pmu/event.h"
#include "drivers/pmu/irq.h"
#include "lib/memory.h"

#define CONTROL	    SYSREG(3, 3, 9, 12, 0)
#define ENABLE	    SYSREG(3, 3, 9, 12, 1)
#define DISABLE	    SYSREG(3, 3, 9, 12, 2)
#define CLEAR_FLAGS SYSREG(3, 3, 9, 12, 3)
#define EVENTS	    SYSREG(3, 3, 9, 12, 6)
#define CYCLES	    SYSREG(3, 3, 9, 13, 0)
#define INTERRUPTS  SYSREG(3, 0, 9, 14, 1)
#define FLAGS	    SYSREG(3, 3, 9, 14, 3)
#define COUNT_2	    SYSREG(3, 3, 14, 8, 2)
#define TYPE_2	    SYSREG(3, 3, 14, 12, 2)
#define CYCLE_TYPE  SYSREG(3, 3, 14, 15, 7)
#define FEATURES    SYSREG(3, 0, 0, 5, 0)
#define LEVEL	    SYSREG(3, 0, 4, 2, 2)
#define HYPERVISOR  SYSREG(3, 4, 1, 1, 1)

/* Each register holds what was last written to its address. */
static struct {
	uint64_t value[1 << 16];
	reg_t written[8];
	unsigned int reads, writes, credits;
} fake;

const struct workload spin_loop, branch_loop;

static uint64_t *at(reg_t reg)
{
	return &fake.value[(uint16_t)reg];
}

unsigned int cpu_current(void)
{
	return 0;
}

void *memory_alloc(size_t size, size_t alignment, uint32_t domain)
{
	static void *volatile blocks[256]; /* so that none counts as leaked */
	static size_t count;

	(void)alignment;
	(void)domain;
	return blocks[count++] = calloc(1, size);
}

void pmu_irq_add_credit(struct pmu *pmu)
{
	(void)pmu;
	fake.credits++;
}

static enum trap fake_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	(void)io;
	fake.reads++;
	*value = reg == LINE_OF_PMU ? 23 : reg == LINE_IS_EDGE ? 0 : *at(reg);
	return TRAP_NONE;
}

static enum trap fake_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	(void)io;
	fake.written[fake.writes++ % ARRAY_SIZE(fake.written)] = reg;
	*at(reg) = value;
	return TRAP_NONE;
}

static void fake_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	(void)io;
	(void)gate;
	*at(CYCLES) += job->loops;
}

static void describe_core(uint64_t version, uint64_t level)
{
	memset(&fake, 0, sizeof(fake));
	*at(FEATURES) = version << 8;
	*at(LEVEL) = level << 2;
	*at(CONTROL) = 4 << 11;
	*at(EVENTS) = 0x20101;
}

static struct pmu *probe(const char **why_not)
{
	static struct pmu_io io = { .read = fake_read, .write = fake_write, .window = fake_window };
	struct pmu *pmu = NULL;

	for_each_registered(driver, pmu_drivers)
		pmu = pmu_probe(driver, &io, why_not);
	return pmu;
}

static struct pmu *probe_core(uint64_t version, uint64_t level)
{
	const char *why_not;

	describe_core(version, level);

	struct pmu *pmu = probe(&why_not);

	fake.reads = fake.writes = 0;
	return pmu;
}

static void a_foreign_pmu_is_not_touched(void **state)
{
	const char *why_not;

	(void)state;
	describe_core(0xf, 1);
	assert_null(probe(&why_not));
	assert_non_null(strstr(why_not, "not PMUv3"));
	assert_int_equal(fake.reads + fake.writes, 1);
}

static void the_version_decides_the_width(void **state)
{
	static const uint64_t cases[][3] = { { 1, 0xfffffffb, 0x41 },
					     { 5, 0xfffffffb, 0x41 },
					     { 6, 0xfffffffffffffffb, 0xc1 },
					     { 0xe, 0xfffffffffffffffb, 0xc1 } };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmu *pmu = probe_core(cases[i][0], 1);

		assert_int_equal(pmu->usable, 0x8000000f);
		assert_int_equal(*at(CONTROL), cases[i][2]);
		pmu->driver->arm(pmu, 2, 5);
		assert_int_equal(*at(COUNT_2), cases[i][1]);
		*at(COUNT_2) = 2;
		assert_int_equal(pmu->driver->read(pmu, 2), 7);
	}
}

static void a_counter_is_programmed_in_order(void **state)
{
	const reg_t order[] = { DISABLE, CLEAR_FLAGS, INTERRUPTS, TYPE_2 };
	struct pmu *pmu = probe_core(1, 1);

	(void)state;
	assert_true(pmu->driver->select(
		pmu, 2, &(struct event_spec){ EVENT_INSTRUCTIONS, 0, IN_USER, true }));
	assert_int_equal(fake.writes, ARRAY_SIZE(order));
	assert_memory_equal(fake.written, order, sizeof(order));
	assert_int_equal(*at(TYPE_2), 0x80000008);
}

static void what_a_counter_lacks_is_refused(void **state)
{
	struct pmu *pmu = probe_core(1, 1);
	const struct pmu_driver *driver = pmu->driver;

	(void)state;
	assert_false(driver->select(pmu, 2, &(struct event_spec){ .id = EVENT_BRANCHES }));
	assert_false(
		driver->select(pmu, 2, &(struct event_spec){ .id = EVENT_RAW, .code = 0x400 }));
	assert_false(driver->select(pmu, 4, &(struct event_spec){ .id = EVENT_CYCLES }));
	assert_false(driver->select(pmu, 31, &(struct event_spec){ .id = EVENT_INSTRUCTIONS }));
	assert_int_equal(fake.writes, 0);
}

static void the_cycle_counter_has_a_filter(void **state)
{
	static const uint64_t cases[][3] = { { 1, IN_KERNEL, 0x40000000 },
					     { 1, IN_USER, 0x80000000 },
					     { 2, IN_KERNEL, 0xc8000000 },
					     { 2, IN_GUEST, 0x40000000 } };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmu *pmu = probe_core(1, cases[i][0]);

		assert_true(pmu->driver->select(
			pmu, 31, &(struct event_spec){ EVENT_CYCLES, .levels = cases[i][1] }));
		assert_int_equal(*at(CYCLE_TYPE), cases[i][2]);
	}
}

static void el2_takes_every_counter_and_clears_the_traps(void **state)
{
	const char *why_not;

	(void)state;
	describe_core(6, 2);
	*at(HYPERVISOR) = 0x820162;
	assert_non_null(probe(&why_not));
	assert_int_equal(*at(HYPERVISOR), 0x104);
}

static void a_mask_with_a_missing_counter_is_refused_whole(void **state)
{
	struct pmu *pmu = probe_core(1, 1);
	uint64_t values[2] = { 0 };

	(void)state;
	pmu->driver->start(pmu, 0x11);
	pmu->driver->stop(pmu, 0x11);
	assert_false(armv8_has_counters(pmu, 0x11));
	assert_false(armv8_read_counters(pmu, 0x11, values));
	assert_int_equal(fake.reads + fake.writes, 0);

	pmu->driver->start(pmu, 0x80000004);
	assert_int_equal(fake.writes, 1);
	assert_int_equal(*at(ENABLE), 0x80000004);
	*at(COUNT_2) = 22;
	*at(CYCLES) = 31;
	assert_true(armv8_read_counters(pmu, 0x80000004, values));
	assert_int_equal(values[0], 22);
	assert_int_equal(values[1], 31);
}

static void cycles_take_the_cycle_counter_first(void **state)
{
	struct pmu *pmu = probe_core(1, 1);

	(void)state;
	assert_int_equal(event_allocate(pmu, EVENT_CYCLES, 0), 31);
	assert_int_equal(event_allocate(pmu, EVENT_CYCLES, 0x80000001), 1);
	assert_int_equal(event_allocate(pmu, EVENT_INSTRUCTIONS, 0xf), -1);
}

static bool throttle_while_stopped(struct listener *listener, const struct sample *sample)
{
	(void)listener;
	assert_int_equal(sample->pc, 0x1234);
	assert_int_equal(*at(CONTROL) & 1, 0);
	return false;
}

static void the_handler_serves_bit_31_and_allows_one_empty_interrupt(void **state)
{
	struct pmu *pmu = probe_core(1, 1);
	struct listener listener = { throttle_while_stopped };
	const struct frame frame = { .pc = 0x1234 };

	(void)state;
	pmu->counter[31].listener = &listener;
	*at(FLAGS) = 0x80000002;
	assert_int_equal(pmu->driver->interrupt(pmu, &frame), 2);
	assert_int_equal(*at(CLEAR_FLAGS), 0x80000002);
	assert_int_equal(*at(DISABLE), 0x80000000);
	assert_int_equal(*at(CONTROL), 0x41);
	pmu->driver->start(pmu, 0x80000002);
	assert_int_equal(*at(ENABLE), 2);

	*at(FLAGS) = 0;
	assert_int_equal(pmu->driver->interrupt(pmu, &frame), 0);
	assert_int_equal(pmu->driver->interrupt(pmu, &frame), 0);
	assert_int_equal(fake.credits, 1);
}

static void a_running_counter_is_left_to_firmware(void **state)
{
	const char *why_not;

	(void)state;
	describe_core(1, 1);
	*at(CONTROL) |= 1;
	*at(ENABLE) = 4;
	*at(COUNT_2) = *at(TYPE_2) = 0x11;
	assert_int_equal(probe(&why_not)->held, 4);
	assert_int_equal((*at(DISABLE) & 4) | (*at(CONTROL) & 6), 0);
	assert_int_equal(*at(COUNT_2) & *at(TYPE_2), 0x11);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_foreign_pmu_is_not_touched),
		cmocka_unit_test(the_version_decides_the_width),
		cmocka_unit_test(a_counter_is_programmed_in_order),
		cmocka_unit_test(what_a_counter_lacks_is_refused),
		cmocka_unit_test(the_cycle_counter_has_a_filter),
		cmocka_unit_test(el2_takes_every_counter_and_clears_the_traps),
		cmocka_unit_test(a_mask_with_a_missing_counter_is_refused_whole),
		cmocka_unit_test(cycles_take_the_cycle_counter_first),
		cmocka_unit_test(the_handler_serves_bit_31_and_allows_one_empty_interrupt),
		cmocka_unit_test(a_running_counter_is_left_to_firmware),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
