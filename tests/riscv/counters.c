/* What the hart's counters count, and how they read. */
#include "arch/timer.h"
#include "tests/support/riscv/subject.h"

#define COUNTER_TEST(id, ...) RISCV_TEST(counters, id, .topic = TOPIC_EVENTS, __VA_ARGS__)

#define NAP (5 * MILLISECOND)
#define WAKE_INSTRUCTIONS \
	20000 /* far more than a timer interrupt takes, with the firmware's part */

COUNTER_TEST(alive,
	     .rule = "Each hardware counter counts the steady events that firmware accepts on it",
	     .ground = GROUND_GROSS, .covers = "kind:A2 kind:A4")
{
	const struct riscv *hart = riscv_of(tc->pmu);

	subjects_need(tc, KIND_HARDWARE);
	for_each_bit(n, hart->hardware) {
		for_each_bit(id, hart->counter[n].takes & STEADY_EVENTS) {
			struct subject s = subject_on(tc, n);

			s.event = tc->pmu->code[id];
			subject_begin(tc, &s);
			subject_launch(tc, &s, 0, 0);
			subject_work(tc, &s);
			expect_at_least(tc, "events counted in a loop", subject_read(tc, &s), 1);
		}
	}
}

static void expect_instructions(struct test_case *tc, const struct subject *s, uint64_t flags,
				const struct job *job)
{
	uint64_t added = subject_added(tc, s, flags, job);
	uint64_t expected = (job->loops - 1) * job->work->instructions;
	const char *what = "instructions counted for the whole loop, minus those for one iteration";

	/* Without a filter, an interrupt of the firmware's may have been in every run. */
	expect_between(tc, what, added, expected - job->loops / 2, expected + job->loops / 2);
	prefer_equal(tc, what, added, expected);
}

COUNTER_TEST(instructions, .rule = "instret, and a counter of instructions, count what retires",
	     .ground = GROUND_MANUAL, .covers = "kind:D1", .after = "counters.alive")
{
	for_each_subject(s, tc, subjects_of_instructions(tc, KIND_HARDWARE))
		expect_instructions(tc, s, 0, KERNEL_JOB(SHORT_LOOPS));
}

COUNTER_TEST(same_event, .rule = "Two hardware counters with the same event both count it",
	     .ground = GROUND_GROSS, .covers = "kind:D4", .after = "counters.alive")
{
	const struct riscv *hart = riscv_of(tc->pmu);
	bool tried = false;

	for_each_subject(first, tc, subjects_need(tc, KIND_HARDWARE)) {
		struct subject second = { .event = first->event, .kind = KIND_PROGRAMMABLE };

		for_each_bit(n, hart->programmable & ~BIT(first->n))
			for_each_bit(id, hart->counter[n].takes)
				second.n = tc->pmu->code[id] == first->event ? n : second.n;
		if (!(hart->programmable & ~BIT(first->n) & BIT(second.n)))
			continue;
		tried = true;
		subject_launch(tc, first, CONFIG_MINH, 0);
		subject_launch(tc, &second, CONFIG_MINH, 0);
		subject_work(tc, first);
		subject_describe(tc, &second, "the second with that event");
		expect_at_least(tc, "events counted in a loop", subject_read(tc, &second), 1);
		subject_describe(tc, first, "the first with that event");
		expect_at_least(tc, "events counted in a loop", subject_read(tc, first), 1);
	}
	if (!tried)
		case_skip(tc, "the firmware accepts no steady event on two counters");
}

COUNTER_TEST(read_twice, .rule = "Reading a stopped counter does not change it",
	     .ground = GROUND_MANUAL, .covers = "kind:C3",
	     .after = "control.stopped,counters.alive")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		uint64_t first;

		subject_launch(tc, s, 0, 0);
		subject_work(tc, s);
		subject_stop(tc, s);
		first = subject_read(tc, s);
		expect_equal(tc, "the second read, against the first", subject_read(tc, s), first);
	}
}

COUNTER_TEST(width, .rule = "A hardware counter has as many bits as the firmware says",
	     .ground = GROUND_MANUAL, .covers = "kind:A3", .after = "sbi.counter_info,start.value")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE)) {
		uint64_t mask = subject_mask(tc, s), top = mask & ~(mask >> 2);

		subject_launch(tc, s, 0, top | ~mask);
		expect_bits(tc, "the two highest bits and all above, after a start with them set",
			    subject_read(tc, s) & ~(mask >> 2), top);
	}
}

static bool note_waking(void *context)
{
	++*(uint64_t *)context;
	return false;
}

/* WFI may end at any time, so the allowance is for each waking. */
COUNTER_TEST(asleep, .rule = "No instruction retires while the hart waits in WFI",
	     .ground = GROUND_MANUAL, .covers = "kind:D8", .scope = SCOPE_IN_TURN,
	     .after = "counters.instructions,isolate.counts")
{
	for_each_subject(s, tc, subjects_of_instructions(tc, KIND_HARDWARE)) {
		uint64_t wakings = 0;

		subject_launch(tc, s, 0, 0);
		case_sleep(tc, NAP, note_waking, &wakings);
		expect_at_most(tc, "instructions counted in a sleep of 5 ms", subject_read(tc, s),
			       wakings * WAKE_INSTRUCTIONS);
	}
}

COUNTER_TEST(cache_stops, .rule = "A counter of a cache event stays still while it is stopped",
	     .ground = GROUND_MANUAL, .covers = "kind:C1", .after = "counters.read_twice")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_CACHE)) {
		uint64_t count;

		subject_launch(tc, s, 0, 0);
		subject_work(tc, s);
		subject_stop(tc, s);
		count = subject_read(tc, s);
		if (!count)
			case_skip(tc, "no workload causes event %#lx", s->event);
		subject_work(tc, s);
		expect_equal(tc, "the count after more of the same work", subject_read(tc, s),
			     count);
	}
}

COUNTER_TEST(new_event, .rule = "A counter that is freed and configured again drops its old event",
	     .ground = GROUND_MANUAL, .covers = "kind:C5", .after = "counters.alive")
{
	struct subject cache = subjects_need(tc, KIND_CACHE).item[0];
	struct subject steady = subject_on(tc, cache.n);

	if (!steady.event)
		case_skip(tc, "the counter of the cache event takes no steady event");
	subject_launch(tc, &steady, 0, 0);
	subject_begin(tc, &cache);
	/* Even ones are accesses, which a loop's fetches and branches may well cause. */
	if (!(cache.event & 1))
		case_skip(tc, "the firmware offers no event for a miss");
	expect_at_most(tc, "misses counted in a loop that touches no memory",
		       subject_added(tc, &cache, 0, KERNEL_JOB(LONG_LOOPS)), LONG_LOOPS / 2);
}

/* Only a filter can leave the handler's own instructions out. */
static void try_trapping(struct test_case *tc, unsigned int kind, const char *workload)
{
	const struct workload *work = subject_find_workload(workload);

	if (!work)
		case_skip(tc, "needs a RISC-V hart, to run its trapping instructions");
	for_each_subject(s, tc, subjects_of_instructions(tc, kind)) {
		const uint64_t user_only = CONFIG_SINH | CONFIG_MINH;

		if (subject_added(tc, s, user_only, KERNEL_JOB(SHORT_LOOPS)) > SHORT_LOOPS)
			case_skip(tc, "counter %u cannot leave S-mode out", s->n);
		subject_describe(tc, s, workload);
		expect_instructions(tc, s, user_only, JOB(*work, SHORT_LOOPS / 10, LEVEL_USER));
	}
}

#define RETIRE_TEST(id, ...)                                                \
	RISCV_TEST(retire, id, .topic = TOPIC_EVENTS, .covers = "kind:D10", \
		   .manual = IN_ISA("Zicntr, and Smcntrpmf on changes of mode"), __VA_ARGS__)

RETIRE_TEST(ecall, .rule = "A programmable counter of U-mode's instructions counts no ECALL",
	    .ground = GROUND_MANUAL, .after = "counters.instructions")
{
	try_trapping(tc, KIND_PROGRAMMABLE, "ecall_loop");
}

RETIRE_TEST(ebreak, .rule = "A programmable counter of U-mode's instructions counts no EBREAK",
	    .ground = GROUND_MANUAL, .after = "retire.ecall")
{
	try_trapping(tc, KIND_PROGRAMMABLE, "ebreak_loop");
}

RETIRE_TEST(illegal,
	    .rule = "A programmable counter of U-mode's instructions counts no illegal instruction",
	    .ground = GROUND_MANUAL, .after = "retire.ecall")
{
	try_trapping(tc, KIND_PROGRAMMABLE, "illegal_loop");
}

RETIRE_TEST(instret, .rule = "instret counts no ECALL, EBREAK or illegal instruction of U-mode",
	    .ground = GROUND_MANUAL, .after = "retire.ecall")
{
	try_trapping(tc, KIND_FIXED, "ecall_loop");
	try_trapping(tc, KIND_FIXED, "ebreak_loop");
	try_trapping(tc, KIND_FIXED, "illegal_loop");
}
