/* The sets and flags that configure, start and stop must refuse. */
#include "tests/support/riscv/subject.h"

#define ARGUMENT_TEST(area, id, ...) RISCV_TEST(area, id, .topic = TOPIC_CONTROL, __VA_ARGS__)

/* A counter on which the call would succeed with good arguments. */
static struct subject prepare(struct test_case *tc, reg_t call)
{
	struct subject s = subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE).item[0];

	riscv_reset(tc->pmu);
	if (call != SBI_CONFIG)
		subject_configure(tc, &s, 0);
	if (call == SBI_STOP)
		subject_start(tc, &s, 0);
	return s;
}

static enum trap try_call(struct test_case *tc, reg_t call, const struct subject *s, uint64_t base,
			  uint64_t mask, uint64_t flags)
{
	case_detail(tc, "base %#lx, mask %#lx and flags %#lx, with %lu counters", base, mask, flags,
		    riscv_of(tc->pmu)->indexes);
	return sbi_try(tc->pmu, call, base, mask, flags, call == SBI_CONFIG ? s->event : 0, 0)
		.error;
}

static void expect_bad_set(struct test_case *tc, reg_t call, const struct subject *s, uint64_t base,
			   uint64_t mask)
{
	expect_trap(tc, "the result of a call whose set holds an invalid counter",
		    try_call(tc, call, s, base, mask, 0), SBI_ERR_INVALID_PARAM);
}

static void try_past_end(struct test_case *tc, reg_t call)
{
	struct subject s = prepare(tc, call);
	uint64_t end = riscv_of(tc->pmu)->indexes;

	expect_bad_set(tc, call, &s, end, 1);
	if (end - s.n >= COUNTER_LIMIT)
		return;
	expect_bad_set(tc, call, &s, s.n, 1 | BIT(end - s.n));
	if (end < COUNTER_LIMIT)
		expect_bad_set(tc, call, &s, 0, BIT(s.n) | BIT(COUNTER_LIMIT - 1));
}

static void try_hole(struct test_case *tc, reg_t call)
{
	const struct riscv *hart = riscv_of(tc->pmu);
	unsigned int hole = lowest_bit(~(hart->hardware | hart->firmware));
	struct subject s = prepare(tc, call);

	if (hole >= MIN(hart->indexes, COUNTER_LIMIT) ||
	    sbi_try(tc->pmu, SBI_COUNTER_INFO, hole).error != SBI_ERR_INVALID_PARAM)
		case_skip(tc, "every index below the number of counters is valid");
	expect_bad_set(tc, call, &s, 0, BIT(s.n) | BIT(hole));
}

/* Each set names a valid counter to firmware that shifts the mask, or cuts or wraps the sum. */
static void try_far_set(struct test_case *tc, reg_t call)
{
	struct subject s = prepare(tc, call);

	expect_bad_set(tc, call, &s, BIT(32) + s.n, 1);
	if (s.n && riscv_of(tc->pmu)->indexes <= COUNTER_LIMIT)
		expect_bad_set(tc, call, &s, s.n, 1 | BIT(COUNTER_LIMIT - 1));
	if (s.n + 1 < COUNTER_LIMIT)
		expect_bad_set(tc, call, &s, UINT64_MAX, BIT(s.n + 1));
}

static void try_reserved_flags(struct test_case *tc, reg_t call, uint64_t last_known)
{
	if (!riscv_sbi_since(tc->pmu, 3))
		case_skip(tc, "before SBI 3.0, a reserved flag has no defined result");
	for_each_bit(flag, last_known << 1 | BIT(32) | BIT(63)) {
		struct subject s = prepare(tc, call);

		expect_trap(tc, "the result of a call with a reserved flag",
			    try_call(tc, call, &s, s.n, 1, BIT(flag)), SBI_ERR_INVALID_PARAM);
	}
}

ARGUMENT_TEST(config, past_end,
	      .rule = "Configure refuses a set that reaches past the last counter",
	      .ground = GROUND_MANUAL, .covers = "kind:B9")
{
	try_past_end(tc, SBI_CONFIG);
}

ARGUMENT_TEST(start, past_end, .rule = "Start refuses a set that reaches past the last counter",
	      .ground = GROUND_MANUAL, .covers = "kind:B9", .after = "config.past_end")
{
	try_past_end(tc, SBI_START);
}

ARGUMENT_TEST(stop, past_end, .rule = "Stop refuses a set that reaches past the last counter",
	      .ground = GROUND_MANUAL, .covers = "kind:B9", .after = "config.past_end")
{
	try_past_end(tc, SBI_STOP);
}

ARGUMENT_TEST(config, hole, .rule = "Configure refuses a set with an index that has no details",
	      .ground = GROUND_MANUAL, .covers = "kind:B9")
{
	try_hole(tc, SBI_CONFIG);
}

ARGUMENT_TEST(start, hole, .rule = "Start refuses a set with an index that has no details",
	      .ground = GROUND_MANUAL, .covers = "kind:B9", .after = "config.hole")
{
	try_hole(tc, SBI_START);
}

ARGUMENT_TEST(stop, hole, .rule = "Stop refuses a set with an index that has no details",
	      .ground = GROUND_MANUAL, .covers = "kind:B9", .after = "config.hole")
{
	try_hole(tc, SBI_STOP);
}

ARGUMENT_TEST(config, far_set,
	      .rule = "Configure refuses a set that is valid only if its indexes are cut or wrap",
	      .ground = GROUND_MANUAL, .after = "config.past_end")
{
	try_far_set(tc, SBI_CONFIG);
}

ARGUMENT_TEST(start, far_set,
	      .rule = "Start refuses a set that is valid only if its indexes are cut or wrap",
	      .ground = GROUND_MANUAL, .after = "config.far_set,start.past_end")
{
	try_far_set(tc, SBI_START);
}

ARGUMENT_TEST(stop, far_set,
	      .rule = "Stop refuses a set that is valid only if its indexes are cut or wrap",
	      .ground = GROUND_MANUAL, .after = "config.far_set,stop.past_end")
{
	try_far_set(tc, SBI_STOP);
}

ARGUMENT_TEST(config, reserved_flags, .rule = "From SBI 3.0, configure refuses a reserved flag",
	      .ground = GROUND_MANUAL, .covers = "kind:B5")
{
	try_reserved_flags(tc, SBI_CONFIG, CONFIG_MINH);
}

ARGUMENT_TEST(start, reserved_flags, .rule = "From SBI 3.0, start refuses a reserved flag",
	      .ground = GROUND_MANUAL, .covers = "kind:B5", .after = "config.reserved_flags")
{
	try_reserved_flags(tc, SBI_START, START_SNAPSHOT);
}

ARGUMENT_TEST(stop, reserved_flags, .rule = "From SBI 3.0, stop refuses a reserved flag",
	      .ground = GROUND_MANUAL, .covers = "kind:B5", .after = "config.reserved_flags")
{
	try_reserved_flags(tc, SBI_STOP, STOP_SNAPSHOT);
}

ARGUMENT_TEST(config, empty_set, .rule = "Configure finds no counter in an empty set",
	      .ground = GROUND_MANUAL, .after = "config.in_set")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE))
		expect_that(tc, "configuring an empty set fails",
			    try_call(tc, SBI_CONFIG, s, s->n, 0, 0) != SBI_SUCCESS);
}

ARGUMENT_TEST(start, empty_set, .rule = "Starting or stopping an empty set changes no counter",
	      .ground = GROUND_MANUAL, .covers = "kind:B9", .after = "stop.twice")
{
	struct subject s = prepare(tc, SBI_STOP);

	try_call(tc, SBI_STOP, &s, s.n, 0, 0);
	expect_that(tc, "the counter at the base still runs", subject_was_running(tc, &s));
	try_call(tc, SBI_START, &s, s.n, 0, 0);
	expect_that(tc, "the counter at the base is still stopped", !subject_was_running(tc, &s));
}
