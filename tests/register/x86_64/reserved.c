/* Reserved bits, one at a time, written to a PMU that is counting. */
#include "drivers/pmu/x86_64/pebs.h"
#include "tests/support/x86_64/steps.h"

/* Bits that some Intel CPUs define, and others not. */
#define EVTSEL_TRANSACTIONS  BITS(33, 32)
#define EVTSEL_LOG_IN_LBR    BIT(35)
#define GLOBAL_METRICS	     BIT(48)
#define STATUS_OTHER_SOURCES (BITS(63, 58) | BITS(55, 54) | GLOBAL_METRICS)

#define NEWEST_KNOWN_VERSION 6

/* Left alone: on some CPUs it drives a pin. */
#define EVTSEL_PIN BIT(19)

static unsigned int version_of(const struct run *run)
{
	return intel_of(run->pmu)->version;
}

static bool may_be_adaptive(const struct run *run)
{
	return version_of(run) >= 5 || (intel_of(run->pmu)->capabilities & CAPABILITIES_BASELINE);
}

static bool may_have_new_bits(const struct run *run)
{
	return version_of(run) >= NEWEST_KNOWN_VERSION || has_extended_leaf(run);
}

static uint64_t reserved_in_select(const struct run *run)
{
	uint64_t reserved = BITS(63, 32) & ~EVTSEL_TRANSACTIONS;

	if (version_of(run) > NEWEST_KNOWN_VERSION)
		return BIT(63);
	if (may_have_new_bits(run))
		return BITS(63, 48);
	if (may_be_adaptive(run))
		reserved &= ~EVTSEL_ADAPTIVE;
	if (pmu_feature(run->pmu, "arch_lbr"))
		reserved &= ~EVTSEL_LOG_IN_LBR;
	return reserved | (version_of(run) < 3 ? EVTSEL_ANY : 0);
}

static uint64_t reserved_in_fixed_control(const struct run *run, uint64_t possible)
{
	uint64_t defined = 0;

	for_each_bit(n, field_get(FIXED_COUNTERS, possible)) {
		defined |= FIXED_CTRL_FIELD(n) & ~(version_of(run) < 3 ? FIXED_CTRL_ANY(n) : 0);
		if (may_be_adaptive(run))
			defined |= FIXED_CTRL_ADAPTIVE(n);
		if (may_have_new_bits(run))
			defined |= FIXED_CTRL_FIELD(n + 8);
	}
	return ~defined;
}

/* Each write carries `change`, which must not get through beside the reserved bit. */
static void expect_refused(struct run *run, reg_t reg, uint64_t reserved, uint64_t change)
{
	uint64_t before = must_read(run, reg);

	for_each_bit(bit, reserved) {
		detail(run, "bit %u of MSR 0x%x", bit, (unsigned int)reg);
		expect_trap(run, "a write that sets a reserved bit",
			    pmu_set(run->pmu, reg, (before ^ change) | BIT(bit)), TRAP_PROTECTION);
		expect_bits(run, "the register after the fault", must_read(run, reg), before);
	}
}

static void expect_still_counting(struct run *run, struct span span)
{
	detail(run, "after the writes of reserved bits");
	expect_count(run, "events counted", gain_over(run, USER_JOB(SHORT_LOOPS)), span);
}

static struct span start_counting(struct run *run)
{
	struct span span = calibrate_job(run, USER_JOB(SHORT_LOOPS));

	start_counter(run);
	return span;
}

TEST(register, reserved_select,
     .rule = "A write that sets a reserved bit of a counter's control raises #GP and changes "
	     "nothing",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 peer:R18", .pmus = "intel", .needs = CAN_STEP,
     .each_counter = true,
     .after = "register.controls,control.enables,control.truth_table,control.new_filter")
{
	struct x86_counter counter = counter_registers(run);
	struct span span = start_counting(run);

	expect_refused(run, counter.select,
		       run->counter < FIRST_FIXED
			       ? reserved_in_select(run)
			       : reserved_in_fixed_control(run, run->pmu->present |
									unlisted_counters(run)),
		       counter.user);
	expect_still_counting(run, span);
}

TEST(register, reserved_global,
     .rule = "A write that sets a reserved bit of a global register raises #GP and changes nothing",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 kind:B9 peer:R19", .pmus = "intel",
     .needs = CAN_STEP | CAN_FLAG,
     .after = "register.controls,overflow.whole_status,register.clear_status")
{
	struct x86_pmu *x86 = x86_of(run->pmu);
	uint64_t absent = ~(run->pmu->present | unlisted_counters(run));
	uint64_t raised = raise_flags(run, run->counters & -run->counters);
	uint64_t running = start_all(run, run->counters, IN_USER);

	if (version_of(run) > NEWEST_KNOWN_VERSION)
		absent &= FIXED_COUNTERS | GENERAL_COUNTERS;
	expect_refused(run, x86->control, absent & ~GLOBAL_METRICS, running);
	for_each_bit(bit, absent & ~STATUS_OTHER_SOURCES) {
		detail(run, "bit %u", bit);
		expect_trap(run, "a write of a reserved bit to the register that clears the status",
			    pmu_set(run->pmu, x86->acknowledge, raised | BIT(bit)),
			    TRAP_PROTECTION);
		if (x86->set_status)
			expect_trap(run, "a write of a reserved bit to the register that sets it",
				    pmu_set(run->pmu, x86->set_status, running | BIT(bit)),
				    TRAP_PROTECTION);
		expect_bits(run, "the status after the fault", read_status(run), raised);
	}
}

TEST(register, reserved_count,
     .rule = "A full-width write with a bit above the counter's width raises #GP and changes "
	     "nothing",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 peer:R7", .pmus = "intel", .needs = CAN_STEP,
     .after = "register.aliases")
{
	uint64_t tested = 0;

	fill_each_counter(run);
	for_each_bit(n, run->counters) {
		reg_t count = x86_of(run->pmu)->layout[n].count;

		run->counter = n;
		if (count == IA32_PMC(n))
			continue;
		if (n >= FIRST_FIXED && under_kvm(run) &&
		    pmu_set(run->pmu, count, BIT(63) | 1) == TRAP_NONE) {
			fact(run, "a known limit of KVM: a fixed counter drops such bits instead");
			expect_bits(run, "the counter after that write", must_read(run, count), 1);
		} else {
			expect_refused(run, count, ~counter_mask(run), BITS(7, 0));
		}
		tested |= BIT(n);
	}
	if (!tested)
		skip(run, "no counter takes a full-width write");
}

/* Each write also turns `change` over, which must get through. Only `defined` is compared. */
static void expect_ignored(struct run *run, reg_t reg, uint64_t reserved, uint64_t defined,
			   uint64_t change)
{
	uint64_t before = must_read(run, reg) & defined, value = before;

	for_each_bit(bit, reserved) {
		value ^= change;
		detail(run, "bit %u of MSR 0x%x", bit, (unsigned int)reg);
		expect_trap(run, "a write that sets a reserved bit",
			    pmu_set(run->pmu, reg, value | BIT(bit)), TRAP_NONE);
		expect_bits(run, "the defined bits after that write", must_read(run, reg) & defined,
			    value);
	}
	must_write(run, reg, before);
}

TEST(register, ignored_select,
     .rule = "From Zen on, no bit of an event select faults, nor disturbs the defined bits",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5", .pmus = "amd", .needs = CAN_STEP,
     .each_counter = true,
     .after = "register.controls,register.select_aliases,control.enables,control.truth_table,"
	      "control.new_filter")
{
	const uint64_t defined = BITS(35, 0) & ~(EVTSEL_PIN | EVTSEL_ANY);
	struct span span;

	if (x86_of(run->pmu)->model.family < FIRST_ZEN)
		skip(run, "before Zen, what a reserved bit does is not established");
	span = start_counting(run);
	/* The host and guest bits are among them, since a hypervisor may not offer those. */
	expect_ignored(run, counter_registers(run).select, ~defined, defined, EVTSEL_USR);
	if (run->counter < AMD_LEGACY_COUNTERS)
		expect_ignored(run, PERF_LEGACY_CTL(run->counter), ~defined, defined, EVTSEL_USR);
	expect_still_counting(run, span);
}

TEST(register, ignored_count, .rule = "A counter drops the bits above its 48, without a fault",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 peer:R8", .pmus = "amd", .needs = CAN_STEP,
     .each_counter = true, .after = "register.aliases")
{
	struct alias list[ALIAS_LIMIT];
	unsigned int count = aliases_of(run, list);

	for (const struct alias *alias = list; alias < list + count; alias++)
		if (alias->write_bits)
			expect_ignored(run, alias->reg, ~counter_mask(run), UINT64_MAX,
				       BIT(AMD_WIDTH - 1) | 1);
}

TEST(register, ignored_global,
     .rule = "The global registers ignore their reserved bits, without a fault",
     .topic = TOPIC_REGISTERS, .covers = "kind:B5 kind:B9", .pmus = "amd",
     .needs = CAN_STEP | CAN_FLAG,
     .after = "register.controls,overflow.whole_status,register.clear_status,"
	      "register.set_status")
{
	const uint64_t lbr_frozen = BIT(58);
	struct x86_pmu *x86 = x86_of(run->pmu);
	uint64_t absent = ~run->pmu->present & ~lbr_frozen;
	uint64_t before;

	/* Not read_status(), which leaves out the reserved bits where an erratum sets some. */
	raise_flags(run, run->counters & -run->counters);
	before = must_read(run, x86->status);
	expect_ignored(run, x86->control, absent, run->pmu->present, run->counters);
	/* A hypervisor may hide counters whose bits are real. */
	if (unlisted_counters(run))
		absent &= BITS(63, 16);
	for_each_bit(bit, absent) {
		detail(run, "bit %u", bit);
		expect_trap(run, "a write of a reserved bit to the register that sets the status",
			    pmu_set(run->pmu, x86->set_status, BIT(bit)), TRAP_NONE);
		expect_bits(run, "the status after setting it", must_read(run, x86->status),
			    before);
		expect_trap(run, "a write of a reserved bit to the register that clears the status",
			    pmu_set(run->pmu, x86->acknowledge, BIT(bit)), TRAP_NONE);
		before &= must_read(run, x86->status) | ~BIT(bit);
		expect_bits(run, "the status after clearing it", must_read(run, x86->status),
			    before);
	}
}
