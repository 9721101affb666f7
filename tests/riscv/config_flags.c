/* CLEAR_VALUE and AUTO_START. Firmware has separate code for each type of event. */
#include "tests/support/riscv/subject.h"

#define FLAG_TEST(id, ...) RISCV_TEST(config, id, .topic = TOPIC_CONTROL, __VA_ARGS__)

static void leave_value(struct test_case *tc, const struct subject *s)
{
	subject_launch(tc, s, 0, subject_mark(tc, s, 1));
	riscv_reset(tc->pmu);
}

static void try_clear_value(struct test_case *tc, unsigned int kinds)
{
	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		leave_value(tc, s);
		subject_configure(tc, s, CONFIG_CLEAR_VALUE);
		subject_resume(tc, s);
		subject_expect_mark(tc, s,
				    "the count after CLEAR_VALUE and a start without a value",
				    subject_read(tc, s), 0);
	}
}

FLAG_TEST(clear_value, .rule = "CLEAR_VALUE zeroes a counter of a general hardware event",
	  .ground = GROUND_MANUAL, .covers = "kind:B8")
{
	try_clear_value(tc, KIND_HARDWARE);
}

FLAG_TEST(clear_value_cache, .rule = "CLEAR_VALUE zeroes a counter of a cache event",
	  .ground = GROUND_MANUAL, .covers = "kind:B8")
{
	try_clear_value(tc, KIND_CACHE);
}

FLAG_TEST(clear_value_firmware, .rule = "CLEAR_VALUE zeroes a firmware counter",
	  .ground = GROUND_MANUAL, .covers = "kind:B8", .after = "config.stays_stopped")
{
	try_clear_value(tc, KIND_FIRMWARE);
}

static void try_auto_start(struct test_case *tc, unsigned int kinds)
{
	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		uint64_t before;

		subject_configure(tc, s, CONFIG_AUTO_START);
		before = subject_read(tc, s);
		subject_work(tc, s);
		expect_that(tc, "the counter counts after AUTO_START",
			    subject_read(tc, s) != before);
	}
}

FLAG_TEST(auto_start, .rule = "After AUTO_START, a counter of a general hardware event counts",
	  .ground = GROUND_MANUAL, .after = "counters.alive")
{
	try_auto_start(tc, KIND_HARDWARE);
}

FLAG_TEST(auto_start_firmware, .rule = "After AUTO_START, a firmware counter counts",
	  .ground = GROUND_MANUAL, .after = "firmware.timer")
{
	try_auto_start(tc, KIND_FIRMWARE);
}

static void try_stopping(struct test_case *tc, unsigned int kinds)
{
	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		subject_configure(tc, s, CONFIG_AUTO_START);
		subject_describe(tc, s, "after AUTO_START");
		subject_stop(tc, s);
	}
}

FLAG_TEST(auto_start_cache,
	  .rule = "After AUTO_START, a counter of a cache event is started, so a stop succeeds",
	  .ground = GROUND_MANUAL, .after = "config.clear_value_cache,config.auto_start_state")
{
	try_stopping(tc, KIND_CACHE);
}

FLAG_TEST(auto_start_state, .rule = "After AUTO_START, a counter is started, so a stop succeeds",
	  .ground = GROUND_MANUAL)
{
	try_stopping(tc, KIND_HARDWARE | KIND_FIRMWARE);
}

FLAG_TEST(stays_stopped, .rule = "Without AUTO_START, configure leaves the counter stopped",
	  .ground = GROUND_MANUAL, .covers = "kind:C1", .after = "stop.twice")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		subject_configure(tc, s, CONFIG_CLEAR_VALUE);
		expect_that(tc, "the counter is stopped", !subject_was_running(tc, s));
	}
}

FLAG_TEST(keeps_value,
	  .rule = "Without CLEAR_VALUE, configure leaves the count alone, also with AUTO_START",
	  .ground = GROUND_MANUAL, .covers = "kind:C3", .after = "start.value,start.value_firmware")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		struct sbi_reply reply;

		/* A stop with RESET may lose the count, so the counter is taken as it is. */
		subject_launch(tc, s, 0, subject_mark(tc, s, 1));
		subject_stop(tc, s);
		reply = sbi_try(tc->pmu, SBI_CONFIG, s->n, 1, CONFIG_SKIP_MATCH | CONFIG_AUTO_START,
				s->event, 0);
		if (reply.error != SBI_SUCCESS)
			case_skip(tc, "the firmware does not configure a stopped counter again");
		subject_expect_mark(tc, s, "the count after AUTO_START", subject_read(tc, s), 1);
	}
}
