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
static bool may_answer(const struct run *run, uint32_t index, uint64_t unlisted)
{
	uint32_t number = index & ~RDPMC_FIXED;

	if (run->pmu->in_guest && index == VMWARE_CLOCKS)
		return true;
	if (!is_intel(run) && (x86_cpuid(run->pmu, AMD_FEATURES) & AMD_FEATURES_UNCORE))
		return index < FIRST_SAFE_INDEX;
	/* A hybrid CPU hides top-down metrics that its big cores have. */
	if (is_intel(run) && intel_of(run->pmu)->version >= 5 &&
	    (index & ~BITS(15, 0)) == RDPMC_METRICS)
		return true;
	return number < FIRST_FIXED &&
	       (unlisted & BIT(number + (index & RDPMC_FIXED ? FIRST_FIXED : 0)));
}

static void try_index(struct run *run, uint32_t index, uint64_t unlisted, reg_t way)
{
	uint64_t value;
	enum trap trap;

	for_each_bit(n, run->pmu->present)
		if (index == index_of(n))
			return;
	trap = run->pmu->regs->read(run->pmu->regs, RDPMC(index) | way, &value);
	detail(run, "index 0x%x, in ring %u", index, way & REG_LEVEL ? 3 : 0);
	if (trap != TRAP_NONE || !may_answer(run, index, unlisted)) {
		expect_trap(run, "RDPMC of a counter that does not exist", trap, TRAP_PROTECTION);
		return;
	}
	fact(run, "RDPMC answers for some counters that CPUID does not list");
	for_each_bit(n, run->counters)
		expect_that(run, "an unlisted index is no second name of a listed counter",
			    value != filling_of(n));
}

static void try_bad_indices(struct run *run, uint64_t unlisted, reg_t way)
{
	uint64_t present = run->pmu->present;

	for_each_bit(bit, BITS(30, 0)) {
		try_index(run, BIT(bit), unlisted, way);
		try_index(run, BIT(bit) | RDPMC_FIXED, unlisted, way);
	}
	/* The first index past each run of counters. */
	for_each_bit(n, ~present & present << 1)
		try_index(run, index_of(n), unlisted, way);
}

TEST(register, rdpmc_index, .rule = "RDPMC raises #GP for an index that names no counter",
     .manual = MANUAL, .covers = "kind:B7 peer:R10 peer:R12", .pmus = "intel,amd",
     .needs = CAN_STEP, .after = "register.aliases,privilege.*")
{
	const reg_t in_user = AT_LEVEL(LEVEL_USER, 0);
	uint64_t unlisted = unlisted_counters(run);

	fill_each_counter(run);
	try_bad_indices(run, unlisted, 0);
	try_index(run, FIRST_SAFE_INDEX, unlisted, in_user);
	must_write(run, CR4, must_read(run, CR4) | CR4_PCE);
	try_bad_indices(run, unlisted, in_user);
}

TEST(register, rdpmc_fast,
     .rule = "RDPMC raises #GP with index bit 31, the fast read that only older CPUs have",
     .manual = MANUAL, .covers = "kind:B7 peer:R11", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.rdpmc_index")
{
	for_each_bit(n, run->counters) {
		run->counter = n;
		expect_trap(run, "RDPMC with index bit 31",
			    try_read(run, RDPMC(index_of(n) | RDPMC_FAST)), TRAP_PROTECTION);
	}
}

TEST(register, rdpmc_emulated,
     .rule = "RDPMC gives the same values and faults when a hypervisor emulates it",
     .manual = MANUAL, .covers = "kind:B3 kind:B7 peer:R13", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.aliases,privilege.*,register.rdpmc_index")
{
	if (try_read(run, CPUID_EAX(0) | REG_FORCE) != TRAP_NONE)
		skip(run, "it needs KVM with force_emulation_prefix=1");
	for_each_bit(n, run->counters) {
		reg_t forced = RDPMC(index_of(n)) | REG_FORCE;
		uint64_t value;

		run->counter = n;
		value = write_value(run, ~filling_of(n) & counter_mask(run));
		expect_bits(run, "the value by emulated RDPMC", must_read(run, forced), value);
		expect_trap(run, "emulated RDPMC in ring 3, with CR4.PCE clear",
			    try_read(run, AT_LEVEL(LEVEL_USER, forced)), TRAP_PROTECTION);
	}
	run->counter = NO_COUNTER;
	fill_each_counter(run);
	try_bad_indices(run, unlisted_counters(run), REG_FORCE);
}
