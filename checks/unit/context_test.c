/* The cases of contexts that the reference of context_property_test.c leaves out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "checks/unit/context_world.h"
#include "lib/memory.h"

#define COUNTER 1

static struct context first, second;
static struct context_task task, other;

static int set_up(void **state)
{
	(void)state;
	world_reset();
	task = (struct context_task){ .id = 1 };
	other = (struct context_task){ .id = 2 };
	return 0;
}

static void count_from(struct context *context, struct context_task *owner, uint64_t value,
		       struct context_settings settings)
{
	struct control_write control = { COUNTER, field_put(PORTABLE_LEVELS, IN_USER),
					 .notify = settings.notified };
	struct data_write data = { COUNTER, .value = value };

	assert_int_equal(context_create(context, &settings), CONTEXT_OK);
	assert_int_equal(context_enable(context), CONTEXT_OK);
	assert_int_equal(context_attach_task(context, owner), CONTEXT_OK);
	assert_int_equal(context_write_controls(context, &control, 1), CONTEXT_OK);
	assert_int_equal(context_write_data(context, &data, 1), CONTEXT_OK);
	assert_int_equal(context_start(context), CONTEXT_OK);
}

static uint64_t value_of(struct context *context)
{
	struct data_read read = { .reg = COUNTER };

	assert_int_equal(context_read_data(context, &read, 1), CONTEXT_OK);
	return read.value;
}

static void an_nmi_at_any_step_of_a_switch_loses_nothing(void **state)
{
	for (unsigned int step = 1; step < 30; step++) {
		set_up(state);
		count_from(&first, &task, -10, (struct context_settings){ .notified = &task });
		count_from(&second, &other, 0, (struct context_settings){ 0 });
		context_switch_in(&task);
		world_count(EVENT_INSTRUCTIONS, 12);
		world_nmi_in = step;
		assert_int_equal(value_of(&first), 2);
		/* An NMI that was put off is served before the call returns. */
		assert_int_equal(task.notices, !world_nmi_in);
		context_switch_out();
		context_switch_in(&other);
		world_count(EVENT_INSTRUCTIONS, 5);
		assert_int_equal(value_of(&second), 5);
		context_switch_out();
		context_switch_in(&task);
		assert_int_equal(task.notices, 1);
		assert_int_equal(context_restart(&first), CONTEXT_OK);
		world_count(EVENT_INSTRUCTIONS, 7);
		assert_int_equal(value_of(&first), 7);
	}
}

static void a_lazy_switch_only_stops_and_starts(void **state)
{
	(void)state;
	count_from(&first, &task, 0, (struct context_settings){ 0 });
	context_switch_in(&task);
	world[0].accesses = 0;
	context_switch_out();
	context_switch_in(&other);
	context_switch_out();
	context_switch_in(&task);
	assert_int_equal(world[0].accesses, 2);
}

static void a_period_below_the_least_still_overflows(void **state)
{
	(void)state;
	world[0].pmu.counter[COUNTER].min_period = 32;
	count_from(&first, &task, -3, (struct context_settings){ .notified = &task });
	count_from(&second, &other, 0, (struct context_settings){ 0 });
	context_switch_in(&task);
	world_count(EVENT_INSTRUCTIONS, 4);
	assert_int_equal(world[0].flags, 0);
	context_switch_out();
	context_switch_in(&other);
	context_switch_out();
	context_switch_in(&task);
	assert_int_equal(task.notices, 1);
	assert_int_equal(value_of(&first), 1);
}

static void exit_folds_a_pending_overflow_without_a_notice(void **state)
{
	(void)state;
	count_from(&first, &task, -10, (struct context_settings){ .notified = &other });
	assert_int_equal(context_debugger_claim(&task), CONTEXT_OK);
	context_switch_in(&task);
	world_count(EVENT_INSTRUCTIONS, 15);
	context_task_exit();
	context_switch_out();
	world_interrupt(1);
	assert_int_equal(value_of(&first), 5);
	assert_int_equal(other.notices, 0);
	assert_int_equal(session_count(&world_sessions, SESSION_DEBUGGER), 0);
	assert_int_equal(session_count(&world_sessions, SESSION_TASK), 1);
}

static void nobody_blocks_for_a_task_that_has_gone(void **state)
{
	(void)state;
	count_from(&first, &task, -1,
		   (struct context_settings){ .notified = &other, .blocking = true });
	context_switch_in(&task);
	world_count(EVENT_INSTRUCTIONS, 1);
	world_interrupt(1);
	assert_true(context_must_sleep());
	world_here = 1;
	context_switch_in(&other);
	context_task_exit();
	world_here = 0;
	assert_false(context_must_sleep());
}

static void a_cpu_without_the_counter_is_recorded(void **state)
{
	(void)state;
	count_from(&first, &task, 9, (struct context_settings){ 0 });
	world_here = 1;
	world[1].pmu.usable &= ~BIT(COUNTER);
	context_cpu_open(&world[1].contexts, &world[1].pmu, &world_sessions);
	context_switch_in(&task);
	world_count(EVENT_INSTRUCTIONS, 5);
	assert_int_equal(first.refused, BIT(COUNTER));
	assert_int_equal(value_of(&first), 9);
}

static void a_failed_create_reserves_nothing(void **state)
{
	uint64_t memory[8];
	struct sample_buffer buffer = { memory, .size = sizeof(memory) };

	(void)state;
	assert_int_equal(context_create(&first, &(struct context_settings){ .buffer = &buffer,
									    .buffer_entries = 2 }),
			 CONTEXT_INVALID);
	assert_int_equal(world_sessions.counts, 0);
	assert_int_equal(context_read_data(&first, NULL, 1), CONTEXT_FAULT);
}

static void a_buffer_comes_from_its_cpus_domain_or_another(void **state)
{
	static struct boot_info boot;
	const size_t size = 16 * KIB;
	char *memory = aligned_alloc(PAGE_SIZE, 2 * size);
	struct sample_buffer buffer;

	(void)state;
	boot_add_memory(&boot, (uintptr_t)memory, 2 * size);
	machine.domain_range[0] = (struct domain_range){ (uintptr_t)memory, size, 0 };
	machine.domain_range[1] = (struct domain_range){ (uintptr_t)memory + size, size, 1 };
	machine.domain_range_count = 2;
	machine.cpu[1].domain = 1;
	machine.cpu[2].domain = 2;
	memory_init(&boot, &machine);
	for (unsigned int cpu = 0; cpu < 3; cpu++) {
		sample_buffer_alloc(&buffer, cpu, KIB);
		assert_int_equal(memory_domain_of(buffer.memory), cpu % 2);
	}
	free(memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_nmi_at_any_step_of_a_switch_loses_nothing),
		cmocka_unit_test_setup(a_lazy_switch_only_stops_and_starts, set_up),
		cmocka_unit_test_setup(a_period_below_the_least_still_overflows, set_up),
		cmocka_unit_test_setup(exit_folds_a_pending_overflow_without_a_notice, set_up),
		cmocka_unit_test_setup(nobody_blocks_for_a_task_that_has_gone, set_up),
		cmocka_unit_test_setup(a_cpu_without_the_counter_is_recorded, set_up),
		cmocka_unit_test_setup(a_failed_create_reserves_nothing, set_up),
		cmocka_unit_test(a_buffer_comes_from_its_cpus_domain_or_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
