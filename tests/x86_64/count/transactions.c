/* Intel's IN_TX and IN_TXCP event select bits, for TSX transactions. */
#include "arch/x86_64/workload_asm.h"
#include "tests/support/x86_64/counter_group.h"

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
	uint64_t features = x86_cpuid(tc->pmu, CPUID_EDX(7)), force_abort;

	if (features & FEATURES_ALWAYS_ABORT)
		return false;
	/* A hypervisor may pass the CPUID bit through without offering the MSR. */
	if (!(features & FEATURES_FORCE_ABORT) ||
	    pmu_try_read(tc->pmu, MSR_TSX_FORCE_ABORT, &force_abort) != TRAP_NONE)
		return true;
	return !(force_abort & BIT(0));
}

/* Outside a transaction there is nothing to roll back, with or without a period. */
static void check_checkpoint(struct test_case *tc, struct counter_group *group)
{
	const uint64_t instructions = SHORT_LOOPS * spin_loop.instructions;

	for (unsigned int sampling = 0; sampling < 2; sampling++) {
		case_detail(tc, "IN_TXCP set, %s a sampling period", sampling ? "with" : "without");
		arm_counter(tc, sampling ? 2 * instructions : 0);
		counter_group_set_code(tc, group, 0,
				       tc->pmu->code[EVENT_INSTRUCTIONS] | EVTSEL_IN_TXCP |
					       (sampling ? EVTSEL_INT : 0));
		counter_group_measure(tc, group, &spin_loop, SHORT_LOOPS);
		expect_count(tc, "instructions outside a transaction", group->delta[0],
			     job_events(tc, USER_JOB(SHORT_LOOPS)));
	}
	arm_counter(tc, 0);
}

TEST(count, transactions, .ground = GROUND_MANUAL,
     .rule = "With IN_TX a counter counts only inside transactions, and IN_TXCP "
	     "discards no events outside them",
     .manual = "Intel SDM vol. 3B, Performance Monitoring and Intel TSX",
     .covers = "kind:D7 peer:C23", .pmus = "intel", .needs = CAN_STEP,
     .each_counter_of = BIT(EVENT_BRANCHES), .after = "count.cycles,control.new_event")
{
	uint64_t cycles = tc->pmu->code[EVENT_CYCLES] | EVTSEL_IN_TX;
	struct counter_group group = { 0 };

	tc->event = EVENT_INSTRUCTIONS;
	if (!(x86_cpuid(tc->pmu, CPUID_EBX(7)) & FEATURES_RTM))
		case_skip(tc, "this CPU has no RTM");
	if (!(tc->pmu->counter[tc->counter].events & BIT(EVENT_CYCLES)) ||
	    !counter_group_add(tc, &group, BIT(tc->counter), tc->event))
		case_skip(tc, "this counter cannot count both instructions and cycles");
	if (tc->counter == CORRUPTED_COUNTER)
		expect_erratum(tc, ERRATUM_TSX_COUNTER_3);
	counter_group_set_code(tc, &group, 0, cycles);
	counter_group_measure(tc, &group, &spin_loop, SHORT_LOOPS);
	expect_equal(tc, "cycles counted with IN_TX in a loop that has no transaction",
		     group.delta[0], 0);
	if (tc->counter == CHECKPOINTED_COUNTER)
		check_checkpoint(tc, &group);
	if (!transactions_start(tc)) {
		note_fact(tc, "every transaction aborts before it starts");
		return;
	}
	case_detail(tc, "transactions that abort");
	counter_group_set_code(tc, &group, 0, cycles);
	counter_group_measure(tc, &group, &transaction_loop, SHORT_LOOPS / 10);
	expect_at_least(tc, "cycles counted with IN_TX in a loop of transactions", group.delta[0],
			1);
	if (tc->counter == CHECKPOINTED_COUNTER) {
		counter_group_set_code(tc, &group, 0, cycles | EVTSEL_IN_TXCP);
		counter_group_measure(tc, &group, &transaction_loop, SHORT_LOOPS / 10);
		note_measurement(tc,
				 "count that remains after 100 aborted transactions, with IN_TXCP",
				 group.delta[0], "cycles");
	}
}
