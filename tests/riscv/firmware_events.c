/* Each firmware event counts what it names: traps, IPIs and remote fences. */
#include "arch/timer.h"
#include "kernel/runner/target.h"
#include "tests/support/riscv/subject.h"

#define FIRMWARE_TEST(id, ...)                                                               \
	RISCV_TEST(firmware, id, .topic = TOPIC_EVENTS, .manual = IN_SBI("firmware events"), \
		   __VA_ARGS__)
#define EVENT_TEST(id, ...) FIRMWARE_TEST(id, .after = "firmware.timer", __VA_ARGS__)
#define PAIR_TEST(id, ...)                                                           \
	FIRMWARE_TEST(id, .after = "firmware.other_fences", .scope = SCOPE_TOGETHER, \
		      .min_cpus = 2, __VA_ARGS__)

#define TIMES	       3
#define SLOW_FENCE     (50 * MILLISECOND)
#define ACCESS_LOAD    2
#define ACCESS_STORE   3
#define SENDING_EVENTS (BITS(SBI_FW_EVENTS - 1, SBI_FW_IPI_SENT) & 0x55555555)
#define FENCE_EVENTS   (SENDING_EVENTS & ~BIT(SBI_FW_IPI_SENT))

/* The functions of the RFENCE extension are not in the order of their events. */
static const struct {
	const char *name;
	uint8_t function;
} causes[SBI_FW_EVENTS] = {
	{ .name = "misaligned load" },
	{ .name = "misaligned store" },
	{ .name = "load that faults" },
	{ .name = "store that faults" },
	{ .name = "illegal instruction" },
	{ .name = "call of set_timer" },
	{ .name = "IPI" },
	[8] = { "remote FENCE.I", 0 },
	[10] = { "remote SFENCE.VMA", 1 },
	[12] = { "remote SFENCE.VMA with ASID", 2 },
	[14] = { "remote HFENCE.GVMA", 4 },
	[16] = { "remote HFENCE.GVMA with VMID", 3 },
	[18] = { "remote HFENCE.VVMA", 6 },
	[20] = { "remote HFENCE.VVMA with ASID", 5 },
};

/* Returns false if the firmware lacks the call, or has no memory of its own to fault on. */
static bool cause(struct test_case *tc, unsigned int code, uint64_t hart, unsigned int times)
{
	reg_t call =
		code == SBI_FW_IPI_SENT ? SBI_SEND_IPI : SBI_REMOTE_FENCE(causes[code].function);

	while (times--)
		if (code < SBI_FW_IPI_SENT
			    ? pmu_try_write(tc->pmu, HART_CAUSE(code), 0) != TRAP_NONE
			    : sbi_try(tc->pmu, call, 1, hart, 0, 0, 0).error != SBI_SUCCESS)
			return false;
	return true;
}

/* Returns false if the firmware does not offer the event. */
static bool launch(struct test_case *tc, struct subject *s, unsigned int code)
{
	*s = subjects_need(tc, KIND_FIRMWARE).item[0];
	s->event = SBI_FW_EVENT(code);
	subject_begin(tc, s);
	if (sbi_try(tc->pmu, SBI_CONFIG, 0, BIT(s->n), 0, s->event, 0).error != SBI_SUCCESS)
		return false;
	subject_start(tc, s, 0);
	return true;
}

/* The hart may need no trap, or the trap may be delegated past the firmware. */
EVENT_TEST(traps,
	   .rule = "A firmware counter of a kind of trap counts each such trap once, or none",
	   .ground = GROUND_MANUAL, .covers = "kind:D1")
{
	uint64_t offered = 0, counted = 0;
	struct subject s;

	for (unsigned int code = 0; code <= SBI_FW_ILLEGAL_INSTRUCTION; code++) {
		uint64_t count;

		if (!launch(tc, &s, code))
			continue;
		offered |= BIT(code);
		cause(tc, code, 0, TIMES);
		count = subject_read(tc, &s);
		subject_describe(tc, &s, causes[code].name);
		if (count)
			expect_equal(tc, "traps counted", count, TIMES);
		counted = with_bit(counted, code, count);
	}
	if (!offered)
		case_skip(tc, "the firmware offers no event for a trap");
	note_fact(tc, "of firmware events 0 to 4, the mask %#lx saw their traps", counted);
}

/* Counts each of `events`, while this hart does each of `others` that is not its cause. */
static void expect_unmoved(struct test_case *tc, uint64_t events, uint64_t others)
{
	uint64_t self = pmu_read(tc->pmu, HART_ID);
	bool offered = false;
	struct subject s;

	for_each_bit(code, events) {
		uint64_t own = BIT(code < SBI_FW_IPI_SENT ? code : code & ~1U);

		if (!launch(tc, &s, code))
			continue;
		offered = true;
		/* The store is made only where a load has been seen to fault. */
		if (code == ACCESS_LOAD)
			own |= BIT(ACCESS_STORE);
		for_each_bit(other, others & ~own) {
			cause(tc, other, self, 1);
			case_detail(tc, "firmware event %u, after one %s", code,
				    causes[other].name);
			expect_equal(tc, "events counted", subject_read(tc, &s), 0);
		}
	}
	if (!offered)
		case_skip(tc, "the firmware offers none of these events");
}

EVENT_TEST(other_traps,
	   .rule = "A firmware counter of traps, or of set_timer, counts no other trap or call",
	   .ground = GROUND_MANUAL, .covers = "kind:D8")
{
	expect_unmoved(tc, BITS(SBI_FW_SET_TIMER, 0), BITS(SBI_FW_IPI_SENT, 0));
}

EVENT_TEST(other_fences, .rule = "A firmware counter of one kind of remote fence counts no other",
	   .ground = GROUND_MANUAL, .covers = "kind:D8")
{
	expect_unmoved(tc, FENCE_EVENTS | FENCE_EVENTS << 1, SENDING_EVENTS);
}

EVENT_TEST(fence_is_no_ipi, .rule = "A remote fence is not counted as an IPI sent",
	   .ground = GROUND_NONE, .covers = "kind:D8")
{
	expect_unmoved(tc, BIT(SBI_FW_IPI_SENT), FENCE_EVENTS);
}

/* The events are named for requests to another hart, so one to the caller may go uncounted. */
EVENT_TEST(to_itself,
	   .rule = "An IPI or a remote fence that a hart sends to itself is counted as sent once, "
		   "or not at all",
	   .ground = GROUND_MANUAL, .covers = "kind:D1")
{
	uint64_t self = pmu_read(tc->pmu, HART_ID), counted = 0;
	bool tried = false;
	struct subject s;

	for_each_bit(code, SENDING_EVENTS) {
		uint64_t count;

		if (!launch(tc, &s, code) || !cause(tc, code, self, TIMES))
			continue;
		tried = true;
		count = subject_read(tc, &s);
		if (count)
			expect_equal(tc, "requests counted as sent", count, TIMES);
		counted = with_bit(counted, code, count);
	}
	if (!tried)
		case_skip(tc, "the firmware offers no event for IPIs or remote fences");
	note_fact(tc, "the firmware events in the mask %#lx count a hart's requests to itself",
		  counted);
}

static uint64_t next_hart(struct test_case *tc)
{
	uint64_t *harts = case_shared(tc);

	harts[tc->rank] = pmu_read(tc->pmu, HART_ID);
	case_barrier(tc);
	return harts[(tc->rank + 1) % tc->ranks];
}

static bool harts_take_turns(const struct test_case *tc)
{
	for_each_target(target)
		if (target->cpus_interfere && target->pmu[tc->cpu] == tc->pmu)
			return true;
	return false;
}

/*
 * The firmware spins until the other hart has done a fence. Where harts take turns, that can starve
 * those that come later for ever, so only the last sends fences.
 */
static bool send(struct test_case *tc, unsigned int code, uint64_t hart)
{
	if (code != SBI_FW_IPI_SENT && tc->rank != tc->ranks - 1 && harts_take_turns(tc))
		return false;
	for (unsigned int i = 0; i < TIMES; i++) {
		uint64_t began = clock_now();

		if (!cause(tc, code, hart, 1))
			return false;
		if (clock_now() - began > SLOW_FENCE)
			case_skip(tc, "a request took over 50 ms, as when harts share one thread");
	}
	return true;
}

PAIR_TEST(sent, .rule = "Each IPI and remote fence for another hart is counted once as sent",
	  .ground = GROUND_MANUAL, .covers = "kind:D1")
{
	uint64_t target = next_hart(tc);
	bool tried = false;
	struct subject s;

	for_each_bit(code, SENDING_EVENTS) {
		if (!launch(tc, &s, code) || !send(tc, code, target))
			continue;
		tried = true;
		subject_describe(tc, &s, causes[code].name);
		expect_equal(tc, "requests counted as sent", subject_read(tc, &s), TIMES);
	}
	if (!tried)
		case_skip(tc, "the firmware offers no event for IPIs or remote fences");
}

/* Requests may be merged on their way, and the barriers send IPIs too. */
PAIR_TEST(received, .rule = "IPIs and remote fences from another hart are counted as received",
	  .ground = GROUND_MANUAL, .covers = "kind:D1")
{
	uint64_t target = next_hart(tc);
	bool *sent = (bool *)((uint64_t *)case_shared(tc) + tc->ranks), tried = false;
	struct subject s;

	for_each_bit(code, SENDING_EVENTS) {
		bool offered = launch(tc, &s, code + 1);

		case_barrier(tc);
		sent[tc->rank] = send(tc, code, target);
		case_barrier(tc);
		if (!offered || !sent[(tc->rank + tc->ranks - 1) % tc->ranks])
			continue;
		tried = true;
		subject_describe(tc, &s, causes[code].name);
		/* The sender of an IPI does not wait for it to arrive. */
		if (!subject_read(tc, &s))
			case_sleep(tc, case_patience(tc) / 10, NULL, NULL);
		expect_between(tc, "requests counted as received", subject_read(tc, &s), 1,
			       code == SBI_FW_IPI_SENT ? UINT64_MAX : TIMES);
	}
	if (!tried)
		case_skip(tc, "the firmware offers no event for IPIs or remote fences");
}
