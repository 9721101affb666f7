/* The SBI's function that finds and configures a counter. */
#include "tests/support/riscv/subject.h"

#define CONFIG_TEST(id, ...) RISCV_TEST(config, id, .topic = TOPIC_CONTROL, __VA_ARGS__)

/*
 * Places in a mask. Not 1: firmware that forgets the base would give the event to index 1, which no
 * call can free, and crash when that is read.
 */
#define OFFSETS	      (BIT(0) | BIT(2) | BIT(3))
#define ILLEGAL_EVENT SBI_FW_EVENT(SBI_FW_ILLEGAL_INSTRUCTION)

static struct sbi_reply try_config(struct test_case *tc, uint64_t base, uint64_t mask,
				   uint64_t flags, uint64_t event)
{
	case_detail(tc, "event %#lx, with base %lu, mask %#lx and flags %#lx", event, base, mask,
		    flags);
	return sbi_try(tc->pmu, SBI_CONFIG, base, mask, flags, event, 0);
}

static void expect_chosen(struct test_case *tc, struct sbi_reply reply, unsigned int n)
{
	expect_trap(tc, "the result of configuring", reply.error, SBI_SUCCESS);
	expect_equal(tc, "the counter that the firmware configured", reply.value, n);
}

static void expect_unsupported(struct test_case *tc, struct sbi_reply reply)
{
	expect_trap(tc, "the result of configuring where no counter fits", reply.error,
		    SBI_ERR_NOT_SUPPORTED);
}

static void expect_one_of(struct test_case *tc, unsigned int n, uint64_t event)
{
	struct sbi_reply reply = try_config(tc, n, 1, 0, event);

	if (reply.error == SBI_SUCCESS)
		expect_chosen(tc, reply, n);
	else
		expect_unsupported(tc, reply);
	riscv_reset(tc->pmu);
}

CONFIG_TEST(in_set, .rule = "Configure gives a counter of the set, or says that none fits",
	    .ground = GROUND_MANUAL, .covers = "kind:A2")
{
	const struct riscv *hart = riscv_of(tc->pmu);
	uint64_t counters = (hart->hardware & ~hart->programmable) |
			    (hart->programmable & -hart->programmable) |
			    (hart->firmware & -hart->firmware);

	for_each_bit(n, counters) {
		expect_one_of(tc, n, SBI_CYCLES);
		expect_one_of(tc, n, SBI_INSTRUCTIONS);
		expect_one_of(tc, n, SBI_BRANCHES);
		expect_one_of(tc, n, SBI_RAW_EVENT);
		expect_one_of(tc, n, SET_TIMER_EVENT);
	}
}

CONFIG_TEST(right_kind,
	    .rule = "A firmware event gets no hardware counter, a hardware event no firmware "
		    "counter, and cycle and instret no event but their own",
	    .ground = GROUND_MANUAL, .covers = "kind:D2")
{
	const struct riscv *hart = riscv_of(tc->pmu);

	if (hart->hardware)
		expect_unsupported(tc, try_config(tc, 0, hart->hardware, 0, SET_TIMER_EVENT));
	if (hart->firmware)
		expect_unsupported(tc, try_config(tc, 0, hart->firmware, 0, SBI_CACHE_MISSES));
	for_each_bit(n, hart->hardware & ~hart->programmable) {
		uint64_t own =
			BIT(hart->counter[n].number == CYCLE ? EVENT_CYCLES : EVENT_INSTRUCTIONS);

		case_detail(tc, "counter %u", n);
		expect_bits(tc, "other events that it was configured for (a bit for each)",
			    hart->counter[n].takes & ~own, 0);
	}
}

CONFIG_TEST(base, .rule = "Bit i of configure's mask stands for the counter at base + i",
	    .ground = GROUND_MANUAL)
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		subject_configure(tc, s, 0);
		for_each_bit(i, OFFSETS & low_bits(s->n + 1)) {
			riscv_reset(tc->pmu);
			expect_chosen(tc, try_config(tc, s->n - i, BIT(i), 0, s->event), s->n);
		}
	}
}

static void expect_not_given(struct test_case *tc, const struct subject *s, uint64_t base)
{
	struct sbi_reply reply = try_config(tc, base, BIT(s->n - base), 0, s->event);

	/* config.in_set judges a counter from outside the set. */
	if (reply.error != SBI_SUCCESS || reply.value == s->n)
		expect_trap(tc, "the result of configuring where the only counter runs",
			    reply.error, SBI_ERR_NOT_SUPPORTED);
}

static void try_running(struct test_case *tc, unsigned int kinds)
{
	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		subject_launch(tc, s, 0, 0);
		for_each_bit(i, OFFSETS & low_bits(s->n + 1))
			expect_not_given(tc, s, s->n - i);
		expect_not_given(tc, s, 0);
	}
}

CONFIG_TEST(running, .rule = "Configure does not give out a hardware counter that is started",
	    .ground = GROUND_MANUAL, .covers = "kind:C4", .after = "config.in_set")
{
	try_running(tc, KIND_HARDWARE);
}

CONFIG_TEST(running_firmware,
	    .rule = "Configure does not give out a firmware counter that is started",
	    .ground = GROUND_MANUAL, .covers = "kind:C4")
{
	try_running(tc, KIND_FIRMWARE);
}

static void expect_other(struct test_case *tc, const struct subject *busy,
			 const struct subject *idle)
{
	riscv_reset(tc->pmu);
	subject_configure(tc, idle, 0);
	riscv_reset(tc->pmu);
	subject_launch(tc, busy, 0, 0);
	expect_chosen(tc, try_config(tc, 0, BIT(busy->n) | BIT(idle->n), 0, idle->event), idle->n);
}

CONFIG_TEST(searches, .rule = "Configure passes over a started counter to one that is free",
	    .ground = GROUND_MANUAL)
{
	struct subjects pair = subjects_find(tc, KIND_PROGRAMMABLE);

	if (pair.count < 2 || count_bits(riscv_of(tc->pmu)->firmware) >= 2) {
		struct subjects own = subjects_of_firmware(tc, SET_TIMER_EVENT, ILLEGAL_EVENT);

		expect_other(tc, &own.item[0], &own.item[1]);
		expect_other(tc, &own.item[1], &own.item[0]);
	}
	for (unsigned int i = 0; pair.count == 2 && i < 2; i++)
		expect_other(tc, &pair.item[i], &pair.item[!i]);
}

/* The specification names no error for an event that is not one, so any will do. */
static void expect_refused(struct test_case *tc, uint64_t counters, uint64_t event)
{
	enum trap error;

	if (!counters)
		case_skip(tc, "the firmware has no counter of that kind");
	if (riscv_sbi_since(tc->pmu, 4))
		case_skip(tc, "an SBI after 3.0 may define more events");
	error = try_config(tc, 0, counters, 0, event).error;
	if (error != SBI_ERR_INVALID_PARAM)
		expect_trap(tc, "the result of configuring an event that does not exist", error,
			    SBI_ERR_NOT_SUPPORTED);
	else
		prefer_trap(tc, "the error for an event that does not exist", error,
			    SBI_ERR_NOT_SUPPORTED);
}

CONFIG_TEST(no_event, .rule = "No counter can be configured for event 0, which is no event",
	    .ground = GROUND_MANUAL, .covers = "kind:A4")
{
	expect_refused(tc, riscv_of(tc->pmu)->hardware, 0);
}

CONFIG_TEST(unknown_event,
	    .rule = "No counter can be configured for an undefined type or code of hardware event",
	    .ground = GROUND_MANUAL, .covers = "kind:A4")
{
	static const uint32_t events[] = {
		SBI_GENERAL_EVENTS,	   0x100 | SBI_CYCLES,	   SBI_CACHE_EVENT(7 << 3),
		SBI_CACHE_EVENT(0x1f),	   SBI_CACHE_EVENT(0x119), SBI_EVENT(4, SBI_CYCLES),
		SBI_EVENT(14, SBI_CYCLES),
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		expect_refused(tc, riscv_of(tc->pmu)->hardware, events[i]);
}

/* Only the first reserved code: firmware that accepts it may use it as an index. */
CONFIG_TEST(unknown_firmware_event,
	    .rule = "No counter can be configured for a reserved code of firmware event",
	    .ground = GROUND_MANUAL, .covers = "kind:A4")
{
	expect_refused(tc, riscv_of(tc->pmu)->firmware, SBI_FW_EVENT(SBI_FW_EVENTS));
}

CONFIG_TEST(wide_event, .rule = "Configure refuses an event with a bit set above its 20",
	    .ground = GROUND_NONE)
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE))
		expect_that(tc, "configuring fails",
			    try_config(tc, s->n, 1, 0, BIT(20) | s->event).error != SBI_SUCCESS);
}

CONFIG_TEST(skip_match, .rule = "With SKIP_MATCH, configure takes the first counter of the set",
	    .ground = GROUND_MANUAL)
{
	const struct riscv *hart = riscv_of(tc->pmu);

	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		uint64_t from_here = (hart->hardware | hart->firmware) & ~low_bits(s->n);

		subject_configure(tc, s, 0);
		expect_chosen(tc, try_config(tc, s->n, 1, CONFIG_SKIP_MATCH, s->event), s->n);
		expect_chosen(tc, try_config(tc, 0, from_here, CONFIG_SKIP_MATCH, s->event), s->n);
	}
}

CONFIG_TEST(skip_match_unused,
	    .rule = "SKIP_MATCH takes the counter unconditionally, even one that has no event yet",
	    .ground = GROUND_MANUAL)
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE | KIND_FIRMWARE)) {
		subject_configure(tc, s, 0);
		riscv_reset(tc->pmu);
		expect_chosen(tc, try_config(tc, s->n, 1, CONFIG_SKIP_MATCH, s->event), s->n);
	}
}

CONFIG_TEST(skip_match_event,
	    .rule = "SKIP_MATCH skips only the search: the counter gets the event of the call",
	    .ground = GROUND_MANUAL, .covers = "kind:C5", .after = "firmware.timer")
{
	struct subject s = subjects_need(tc, KIND_FIRMWARE).item[0];

	subject_configure(tc, &(struct subject){ s.n, ILLEGAL_EVENT, s.kind }, 0);
	expect_chosen(tc, try_config(tc, s.n, 1, CONFIG_SKIP_MATCH, s.event), s.n);
	subject_start(tc, &s, 0);
	subject_work(tc, &s);
	expect_equal(tc, "calls of set_timer counted by a counter that had another event before",
		     subject_read(tc, &s), TIMER_CALLS);
}
