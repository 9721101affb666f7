/* The SBI's start and stop, on several counters at once. */
#include "tests/support/riscv/subject.h"

#define SET_TEST(area, id, ...) RISCV_TEST(area, id, .topic = TOPIC_CONTROL, __VA_ARGS__)

/* Two hardware counters, and a firmware counter if there is one. */
static struct subjects mixed_counters(struct test_case *tc)
{
	struct subjects list = subjects_pair(tc), own = subjects_find(tc, KIND_FIRMWARE);

	if (own.count &&
	    sbi_try(tc->pmu, SBI_CONFIG, 0, BIT(own.item->n), 0, own.item->event, 0).error ==
		    SBI_SUCCESS)
		list.item[list.count++] = own.item[0];
	riscv_reset(tc->pmu);
	for (unsigned int i = 0; i < list.count; i++)
		subject_configure(tc, &list.item[i], 0);
	return list;
}

/* Half of the calls have a base of 0, and the others that of their first counter. */
static void try_every_set(struct test_case *tc, reg_t call)
{
	struct subjects list = mixed_counters(tc);

	for (uint64_t chosen = 1; chosen < BIT(list.count); chosen++) {
		uint64_t set = 0, base;

		for_each_bit(i, chosen)
			set |= BIT(list.item[i].n);
		base = count_bits(set) % 2 && set ? lowest_bit(set) : 0;
		for (unsigned int i = 0; call == SBI_STOP && i < list.count; i++)
			subject_start(tc, &list.item[i], 0);
		case_detail(tc, "base %lu and mask %#lx", base, set >> base);
		expect_trap(tc, "the result of the call",
			    sbi_try(tc->pmu, call, base, set >> base, 0, 0).error, SBI_SUCCESS);
		for (unsigned int i = 0; i < list.count; i++) {
			bool runs = (call == SBI_START) == !!(chosen & BIT(i));

			case_detail(tc, "counter %u, after a call with base %lu and mask %#lx",
				    list.item[i].n, base, set >> base);
			expect_that(tc, runs ? "the counter runs" : "the counter is stopped",
				    subject_was_running(tc, &list.item[i]) == runs);
		}
	}
}

SET_TEST(start, sets, .rule = "A start starts every counter of its set, and no other",
	 .ground = GROUND_MANUAL, .covers = "kind:C4", .after = "stop.twice,firmware.timer")
{
	try_every_set(tc, SBI_START);
}

SET_TEST(stop, sets, .rule = "A stop stops every counter of its set, and no other",
	 .ground = GROUND_MANUAL, .covers = "kind:C4", .after = "stop.twice,firmware.timer")
{
	try_every_set(tc, SBI_STOP);
}

static void try_one_of_two_running(struct test_case *tc, reg_t call, enum trap expected)
{
	struct subjects pair = subjects_pair(tc);
	uint64_t set = BIT(pair.item[0].n) | BIT(pair.item[1].n);

	for_each_subject(running, tc, pair) {
		subject_configure(tc, &pair.item[0], 0);
		subject_configure(tc, &pair.item[1], 0);
		subject_start(tc, running, 0);
		case_detail(tc, "the set %#lx, of which only counter %u runs", set, running->n);
		expect_trap(tc, "the result of the call",
			    sbi_try(tc->pmu, call, 0, set, 0, 0).error, expected);
	}
}

SET_TEST(start, partly_started,
	 .rule = "A start gives ALREADY_STARTED if any counter of its set runs",
	 .ground = GROUND_MANUAL, .after = "start.twice")
{
	try_one_of_two_running(tc, SBI_START, SBI_ERR_ALREADY_STARTED);
}

SET_TEST(stop, partly_stopped,
	 .rule = "A stop gives ALREADY_STOPPED if any counter of its set is stopped",
	 .ground = GROUND_MANUAL, .after = "start.partly_started,stop.twice")
{
	try_one_of_two_running(tc, SBI_STOP, SBI_ERR_ALREADY_STOPPED);
}

SET_TEST(stop, reset_set, .rule = "A stop with RESET frees every counter of its set",
	 .ground = GROUND_MANUAL, .after = "stop.reset,stop.sets")
{
	struct subjects list = mixed_counters(tc);
	uint64_t set = 0;

	for (unsigned int i = 0; i < list.count; i++) {
		subject_start(tc, &list.item[i], 0);
		set |= BIT(list.item[i].n);
	}
	expect_trap(tc, "the result of the stop",
		    sbi_try(tc->pmu, SBI_STOP, 0, set, STOP_RESET).error, SBI_SUCCESS);
	for (const struct subject *s = list.item; s < list.item + list.count; s++) {
		subject_describe(tc, s, "after the stop");
		expect_trap(tc, "the result of configuring it again",
			    sbi_try(tc->pmu, SBI_CONFIG, 0, BIT(s->n), 0, s->event, 0).error,
			    SBI_SUCCESS);
	}
}
