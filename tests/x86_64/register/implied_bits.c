/*
 * The control bits that CPUID and the capability registers imply, beyond those of every PMU. The
 * tests that this one follows check their effects.
 */
#include "drivers/pmu/x86_64/intel/pebs.h"
#include "tests/support/x86_64/steps.h"

#define FEATURES_TSX	     (BIT(4) | BIT(11)) /* leaf 7 EBX: HLE, RTM */
#define EVTSEL_IN_TX	     BIT(32)
#define EVTSEL_IN_TXCP	     BIT(33)
#define CHECKPOINTED_COUNTER 2
#define SELECT_FIELDS	     CPUID_EBX(0x23)
#define FIELDS_UMASK2	     BIT(0)
#define FIELDS_EQ	     BIT(1)
#define EVTSEL_EQ	     BIT(36)
#define EVTSEL_UMASK2	     BITS(47, 40)

/* Returns those of the bits that read back as set. Each must then read back as clear. */
static uint64_t held_bits(struct test_case *tc, reg_t reg, uint64_t bits)
{
	uint64_t original = pmu_read(tc->pmu, reg), rest = original & ~bits, held = 0;

	for_each_bit(bit, bits) {
		uint64_t now;

		if (pmu_try_write(tc->pmu, reg, rest | BIT(bit)) != TRAP_NONE)
			continue;
		now = pmu_read(tc->pmu, reg);
		held |= now & BIT(bit);
		expect_bits(tc, "the register's other bits, after the bit was set", now & ~BIT(bit),
			    rest);
		pmu_write(tc->pmu, reg, rest);
		expect_bits(tc, "the register after the bit was cleared again",
			    pmu_read(tc->pmu, reg), rest);
	}
	if (original != rest)
		pmu_write(tc->pmu, reg, original);
	return held;
}

static void judge(struct test_case *tc, bool holds, bool dropped_whole)
{
	const char *what = "a control that CPUID or IA32_PERF_CAPABILITIES implies can be set";

	if (dropped_whole)
		x86_expect_offered(tc, what, false);
	else
		expect_that(tc, what, holds);
}

static void check_shared(struct test_case *tc, const char *name, reg_t reg, uint64_t bits)
{
	uint64_t held;

	case_detail(tc, "%s", name);
	/* A hypervisor may lack the whole register. */
	held = pmu_can_read(tc->pmu, reg) ? held_bits(tc, reg, bits) : 0;
	judge(tc, held == bits, !held);
}

/* `fixed_bits` are those of fixed counter 0. A field may be dropped only from all counters. */
static void check_selects(struct test_case *tc, const char *name, uint64_t counters,
			  uint64_t general_bits, uint64_t fixed_bits)
{
	uint64_t lacking = 0, any = 0;

	case_detail(tc, "%s", name);
	for_each_bit(n, counters & tc->counters) {
		uint64_t bits =
			n < FIRST_FIXED ? general_bits : fixed_bits << 4 * (n - FIRST_FIXED);
		uint64_t held;

		tc->counter = n;
		held = held_bits(tc, x86_of(tc->pmu)->layout[n].select, bits);
		any |= held;
		lacking |= held == bits ? 0 : BIT(n);
	}
	tc->counter = lacking && any ? lowest_bit(lacking) : NO_COUNTER;
	judge(tc, !lacking, lacking && !any);
}

static void check_intel(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	const struct intel_pmu *intel = intel_of(pmu);
	uint64_t fields = x86_has_extended_leaf(tc) ? x86_cpuid(pmu, SELECT_FIELDS) : 0;

	if (intel->version >= 3 && !(pmu_read(pmu, PERFMON_FIXED) & PERFMON_NO_ANY_THREAD))
		check_selects(tc, "AnyThread", UINT64_MAX, EVTSEL_ANY, FIXED_CTRL_ANY(0));
	if (x86_cpuid(pmu, CPUID_EBX(7)) & FEATURES_TSX) {
		check_selects(tc, "IN_TX", GENERAL_COUNTERS, EVTSEL_IN_TX, 0);
		check_selects(tc, "IN_TXCP", BIT(CHECKPOINTED_COUNTER), EVTSEL_IN_TXCP, 0);
	}
	if (fields & FIELDS_UMASK2)
		check_selects(tc, "UMask2", GENERAL_COUNTERS, EVTSEL_UMASK2, 0);
	if (fields & FIELDS_EQ)
		check_selects(tc, "EQ", GENERAL_COUNTERS, EVTSEL_EQ, 0);
	if (pmu_feature(pmu, "pebs") && (intel->capabilities & CAPABILITIES_BASELINE))
		check_selects(tc, "Adaptive_Record", UINT64_MAX, EVTSEL_ADAPTIVE,
			      FIXED_CTRL_ADAPTIVE(0));
	if (intel->version >= 2 && (pmu_read(pmu, CPUID_ECX(1)) & FEATURES_PDCM)) {
		check_shared(tc, "IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI", IA32_DEBUGCTL,
			     DEBUGCTL_FREEZE_PERFMON);
		if (pmu_feature(pmu, "lbr") || !pmu->in_guest)
			check_shared(tc, "IA32_DEBUGCTL.FREEZE_LBRS_ON_PMI", IA32_DEBUGCTL,
				     DEBUGCTL_FREEZE_LBRS);
	}
	if ((intel->capabilities & CAPABILITIES_SMM_FREEZE) && !pmu->held)
		check_shared(tc, "IA32_DEBUGCTL.FREEZE_WHILE_SMM", IA32_DEBUGCTL,
			     DEBUGCTL_FREEZE_WHILE_SMM);
	if (intel->capabilities & CAPABILITIES_METRICS)
		check_shared(tc, "IA32_PERF_GLOBAL_CTRL.EN_PERF_METRICS", IA32_PERF_GLOBAL_CTRL,
			     GLOBAL_METRICS);
}

TEST(register, implied_bits, .ground = GROUND_MANUAL,
     .rule = "Each control bit that CPUID implies holds its value on every counter; a hypervisor "
	     "that drops one whole deviates",
     .topic = TOPIC_REGISTERS, .covers = "kind:A5 kind:B1", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.controls,discovery.features,control.host_guest,count.transactions")
{
	const struct cpu_model *model = &x86_of(tc->pmu)->model;

	if (model->vendor == VENDOR_AMD && model->family >= 0x10) {
		check_selects(tc, "HostOnly", UINT64_MAX, EVTSEL_HOST_ONLY, 0);
		check_selects(tc, "GuestOnly", UINT64_MAX, EVTSEL_GUEST_ONLY, 0);
	} else if (model->vendor == VENDOR_INTEL && intel_of(tc->pmu)->version >= 2 &&
		   (pmu_read(tc->pmu, CPUID_ECX(1)) & FEATURES_PDCM ||
		    intel_of(tc->pmu)->version >= 3)) {
		check_intel(tc);
	} else {
		case_skip(tc, "CPUID implies no further control bit");
	}
}
