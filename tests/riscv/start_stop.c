/* The SBI's start and stop, on one counter. */
#include "tests/support/riscv/subject.h"

#define CALL_TEST(area, id, ...) RISCV_TEST(area, id, .topic = TOPIC_CONTROL, __VA_ARGS__)

#define LONG_INSTRUCTIONS ((uint64_t)LONG_LOOPS * spin_loop.instructions)

static void try_values(struct test_case *tc, unsigned int kinds)
{
	static const uint8_t marks[] = { 1, 3, 0, 2 };

	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		subject_configure(tc, s, 0);
		for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
			subject_start(tc, s, subject_mark(tc, s, marks[i]));
			subject_expect_mark(tc, s, "the count after a start with a value",
					    subject_read(tc, s), marks[i]);
			subject_stop(tc, s);
		}
	}
}

CALL_TEST(start, value, .rule = "A start with SET_INIT_VALUE loads a hardware counter",
	  .ground = GROUND_MANUAL, .covers = "kind:C6")
{
	try_values(tc, KIND_HARDWARE | KIND_CACHE);
}

CALL_TEST(start, value_firmware, .rule = "A start with SET_INIT_VALUE loads a firmware counter",
	  .ground = GROUND_MANUAL, .covers = "kind:C6")
{
	try_values(tc, KIND_FIRMWARE);
}

CALL_TEST(start, forgets_count,
	  .rule = "After a start with a value, nothing that was counted before comes back",
	  .ground = GROUND_MANUAL, .covers = "kind:C6", .after = "start.value")
{
	for_each_subject(s, tc, subjects_of_instructions(tc, KIND_HARDWARE)) {
		subject_launch(tc, s, 0, 0);
		do_job(tc, KERNEL_JOB(LONG_LOOPS));
		subject_stop(tc, s);
		subject_start(tc, s, 0);
		expect_at_most(tc, "instructions counted just after a second start from 0",
			       subject_read(tc, s), LONG_INSTRUCTIONS / 2);
	}
}

CALL_TEST(start, resumes,
	  .rule = "A start without a value goes on from the count at the stop, with nothing lost "
		  "and nothing from the pause",
	  .ground = GROUND_MANUAL, .covers = "kind:C3", .after = "start.value,stop.holds")
{
	for_each_subject(s, tc, subjects_of_instructions(tc, KIND_HARDWARE)) {
		subject_launch(tc, s, 0, 0);
		do_job(tc, KERNEL_JOB(LONG_LOOPS));
		subject_stop(tc, s);
		do_job(tc, KERNEL_JOB(LONG_LOOPS));
		subject_resume(tc, s);
		do_job(tc, KERNEL_JOB(LONG_LOOPS));
		expect_between(tc, "instructions counted in two of three long loops",
			       subject_read(tc, s), 2 * LONG_INSTRUCTIONS,
			       5 * LONG_INSTRUCTIONS / 2);
	}
}

CALL_TEST(start, resumes_firmware,
	  .rule = "A firmware counter stays still while it is stopped, and goes on from there",
	  .ground = GROUND_MANUAL, .covers = "kind:C3", .after = "firmware.timer")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_FIRMWARE)) {
		subject_launch(tc, s, 0, 0);
		subject_work(tc, s);
		subject_stop(tc, s);
		subject_work(tc, s);
		subject_resume(tc, s);
		subject_work(tc, s);
		expect_equal(tc, "calls of set_timer counted, of which a third came in the pause",
			     subject_read(tc, s), 2 * TIMER_CALLS);
	}
}

static void try_starting_twice(struct test_case *tc, unsigned int kinds)
{
	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		subject_launch(tc, s, 0, 0);
		expect_trap(tc, "the result of a second start",
			    sbi_try(tc->pmu, SBI_START, s->n, 1, 0, 0).error,
			    SBI_ERR_ALREADY_STARTED);
	}
}

CALL_TEST(start, twice, .rule = "Starting a hardware counter that runs gives ALREADY_STARTED",
	  .ground = GROUND_MANUAL)
{
	try_starting_twice(tc, KIND_HARDWARE);
}

CALL_TEST(start, twice_firmware,
	  .rule = "Starting a firmware counter that runs gives ALREADY_STARTED",
	  .ground = GROUND_MANUAL)
{
	try_starting_twice(tc, KIND_FIRMWARE);
}

CALL_TEST(start, refused_value,
	  .rule = "A start that gives ALREADY_STARTED does not load its value into the counter",
	  .ground = GROUND_NONE, .covers = "kind:C3", .after = "start.value")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		subject_launch(tc, s, 0, subject_mark(tc, s, 1));
		if (sbi_try(tc->pmu, SBI_START, s->n, 1, START_SET_VALUE, subject_mark(tc, s, 2))
			    .error == SBI_ERR_ALREADY_STARTED)
			subject_expect_mark(tc, s, "the count after a refused start",
					    subject_read(tc, s), 1);
	}
}

CALL_TEST(start, unconfigured, .rule = "Starting a counter that has no event does not succeed",
	  .ground = GROUND_NONE)
{
	for_each_subject(s, tc, subjects_need(tc, KIND_PROGRAMMABLE | KIND_FIRMWARE)) {
		enum trap error = sbi_try(tc->pmu, SBI_START, s->n, 1, 0, 0).error;

		sbi_release(tc->pmu, s->n);
		expect_that(tc, "the start fails", error != SBI_SUCCESS);
	}
}

static void try_stopping_twice(struct test_case *tc, unsigned int kinds)
{
	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		subject_launch(tc, s, 0, 0);
		subject_stop(tc, s);
		expect_trap(tc, "the result of a second stop",
			    sbi_try(tc->pmu, SBI_STOP, s->n, 1, 0).error, SBI_ERR_ALREADY_STOPPED);
	}
}

CALL_TEST(stop, twice, .rule = "Stopping a stopped hardware counter gives ALREADY_STOPPED",
	  .ground = GROUND_MANUAL)
{
	try_stopping_twice(tc, KIND_HARDWARE);
}

CALL_TEST(stop, twice_firmware, .rule = "Stopping a stopped firmware counter gives ALREADY_STOPPED",
	  .ground = GROUND_MANUAL, .after = "start.twice_firmware")
{
	try_stopping_twice(tc, KIND_FIRMWARE);
}

CALL_TEST(stop, holds, .rule = "A stopped hardware counter keeps its count, and adds nothing",
	  .ground = GROUND_MANUAL, .covers = "kind:C1", .after = "start.value")
{
	for_each_subject(s, tc, subjects_of_instructions(tc, KIND_HARDWARE)) {
		subject_launch(tc, s, 0, 0);
		do_job(tc, KERNEL_JOB(LONG_LOOPS));
		subject_stop(tc, s);
		do_job(tc, KERNEL_JOB(LONG_LOOPS));
		expect_between(tc,
			       "instructions counted, with a long loop on each side of the stop",
			       subject_read(tc, s), LONG_INSTRUCTIONS, 3 * LONG_INSTRUCTIONS / 2);
	}
}

CALL_TEST(stop, reset,
	  .rule = "A stop with RESET stops the counter, and frees it to be configured again",
	  .ground = GROUND_MANUAL)
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		subject_launch(tc, s, 0, 0);
		expect_trap(tc, "the result of a stop with RESET",
			    sbi_try(tc->pmu, SBI_STOP, s->n, 1, STOP_RESET).error, SBI_SUCCESS);
		expect_trap(tc, "the result of configuring it again",
			    sbi_try(tc->pmu, SBI_CONFIG, 0, BIT(s->n), 0, s->event, 0).error,
			    SBI_SUCCESS);
		subject_start(tc, s, 0);
	}
}

CALL_TEST(stop, reset_stopped, .rule = "A stop with RESET also frees a counter that is stopped",
	  .ground = GROUND_PEER, .peer = "Linux, drivers/perf/riscv_pmu.c", .after = "stop.reset")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		subject_launch(tc, s, 0, 0);
		subject_stop(tc, s);
		sbi_release(tc->pmu, s->n);
		expect_trap(tc, "the result of configuring it again",
			    sbi_try(tc->pmu, SBI_CONFIG, 0, BIT(s->n), 0, s->event, 0).error,
			    SBI_SUCCESS);
	}
}
