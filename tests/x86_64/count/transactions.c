/* Intel's select bits for transactions. */
#include "arch/x86_64/workload_asm.h"
#include "tests/support/x86_64/side_by_side.h"

#define FEATURES_RTM	      BIT(11) /* leaf 7 EBX */
#define FEATURES_ALWAYS_ABORT BIT(11) /* leaf 7 EDX */
#define FEATURES_FORCE_ABORT  BIT(13) /* leaf 7 EDX */
#define MSR_TSX_FORCE_ABORT   MSR(0x10f)
#define EVTSEL_IN_TX	      BIT(32)
#define EVTSEL_IN_TXCP	      BIT(33)
#define CHECKPOINTED_COUNTER  2
#define CORRUPTED_COUNTER     3

static bool has_transactions(void)
{
	return cpuid_read(&hardware_io, CPUID_EAX(0)) >= 7 &&
	       (cpuid_read(&hardware_io, CPUID_EBX(7)) & FEATURES_RTM);
}

WORKLOAD_KEEPING_RCX(transaction_loop,
		     "   xbegin 1f\n"
		     "   .rept 8; imul %rdx, %rdx; .endr\n"
		     "   xabort $0\n"
		     "1:",
		     .instructions = 12, .branches = 1, .traits = WORK_TRANSACTION | WORK_SLOW,
		     .available = has_transactions);

static bool transactions_start(const struct test_case *tc)
{
	uint64_t features = x86_cpuid(tc->pmu, CPUID_EDX(7));

	return !(features & FEATURES_ALWAYS_ABORT) &&
	       !((features & FEATURES_FORCE_ABORT) &&
		 (pmu_read(tc->pmu, MSR_TSX_FORCE_ABORT) & BIT(0)));
}

/* Outside a transaction there is nothing to roll back, with or without a period. */
static void check_checkpoint(struct test_case *tc, struct watchers *watchers)
{
	const uint64_t instructions = SHORT_LOOPS * spin_loop.instructions;

	for (unsigned int sampling = 0; sampling < 2; sampling++) {
		detail(tc, "the checkpoint bit, %s a period", sampling ? "with" : "without");
		arm_counter(tc, sampling ? 2 * instructions : 0);
		recode_watcher(tc, watchers, 0,
			       tc->pmu->code[EVENT_INSTRUCTIONS] | EVTSEL_IN_TXCP |
				       (sampling ? EVTSEL_INT : 0));
		watchers_measure(tc, watchers, &spin_loop, SHORT_LOOPS);
		expect_count(tc, "instructions outside a transaction", watchers->gain[0],
			     (struct range){ instructions, instructions + LEVEL_CHANGE_ADDS });
	}
	arm_counter(tc, 0);
}

TEST(count, transactions,
     .rule = "The in-transaction bit counts only inside transactions, and the checkpoint bit drops "
	     "nothing outside",
     .manual = "Intel SDM vol. 3B, Performance Monitoring and Intel TSX",
     .covers = "kind:D7 peer:C23", .pmus = "intel", .needs = CAN_STEP,
     .each_counter_of = BIT(EVENT_BRANCHES), .after = "count.cycles,control.new_event")
{
	uint64_t cycles = tc->pmu->code[EVENT_CYCLES] | EVTSEL_IN_TX;
	struct watchers watchers = { 0 };

	tc->event = EVENT_INSTRUCTIONS;
	if (!(x86_cpuid(tc->pmu, CPUID_EBX(7)) & FEATURES_RTM))
		skip(tc, "this CPU has no RTM");
	if (!(tc->pmu->counter[tc->counter].events & BIT(EVENT_CYCLES)) ||
	    !add_watcher(tc, &watchers, BIT(tc->counter), tc->event))
		skip(tc, "instructions or cycles are not offered");
	if (tc->counter == CORRUPTED_COUNTER)
		expect_erratum(tc, ERRATUM_TSX_COUNTER_3);
	recode_watcher(tc, &watchers, 0, cycles);
	watchers_measure(tc, &watchers, &spin_loop, SHORT_LOOPS);
	expect_equal(tc, "cycles in a transaction, where there is none", watchers.gain[0], 0);
	if (tc->counter == CHECKPOINTED_COUNTER)
		check_checkpoint(tc, &watchers);
	if (!transactions_start(tc)) {
		fact(tc, "every transaction aborts before it starts");
		return;
	}
	detail(tc, "transactions that abort");
	recode_watcher(tc, &watchers, 0, cycles);
	watchers_measure(tc, &watchers, &transaction_loop, SHORT_LOOPS / 10);
	expect_at_least(tc, "cycles in a transaction", watchers.gain[0], 1);
	if (tc->counter == CHECKPOINTED_COUNTER) {
		recode_watcher(tc, &watchers, 0, cycles | EVTSEL_IN_TXCP);
		watchers_measure(tc, &watchers, &transaction_loop, SHORT_LOOPS / 10);
		measurement(tc, "left of 100 aborted transactions, with the checkpoint bit",
			    watchers.gain[0], "cycles");
	}
}
