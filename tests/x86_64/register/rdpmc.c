/* RDPMC with an index that names no counter, and RDPMC that a hypervisor emulates. */
#include "tests/support/x86_64/steps.h"

#define RDPMC_FAST	    BIT(31)
#define RDPMC_METRICS	    BIT(29)
#define VMWARE_CLOCKS	    0x10000 /* three of them, which KVM offers too */
#define FIRST_SAFE_INDEX    64
#define AMD_FEATURES_UNCORE (BIT(24) | BIT(28)) /* northbridge and cache counters */
#define MANUAL		    "Intel SDM vol. 2B, RDPMC; AMD APM vol. 3, RDPMC"

static uint32_t index_of(unsigned int n)
{
	return n < FIRST_FIXED ? n : RDPMC_FIXED + n - FIRST_FIXED;
}

/* Whether a healthy machine can have a counter there that CPUID does not list. */
static bool may_answer(const struct test_case *tc, uint32_t index, uint64_t unlisted)
{
	uint32_t number = index & ~RDPMC_FIXED;

	if (tc->pmu->in_guest && index == VMWARE_CLOCKS)
		return true;
	if (!x86_is_intel(tc) && (x86_cpuid(tc->pmu, AMD_FEATURES) & AMD_FEATURES_UNCORE))
		return index < FIRST_SAFE_INDEX;
	/* A hybrid CPU hides top-down metrics that its big cores have. */
	if (x86_is_intel(tc) && intel_of(tc->pmu)->version >= 5 &&
	    (index & ~BITS(15, 0)) == RDPMC_METRICS)
		return true;
	return number < FIRST_FIXED &&
	       (unlisted & BIT(number + (index & RDPMC_FIXED ? FIRST_FIXED : 0)));
}

static void try_index(struct test_case *tc, uint32_t index, uint64_t unlisted, reg_t flags)
{
	uint64_t value;
	enum trap trap;

	for_each_bit(n, tc->pmu->present)
		if (index == index_of(n))
			return;
	trap = pmu_try_read(tc->pmu, RDPMC(index) | flags, &value);
	case_detail(tc, "index 0x%x, in ring %u", index, flags & REG_LEVEL ? 3 : 0);
	if (trap != TRAP_NONE || !may_answer(tc, index, unlisted)) {
		expect_trap(tc, "RDPMC of a counter that does not exist", trap, TRAP_PROTECTION);
		return;
	}
	note_fact(tc, "RDPMC answers for some counters that CPUID does not list");
	for_each_bit(n, tc->counters)
		expect_that(
			tc,
			"an RDPMC index that CPUID does not list is no alias of a listed counter",
			value != x86_marker_of(n));
}

static void try_bad_indices(struct test_case *tc, uint64_t unlisted, reg_t flags)
{
	uint64_t present = tc->pmu->present;

	for_each_bit(bit, BITS(30, 0)) {
		try_index(tc, BIT(bit), unlisted, flags);
		try_index(tc, BIT(bit) | RDPMC_FIXED, unlisted, flags);
	}
	/* Also try the first index after each range of counters. */
	for_each_bit(n, ~present & present << 1)
		try_index(tc, index_of(n), unlisted, flags);
}

TEST(register, rdpmc_index, .ground = GROUND_MANUAL,
     .rule = "RDPMC raises #GP for an index that names no counter", .manual = MANUAL,
     .covers = "kind:B7 peer:R10 peer:R12", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.aliases,privilege.*")
{
	const reg_t in_user = AT_LEVEL(LEVEL_USER, 0);
	uint64_t unlisted = x86_unlisted_counters(tc);

	x86_write_markers(tc);
	try_bad_indices(tc, unlisted, 0);
	try_index(tc, FIRST_SAFE_INDEX, unlisted, in_user);
	pmu_write(tc->pmu, CR4, pmu_read(tc->pmu, CR4) | CR4_PCE);
	try_bad_indices(tc, unlisted, in_user);
}

TEST(register, rdpmc_fast, .ground = GROUND_MANUAL,
     .rule = "RDPMC raises #GP if index bit 31 is set, which selects a fast read only "
	     "on older CPUs",
     .manual = MANUAL, .covers = "kind:B7 peer:R11", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.rdpmc_index")
{
	for_each_bit(n, tc->counters) {
		tc->counter = n;
		expect_trap(tc, "RDPMC with index bit 31",
			    x86_read_trap(tc, RDPMC(index_of(n) | RDPMC_FAST)), TRAP_PROTECTION);
	}
}

TEST(register, rdpmc_emulated, .ground = GROUND_MANUAL,
     .rule = "RDPMC gives the same values and exceptions when a hypervisor emulates it",
     .manual = MANUAL, .covers = "kind:B3 kind:B7 peer:R13", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.aliases,privilege.*,register.rdpmc_index")
{
	if (x86_read_trap(tc, CPUID_EAX(0) | REG_FORCE) != TRAP_NONE)
		case_skip(tc, "needs KVM with force_emulation_prefix=1");
	for_each_bit(n, tc->counters) {
		reg_t forced = RDPMC(index_of(n)) | REG_FORCE;
		uint64_t value;

		tc->counter = n;
		value = write_value(tc, ~x86_marker_of(n) & counter_mask(tc, tc->counter));
		expect_bits(tc, "the counter's value as read by an emulated RDPMC",
			    pmu_read(tc->pmu, forced), value);
		expect_trap(tc, "emulated RDPMC in ring 3, with CR4.PCE clear",
			    x86_read_trap(tc, AT_LEVEL(LEVEL_USER, forced)), TRAP_PROTECTION);
	}
	tc->counter = NO_COUNTER;
	x86_write_markers(tc);
	try_bad_indices(tc, x86_unlisted_counters(tc), REG_FORCE);
}
