/*
 * The mode filters. The SBI calls its flags hints, so firmware may ignore them all. But where one
 * counter obeys them, another that silently includes an excluded mode is of no use to any tool.
 */
#include "tests/support/riscv/wrap.h"

#define FILTER_TEST(id, ...) \
	RISCV_TEST(filter, id, .topic = TOPIC_PRIVILEGE, .covers = "kind:H1", __VA_ARGS__)

#define LOOPS	    (LONG_LOOPS / 4)
#define GUEST_MODES (CONFIG_VSINH | CONFIG_VUINH)
#define CALLS	    50

/* A hypervisor may put a programmable counter behind cycle and instret. */
static bool fixed_counters_filter(const struct test_case *tc)
{
	const struct riscv *hart = riscv_of(tc->pmu);

	return (hart->extensions & HART_HAS_SMCNTRPMF) ||
	       (tc->pmu->in_guest && (tc->pmu->caps & CAN_FILTER) &&
		(tc->pmu->present & ~hart->programmable));
}

static struct subjects filtering_subjects(struct test_case *tc)
{
	if (fixed_counters_filter(tc))
		return subjects_need(tc, riscv_of(tc->pmu)->extensions & HART_HAS_SSCOFPMF
						 ? KIND_HARDWARE
						 : KIND_FIXED);
	wrap_need_sscofpmf(tc);
	return subjects_need(tc, KIND_PROGRAMMABLE);
}

static void expect_level(struct test_case *tc, const struct subject *s, uint64_t flags,
			 enum level level)
{
	uint64_t added = subject_added(tc, s, flags, JOB(spin_loop, LOOPS, level));

	case_detail(tc, "counter %u with event %#lx and flags %#lx, and a loop in %s", s->n,
		    s->event, flags, level == LEVEL_USER ? "U-mode" : "S-mode");
	if (flags & (level == LEVEL_USER ? CONFIG_UINH : CONFIG_SINH))
		expect_at_most(tc, "events that a loop in an excluded mode adds", added, LOOPS / 2);
	else
		expect_at_least(tc, "events that a loop in an included mode adds", added,
				LOOPS / 2);
}

static void expect_filter(struct test_case *tc, const struct subject *s, uint64_t flags)
{
	expect_level(tc, s, flags, LEVEL_KERNEL);
	expect_level(tc, s, flags, LEVEL_USER);
}

static void try_modes(struct test_case *tc, unsigned int kind)
{
	struct subjects list = subjects_need(tc, kind);

	if (!prefer_that(tc, "some counter obeys SINH", subjects_get_filters(tc)))
		return;
	for_each_subject(s, tc, list) {
		expect_filter(tc, s, CONFIG_SINH);
		expect_filter(tc, s, CONFIG_UINH);
	}
}

FILTER_TEST(modes, .rule = "With Sscofpmf, SINH and UINH each exclude their own mode, and no other",
	    .ground = GROUND_GROSS, .after = "counters.alive")
{
	wrap_need_sscofpmf(tc);
	try_modes(tc, KIND_PROGRAMMABLE);
}

FILTER_TEST(fixed,
	    .rule = "With Smcntrpmf, SINH and UINH exclude their modes from cycle and instret",
	    .ground = GROUND_GROSS, .after = "counters.alive")
{
	if (!fixed_counters_filter(tc))
		case_skip(tc, "the firmware's tables list no Smcntrpmf");
	try_modes(tc, KIND_FIXED);
}

FILTER_TEST(all_modes, .rule = "A counter that excludes M, S and U counts in none of them",
	    .ground = GROUND_GROSS, .after = "filter.modes,filter.fixed")
{
	subjects_need_filters(tc);
	for_each_subject(s, tc, filtering_subjects(tc))
		expect_filter(tc, s, CONFIG_MINH | CONFIG_SINH | CONFIG_UINH);
}

FILTER_TEST(guest_modes, .rule = "VSINH and VUINH exclude neither S-mode nor U-mode",
	    .ground = GROUND_GROSS, .after = "counters.alive")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE))
		expect_filter(tc, s, GUEST_MODES);
}

FILTER_TEST(forgotten, .rule = "A counter that is configured again loses its earlier filter",
	    .ground = GROUND_GROSS, .after = "counters.alive")
{
	for_each_subject(s, tc, filtering_subjects(tc)) {
		subject_launch(tc, s, CONFIG_SINH | CONFIG_UINH, 0);
		subject_begin(tc, s);
		subject_launch(tc, s, 0, 0);
		subject_work(tc, s);
		expect_at_least(tc, "events counted with no filter, after a run with one",
				subject_read(tc, s), SHORT_LOOPS / 2);
	}
}

FILTER_TEST(machine_mode, .rule = "With MINH and SINH, an SBI call adds nothing to a count",
	    .ground = GROUND_NONE, .after = "filter.modes,filter.fixed")
{
	for_each_subject(s, tc, filtering_subjects(tc)) {
		if (s->event == SBI_CYCLES)
			continue;
		subject_launch(tc, s, CONFIG_MINH | CONFIG_SINH, 0);
		for (unsigned int i = 0; i < CALLS; i++)
			pmu_read(tc->pmu, SBI_NUM_COUNTERS);
		expect_at_most(tc, "events counted in 50 calls", subject_read(tc, s), CALLS / 2);
	}
}

FILTER_TEST(cache_event, .rule = "With Sscofpmf, SINH excludes S-mode from a cache event too",
	    .ground = GROUND_GROSS)
{
	wrap_need_sscofpmf(tc);
	subjects_need_filters(tc);
	for_each_subject(s, tc, subjects_need(tc, KIND_CACHE)) {
		subject_launch(tc, s, CONFIG_MINH | CONFIG_UINH, 0);
		subject_work(tc, s);

		uint64_t included = subject_read(tc, s);

		if (included < 10)
			case_skip(tc, "no workload causes event %#lx", s->event);
		subject_begin(tc, s);
		subject_launch(tc, s, CONFIG_MINH | CONFIG_SINH, 0);
		subject_work(tc, s);
		expect_at_most(tc, "events counted with S-mode excluded", subject_read(tc, s),
			       included / 2);
	}
}
