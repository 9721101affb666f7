/* The MSRs of another vendor's PMU, which a hypervisor that serves both may let through. */
#include "drivers/pmu/x86_64/ibs/ibs.h"
#include "tests/support/reg_descs.h"
#include "tests/support/x86_64/steps.h"

enum vendor_pmu { OF_INTEL, OF_AMD, OF_KNC };

static const struct foreign_range {
	enum vendor_pmu owner;
	reg_t first;
	unsigned int count;
	unsigned int answered; /* hypervisors read 0 from this many, for guests that probe them */
} ranges[] = {
	{ OF_INTEL, IA32_PMC(0), 8, 2 },
	{ OF_INTEL, IA32_PERFEVTSEL(0), 8, 2 },
	{ OF_INTEL, IA32_A_PMC(0), 8, 0 },
	{ OF_INTEL, IA32_FIXED_CTR(0), 4, 0 },
	{ OF_INTEL, IA32_PERF_CAPABILITIES, 1, 0 },
	{ OF_INTEL, IA32_FIXED_CTR_CTRL, 6, 0 }, /* and the global registers */
	{ OF_INTEL, IA32_PEBS_ENABLE, 1, 1 },
	{ OF_AMD, PERF_LEGACY_CTL(0), 2 * AMD_LEGACY_COUNTERS, 2 * AMD_LEGACY_COUNTERS },
	{ OF_AMD, PERF_CTL(0), 2 * AMD_CORE_COUNTERS, 0 },
	{ OF_AMD, PERF_CNTR_GLOBAL_STATUS, 4, 0 },
	{ OF_AMD, IBS_FETCH_CTL, 4, 4 },
	{ OF_KNC, MSR(0x20), 2, 0 },
	{ OF_KNC, MSR(0x28), 2, 0 },
};

static void mark_and_snapshot(struct test_case *tc, struct reg_snapshot *own)
{
	x86_write_markers(tc);
	reg_snapshot_take(tc, own);
}

static void expect_no_alias(struct test_case *tc, const struct reg_snapshot *own, uint64_t value)
{
	for (unsigned int i = 0; value && i < tc->pmu->register_count; i++)
		expect_that(tc,
			    "the other vendor's MSR does not read as one of this PMU's registers",
			    value != own->value[i]);
}

static void expect_writes_ignored(struct test_case *tc, struct reg_snapshot *own, reg_t reg,
				  uint64_t running)
{
	/* One of these changes any control, count, flag or set of flags. None is a reserved bit. */
	const uint64_t values[] = { 1, 2, 0 };
	uint64_t after;
	bool accepted = false;

	for (size_t n = 0; n < ARRAY_SIZE(values); n++) {
		if (pmu_try_write(tc->pmu, reg, values[n]) != TRAP_NONE)
			continue;
		accepted = true;
		if (pmu_try_read(tc->pmu, reg, &after) == TRAP_NONE)
			expect_bits(tc, "the other vendor's MSR after a write", after, 0);
		expect_registers_kept(tc, own);
	}
	if (!accepted)
		return;
	expect_bits(tc, "the mask of counters that count after a write to the other vendor's MSR",
		    x86_moving(tc, running), running);
	mark_and_snapshot(tc, own);
}

/* Starts all counters, and wraps one. They stand still until a job runs in ring 3. */
static uint64_t prepare(struct test_case *tc)
{
	uint64_t running = x86_start_counters(tc, tc->counters, IN_USER);

	if (!running || !use_counter(tc, lowest_bit(running)))
		case_skip(tc, "no counter has a known event");
	x86_force_overflow(tc);
	if (tc->pmu->caps & CAN_FLAG)
		x86_await_overflow_flag(tc);
	tc->counter = NO_COUNTER;
	tc->event = EVENT_COUNT;
	return running;
}

TEST(discovery, foreign_registers, .ground = GROUND_MANUAL,
     .rule = "The MSRs of another vendor's PMU raise #GP, or at least hold nothing and change "
	     "nothing",
     .manual = "Intel SDM vol. 2, RDMSR and WRMSR; AMD APM vol. 3, RDMSR and WRMSR",
     .covers = "kind:A2 kind:B2", .pmus = "intel,amd,knc", .needs = CAN_STEP,
     .after = "register.independent,register.controls,overflow.flag,count.together")
{
	enum vendor_pmu own_pmu = x86_is_knc(tc) ? OF_KNC : x86_is_intel(tc) ? OF_INTEL : OF_AMD;
	uint64_t running = prepare(tc), answering = 0;
	struct reg_snapshot own;
	reg_t first = 0;

	mark_and_snapshot(tc, &own);
	for (const struct foreign_range *range = ranges; range < ranges + ARRAY_SIZE(ranges);
	     range++) {
		/* Between Intel's own designs, an MSR's number may mean something else. */
		bool reused =
			range->owner == OF_KNC || (own_pmu == OF_KNC && range->owner == OF_INTEL &&
						   range->first != IA32_FIXED_CTR_CTRL);

		for (unsigned int n = 0; range->owner != own_pmu && n < range->count; n++) {
			reg_t reg = range->first + n;
			uint64_t value;
			bool answers = pmu_try_read(tc->pmu, reg, &value) == TRAP_NONE;

			case_detail(tc, "MSR 0x%x", (unsigned int)reg);
			if (answers && (range->owner != OF_KNC || value > UINT16_MAX))
				expect_no_alias(tc, &own, value);
			if (reused)
				continue;
			if (answers)
				expect_bits(tc, "the other vendor's MSR", value, 0);
			if (answers && n >= range->answered && !answering++)
				first = reg;
			expect_writes_ignored(tc, &own, reg, running);
		}
	}
	case_detail(tc, "the first is MSR 0x%x", (unsigned int)first);
	prefer_equal(tc, "MSRs of another vendor's PMU that can be read without #GP", answering, 0);
}
