/* What CPUID and the capability registers say, against each other and against the registers. */
#include "arch/timer.h"
#include "drivers/pmu/x86_64/lbr.h"
#include "tests/support/x86_64/steps.h"

#define SIGNATURE	     CPUID_EAX(1)
#define CORE_TYPE	     CPUID_EAX(0x1a)
#define CAPABILITIES_METRICS BIT(15)
#define PERF_METRICS	     MSR(0x329)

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
		expect_width(tc, "the width of the general counters",
			     field_get(PERFMON_ID_WIDTH, id));
	if (pmu->present & FIXED_COUNTERS)
		expect_width(tc, "the width of the fixed counters",
			     field_get(PERFMON_FIXED_WIDTH, fixed));
	expect_at_most(tc, "general counters in leaf 0xA", field_get(PERFMON_ID_COUNTERS, id),
		       count_bits(pmu->present & GENERAL_COUNTERS));
	for (size_t n = 0; n < ARRAY_SIZE(intel_words); n++) {
		detail(tc, "leaf 0x%x, word %u",
		       (unsigned int)field_get(CPUID_LEAF, intel_words[n]),
		       (unsigned int)field_get(CPUID_WORD, intel_words[n]));
		expect_bits(tc, "CPUID in ring 3",
			    pmu_read(tc->pmu, AT_LEVEL(LEVEL_USER, intel_words[n])),
			    pmu_read(tc->pmu, intel_words[n]));
	}
}

TEST(discovery, consistent, .rule = "What CPUID says of the PMU agrees with itself",
     .topic = TOPIC_DISCOVERY, .covers = "kind:A6", .pmus = "intel,amd")
{
	if (is_intel(tc)) {
		check_intel_leaves(tc);
		return;
	}
	expect_at_least(tc, "counters that CPUID lists", count_bits(tc->pmu->present), 1);
	/* The global registers come with counters at the extension's addresses. */
	if (x86_of(tc->pmu)->control)
		expect_that(tc, "CPUID shows the core extension beside PerfMonV2",
			    x86_cpuid(tc->pmu, AMD_FEATURES) & AMD_FEATURES_CORE_EXT);
	/* Software that knows only the extension bit uses six counters. */
	if (x86_cpuid(tc->pmu, AMD_FEATURES) & AMD_FEATURES_CORE_EXT)
		expect_at_least(tc, "counters beside the core extension's bit",
				count_bits(tc->pmu->present), AMD_CORE_COUNTERS);
}

TEST(discovery, available_bit,
     .rule = "IA32_MISC_ENABLE says that performance monitoring is available if CPUID does",
     .manual = "Intel SDM vol. 4, IA32_MISC_ENABLE", .covers = "kind:A6", .pmus = "intel")
{
	bool available = pmu_read(tc->pmu, IA32_MISC_ENABLE) & MISC_ENABLE_PERFMON;

	if (!available && under_kvm(tc))
		skip(tc, "a known limit of KVM: it leaves the bit to QEMU, which does not set it");
	expect_that(tc, "bit 7 of IA32_MISC_ENABLE is set", available);
}

/* KVM and Xen refuse it, and version 5 may withdraw it. */
static void use_any_thread(struct test_case *tc)
{
	if (intel_of(tc->pmu)->version < 3 ||
	    (pmu_read(tc->pmu, PERFMON_FIXED) & PERFMON_NO_ANY_THREAD))
		return;
	for_each_bit(n, tc->counters) {
		uint64_t bit = n < FIRST_FIXED ? EVTSEL_ANY : FIXED_CTRL_ANY(n - FIRST_FIXED);
		bool accepted;

		if (!start_all(tc, BIT(n), IN_USER) || !use_counter(tc, n))
			continue;
		accepted = accepts_bits(tc, counter_registers(tc).select, bit);
		if (!accepted && tc->pmu->in_guest)
			fact(tc, "the hypervisor refuses the any-thread bit");
		else
			expect_that(tc, "the any-thread bit of version 3 can be set", accepted);
		expect_at_least(tc, "events of its own thread",
				gain_over(tc, USER_JOB(SHORT_LOOPS)),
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
	fact(tc, "full-width writes are %s",
	     intel->capabilities & CAPABILITIES_FW_WRITE ? "offered" : "not offered");
	if (intel->capabilities & CAPABILITIES_SMM_FREEZE)
		expect_that(tc, "the advertised freeze in SMM can be switched on",
			    accepts_bits(tc, IA32_DEBUGCTL, DEBUGCTL_FREEZE_WHILE_SMM));
	if (intel->capabilities & CAPABILITIES_METRICS)
		pmu_read(tc->pmu, PERF_METRICS);
	if (intel->version >= 4)
		pmu_read(tc->pmu, IA32_PERF_GLOBAL_INUSE);
	use_any_thread(tc);
}

TEST(discovery, features, .rule = "Each version and capability bit brings its registers",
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
	if (is_intel(tc))
		use_intel_features(tc);
}

TEST(discovery, absent_counters,
     .rule = "The address past the last counter faults, or at least reaches no listed counter",
     .topic = TOPIC_DISCOVERY, .covers = "kind:A2 peer:R15 peer:R17", .pmus = "intel,amd",
     .needs = CAN_STEP, .after = "register.independent,register.aliases")
{
	uint64_t present = tc->pmu->present;
	struct register_dump before;

	fill_each_counter(tc);
	pmu_dump(tc->pmu, tc->counters, &before);
	if (try_read(tc, NO_SUCH_MSR) == TRAP_NONE)
		fact(tc, "an MSR that no CPU has does not fault, as with KVM's ignore_msrs");
	for_each_bit(n, ~present & (present << 1 | BIT(0) | BIT(FIRST_FIXED))) {
		reg_t reg = usual_address(tc, n);
		uint64_t value, marker = filling_of(n);

		/* Only an address that can be read is written: it is a counter, or nothing. */
		if (!reg || pmu_try_read(tc->pmu, reg, &value) != TRAP_NONE)
			continue;
		detail(tc, "MSR 0x%x", (unsigned int)reg);
		for_each_bit(listed, tc->counters)
			expect_that(tc, "the address does not read a listed counter",
				    value != filling_of(listed));
		pmu_write(tc->pmu, reg, marker);
		fact(tc, "counter %u is not listed, and its MSR %s", n,
		     pmu_read(tc->pmu, reg) == marker ? "works" : "drops writes");
		expect_as_dumped(tc, &before);
		pmu_write(tc->pmu, reg, value);
	}
	expect_as_dumped(tc, &before);
}

struct description {
	uint32_t signature, core_type;
	uint32_t word[ARRAY_SIZE(intel_words) + 1];
};

static struct description describe(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	struct description own = { .signature = pmu_read(pmu, SIGNATURE) };

	if (!is_intel(tc)) {
		own.word[0] = x86_cpuid(pmu, AMD_FEATURES) & AMD_FEATURES_CORE_EXT;
		own.word[1] = x86_cpuid(pmu, AMD_PERFMON) & AMD_PERFMON_V2;
		own.word[2] = x86_cpuid(pmu, AMD_PERFMON_SHAPE) & AMD_PERFMON_COUNTERS;
		return own;
	}
	own.core_type = x86_cpuid(pmu, CORE_TYPE);
	for (size_t n = 0; n < ARRAY_SIZE(intel_words); n++)
		own.word[n] = x86_cpuid(pmu, intel_words[n]);
	own.word[ARRAY_SIZE(intel_words)] = intel_of(pmu)->capabilities;
	return own;
}

TEST(discovery, same_on_all_cpus, .rule = "CPUs of one model and core type describe the same PMU",
     .topic = TOPIC_DISCOVERY, .covers = "kind:A6 kind:I5", .pmus = "intel,amd", .min_cpus = 2,
     .scope = SCOPE_TOGETHER)
{
	const unsigned int room = SHARED_SIZE / sizeof(struct description);
	struct description *all = case_shared(tc), own = describe(tc);
	unsigned int first = 0;

	if (tc->rank < room)
		all[tc->rank] = own;
	case_barrier(tc);
	while (first < MIN(tc->rank, room - 1) &&
	       (all[first].signature != own.signature || all[first].core_type != own.core_type))
		first++;
	for (unsigned int n = 0; n < ARRAY_SIZE(own.word); n++) {
		detail(tc, "word %u of the description, against the first CPU of its type", n);
		expect_bits(tc, "what CPUID or the capabilities say", own.word[n],
			    all[first].word[n]);
	}
}

/* The driver may know more counters than leaf 0xA lists, from leaf 0x23, or fewer, of too many. */
static void expect_as_probed(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	uint64_t general = pmu->present & GENERAL_COUNTERS, id;

	if (!is_intel(tc)) {
		if (x86_of(pmu)->control)
			expect_equal(
				tc, "counters that CPUID lists now",
				field_get(AMD_PERFMON_COUNTERS, pmu_read(pmu, AMD_PERFMON_SHAPE)),
				count_bits(general));
		return;
	}
	id = pmu_read(pmu, PERFMON_ID);
	expect_equal(tc, "the version that CPUID gives now", field_get(PERFMON_ID_VERSION, id),
		     intel_of(pmu)->version);
	if (!has_extended_leaf(tc))
		expect_at_least(tc, "general counters that CPUID lists now",
				field_get(PERFMON_ID_COUNTERS, id), count_bits(general));
}

TEST(discovery, stable, .rule = "What CPUID says of the PMU stays the same, across work and idling",
     .topic = TOPIC_DISCOVERY, .covers = "kind:I5 kind:B6", .pmus = "intel,amd",
     .stage = STAGE_LAST)
{
	struct description first = describe(tc);

	start_all(tc, tc->counters, IN_KERNEL);
	for (unsigned int round = 0; round < 4; round++) {
		struct description now;

		do_job(tc, KERNEL_JOB(SHORT_LOOPS));
		/* A hypervisor may wake the CPU on another of the host's. */
		case_sleep(tc, 100 * MICROSECOND, NULL, NULL);
		expect_as_probed(tc);
		now = describe(tc);
		for (unsigned int n = 0; n < ARRAY_SIZE(now.word); n++)
			expect_bits(tc, "a word of the description", now.word[n], first.word[n]);
	}
}
