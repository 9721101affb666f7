/* An overflow follows from the count alone, and from no value that the counter had before. */
#include "tests/support/riscv/wrap.h"

#define PERIOD_TEST(id, ...) \
	RISCV_TEST(period, id, .topic = TOPIC_OVERFLOW, .covers = "kind:E4", __VA_ARGS__)

/* Leaves the counter stopped, a little short of its wrap. */
static void stop_short(struct test_case *tc, const struct subject *s)
{
	uint64_t from = wrap_after(tc, s, FAR);

	subject_launch(tc, s, 0, from);
	subject_stop(tc, s);
	wrap_need_unwrapped(tc, s, from);
}

static void expect_no_old_wrap(struct test_case *tc, const struct subject *s)
{
	subject_start(tc, s, wrap_after(tc, s, subject_mark(tc, s, 1)));
	wrap_work_past(tc, FAR, LEVEL_KERNEL);
	subject_describe(tc, s, "started near its wrap, and then again far from it");
	wrap_expect_none(tc, s);
}

PERIOD_TEST(
	longer,
	.rule = "A counter that is restarted far from its wrap does not overflow at the old one",
	.ground = GROUND_MANUAL, .after = "of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		stop_short(tc, s);
		expect_no_old_wrap(tc, s);
	}
}

PERIOD_TEST(freed, .rule = "A counter that is freed and configured again forgets its old wrap",
	    .ground = GROUND_MANUAL, .after = "period.longer")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		stop_short(tc, s);
		riscv_reset(tc->pmu);
		subject_configure(tc, s, 0);
		expect_no_old_wrap(tc, s);
	}
}

static void try_after(struct test_case *tc, const struct subject *s, uint64_t value)
{
	riscv_reset(tc->pmu);
	subject_launch(tc, s, 0, value);
	subject_stop(tc, s);
	pmu_write(tc->pmu, CSR_CLEAR(SIP), LCOFI);
	wrap_now(tc, s);
	case_detail(tc, "counter %u with event %#lx, started at %#lx and then again near its wrap",
		    s->n, s->event, value);
	wrap_expect_overflow(tc, s);
}

PERIOD_TEST(shorter, .rule = "A counter that is restarted near its wrap overflows there",
	    .ground = GROUND_MANUAL, .after = "of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc))
		try_after(tc, s, wrap_after(tc, s, subject_mark(tc, s, 1)));
}

PERIOD_TEST(
	after_counting,
	.rule = "A counter that ran from 0, or from half its range, overflows when it is restarted "
		"near its wrap",
	.ground = GROUND_MANUAL, .after = "of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		uint64_t half = subject_mask(tc, s) / 2 + 1;

		try_after(tc, s, 0);
		try_after(tc, s, half - 1);
		try_after(tc, s, half + 1);
	}
}

PERIOD_TEST(stopped, .rule = "A counter that is stopped near its wrap does not overflow",
	    .ground = GROUND_MANUAL, .after = "of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		uint64_t from = wrap_after(tc, s, FAR);

		stop_short(tc, s);
		wrap_work_past(tc, FAR, LEVEL_KERNEL);
		/* Firmware may set the OF of a stopped counter, to keep it from interrupting. */
		expect_bits(tc, "sip.LCOFIP after a long loop", pmu_read(tc->pmu, CSR(SIP)) & LCOFI,
			    0);
		expect_at_least(tc, "the count after a long loop", subject_read(tc, s), from);
	}
}

PERIOD_TEST(resumed, .rule = "A counter that is stopped and resumed overflows when its count wraps",
	    .ground = GROUND_MANUAL, .after = "of.set,start.resumes")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		stop_short(tc, s);
		wrap_work_past(tc, FAR, LEVEL_KERNEL);
		subject_resume(tc, s);
		wrap_work_past(tc, FAR, LEVEL_KERNEL);
		subject_describe(tc, s, "resumed after a pause that was longer than its period");
		wrap_expect_overflow(tc, s);
	}
}
