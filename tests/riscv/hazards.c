/* Tests that can end a faulty machine. Each runs only when run= is its whole name. */
#include "kernel/runner/plan.h"
#include "tests/support/riscv/wrap.h"

#define HAZARD_TEST(id, ...) \
	RISCV_TEST(hazard, id, .wanted = plan_names_one_test, .scope = SCOPE_ONE_CPU, __VA_ARGS__)
#define ADDRESS_TEST(id, ...)                                                             \
	HAZARD_TEST(id, .topic = TOPIC_CONTROL,                                           \
		    .manual = "SBI Specification, shared memory physical address ranges", \
		    __VA_ARGS__)

/* The last page that a physical address can name. */
#define NO_MEMORY BITS(55, 12)

HAZARD_TEST(cache_wrap, .rule = "A counter of a cache event overflows like any other",
	    .ground = GROUND_MANUAL, .topic = TOPIC_OVERFLOW, .covers = "kind:E1")
{
	wrap_need_sscofpmf(tc);
	for_each_subject(s, tc, subjects_need(tc, KIND_CACHE)) {
		uint64_t from = wrap_after(tc, s, 2);

		subject_launch(tc, s, 0, from);
		subject_work(tc, s);
		if (subject_read(tc, s) >= from)
			case_skip(tc, "no workload causes event %#lx", s->event);
		wrap_expect_overflow(tc, s);
	}
}

/* Some firmware has a function before the version that it claims does, so each is simply tried. */
static void expect_refused(struct test_case *tc, enum trap error)
{
	if (error == SBI_ERR_NOT_SUPPORTED)
		case_skip(tc, "the firmware does not have the function");
	subject_expect_bad_address(tc, error);
}

static uint64_t forbidden_page(struct test_case *tc)
{
	uint64_t page = pmu_read(tc->pmu, HART_FORBIDDEN);

	if (!page)
		case_skip(tc, "the firmware's tables name no memory of its own");
	return page;
}

ADDRESS_TEST(info_no_memory, .rule = "Event information refuses an address without memory",
	     .ground = GROUND_MANUAL)
{
	expect_refused(tc, sbi_try(tc->pmu, SBI_EVENT_INFO, NO_MEMORY, 0, 1, 0).error);
}

ADDRESS_TEST(info_forbidden, .rule = "Event information refuses the firmware's own memory",
	     .ground = GROUND_MANUAL)
{
	expect_refused(tc, sbi_try(tc->pmu, SBI_EVENT_INFO, forbidden_page(tc), 0, 1, 0).error);
}

ADDRESS_TEST(snapshot_no_memory, .rule = "A snapshot page without memory is refused",
	     .ground = GROUND_MANUAL)
{
	expect_refused(tc, sbi_try(tc->pmu, SBI_SET_SNAPSHOT, NO_MEMORY, 0, 0).error);
}

ADDRESS_TEST(snapshot_forbidden, .rule = "A snapshot page in the firmware's own memory is refused",
	     .ground = GROUND_MANUAL)
{
	expect_refused(tc, sbi_try(tc->pmu, SBI_SET_SNAPSHOT, forbidden_page(tc), 0, 0).error);
}
