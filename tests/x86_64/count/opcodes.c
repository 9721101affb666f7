/* Each class of opcode alone, so that a failure names the one that is miscounted. */
#include "tests/support/x86_64/opcodes.h"

#include "tests/support/sources.h"
#include "tests/support/x86_64/steps.h"

#define LOOPS	      16
#define TRIES	      5
#define FEATURES_SSE2 BIT(26)					  /* leaf 1 EDX */
#define FEATURES_V2   (BIT(9) | BIT(13) | BITS(20, 19) | BIT(23)) /* leaf 1 ECX */

static struct workload workload_of(const struct opcode *opcode, bool forced)
{
	const char *code = opcode_part(opcode, forced ? opcode->forced : opcode->plain);

	return (struct workload){
		.name = opcode_part(opcode, opcode->text),
		.instructions = opcode->instructions,
		.branches = opcode->branches,
		.conditional_branches = opcode->conditional_branches,
		/* A write of a control register comes with the read of its value. */
		.intercepts = opcode->flags & OPCODE_INTERCEPTED ? 2 : forced,
		.traits = WORK_KERNEL_ONLY | (opcode->flags & OPCODE_FAR ? WORK_FAR : 0),
		.begin = code,
		.end = code,
		.plain = code,
	};
}

/* Interrupts of a host and SMIs only add, so the least of a few runs is taken. */
static uint64_t least_during(struct test_case *tc, const struct workload *work, uint64_t enough)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int try = 0; try < TRIES && least > enough; try++) {
		uint64_t count = x86_count_during(tc, JOB(*work, LOOPS, LEVEL_KERNEL));

		least = MIN(least, count);
	}
	return least;
}

/* `overhead` is what the reads around a job add and, if `forced`, what its exits add. */
static void check_opcode(struct test_case *tc, const struct opcode *opcode, bool forced,
			 int64_t overhead)
{
	const struct workload work = workload_of(opcode, forced);
	const uint64_t truth = LOOPS * events_per_loop(tc, &work);
	bool exit_is_in_overhead = forced && !errata_overcount(tc->pmu, tc->event) &&
				   !(opcode->flags & OPCODE_INTERCEPTED);
	uint64_t excess = exit_is_in_overhead ? 0 : LOOPS * excess_per_loop(tc, &work);
	/* A miscounted opcode is wrong in each iteration, and an edge only once. */
	uint64_t least = truth - LOOPS / 2 + 1, most = truth + excess + LOOPS / 2 - 1;
	int64_t count;

	if (forced && errata_overcount(tc->pmu, tc->event))
		least -= MIN(least, excess);
	if ((opcode->flags & OPCODE_X87) && tc->event == EVENT_INSTRUCTIONS)
		most += LOOPS * (1 + opcode->instructions - opcodes[0].instructions);
	count = (int64_t)least_during(tc, &work, most + overhead) - overhead;
	case_detail(tc, "%s%s, in a loop that should count %u", work.name,
		    forced ? " under forced emulation" : "", (unsigned int)truth);
	if ((opcode->flags & OPCODE_LOOSE_KIND) && tc->event == EVENT_CONDITIONAL_BRANCHES)
		prefer_between(tc, "events in 16 iterations", MAX(count, 0), least, most);
	else
		expect_between(tc, "events in 16 iterations", MAX(count, 0), least, most);
}

static void check_opcodes(struct test_case *tc, uint64_t events, bool forced)
{
	const struct workload nop = workload_of(&opcodes[0], forced);
	unsigned int barred = forced ? OPCODE_UNEMULATED : 0;
	bool tested = false;

	if (!(cpuid_read(&hardware_io, CPUID_EDX(1)) & FEATURES_SSE2))
		barred |= OPCODE_SSE2;
	if (~cpuid_read(&hardware_io, CPUID_ECX(1)) & FEATURES_V2)
		barred |= OPCODE_SSE4;
	if ((uintptr_t)opcodes_end > UINT32_MAX)
		barred |= OPCODE_BELOW_4G;
	irq_mask();
	for_each_bit(event, events) {
		uint64_t able = tc->counters & pmu_counters_of(tc->pmu, event);
		int64_t overhead;

		if (!able)
			continue;
		tc->counter = random_bit(&tc->random, able);
		tc->event = event;
		select_event(tc, IN_KERNEL);
		start_counter(tc);
		overhead = (int64_t)(least_during(tc, &nop, 0) - LOOPS * events_per_loop(tc, &nop));
		for (const struct opcode *opcode = opcodes; opcode < opcodes_end; opcode++)
			if (!(opcode->flags & barred))
				check_opcode(tc, opcode, forced, overhead);
		stop_counter(tc);
		tested = true;
	}
	if (!tested)
		case_skip(tc, "no counter counts instructions or branches");
}

TEST(count, opcodes, .ground = GROUND_MANUAL,
     .rule = "An opcode of each class counts as one instruction, and as a branch only if it is one",
     .topic = TOPIC_EVENTS, .covers = "kind:D10 kind:D5", .pmus = "intel,amd,knc",
     .needs = CAN_STEP,
     .after = "count.branches,count.kernel_filter,count.classes,count.intercepted")
{
	check_opcodes(tc, RETIRED_EVENTS, false);
}

TEST(count, emulated_opcodes, .ground = GROUND_MANUAL,
     .rule = "An opcode of each class counts the same when a hypervisor emulates it",
     .topic = TOPIC_EVENTS, .covers = "kind:D5", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "count.opcodes,count.intercepted")
{
	if (x86_read_trap(tc, CPUID_EAX(0) | REG_FORCE) != TRAP_NONE)
		case_skip(tc, "needs KVM with force_emulation_prefix=1");
	/* KVM adds what it emulates to these two events only. */
	check_opcodes(tc, BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES), true);
}
