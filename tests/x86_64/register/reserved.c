/* Reserved bits, one at a time, written to a PMU that is counting. */
#include "drivers/pmu/x86_64/intel/pebs.h"
#include "tests/support/x86_64/steps.h"

/* Bits that some Intel CPUs define, and others not. */
#define EVTSEL_TRANSACTIONS  BITS(33, 32)
#define EVTSEL_LOG_IN_LBR    BIT(35)
#define STATUS_OTHER_SOURCES (BITS(63, 58) | BITS(55, 54) | GLOBAL_METRICS)

#define NEWEST_KNOWN_VERSION 6

/* The tests never set this bit, because on some CPUs it drives a pin. */
#define EVTSEL_PIN BIT(19)

static unsigned int version_of(const struct test_case *tc)
{
	return intel_of(tc->pmu)->version;
}

static bool may_be_adaptive(const struct test_case *tc)
{
	return version_of(tc) >= 5 || (intel_of(tc->pmu)->capabilities & CAPABILITIES_BASELINE);
}

static bool may_have_new_bits(const struct test_case *tc)
{
	return version_of(tc) >= NEWEST_KNOWN_VERSION || x86_has_extended_leaf(tc);
}

static uint64_t reserved_in_select(const struct test_case *tc)
{
	uint64_t reserved = BITS(63, 32) & ~EVTSEL_TRANSACTIONS;

	if (version_of(tc) > NEWEST_KNOWN_VERSION)
		return BIT(63);
	if (may_have_new_bits(tc))
		return BITS(63, 48);
	if (may_be_adaptive(tc))
		reserved &= ~EVTSEL_ADAPTIVE;
	if (pmu_feature(tc->pmu, "arch_lbr"))
		reserved &= ~EVTSEL_LOG_IN_LBR;
	return reserved | (version_of(tc) < 3 ? EVTSEL_ANY : 0);
}

static uint64_t reserved_in_fixed_control(const struct test_case *tc, uint64_t possible)
{
	uint64_t defined = 0;

	for_each_bit(n, field_get(FIXED_COUNTERS, possible)) {
		defined |= FIXED_CTRL_FIELD(n) & ~(version_of(tc) < 3 ? FIXED_CTRL_ANY(n) : 0);
		if (may_be_adaptive(tc))
			defined |= FIXED_CTRL_ADAPTIVE(n);
		if (may_have_new_bits(tc))
			defined |= FIXED_CTRL_FIELD(n + 8);
	}
	return ~defined;
}

/* Each write also flips the valid bits in `change`, to show that none of the write takes effect. */
static void expect_refused(struct test_case *tc, reg_t reg, uint64_t reserved, uint64_t change)
{
	uint64_t before = pmu_read(tc->pmu, reg);

	for_each_bit(bit, reserved) {
		case_detail(tc, "bit %u of MSR 0x%x", bit, (unsigned int)reg);
		expect_trap(tc, "a write that sets a reserved bit",
			    pmu_try_write(tc->pmu, reg, (before ^ change) | BIT(bit)),
			    TRAP_PROTECTION);
		expect_bits(tc, "the register after the write that raised #GP",
			    pmu_read(tc->pmu, reg), before);
	}
}

static void expect_still_counting(struct test_case *tc, struct range range)
{
	case_detail(tc, "after the writes of reserved bits");
	expect_count(tc, "events counted", x86_count_during(tc, USER_JOB(SHORT_LOOPS)), range);
}

static struct range start_counting(struct test_case *tc)
{
	struct range range = calibrate_job(tc, USER_JOB(SHORT_LOOPS));

	start_counter(tc);
	return range;
}

TEST(register, reserved_select, .ground = GROUND_MANUAL,
     .rule = "A write that sets a reserved bit of IA32_PERFEVTSELx or "
	     "IA32_FIXED_CTR_CTRL raises #GP and changes nothing",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 peer:R18", .pmus = "intel", .needs = CAN_STEP,
     .each_counter = true,
     .after = "register.controls,control.enables,control.truth_table,control.new_filter")
{
	struct x86_counter counter = x86_counter_registers(tc);
	struct range range = start_counting(tc);

	expect_refused(tc, counter.select,
		       tc->counter < FIRST_FIXED
			       ? reserved_in_select(tc)
			       : reserved_in_fixed_control(tc, tc->pmu->present |
								       x86_unlisted_counters(tc)),
		       counter.user);
	expect_still_counting(tc, range);
}

TEST(register, reserved_global, .ground = GROUND_MANUAL,
     .rule = "A write that sets a reserved bit of a global register raises #GP and changes nothing",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 kind:B9 peer:R19", .pmus = "intel",
     .needs = CAN_STEP | CAN_FLAG,
     .after = "register.controls,overflow.whole_status,register.clear_status")
{
	struct x86_pmu *x86 = x86_of(tc->pmu);
	uint64_t absent = ~(tc->pmu->present | x86_unlisted_counters(tc));
	uint64_t raised = x86_overflow_each(tc, tc->counters & -tc->counters);
	uint64_t running = x86_start_counters(tc, tc->counters, IN_USER);

	if (version_of(tc) > NEWEST_KNOWN_VERSION)
		absent &= FIXED_COUNTERS | GENERAL_COUNTERS;
	expect_refused(tc, x86->control, absent & ~GLOBAL_METRICS, running);
	for_each_bit(bit, absent & ~STATUS_OTHER_SOURCES) {
		case_detail(tc, "bit %u", bit);
		expect_trap(tc, "a write of a reserved bit to IA32_PERF_GLOBAL_OVF_CTRL",
			    pmu_try_write(tc->pmu, x86->acknowledge, raised | BIT(bit)),
			    TRAP_PROTECTION);
		if (x86->set_status)
			expect_trap(tc, "a write of a reserved bit to IA32_PERF_GLOBAL_STATUS_SET",
				    pmu_try_write(tc->pmu, x86->set_status, running | BIT(bit)),
				    TRAP_PROTECTION);
		expect_bits(tc, "IA32_PERF_GLOBAL_STATUS after the write that raised #GP",
			    x86_read_status(tc), raised);
	}
}

/* KVM drops the bits above a fixed counter's width. If so, it must on every bit and counter. */
static bool hypervisor_truncates(struct test_case *tc)
{
	uint64_t fixed = tc->pmu->usable & FIXED_COUNTERS;

	return fixed && tc->pmu->in_guest &&
	       !prefer_trap(tc, "a write to a fixed counter with a bit above its width",
			    pmu_try_write(tc->pmu, x86_of(tc->pmu)->layout[lowest_bit(fixed)].count,
					  BIT(63)),
			    TRAP_PROTECTION);
}

static void expect_truncated(struct test_case *tc, reg_t count)
{
	expect_trap(tc, "a write with bits above the width, which fixed counter 0 drops",
		    pmu_try_write(tc->pmu, count, ~counter_mask(tc, tc->counter) | 1), TRAP_NONE);
	expect_bits(tc, "the fixed counter after a write of 1 and of bits above its width",
		    pmu_read(tc->pmu, count), 1);
}

TEST(register, reserved_count, .ground = GROUND_MANUAL,
     .rule = "A full-width write with a bit above the counter's width raises #GP and changes "
	     "nothing",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 peer:R7", .pmus = "intel", .needs = CAN_STEP,
     .after = "register.aliases")
{
	bool fixed_counters_truncate = hypervisor_truncates(tc);
	uint64_t tested = 0;

	x86_write_markers(tc);
	for_each_bit(n, tc->counters) {
		reg_t count = x86_of(tc->pmu)->layout[n].count;

		tc->counter = n;
		if (count == IA32_PMC(n))
			continue;
		if (n >= FIRST_FIXED && fixed_counters_truncate) {
			expect_truncated(tc, count);
		} else {
			expect_refused(tc, count, ~counter_mask(tc, tc->counter), BITS(7, 0));
		}
		tested |= BIT(n);
	}
	if (!tested)
		case_skip(tc, "no counter takes a full-width write");
}

/*
 * AMD's manual gives #GP only for a bit that it marks MBZ, and these are plainly reserved. But it
 * forbids software to change such a bit, and so promises nothing. Xen refuses the write.
 */
static uint64_t accepted_select_bits(struct test_case *tc, reg_t select, uint64_t reserved)
{
	uint64_t before = pmu_read(tc->pmu, select), refused = 0;

	for_each_bit(bit, reserved) {
		if (pmu_try_write(tc->pmu, select, (before ^ EVTSEL_USR) | BIT(bit)) == TRAP_NONE) {
			pmu_write(tc->pmu, select, before);
			continue;
		}
		refused |= BIT(bit);
		expect_bits(tc, "the register after the write that raised #GP",
			    pmu_read(tc->pmu, select), before);
	}
	prefer_bits(tc, "reserved bits of the event select that raise #GP", refused, 0);
	return reserved & ~refused;
}

/*
 * Each write also flips the bits in `change`, which must take effect. Only the bits in `defined`
 * are compared.
 */
static void expect_ignored(struct test_case *tc, reg_t reg, uint64_t reserved, uint64_t defined,
			   uint64_t change)
{
	uint64_t before = pmu_read(tc->pmu, reg) & defined, value = before;

	for_each_bit(bit, reserved) {
		value ^= change;
		case_detail(tc, "bit %u of MSR 0x%x", bit, (unsigned int)reg);
		expect_trap(tc, "a write that sets a reserved bit",
			    pmu_try_write(tc->pmu, reg, value | BIT(bit)), TRAP_NONE);
		expect_bits(tc, "the defined bits after a write that also set a reserved bit",
			    pmu_read(tc->pmu, reg) & defined, value);
	}
	pmu_write(tc->pmu, reg, before);
}

TEST(register, ignored_select, .ground = GROUND_MANUAL,
     .rule = "From Zen on, setting a reserved bit of an event select does not change the defined bits, and should raise no exception",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5", .pmus = "amd", .needs = CAN_STEP,
     .each_counter = true,
     .after = "register.controls,register.select_aliases,control.enables,control.truth_table,"
	      "control.new_filter")
{
	const uint64_t defined = BITS(35, 0) & ~(EVTSEL_PIN | EVTSEL_ANY);
	const uint64_t host_guest = EVTSEL_HOST_ONLY | EVTSEL_GUEST_ONLY;
	uint64_t ignored;
	struct range range;

	if (x86_of(tc->pmu)->model.family < FIRST_ZEN)
		case_skip(tc, "the effect of a reserved bit is not known for CPUs before Zen");
	range = start_counting(tc);
	/* A hypervisor may drop HostOnly and GuestOnly, but they are defined and must not fault. */
	ignored = host_guest | accepted_select_bits(tc, x86_counter_registers(tc).select,
						    ~defined & ~host_guest);
	expect_ignored(tc, x86_counter_registers(tc).select, ignored, defined, EVTSEL_USR);
	if (tc->counter < AMD_LEGACY_COUNTERS)
		expect_ignored(tc, PERF_LEGACY_CTL(tc->counter), ignored, defined, EVTSEL_USR);
	expect_still_counting(tc, range);
}

TEST(register, ignored_count, .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu.c",
     .rule = "A write to a counter ignores the bits above bit 47, and raises no exception",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 peer:R8", .pmus = "amd", .needs = CAN_STEP,
     .each_counter = true, .after = "register.aliases")
{
	struct alias list[ALIAS_LIMIT];
	unsigned int count = counter_aliases(tc, list);

	for (const struct alias *alias = list; alias < list + count; alias++)
		if (alias->write_bits)
			expect_ignored(tc, alias->reg, ~counter_mask(tc, tc->counter), UINT64_MAX,
				       BIT(AMD_WIDTH - 1) | 1);
}

TEST(register, ignored_global, .ground = GROUND_MANUAL,
     .rule = "The PerfMonV2 global registers ignore writes to their reserved bits, and "
	     "raise no exception",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 kind:B9", .pmus = "amd",
     .needs = CAN_STEP | CAN_FLAG,
     .after = "register.controls,overflow.whole_status,register.clear_status,"
	      "register.set_status")
{
	const uint64_t lbr_frozen = BIT(58);
	struct x86_pmu *x86 = x86_of(tc->pmu);
	uint64_t absent = ~tc->pmu->present & ~lbr_frozen & ~x86->status_extras;
	uint64_t before;

	/* x86_read_status() would hide the reserved bits on CPUs where an erratum sets some. */
	x86_overflow_each(tc, tc->counters & -tc->counters);
	before = pmu_read(tc->pmu, x86->status);
	expect_ignored(tc, x86->control, absent, tc->pmu->present, tc->counters);
	/* A hypervisor may hide counters whose bits are real. */
	if (x86_unlisted_counters(tc))
		absent &= BITS(63, 16);
	for_each_bit(bit, absent) {
		case_detail(tc, "bit %u", bit);
		expect_trap(tc, "a write of a reserved bit to PerfCntrGlobalStatusSet",
			    pmu_try_write(tc->pmu, x86->set_status, BIT(bit)), TRAP_NONE);
		expect_bits(tc,
			    "PerfCntrGlobalStatus after a write of a reserved bit to "
			    "PerfCntrGlobalStatusSet",
			    pmu_read(tc->pmu, x86->status), before);
		expect_trap(tc, "a write of a reserved bit to PerfCntrGlobalStatusClr",
			    pmu_try_write(tc->pmu, x86->acknowledge, BIT(bit)), TRAP_NONE);
		before &= pmu_read(tc->pmu, x86->status) | ~BIT(bit);
		expect_bits(tc,
			    "PerfCntrGlobalStatus after a write of a reserved bit to "
			    "PerfCntrGlobalStatusClr",
			    pmu_read(tc->pmu, x86->status), before);
	}
}
