/* The event number in PMEVTYPER: it reads back, and selects the event that PMCEID promises. */
#include "tests/support/armv8/sources.h"
#include "tests/support/edges.h"

#define UNASSIGNED_CODE 0xea
#define EVENT_LOOPS	64

static bool is_common(uint64_t code)
{
	return (code & ~(uint64_t)ARMV8_SECOND_RANGE) < ARMV8_COMMON_EVENTS;
}

/* Selects the event. Returns false if the number does not read back, which is legal for some. */
static bool select_code(struct test_case *tc, uint64_t code, unsigned int levels)
{
	const reg_t reg = PMEVTYPER_EL0(tc->counter);
	const uint64_t type = armv8_filter(tc->pmu, levels) | code;

	case_detail(tc, "event %#lx", code);
	pmu_write(tc->pmu, reg, type);
	if (is_common(code) || armv8_of(tc->pmu)->revision >= 8)
		expect_bits(tc, "PMEVTYPER_EL0, read back after a write", pmu_read(tc->pmu, reg),
			    type);
	return pmu_read(tc->pmu, reg) == type;
}

static uint64_t gain_of(struct test_case *tc, const struct job *job)
{
	write_value_of(tc, tc->counter, 0);
	do_job(tc, job);
	return read_value_of(tc, tc->counter);
}

ARMV8_TEST(events, read_back,
	   .rule = "Each common event number reads back from PMEVTYPER, whether or not "
		   "PMCEID lists it, and writing it does not change the counter's value",
	   .topic = TOPIC_REGISTERS, .ground = GROUND_MANUAL,
	   .covers = "kind:B1 peer:A5 peer:A6 peer:A7", EACH_EVENT_COUNTER)
{
	const unsigned int n = tc->counter;

	for_each_subset(code, (ARMV8_SECOND_RANGE | (ARMV8_COMMON_EVENTS - 1)) &
				      armv8_event_field(tc->pmu)) {
		uint64_t count = random_next(&tc->random) & counter_mask(tc, n);

		write_value_of(tc, n, count);
		select_code(tc, code, random_below(&tc->random, (IN_KERNEL | IN_USER) + 1));
		expect_bits(tc, "the counter's value", read_value_of(tc, n), count);
	}
	note_fact(tc, "event %#x, which is not a common event, %s", UNASSIGNED_CODE,
		  select_code(tc, UNASSIGNED_CODE, IN_USER) ? "reads back" : "does not read back");
}

static bool counts_increments(struct test_case *tc)
{
	const unsigned int n = tc->counter;

	for (uint64_t named = 0; named < 2; named++) {
		write_value_of(tc, n, 0);
		for (unsigned int i = 0; i < BURST; i++)
			pmu_write(tc->pmu, PMSWINC_EL0, named << n);
		if (read_value_of(tc, n) != named * BURST)
			return false;
	}
	return true;
}

static bool counts_instructions(struct test_case *tc)
{
	tc->event = EVENT_INSTRUCTIONS;

	const struct edge edge = edge_bound(tc, EDGE_LEVEL);

	for (uint64_t loops = EVENT_LOOPS; loops <= 4 * EVENT_LOOPS; loops *= 2) {
		int64_t beyond = gain_of(tc, JOB(branch_loop, loops, LEVEL_USER)) -
				 loops * branch_loop.instructions;

		if (beyond < edge.least || beyond > edge.most)
			return false;
	}
	return true;
}

static void judge_alias(struct test_case *tc, const char *what, bool promised, bool differs)
{
	if (promised)
		expect_that(tc, what, differs);
	else
		prefer_that(tc, what, differs);
}

/*
 * Outside the common events, a number may count anything before PMUv3p8. From then on it may still
 * be an event of this core that equals INST_RETIRED, though hardly one that equals SW_INCR.
 */
ARMV8_TEST(events, code_bits,
	   .rule = "Every implemented bit of the event number is decoded: a number that "
		   "differs from SW_INCR or INST_RETIRED in one bit does not count that "
		   "event",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:D3", EACH_EVENT_COUNTER,
	   .after = "events.read_back,swinc.named_only")
{
	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(tc->counter));
	for_each_bit(bit, armv8_event_field(tc->pmu)) {
		if (select_code(tc, ARMV8_SW_INCR ^ BIT(bit), IN_KERNEL))
			judge_alias(tc, "this event number does not count writes to PMSWINC",
				    is_common(BIT(bit)) || armv8_of(tc->pmu)->revision >= 8,
				    !counts_increments(tc));
		if (select_code(tc, ARMV8_INST_RETIRED ^ BIT(bit), IN_USER))
			judge_alias(tc, "this event number does not count retired instructions",
				    is_common(BIT(bit)), !counts_instructions(tc));
	}
}

ARMV8_TEST(events, unlisted,
	   .rule = "On a common event that PMCEID does not list, a running counter keeps its value",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:D3 kind:D8 peer:A7",
	   EACH_EVENT_COUNTER, .after = "events.code_bits")
{
	static const uint64_t known[] = { ARMV8_SW_INCR, ARMV8_INST_RETIRED, ARMV8_CPU_CYCLES };
	const unsigned int n = tc->counter;
	bool any = false;

	armv8_start_source(tc, n, BY_CYCLES, 0);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		for_each_bit(bit, armv8_event_field(tc->pmu)) {
			uint64_t code = known[i] ^ BIT(bit);

			if (!is_common(code) || armv8_has_event(tc->pmu, code))
				continue;
			select_code(tc, code, IN_KERNEL | IN_USER);
			write_value_of(tc, n, code);
			armv8_cause_events(tc, BY_CYCLES);
			expect_equal(tc, "the counter's value", read_value_of(tc, n), code);
			any = true;
		}
	if (!any)
		case_skip(tc, "PMCEID lists every common event that this test would try");
}

/* Events that the driver does not offer, but that any loop at EL0 must cause. */
static const uint16_t unavoidable[] = { ARMV8_EXC_TAKEN,	ARMV8_EXC_RETURN,
					ARMV8_PC_WRITE_RETIRED, ARMV8_BR_IMMED_RETIRED,
					ARMV8_INST_SPEC,	ARMV8_OP_RETIRED,
					ARMV8_OP_SPEC };

ARMV8_TEST(events, listed,
	   .rule = "An event that PMCEID lists counts under work that must cause it",
	   .topic = TOPIC_EVENTS, .ground = GROUND_MANUAL, .covers = "kind:A4", EACH_EVENT_COUNTER,
	   .after = "events.read_back")
{
	bool any = false;

	pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(tc->counter));
	for (size_t i = 0; i < ARRAY_SIZE(unavoidable); i++) {
		if (!armv8_has_event(tc->pmu, unavoidable[i]))
			continue;
		select_code(tc, unavoidable[i], IN_KERNEL | IN_USER);
		expect_at_least(tc, "events in a loop of branches at EL0",
				gain_of(tc, JOB(branch_loop, EVENT_LOOPS, LEVEL_USER)), 1);
		any = true;
	}
	if (!any)
		case_skip(tc, "PMCEID lists none of the exception, branch and operation "
			      "events that this test can cause");
}

ARMV8_TEST(events, overcount,
	   .rule = "Where an erratum lets branches add to INST_RETIRED, no instruction is lost",
	   .topic = TOPIC_EVENTS, .ground = GROUND_GROSS, .covers = "kind:D1", EACH_EVENT_COUNTER,
	   .after = "count.instructions")
{
	const uint64_t length = SHORT_LOOPS * branch_loop.instructions;

	if (!has_erratum(tc->pmu, ERRATUM_A53_INSTRUCTIONS) ||
	    !armv8_has_event(tc->pmu, ARMV8_INST_RETIRED))
		case_skip(tc, "only for a core with the erratum a53-instructions");
	tc->event = EVENT_INSTRUCTIONS;

	uint64_t added = armv8_instructions_added(tc->pmu, tc->counter, &branch_loop, SHORT_LOOPS);
	const struct edge edge = edge_bound(tc, EDGE_WINDOW);
	const uint64_t blur = edge.most - edge.least;

	expect_at_least(tc, "instructions that a longer loop adds", added, length - blur);
	expect_erratum(tc, ERRATUM_A53_INSTRUCTIONS);
	expect_at_most(tc, "instructions that a longer loop adds", added, length + blur);
}

/* Never exact: a core may split, merge or repeat accesses. */
ARMV8_TEST(events, memory_accesses,
	   .rule = "MEM_ACCESS counts at least the loads that ran, on all counters at once, "
		   "and only the counters that were preset near their limit overflow",
	   .topic = TOPIC_EVENTS, .ground = GROUND_PEER, .peer = "kvm-unit-tests, arm/pmu.c",
	   .covers = "peer:E5 peer:E6 peer:E7 peer:E8", .needs = CAN_FLAG,
	   .after = "width.overflow_bit")
{
	const uint64_t loads = EVENT_LOOPS * memory_loop.loads, counters = armv8_event_counters(tc);

	need_event_counter(tc);
	if (!armv8_has_event(tc->pmu, ARMV8_MEM_ACCESS))
		case_skip(tc, "PMCEID lists no MEM_ACCESS");
	for_each_bit(n, counters)
		pmu_write(tc->pmu, PMEVTYPER_EL0(n),
			  armv8_filter(tc->pmu, IN_USER) | ARMV8_MEM_ACCESS);
	pmu_write(tc->pmu, PMCNTENSET_EL0, counters);
	for (unsigned int pass = 0; pass < 8; pass++) {
		uint64_t near = counters & (pass < 2 ? -(uint64_t)pass : random_next(&tc->random));

		pmu_write(tc->pmu, PMOVSCLR_EL0, counters);
		for_each_bit(n, counters)
			write_value_of(tc, n, near & BIT(n) ? -BURST : 0);
		do_job(tc, JOB(memory_loop, EVENT_LOOPS, LEVEL_USER));
		for_each_bit(n, counters) {
			uint64_t accesses = read_value_of(tc, n) + (near & BIT(n) ? BURST : 0);

			tc->counter = n;
			expect_at_least(tc, "MEM_ACCESS events in a loop of loads and stores",
					accesses, loads);
			note_measurement(tc, "counted for 320 loads and stores", accesses,
					 "accesses");
		}
		expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc),
			    near);
	}
}
