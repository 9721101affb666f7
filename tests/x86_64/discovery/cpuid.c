/* Checks CPUID and the capability registers against each other and against the PMU's MSRs. */
#include "arch/timer.h"
#include "drivers/pmu/x86_64/lbr.h"
#include "tests/support/reg_descs.h"
#include "tests/support/x86_64/steps.h"

#define SIGNATURE    CPUID_EAX(1)
#define PERF_METRICS MSR(0x329)

static const reg_t intel_words[] = {
	PERFMON_ID,    PERFMON_MISSING_EVENTS, PERFMON_FIXED_MASK,
	PERFMON_FIXED, CPUID(0x23, 1, 0),      CPUID(0x23, 1, 1),
};

static void expect_width(struct test_case *tc, const char *what, uint64_t width)
{
	expect_between(tc, what, width, 32, 64);
}

static void check_intel_leaves(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	uint64_t id = pmu_read(pmu, PERFMON_ID), fixed = pmu_read(pmu, PERFMON_FIXED);

	if (pmu->present & GENERAL_COUNTERS)
		expect_width(tc, "the width of the general counters in CPUID leaf 0xA",
			     field_get(PERFMON_ID_WIDTH, id));
	if (pmu->present & ~intel_of(pmu)->hidden & FIXED_COUNTERS)
		expect_width(tc, "the width of the fixed counters in CPUID leaf 0xA",
			     field_get(PERFMON_FIXED_WIDTH, fixed));
	expect_at_most(tc, "general counters in CPUID leaf 0xA, against all that CPUID lists",
		       field_get(PERFMON_ID_COUNTERS, id),
		       count_bits(pmu->present & GENERAL_COUNTERS));
	for (size_t n = 0; n < ARRAY_SIZE(intel_words); n++) {
		case_detail(tc, "CPUID leaf 0x%x, register %u (0 is EAX, 3 is EDX)",
			    (unsigned int)field_get(CPUID_LEAF, intel_words[n]),
			    (unsigned int)field_get(CPUID_WORD, intel_words[n]));
		expect_bits(tc, "CPUID in ring 3, against its value in ring 0",
			    pmu_read(tc->pmu, AT_LEVEL(LEVEL_USER, intel_words[n])),
			    pmu_read(tc->pmu, intel_words[n]));
	}
}

TEST(discovery, consistent, .ground = GROUND_MANUAL,
     .rule = "The CPUID fields that describe the PMU are consistent with each other",
     .topic = TOPIC_DISCOVERY, .covers = "kind:A6", .pmus = "intel,amd")
{
	if (x86_is_intel(tc)) {
		check_intel_leaves(tc);
		return;
	}
	expect_at_least(tc, "counters that CPUID lists", count_bits(tc->pmu->present), 1);
	/* PerfMonV2's global registers control the counters at the PerfCtrExtCore addresses. */
	if (x86_of(tc->pmu)->control)
		expect_that(tc, "CPUID reports PerfCtrExtCore when it reports PerfMonV2",
			    x86_cpuid(tc->pmu, AMD_FEATURES) & AMD_FEATURES_CORE_EXT);
	/* Software that knows only PerfCtrExtCore assumes six counters. */
	if (x86_cpuid(tc->pmu, AMD_FEATURES) & AMD_FEATURES_CORE_EXT)
		expect_at_least(tc, "counters that CPUID lists when it reports PerfCtrExtCore",
				count_bits(tc->pmu->present), AMD_CORE_COUNTERS);
}

TEST(discovery, available_bit, .ground = GROUND_MANUAL,
     .rule = "IA32_MISC_ENABLE says that performance monitoring is available if CPUID does",
     .manual = "Intel SDM vol. 4, IA32_MISC_ENABLE", .covers = "kind:A6", .pmus = "intel")
{
	bool available = pmu_read(tc->pmu, IA32_MISC_ENABLE) & MISC_ENABLE_PERFMON;

	/* KVM leaves the register to the program that runs the guest, and QEMU does not set it. */
	x86_expect_offered(tc, "bit 7 of IA32_MISC_ENABLE is set", available);
}

/* CPUID may deprecate the bit. If a hypervisor drops it, register.implied_bits says so. */
static void use_any_thread(struct test_case *tc)
{
	if (intel_of(tc->pmu)->version < 3 ||
	    (pmu_read(tc->pmu, PERFMON_FIXED) & PERFMON_NO_ANY_THREAD))
		return;
	for_each_bit(n, tc->counters) {
		uint64_t bit = n < FIRST_FIXED ? EVTSEL_ANY : FIXED_CTRL_ANY(n - FIRST_FIXED);
		bool accepted;

		if (!x86_start_counters(tc, BIT(n), IN_USER) || !use_counter(tc, n))
			continue;
		accepted = x86_try_set_bits(tc, x86_counter_registers(tc).select, bit);
		if (!tc->pmu->in_guest)
			expect_that(tc, "the AnyThread bit, which version 3 adds, can be set",
				    accepted);
		expect_at_least(tc, "events of the counter's own thread, after setting AnyThread",
				x86_count_during(tc, USER_JOB(SHORT_LOOPS)),
				MAX(SHORT_LOOPS * events_per_loop(tc, &spin_loop), 1));
		stop_counter(tc);
	}
	tc->counter = NO_COUNTER;
}

static void use_intel_features(struct test_case *tc)
{
	const struct intel_pmu *intel = intel_of(tc->pmu);

	pmu_read(tc->pmu, IA32_MISC_ENABLE);
	if (pmu_read(tc->pmu, CPUID_ECX(1)) & FEATURES_PDCM)
		pmu_read(tc->pmu, IA32_PERF_CAPABILITIES);
	note_fact(tc, "full-width writes are %s",
		  intel->capabilities & CAPABILITIES_FW_WRITE ? "offered" : "not offered");
	if (intel->capabilities & CAPABILITIES_SMM_FREEZE)
		expect_that(tc,
			    "IA32_DEBUGCTL.FREEZE_WHILE_SMM can be set, as "
			    "IA32_PERF_CAPABILITIES reports",
			    x86_try_set_bits(tc, IA32_DEBUGCTL, DEBUGCTL_FREEZE_WHILE_SMM));
	if (intel->capabilities & CAPABILITIES_METRICS)
		pmu_read(tc->pmu, PERF_METRICS);
	if (intel->version >= 4)
		pmu_read(tc->pmu, IA32_PERF_GLOBAL_INUSE);
	/* Only a hypervisor gives this, but it may hide its CPUID bit. */
	prefer_that(tc, "IA32_PEBS_ENABLE exists, as CPUID and IA32_MISC_ENABLE imply",
		    !intel->bare_debug_store);
	use_any_thread(tc);
}

TEST(discovery, features, .ground = GROUND_MANUAL,
     .rule = "The registers that the PMU's version and capability bits imply can be accessed",
     .topic = TOPIC_DISCOVERY, .covers = "kind:A5 kind:A6 peer:R22 peer:R14", .pmus = "intel,amd",
     .needs = CAN_STEP)
{
	struct x86_pmu *x86 = x86_of(tc->pmu);

	for_each_bit(n, tc->counters) {
		expect_writable(tc, x86->layout[n].select,
				pmu_read(tc->pmu, x86->layout[n].select));
		pmu_read(tc->pmu, x86->layout[n].count);
	}
	if (x86->control) {
		pmu_write(tc->pmu, x86->control, pmu_read(tc->pmu, x86->control));
		pmu_read(tc->pmu, x86->status);
		pmu_write(tc->pmu, x86->acknowledge, 0);
	}
	if (x86->set_status)
		pmu_write(tc->pmu, x86->set_status, 0);
	if (x86_is_intel(tc))
		use_intel_features(tc);
}

TEST(discovery, absent_counters, .ground = GROUND_MANUAL,
     .rule = "The MSR after the last counter raises an exception, or at least is no "
	     "alias of a counter that CPUID lists",
     .topic = TOPIC_DISCOVERY, .covers = "kind:A2 peer:R15 peer:R17", .pmus = "intel,amd",
     .needs = CAN_STEP, .after = "register.independent,register.aliases")
{
	uint64_t present = tc->pmu->present;
	struct reg_snapshot before;

	x86_write_markers(tc);
	reg_snapshot_take(tc, &before);
	if (x86_read_trap(tc, NO_SUCH_MSR) == TRAP_NONE)
		note_fact(tc, "reading an MSR that no CPU has raises no exception, as "
			      "with KVM's ignore_msrs");
	for_each_bit(n, ~present & (present << 1 | BIT(0) | BIT(FIRST_FIXED))) {
		reg_t reg = x86_counter_address(tc, n);
		uint64_t value, marker = x86_marker_of(n);

		/* Write only to an MSR that can be read: it is then a counter, or is ignored. */
		if (!reg || pmu_try_read(tc->pmu, reg, &value) != TRAP_NONE)
			continue;
		case_detail(tc, "MSR 0x%x", (unsigned int)reg);
		for_each_bit(listed, tc->counters)
			expect_that(
				tc,
				"the MSR does not return the value of a counter that CPUID lists",
				value != x86_marker_of(listed));
		/* A hypervisor may answer reads of an absent counter, and refuse writes. */
		if (pmu_try_write(tc->pmu, reg, marker) != TRAP_NONE) {
			note_fact(tc, "CPUID does not list counter %u, and its MSR is read-only",
				  n);
			continue;
		}
		note_fact(tc, "CPUID does not list counter %u, and its MSR %s", n,
			  pmu_read(tc->pmu, reg) == marker ? "works" : "drops writes");
		expect_registers_kept(tc, &before);
		pmu_write(tc->pmu, reg, value);
	}
	expect_registers_kept(tc, &before);
}

#define DESCRIPTION_WORDS (ARRAY_SIZE(intel_words) + 1)

struct description {
	uint32_t signature, core_type;
	uint32_t word[DESCRIPTION_WORDS];
};

static const char *word_name(const struct test_case *tc, unsigned int n)
{
	static const char *const intel[DESCRIPTION_WORDS] = {
		"CPUID.0xA:EAX",    "CPUID.0xA:EBX",	"CPUID.0xA:ECX",	  "CPUID.0xA:EDX",
		"CPUID.0x23.1:EAX", "CPUID.0x23.1:EBX", "IA32_PERF_CAPABILITIES",
	};
	static const char *const amd[DESCRIPTION_WORDS] = {
		"PerfCtrExtCore in CPUID.0x80000001:ECX",
		"PerfMonV2 in CPUID.0x80000022:EAX",
		"the number of counters in CPUID.0x80000022:EBX",
	};

	return (x86_is_intel(tc) ? intel[n] : amd[n]) ?: "unused";
}

static struct description describe(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	struct description own = { .signature = pmu_read(pmu, SIGNATURE) };

	if (!x86_is_intel(tc)) {
		own.word[0] = x86_cpuid(pmu, AMD_FEATURES) & AMD_FEATURES_CORE_EXT;
		own.word[1] = x86_cpuid(pmu, AMD_PERFMON) & AMD_PERFMON_V2;
		own.word[2] = x86_cpuid(pmu, AMD_PERFMON_SHAPE) & AMD_PERFMON_COUNTERS;
		return own;
	}
	own.core_type = x86_cpuid(pmu, CORE_ID);
	for (size_t n = 0; n < ARRAY_SIZE(intel_words); n++)
		own.word[n] = x86_cpuid(pmu, intel_words[n]);
	own.word[ARRAY_SIZE(intel_words)] = intel_of(pmu)->capabilities;
	return own;
}

TEST(discovery, same_on_all_cpus, .ground = GROUND_GROSS,
     .rule = "CPUs of the same model and core type report the same PMU in CPUID and "
	     "IA32_PERF_CAPABILITIES",
     .topic = TOPIC_DISCOVERY, .covers = "kind:A6 kind:I5", .pmus = "intel,amd", .min_cpus = 2,
     .scope = SCOPE_TOGETHER)
{
	const unsigned int room = SHARED_SIZE / sizeof(struct description);
	struct description *all = case_shared(tc), own = describe(tc);
	unsigned int first = 0;

	if (tc->rank < room)
		all[tc->rank] = own;
	case_barrier(tc);
	while (first < room &&
	       (all[first].signature != own.signature || all[first].core_type != own.core_type))
		first++;
	if (first == room)
		case_skip(tc, "only %u CPUs fit pmutest's table, and none is of this CPU's type",
			  room);
	for (unsigned int n = 0; n < ARRAY_SIZE(own.word); n++) {
		case_detail(tc, "%s", word_name(tc, n));
		expect_bits(tc, "the value on this CPU, against the first CPU of the same type",
			    own.word[n], all[first].word[n]);
	}
}

/* The driver's count may exceed leaf 0xA's if leaf 0x23 lists more, or be less if it is capped. */
static void expect_as_probed(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	uint64_t general = pmu->present & GENERAL_COUNTERS, id;

	if (!x86_is_intel(tc)) {
		if (x86_of(pmu)->control)
			expect_equal(
				tc, "counters that CPUID lists now, against the number at boot",
				field_get(AMD_PERFMON_COUNTERS, pmu_read(pmu, AMD_PERFMON_SHAPE)),
				count_bits(general));
		return;
	}
	id = pmu_read(pmu, PERFMON_ID);
	expect_equal(tc, "the version in CPUID leaf 0xA now, against the version at boot",
		     field_get(PERFMON_ID_VERSION, id), intel_of(pmu)->version);
	if (!x86_has_extended_leaf(tc))
		expect_at_least(
			tc, "general counters in CPUID leaf 0xA now, against the number at boot",
			field_get(PERFMON_ID_COUNTERS, id),
			count_bits(general & ~intel_of(pmu)->hidden));
}

TEST(discovery, stable, .ground = GROUND_GROSS,
     .rule = "The CPUID fields that describe the PMU do not change while the CPU works "
	     "or idles",
     .topic = TOPIC_DISCOVERY, .covers = "kind:I5 kind:B6", .pmus = "intel,amd",
     .stage = STAGE_LAST)
{
	struct description first = describe(tc);

	x86_start_counters(tc, tc->counters, IN_KERNEL);
	for (unsigned int sleeps = 0; sleeps < 4; sleeps++) {
		struct description now;

		do_job(tc, KERNEL_JOB(SHORT_LOOPS));
		/* A hypervisor may resume this virtual CPU on a different host CPU. */
		case_sleep(tc, 100 * MICROSECOND, NULL, NULL);
		expect_as_probed(tc);
		now = describe(tc);
		for (unsigned int n = 0; n < ARRAY_SIZE(now.word); n++)
			expect_bits(tc, word_name(tc, n), now.word[n], first.word[n]);
	}
}
