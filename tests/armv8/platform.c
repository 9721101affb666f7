/* What Arm's platform standards (BSA, SBSA) ask for. A healthy CPU may lack any of it. */
#include <string.h>

#include "tests/support/armv8/steps.h"

#define USUAL_LINE    23
#define MTPMU_NEITHER 0
#define SPE_V1P1      2
#define SURVEY_LOOPS  64

static const char *yes_or_no(bool holds)
{
	return holds ? "yes" : "no";
}

struct identity {
	uint64_t pmcr, events[2], debug;
};

static void print_profile(struct test_case *tc, uint64_t debug)
{
	const struct armv8 *arm = armv8_of(tc->pmu);
	uint64_t spe = field_get(DFR0_PMSVER, debug);

	note_fact(tc,
		  "enough event counters for a guest (2): %s; for BSA (4): %s; "
		  "for SBSA (6): %s",
		  yes_or_no(arm->event_counters >= 2), yes_or_no(arm->event_counters >= 4),
		  yes_or_no(arm->event_counters >= 6));
	note_fact(tc, "PMUv3p5: %s; PMUv3p7: %s; INTID 23: %s; MTPMU stated: %s",
		  yes_or_no(arm->revision >= 5), yes_or_no(arm->revision >= 7),
		  yes_or_no(arm->line == USUAL_LINE),
		  yes_or_no(field_get(DFR0_MTPMU, debug) != MTPMU_NEITHER));
	/* Firmware often traps these units' own registers, so only the ID register is read. */
	note_fact(tc, "SPE: %s; SPEv1p1, which SVE calls for: %s; SVE: %s; BRBE: %s",
		  yes_or_no(spe), yes_or_no(spe >= SPE_V1P1),
		  yes_or_no(pmu_read(tc->pmu, ID_AA64PFR0_EL1) & PFR0_SVE),
		  yes_or_no(debug & DFR0_BRBE));
}

ARMV8_TEST(platform, profile,
	   .rule = "PMCR.N and PMCEID read as they did at start-up; the facts compare the "
		   "PMU with Arm's BSA and SBSA",
	   .topic = TOPIC_DISCOVERY, .ground = GROUND_MANUAL,
	   .covers = "peer:S1 peer:S2 peer:S3 peer:S4 peer:S5 peer:S6 peer:S7",
	   .scope = SCOPE_TOGETHER, .after = "pmcr.read_only")
{
	struct identity *first = case_shared(tc);
	const struct identity own = { pmu_read(tc->pmu, PMCR_EL0) & PMCR_IDENTITY,
				      { pmu_read(tc->pmu, PMCEID0_EL0),
					pmu_read(tc->pmu, PMCEID1_EL0) },
				      pmu_read(tc->pmu, ID_AA64DFR0_EL1) };

	if (tc->rank == 0)
		*first = own;
	case_barrier(tc);
	if (memcmp(first, &own, sizeof(own)) != 0)
		note_fact(tc, "the CPUs differ in PMCR, PMCEID or ID_AA64DFR0_EL1");
	print_profile(tc, own.debug);
	expect_equal(tc, "PMCR.N", field_get(PMCR_N, own.pmcr), armv8_of(tc->pmu)->event_counters);
	expect_bits(tc, "the events in PMCEID", (uint32_t)own.events[0] | own.events[1] << 32,
		    armv8_of(tc->pmu)->events[0]);
}

/* Masks of common event numbers. */
static const struct {
	const char *name;
	uint64_t codes;
} classes[] = {
	{ "cache and memory", BIT(0x01) | BITS(0x04, 0x03) | BITS(0x07, 0x06) | BITS(0x19, 0x13) |
				      BITS(0x2c, 0x27) | BITS(0x33, 0x31) | BITS(0x37, 0x36) },
	{ "TLB", BIT(0x02) | BIT(0x05) | BITS(0x26, 0x25) | BITS(0x30, 0x2d) | BITS(0x35, 0x34) },
	{ "stall", BITS(0x24, 0x23) | BIT(0x3c) },
	{ "operation and slot", BITS(0x3b, 0x3a) | BITS(0x3f, 0x3d) },
	{ "branch", BITS(0x0e, 0x0c) | BIT(0x10) | BIT(0x12) | BITS(0x22, 0x21) },
};

/* FP_SCALE_OPS_SPEC and FP_FIXED_OPS_SPEC. PMCEID cannot list them. */
static const uint16_t floating_point_codes[] = { 0x80c0, 0x80c1 };

static uint64_t count_varied_work(struct test_case *tc, uint64_t code, uint64_t loops)
{
	pmu_write(tc->pmu, PMEVTYPER_EL0(tc->counter), armv8_filter(tc->pmu, IN_USER) | code);
	write_value_of(tc, tc->counter, 0);
	for_each_registered(work, workloads)
		if (!(work->traits &
		      (WORK_KERNEL_ONLY | WORK_INTERCEPTED | WORK_SLOW | WORK_TAKES_EXCEPTIONS)) &&
		    workload_available(work))
			do_job(tc, JOB(*work, loops, LEVEL_USER));
	return read_value_of(tc, tc->counter);
}

static bool grows_with_work(struct test_case *tc, uint64_t code)
{
	uint64_t least = UINT64_MAX;

	/* The first run warms caches and an emulator's translations. */
	for (unsigned int i = 0; i < 3; i++) {
		uint64_t count = count_varied_work(tc, code, SURVEY_LOOPS);

		least = MIN(least, count);
	}
	return count_varied_work(tc, code, 64 * SURVEY_LOOPS) > least;
}

ARMV8_TEST(
	platform, event_classes,
	.rule = "Instructions and cycles grow with the work; the facts say which other events do",
	.topic = TOPIC_EVENTS, .ground = GROUND_GROSS,
	.covers = "peer:S8 peer:S9 peer:S10 peer:S11 peer:S12 peer:S13 peer:S14",
	.after = "cycles.twin")
{
	const uint64_t listed = armv8_of(tc->pmu)->events[0];
	unsigned int growing = 0;

	need_event_counter(tc);
	if (!(listed & (BIT(ARMV8_INST_RETIRED) | BIT(ARMV8_CPU_CYCLES))))
		case_skip(tc, "PMCEID lists neither INST_RETIRED nor CPU_CYCLES");
	tc->counter = lowest_bit(armv8_event_counters(tc));
	start_counter(tc);
	for_each_bit(code, listed & (BIT(ARMV8_INST_RETIRED) | BIT(ARMV8_CPU_CYCLES))) {
		case_detail(tc, "event %#x", code);
		expect_that(tc, "the count rises when the loops get longer",
			    grows_with_work(tc, code));
	}
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++, growing = 0) {
		for_each_bit(code, listed & classes[i].codes)
			growing += grows_with_work(tc, code);
		note_fact(tc, "%s events: %u listed, %u grow with the work", classes[i].name,
			  count_bits(listed & classes[i].codes), growing);
	}
	for (size_t i = 0; i < ARRAY_SIZE(floating_point_codes) && armv8_of(tc->pmu)->revision; i++)
		growing += grows_with_work(tc, floating_point_codes[i]);
	note_fact(tc, "floating-point events: %u grow with the work", growing);
}
