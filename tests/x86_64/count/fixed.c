/* Intel's fixed counters, against the general ones and against the TSC. */
#include "arch/timer.h"
#include "tests/support/x86_64/counter_group.h"

#define TSC		      MSR(0x10)
#define FEATURES_ACPI	      BIT(22) /* leaf 1 EDX */
#define IA32_CLOCK_MODULATION MSR(0x19a)
#define MODULATION_ENABLED    BIT(4)
#define IA32_THERM_STATUS     MSR(0x19c)
#define THERM_THROTTLED	      BITS(3, 0) /* by the sensor or by PROCHOT#, now or earlier */
#define MANUAL		      "Intel SDM vol. 3B, Architectural Performance Monitoring Version 2"
#define LOOPS_OF_MANY_TICKS   20000

/* Workloads that differ widely in instructions, branches and slots per cycle. */
static const struct {
	const struct workload *work;
	uint64_t loops;
} contrasts[] = {
	{ &spin_loop, 4000 },
	{ &cache_miss_loop, 400 },
	{ &mispredict_loop, 2000 },
};

static bool compare_with_general(struct test_case *tc)
{
	enum { FIXED, GENERAL };
	struct counter_group group = { 0 };

	if (!counter_group_add(tc, &group, BIT(tc->counter), tc->event) ||
	    !counter_group_add(tc, &group, GENERAL_COUNTERS, tc->event))
		return false;
	for (size_t n = 0; n < ARRAY_SIZE(contrasts); n++) {
		case_detail(tc, "on %s", contrasts[n].work->name);
		counter_group_measure(tc, &group, contrasts[n].work, contrasts[n].loops);
		expect_near(tc, "the fixed counter, against a general counter with the same event",
			    group.delta[FIXED], group.delta[GENERAL]);
	}
	counter_group_stop(tc, &group);
	return true;
}

TEST(count, fixed_twins, .ground = GROUND_MANUAL,
     .rule = "A fixed counter agrees with a general counter that counts the same event",
     .manual = MANUAL, .covers = "kind:D2 peer:C13 peer:C14 peer:C10 peer:R16", .pmus = "intel",
     .feature = "fixed", .after = "count.cycles,count.together")
{
	bool compared = false;

	for_each_bit(n, tc->counters & FIXED_COUNTERS)
		if (use_counter(tc, n) && tc->event != EVENT_REFERENCE_CYCLES)
			compared |= compare_with_general(tc);
	if (!compared)
		case_skip(tc, "no fixed counter's event can also be counted by a general counter");
}

static void need_fixed_reference(struct test_case *tc)
{
	if (!(tc->counters & BIT(FIXED_REFERENCE)))
		case_skip(tc, "fixed counter 2 is absent, or cannot be used");
	tc->counter = FIXED_REFERENCE;
	tc->event = EVENT_REFERENCE_CYCLES;
}

enum { FIXED_CLOCK, GENERAL_CLOCK, CORE_CLOCK };

/*
 * Detects a reference counter that counts core cycles. Equal counts alone prove nothing, because a
 * core can run at the TSC's rate. But the general event ticks either at the TSC's rate, like the
 * fixed counter, or many times slower, with a crystal or bus clock.
 */
static void expect_no_core_clock(struct test_case *tc, const struct counter_group *group)
{
	uint64_t fixed = group->delta[FIXED_CLOCK], general = group->delta[GENERAL_CLOCK];
	uint64_t core = group->delta[CORE_CLOCK];

	if (group->count > CORE_CLOCK && (fixed == core || general == core) && general > fixed / 2)
		expect_near(tc,
			    "fixed counter 2 against the reference-cycles event, when one of them "
			    "equals core cycles",
			    fixed, general);
}

TEST(count, reference_clocks, .ground = GROUND_MANUAL,
     .rule = "The ratio of fixed counter 2 to the reference-cycles event is the same "
	     "for every workload",
     .manual = MANUAL, .covers = "kind:D2 kind:D3 peer:C6 peer:C15", .pmus = "intel",
     .feature = "fixed", .after = "count.fixed_twins,count.cycles,count.together")
{
	/* The general clock may be a crystal, and the fixed one may rise in steps. */
	const uint64_t rounding = 3, fixed_step = 256;
	struct counter_group group = { 0 };
	uint64_t fixed, general;

	need_fixed_reference(tc);
	counter_group_add(tc, &group, BIT(FIXED_REFERENCE), EVENT_REFERENCE_CYCLES);
	if (!counter_group_add(tc, &group, GENERAL_COUNTERS, EVENT_REFERENCE_CYCLES))
		case_skip(tc, "no general counter has reference cycles");
	counter_group_add(tc, &group, UINT64_MAX, EVENT_CYCLES);
	counter_group_measure(tc, &group, &spin_loop, LOOPS_OF_MANY_TICKS);
	fixed = group.delta[FIXED_CLOCK];
	general = group.delta[GENERAL_CLOCK];
	expect_at_least(tc, "reference cycles on the fixed counter", fixed, 1);
	expect_at_least(tc, "reference cycles on a general counter", general, 1);
	note_measurement(tc, "fixed reference cycles for 100 of the general event",
			 100 * fixed / general, "");
	for (size_t n = 0; n < ARRAY_SIZE(contrasts); n++) {
		uint64_t expected, slack;

		case_detail(tc, "on %s", contrasts[n].work->name);
		counter_group_measure(tc, &group, contrasts[n].work, contrasts[n].loops);
		expected = group.delta[GENERAL_CLOCK] * fixed / general;
		slack = expected / 8 + rounding * fixed / general + fixed_step;
		expect_between(
			tc,
			"fixed counter 2, against the reference-cycles event times their ratio in "
			"a plain loop",
			group.delta[FIXED_CLOCK], expected - MIN(slack, expected),
			expected + slack);
		expect_no_core_clock(tc, &group);
	}
}

/* A hypervisor may refuse RDMSR of the TSC, or return 0 for it, and offer only RDTSC. */
static uint64_t read_tsc(struct test_case *tc)
{
	uint64_t ticks;

	return pmu_try_read(tc->pmu, TSC, &ticks) == TRAP_NONE && ticks ? ticks : clock_ticks();
}

/* Intel's event lists: the count stops while the core is throttled. */
static bool is_throttled(struct test_case *tc)
{
	uint64_t value;

	return (pmu_read(tc->pmu, CPUID_EDX(1)) & FEATURES_ACPI) &&
	       ((pmu_try_read(tc->pmu, IA32_THERM_STATUS, &value) == TRAP_NONE &&
		 (value & THERM_THROTTLED)) ||
		(pmu_try_read(tc->pmu, IA32_CLOCK_MODULATION, &value) == TRAP_NONE &&
		 (value & MODULATION_ENABLED)));
}

/* Whatever stops the core's clock for most of the time stops its reference cycles too. */
static bool core_clock_lags(struct test_case *tc)
{
	uint64_t able = tc->counters & pmu_counters_of(tc->pmu, EVENT_CYCLES), cycles, ticks;

	if (!able)
		return false;
	tc->counter = lowest_bit(able);
	tc->event = EVENT_CYCLES;
	select_event(tc, IN_KERNEL);
	ticks = read_tsc(tc);
	cycles = count_job(tc, KERNEL_JOB(LOOPS_OF_MANY_TICKS));
	ticks = read_tsc(tc) - ticks;
	need_fixed_reference(tc);
	return cycles < ticks / 4;
}

TEST(count, reference_pace, .ground = GROUND_MANUAL,
     .rule = "Outside a guest, fixed counter 2 counts at the rate of the TSC", .manual = MANUAL,
     .covers = "kind:D2 peer:C15 peer:C6", .pmus = "intel", .feature = "fixed", .needs = CAN_STEP,
     .after = "count.reference_clocks,count.cycles,count.monotonic")
{
	/* The clock stops for a moment when the core changes its frequency. */
	const unsigned int tries = 4;
	uint64_t counted = 0, inner = 0, outer = 0;

	need_fixed_reference(tc);
	select_event(tc, IN_KERNEL);
	start_counter(tc);
	/*
	 * TSC reads inside and outside the counter's reads bound the count, whatever delays occur.
	 */
	for (unsigned int try = 0; try < tries && (!try || counted < inner - inner / 16); try++) {
		outer = -read_tsc(tc);
		counted = -read_value(tc);
		inner = -read_tsc(tc);
		do_job(tc, KERNEL_JOB(LOOPS_OF_MANY_TICKS));
		inner += read_tsc(tc);
		counted += read_value(tc);
		outer += read_tsc(tc);
		if (tc->pmu->in_guest)
			break;
	}
	note_measurement(tc, "reference cycles for 1000 ticks of the TSC",
			 1000 * counted / MAX(inner, 1), "");
	if (tc->pmu->in_guest)
		case_skip(tc, "exits and TSC scaling change the ratio in a guest");
	if (counted < inner - inner / 16 &&
	    (is_throttled(tc) || (counted < inner / 4 && core_clock_lags(tc))))
		case_skip(tc, "the core is throttled, or its own clock is far slower than the TSC");
	expect_between(tc, "fixed counter 2, against the TSC ticks in the same interval", counted,
		       inner - inner / 16, outer + outer / 16);
}
