/* The read-only registers, and the registers that set and clear the global status. */
#include "tests/support/reg_descs.h"
#include "tests/support/x86_64/steps.h"

#define INUSE_PMI	BIT(63)
#define EVERY_OTHER_BIT UINT64_C(0x5555555555555555)

static void expect_read_only(struct test_case *tc, reg_t reg, uint64_t bits, enum trap trap)
{
	uint64_t unsteady = reg == x86_of(tc->pmu)->status ? tc->pmu->held | STATUS_COND_CHGD : 0;
	uint64_t before = pmu_read(tc->pmu, reg);

	case_detail(tc, "writing its current value, and then 0, to MSR 0x%x", (unsigned int)reg);
	expect_trap(tc, "a write to a read-only register", pmu_try_write(tc->pmu, reg, before),
		    trap);
	expect_trap(tc, "a write to a read-only register", pmu_try_write(tc->pmu, reg, 0), trap);
	expect_bits(tc, "the register after the write", pmu_read(tc->pmu, reg) & ~unsteady,
		    before & ~unsteady);
	for_each_bit(bit, bits) {
		case_detail(tc, "changing bit %u of MSR 0x%x", bit, (unsigned int)reg);
		expect_trap(tc, "a write to a read-only register",
			    pmu_try_write(tc->pmu, reg, before ^ BIT(bit)), trap);
		expect_bits(tc, "the register after the write", pmu_read(tc->pmu, reg) & ~unsteady,
			    before & ~unsteady);
	}
}

TEST(register, read_only_status, .ground = GROUND_MANUAL,
     .rule = "A write to the global status register changes nothing: Intel raises #GP, "
	     "and AMD ignores it",
     .topic = TOPIC_REGISTERS, .covers = "kind:B6", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_FLAG, .after = "overflow.whole_status,register.clear_status")
{
	struct x86_pmu *x86 = x86_of(tc->pmu);
	struct reg_snapshot before;

	for (unsigned int half = 0; half < 2; half++) {
		pmu_write(tc->pmu, x86->acknowledge, tc->counters);
		x86_overflow_each(tc, tc->counters & (EVERY_OTHER_BIT << half));
		reg_snapshot_take(tc, &before);
		expect_read_only(tc, x86->status, tc->counters,
				 x86_is_intel(tc) ? TRAP_PROTECTION : TRAP_NONE);
		expect_registers_kept(tc, &before);
	}
}

TEST(register, read_only_identity, .ground = GROUND_MANUAL,
     .rule = "Every write to IA32_PERF_CAPABILITIES or IA32_PERF_GLOBAL_INUSE raises "
	     "#GP and changes nothing",
     .topic = TOPIC_REGISTERS, .covers = "kind:B6 peer:R21", .pmus = "intel", .needs = CAN_STEP,
     .after = "discovery.features")
{
	bool has_capabilities = pmu_read(tc->pmu, CPUID_ECX(1)) & FEATURES_PDCM;
	bool has_in_use = intel_of(tc->pmu)->version >= 4;

	if (!has_capabilities && !has_in_use)
		case_skip(tc,
			  "this PMU has neither IA32_PERF_CAPABILITIES nor IA32_PERF_GLOBAL_INUSE");
	if (has_capabilities)
		expect_read_only(tc, IA32_PERF_CAPABILITIES, UINT64_MAX, TRAP_PROTECTION);
	if (has_in_use)
		expect_read_only(tc, IA32_PERF_GLOBAL_INUSE, tc->counters | INUSE_PMI,
				 TRAP_PROTECTION);
}

static void write_and_compare(struct test_case *tc, reg_t reg, uint64_t value, uint64_t status)
{
	case_detail(tc, "writing 0x%lx to MSR 0x%x", value, (unsigned int)reg);
	pmu_write(tc->pmu, reg, value);
	expect_bits(tc, "the global status register after the write", x86_read_status(tc), status);
}

TEST(register, clear_status, .ground = GROUND_MANUAL,
     .rule = "A write to IA32_PERF_GLOBAL_OVF_CTRL or PerfCntrGlobalStatusClr clears "
	     "the overflow bits written as 1, and has no other or lasting effect",
     .topic = TOPIC_OVERFLOW, .covers = "kind:B9 peer:O5", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_FLAG,
     .after = "overflow.flag,overflow.sticky,overflow.whole_status,overflow.write_is_silent")
{
	reg_t clear = x86_of(tc->pmu)->acknowledge;
	uint64_t all = x86_overflow_each(tc, tc->counters), left = all;
	struct reg_snapshot before;

	write_and_compare(tc, clear, 0, all);
	while (left) {
		uint64_t flag = BIT(random_bit(&tc->random, left));

		left &= ~flag;
		write_and_compare(tc, clear, flag, left);
		write_and_compare(tc, clear, flag, left);
	}
	x86_write_markers(tc);
	reg_snapshot_take(tc, &before);
	write_and_compare(tc, clear, all, 0);
	expect_registers_kept(tc, &before);

	/*
	 * The last write must not keep the flags from being set again, and must work a second time.
	 */
	case_detail(tc, "overflowing again after all overflow bits were cleared");
	x86_overflow_each(tc, all);
	write_and_compare(tc, clear, all, 0);
}

TEST(register, set_status, .ground = GROUND_MANUAL,
     .rule = "A write to IA32_PERF_GLOBAL_STATUS_SET or PerfCntrGlobalStatusSet sets "
	     "the overflow bits written as 1, and nothing else",
     .topic = TOPIC_OVERFLOW, .covers = "kind:B9 kind:A5", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_FLAG,
     .after = "register.clear_status,overflow.whole_status,discovery.features,"
	      "register.reserved_global")
{
	struct x86_pmu *x86 = x86_of(tc->pmu);
	uint64_t all = tc->counters, raised = 0;
	struct reg_snapshot before;

	if (!x86->set_status)
		case_skip(tc, "IA32_PERF_GLOBAL_STATUS_SET needs version 4 or later");
	x86_write_markers(tc);
	reg_snapshot_take(tc, &before);
	write_and_compare(tc, x86->set_status, 0, 0);
	for_each_bit(n, all) {
		write_and_compare(tc, x86->set_status, BIT(n), BIT(n));
		write_and_compare(tc, x86->acknowledge, BIT(n), 0);
	}
	while (raised != all) {
		uint64_t flag = BIT(random_bit(&tc->random, all & ~raised));

		raised |= flag;
		write_and_compare(tc, x86->set_status, flag, raised);
		write_and_compare(tc, x86->set_status, flag, raised);
	}
	write_and_compare(tc, x86->set_status, 0, all);
	write_and_compare(tc, x86->acknowledge, all, 0);
	write_and_compare(tc, x86->set_status, all, all);
	write_and_compare(tc, x86->acknowledge, all, 0);
	expect_registers_kept(tc, &before);
}

static void expect_in_use(struct test_case *tc, reg_t select, uint64_t value, uint64_t in_use)
{
	case_detail(tc, "with 0x%lx in MSR 0x%x", value, (unsigned int)select);
	pmu_write(tc->pmu, select, value);
	expect_bits(tc, "IA32_PERF_GLOBAL_INUSE", pmu_read(tc->pmu, IA32_PERF_GLOBAL_INUSE),
		    in_use);
}

TEST(register, in_use, .ground = GROUND_MANUAL,
     .rule = "IA32_PERF_GLOBAL_INUSE shows each counter that has an event, and whether "
	     "any counter has its interrupt enabled",
     .manual = "Intel SDM vol. 3B, IA32_PERF_GLOBAL_INUSE MSR", .covers = "kind:A5",
     .pmus = "intel", .needs = CAN_STEP,
     .after = "register.controls,discovery.features,register.reserved_select")
{
	if (intel_of(tc->pmu)->version < 4)
		case_skip(tc, "IA32_PERF_GLOBAL_INUSE needs version 4 or later");
	if (tc->pmu->held)
		case_skip(tc, "firmware is using counters");
	for_each_bit(n, tc->counters) {
		struct x86_counter counter = x86_of(tc->pmu)->layout[n];

		tc->counter = n;
		for_each_bit(bit, counter.event ? EVTSEL_EVENT : counter.user | counter.kernel)
			expect_in_use(tc, counter.select, BIT(bit), BIT(n));
		if (counter.event)
			expect_in_use(tc, counter.select, EVTSEL_UMASK | EVTSEL_USR | EVTSEL_EN, 0);
		expect_in_use(tc, counter.select, counter.interrupt, INUSE_PMI);
		expect_in_use(tc, counter.select, 0, 0);
	}
}

TEST(control, set_freeze, .ground = GROUND_MANUAL,
     .rule = "Software can set the freeze bits of the global status, and bit 59 then stops all counters",
     .manual =
	     "Intel SDM vol. 3B, IA32_PERF_GLOBAL_STATUS_SET MSR; AMD APM vol. 2, Performance Counter MSRs",
     .covers = "kind:C7 kind:B9", .pmus = "intel,amd", .needs = CAN_STEP | CAN_FLAG,
     .after = "register.set_status,register.clear_status,count.together")
{
	struct x86_pmu *x86 = x86_of(tc->pmu);
	uint64_t running;

	if (!x86->set_status ||
	    (!x86_is_intel(tc) && !(pmu_read(tc->pmu, AMD_PERFMON) & AMD_PERFMON_FREEZE)))
		case_skip(tc, "needs Intel's version 4, or AMD's LbrAndPmcFreeze");
	if (tc->pmu->held)
		case_skip(tc, "a freeze would stop the counters that firmware is using");
	running = x86_start_counters(tc, tc->counters, IN_USER);
	for_each_bit(bit, STATUS_LBR_FRZ | STATUS_CTR_FRZ) {
		enum trap trap = pmu_try_write(tc->pmu, x86->set_status, BIT(bit));
		bool held = trap == TRAP_NONE && (pmu_read(tc->pmu, x86->status) & BIT(bit));

		case_detail(tc, "bit %u", bit);
		x86_expect_offered(tc, "the freeze bit reads back as set", held);
		expect_bits(tc, "the mask of counters that count", x86_moving(tc, running),
			    held && BIT(bit) == STATUS_CTR_FRZ ? 0 : running);
		if (!held)
			continue;
		pmu_write(tc->pmu, x86->acknowledge, BIT(bit));
		expect_bits(tc, "the freeze bit after it was cleared",
			    pmu_read(tc->pmu, x86->status) & BIT(bit), 0);
		expect_bits(tc, "the mask of counters that count after the bit was cleared",
			    x86_moving(tc, running), running);
	}
}
