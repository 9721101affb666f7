/* The last branch records, against a chain of jumps at known addresses. */
#include "drivers/pmu/x86_64/lbr.h"

#include "arch/timer.h"
#include "arch/x86_64/workload_asm.h"
#include "tests/support/x86_64/wraps.h"

#define MANUAL \
	"Intel SDM vol. 3B, Last Branch Records; AMD APM vol. 2, Control-Transfer Recording MSRs"

#define LINK		 "jmp 1f; ud2; 1:\n"
#define LINK_SIZE	 4
#define WRMSR_SIZE	 2
#define DECREMENT_SIZE	 3
#define LONG_CHAIN_LINKS 40
/* An address within this distance of our code is in this kernel, and not in a hypervisor. */
#define KERNEL_REACH (4 * MIB)

WORKLOAD_KEEPING_RCX(long_chain_loop, ".rept 40\n" LINK ".endr",
		     .instructions = LONG_CHAIN_LINKS + 2, .branches = LONG_CHAIN_LINKS + 1,
		     .conditional_branches = 1);
WORKLOAD_KEEPING_RCX(short_chain_loop, LINK LINK, .instructions = 4, .branches = 3,
		     .conditional_branches = 1);

/* The branches taken so far, in a ring. The newest is at (count - 1) % LBR_DEPTH_LIMIT. */
struct branch_log {
	struct lbr lbr;
	unsigned int count;
	struct branch taken[LBR_DEPTH_LIMIT];
};

static void reset_lbr(struct test_case *tc, void *lbr)
{
	(void)tc;
	lbr_reset(lbr);
}

static struct branch_log *begin(struct test_case *tc)
{
	struct branch_log *history = case_scratch(tc, sizeof(*history));
	struct lbr *lbr = &history->lbr;
	const char *why_not = lbr_probe(lbr, tc->pmu);

	if (why_not)
		case_skip(tc, "%s", why_not);
	case_defer(tc, reset_lbr, lbr);
	/* No CPUID bit reports this kind of LBR, and a hypervisor that lacks it may hide itself. */
	if (lbr->design == LBR_SINGLE && !x86_try_set_bits(tc, lbr->enable.reg, lbr->enable.mask))
		case_skip(tc, "DEBUGCTL does not keep its LBR bit, which a hypervisor may ignore");
	if (lbr->design == LBR_SINGLE && tc->pmu->in_guest && !pmu_read(tc->pmu, lbr->from) &&
	    !pmu_read(tc->pmu, lbr->to))
		case_skip(tc, "the hypervisor keeps DEBUGCTL's LBR bit, and gives no records");
	expect_at_least(tc, "pairs of LBR FROM and TO registers that can be read", lbr->depth, 1);
	lbr_prepare(lbr);
	return history;
}

static void switch_on(struct test_case *tc, const struct lbr *lbr, bool on)
{
	uint64_t rest = pmu_read(tc->pmu, lbr->enable.reg) & ~lbr->enable.mask;

	pmu_write(tc->pmu, lbr->enable.reg, rest | (on ? lbr->enable.mask : 0));
}

static void note_chain(struct branch_log *history, const struct workload *chain, uint64_t loops)
{
	uint64_t start = (uintptr_t)chain->plain, links = chain->branches - 1;
	uint64_t end = start + links * LINK_SIZE;

	for (uint64_t loop = 1; loop <= loops; loop++) {
		for (uint64_t at = start; at < end; at += LINK_SIZE)
			history->taken[history->count++ % LBR_DEPTH_LIMIT] =
				(struct branch){ at, at + LINK_SIZE };
		if (loop < loops)
			history->taken[history->count++ % LBR_DEPTH_LIMIT] =
				(struct branch){ end + DECREMENT_SIZE, start };
	}
}

/*
 * An LBR with a filter stays enabled and records ring 3 only. One without a filter is enabled just
 * for the job.
 */
static void run_chain(struct test_case *tc, struct branch_log *history,
		      const struct workload *chain, uint64_t loops)
{
	if (history->lbr.filter) {
		do_job(tc, JOB(*chain, loops, LEVEL_USER));
	} else {
		struct gate gate = lbr_gate(&history->lbr);
		bool unmasked = irq_mask();

		tc->pmu->io->window(tc->pmu->io, &gate, JOB(*chain, loops, LEVEL_KERNEL));
		irq_restore(unmasked);
	}
	note_chain(history, chain, loops);
}

/*
 * A workload has a plain and a gated copy. Maps an address in either copy of a chain to the plain
 * copy, and any other address to 0.
 */
static uint64_t in_chain(uint64_t address)
{
	const struct workload *chains[] = { &long_chain_loop, &short_chain_loop };

	for (size_t n = 0; n < ARRAY_SIZE(chains); n++) {
		uint64_t plain = (uintptr_t)chains[n]->plain;
		uint64_t gated = (uintptr_t)chains[n]->gated[0] + WRMSR_SIZE;
		uint64_t offset = address - (address < gated ? plain : gated);

		if (offset <= (chains[n]->branches - 1) * LINK_SIZE + DECREMENT_SIZE)
			return plain + offset;
	}
	return 0;
}

static void expect_branches(struct test_case *tc, const struct branch_log *history,
			    const char *when)
{
	unsigned int depth = history->lbr.depth, matched = 0;

	for (unsigned int age = 0; age < depth && matched < history->count; age++) {
		struct branch seen = lbr_read(&history->lbr, age);
		struct branch taken =
			history->taken[(history->count - 1 - matched) % LBR_DEPTH_LIMIT];

		/* Nehalem's filter lets some returns through with the jumps. */
		if (history->lbr.design == LBR_RING && seen.from && !in_chain(seen.from) &&
		    seen.from - taken.from + KERNEL_REACH < 2 * KERNEL_REACH)
			continue;
		case_detail(tc, "%s: LBR entry %u of %u, where 0 is the newest", when, age, depth);
		expect_bits(tc, "the FROM address of the LBR entry",
			    in_chain(seen.from) ?: seen.from, taken.from);
		expect_bits(tc, "the TO address of the LBR entry", in_chain(seen.to) ?: seen.to,
			    taken.to);
		matched++;
	}
	expect_at_least(tc, "LBR entries that hold the workload's branches", matched,
			MIN(history->count, (depth + 1) / 2));
}

/* A hypervisor may drop the records of a stopped LBR, so only new ones are looked for. */
static void expect_not_recording(struct test_case *tc, const struct lbr *lbr, const char *what)
{
	do_job(tc, JOB(short_chain_loop, LBR_DEPTH_LIMIT, LEVEL_USER));
	for (unsigned int age = 0; age < lbr->depth; age++)
		expect_that(tc, what, !workload_holds(&short_chain_loop, lbr_read(lbr, age).from));
}

/* The threads of a Nehalem core share the LBR filter, so one CPU runs at a time. */
#define LBR_TEST(id, ...) TEST(lbr, id, .manual = MANUAL, .scope = SCOPE_IN_TURN, __VA_ARGS__)

LBR_TEST(registers, .ground = GROUND_MANUAL,
	 .rule = "The entries of an advertised LBR can be read, and its control registers "
		 "can be written",
	 .covers = "kind:A5 peer:L1 peer:L2", .pmus = "intel")
{
	const struct lbr *lbr = &begin(tc)->lbr;

	note_measurement(tc, "depth", lbr->depth, "branches");
	for (unsigned int n = 0; n < lbr->depth; n++) {
		pmu_read(tc->pmu, lbr->from + n);
		pmu_read(tc->pmu, lbr->to + n);
	}
	if (lbr->filter) {
		expect_that(tc, "the LBR filter register is not 0 after a filter was written to it",
			    pmu_read(tc->pmu, lbr->filter));
		pmu_write(tc->pmu, lbr->filter, 0);
		expect_bits(tc, "the LBR filter register after a write of 0",
			    pmu_read(tc->pmu, lbr->filter), 0);
	}
	/* The CPUs that have no filter have a read-only index. */
	for (uint64_t top = 0; lbr->top && lbr->filter && top < lbr->depth; top++) {
		pmu_write(tc->pmu, lbr->top, top);
		expect_equal(tc, "the LBR top-of-stack register after a write",
			     pmu_read(tc->pmu, lbr->top), top);
	}
	expect_that(tc, "the LBR enable bit reads back as set",
		    x86_try_set_bits(tc, lbr->enable.reg, lbr->enable.mask));
}

LBR_TEST(order, .ground = GROUND_MANUAL,
	 .rule = "The branch records hold the source and target of the last branches, in order",
	 .covers = "kind:L3 peer:L3 peer:L4", .pmus = "intel,amd", .after = "lbr.registers")
{
	struct branch_log *history = begin(tc);

	if (history->lbr.filter)
		switch_on(tc, &history->lbr, true);
	run_chain(tc, history, &long_chain_loop, 2);
	expect_branches(tc, history, "after more branches than the LBR holds");
	/* Five branches at a time, so that the newest entry visits every position in the ring. */
	for (unsigned int n = 0; n < history->lbr.depth; n++) {
		run_chain(tc, history, &short_chain_loop, 2);
		expect_branches(tc, history, "after a few more branches");
	}
}

LBR_TEST(kept, .ground = GROUND_MANUAL,
	 .rule = "VM exits, halts and branches that the filter excludes do not change the "
		 "LBR entries",
	 .covers = "kind:L3 kind:J7", .pmus = "intel", .after = "lbr.order")
{
	struct branch_log *history = begin(tc);

	if (!history->lbr.filter)
		case_skip(tc, "this LBR has no filter, so it would record the test itself");
	switch_on(tc, &history->lbr, true);
	run_chain(tc, history, &long_chain_loop, 2);
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	do_job(tc, JOB(short_chain_loop, SHORT_LOOPS, LEVEL_KERNEL));
	expect_branches(tc, history, "after branches in ring 0");
	/* A single iteration takes no branch. */
	do_job(tc, JOB(cpuid_loop, 1, LEVEL_USER));
	run_chain(tc, history, &short_chain_loop, 1);
	expect_branches(tc, history, "across CPUID");
	case_sleep(tc, MILLISECOND, NULL, NULL);
	run_chain(tc, history, &short_chain_loop, 1);
	expect_branches(tc, history, "across a halt");
}

LBR_TEST(disabled, .ground = GROUND_MANUAL,
	 .rule = "With its enable bit clear, the LBR records nothing", .covers = "kind:L3 peer:L4",
	 .pmus = "intel,amd", .after = "lbr.order")
{
	struct branch_log *history = begin(tc);

	if (history->lbr.filter)
		switch_on(tc, &history->lbr, true);
	run_chain(tc, history, &long_chain_loop, 2);
	switch_on(tc, &history->lbr, false);
	expect_not_recording(tc, &history->lbr, "no branch is recorded while disabled");
}

static void enable_freeze(struct test_case *tc)
{
	bool accepted = x86_try_set_bits(tc, IA32_DEBUGCTL, DEBUGCTL_FREEZE_LBRS);

	if (!accepted && tc->pmu->in_guest)
		case_skip(tc, "the hypervisor refuses FREEZE_LBRS_ON_PMI");
	expect_that(tc, "IA32_DEBUGCTL.FREEZE_LBRS_ON_PMI can be set", accepted);
	x86_of(tc->pmu)->status_caused |= STATUS_LBR_FRZ;
}

LBR_TEST(freeze, .ground = GROUND_MANUAL,
	 .rule = "With IA32_DEBUGCTL.FREEZE_LBRS_ON_PMI set, an overflow interrupt stops "
		 "the LBR until software ends the freeze",
	 .covers = "kind:L3", .pmus = "intel", .needs = CAN_STEP | CAN_FLAG | CAN_INTERRUPT,
	 .stage = STAGE_LAST, .after = "lbr.disabled,sample.lvt_mask,control.freeze")
{
	struct branch_log *history = begin(tc);
	bool streamlined = intel_of(tc->pmu)->version >= 4;

	if (!use_counter(tc, lowest_bit(tc->counters)))
		case_skip(tc, "the first counter has no known event");
	enable_freeze(tc);
	override_irq_handler(tc, claim_without_handling, NULL);
	switch_on(tc, &history->lbr, true);
	arm_with_interrupt(tc, IN_USER, QUICK_PERIOD);
	start_counter(tc);
	work_past(tc, QUICK_PERIOD);
	expect_that(tc, "the overflow raises an interrupt",
		    wait_for_count(tc, &tc->interrupts->taken, 1));

	expect_not_recording(tc, &history->lbr, "no branch is recorded while frozen");
	expect_equal(tc, "the LBR enable bit while frozen",
		     reg_field_is_on(tc->pmu, history->lbr.enable), streamlined);
	expect_bits(tc, "IA32_PERF_GLOBAL_STATUS while frozen", x86_read_status(tc),
		    BIT(tc->counter) | (streamlined ? STATUS_LBR_FRZ : 0));
	if (streamlined)
		pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_LBR_FRZ);
	else if (history->lbr.filter)
		switch_on(tc, &history->lbr, true);
	run_chain(tc, history, &long_chain_loop, 2);
	expect_branches(tc, history, "after software ended the freeze");
}

static void expect_frozen(struct test_case *tc, void *context)
{
	const struct lbr *lbr = context;

	if (intel_of(tc->pmu)->version < 4) {
		expect_that(tc, "the freeze clears the LBR enable bit",
			    !reg_field_is_on(tc->pmu, lbr->enable));
		switch_on(tc, lbr, true);
		return;
	}
	expect_bits(tc, "IA32_PERF_GLOBAL_STATUS while frozen", x86_read_status(tc),
		    BIT(tc->counter) | STATUS_LBR_FRZ);
	pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_LBR_FRZ);
}

LBR_TEST(
	freeze_intercepted, .ground = GROUND_MANUAL,
	.rule = "A wrap on an instruction that a hypervisor intercepts freezes the LBR like any other",
	.covers = "kind:L3", .pmus = "intel", .needs = CAN_STEP | CAN_FLAG | CAN_INTERRUPT,
	.stage = STAGE_LAST, .after = "lbr.freeze,overflow.intercepted")
{
	struct lbr *lbr = &begin(tc)->lbr;
	uint64_t able = tc->counters & pmu_counters_of(tc->pmu, EVENT_INSTRUCTIONS);

	if (!able || !use_counter(tc, random_bit(&tc->random, able)))
		case_skip(tc, "no counter counts instructions");
	enable_freeze(tc);
	switch_on(tc, lbr, true);
	wraps_sweep_freezing(tc, expect_frozen, lbr);
}
