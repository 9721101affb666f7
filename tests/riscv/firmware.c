/* Firmware counters, and the functions that read them. */
#include "tests/support/riscv/subject.h"

#define FIRMWARE_TEST(id, ...)                          \
	RISCV_TEST(firmware, id, .topic = TOPIC_EVENTS, \
		   .manual = IN_SBI("firmware counters, and reading them"), __VA_ARGS__)

FIRMWARE_TEST(timer, .rule = "Each firmware counter counts each call of set_timer once",
	      .ground = GROUND_MANUAL, .covers = "kind:A4")
{
	subjects_need(tc, KIND_FIRMWARE);
	for_each_bit(n, riscv_of(tc->pmu)->firmware) {
		struct subject s = subject_on(tc, n);

		subject_begin(tc, &s);
		subject_launch(tc, &s, 0, 0);
		subject_work(tc, &s);
		expect_equal(tc, "calls of set_timer counted", subject_read(tc, &s), TIMER_CALLS);
	}
}

FIRMWARE_TEST(same_event, .rule = "Two firmware counters with the same event both count it",
	      .ground = GROUND_MANUAL, .covers = "kind:D4",
	      .after = "firmware.own_value,firmware.timer")
{
	struct subjects pair = subjects_of_firmware(tc, SET_TIMER_EVENT, SET_TIMER_EVENT);

	for (unsigned int i = 0; i < 2; i++) {
		subject_describe(tc, &pair.item[i], "one of two with that event");
		subject_launch(tc, &pair.item[i], 0, 0);
	}
	subject_work(tc, pair.item);
	for (unsigned int i = 0; i < 2; i++) {
		subject_describe(tc, &pair.item[i], "one of two with that event");
		expect_equal(tc, "calls of set_timer counted", subject_read(tc, &pair.item[i]),
			     TIMER_CALLS);
	}
}

FIRMWARE_TEST(own_value,
	      .rule = "Two firmware counters with the same event each have their own count",
	      .ground = GROUND_MANUAL, .covers = "kind:B2",
	      .after = "start.resumes_firmware,start.value_firmware")
{
	struct subjects pair = subjects_of_firmware(tc, SET_TIMER_EVENT, SET_TIMER_EVENT);
	const struct subject *first = &pair.item[0], *second = &pair.item[1];

	subject_launch(tc, first, 0, subject_mark(tc, first, 1));
	subject_stop(tc, first);
	subject_launch(tc, second, 0, 0);
	subject_work(tc, second);
	subject_describe(tc, first, "stopped while another with that event ran from 0");
	expect_equal(tc, "its count", subject_read(tc, first), subject_mark(tc, first, 1));
}

FIRMWARE_TEST(width, .rule = "All firmware counters have the same number of bits, and wrap to 0",
	      .ground = GROUND_MANUAL, .covers = "kind:A3", .after = "firmware.timer")
{
	uint64_t bits = 0;

	for_each_subject(s, tc, subjects_of_firmware(tc, SET_TIMER_EVENT, SET_TIMER_EVENT)) {
		subject_launch(tc, s, 0, UINT64_MAX);
		if (!bits)
			bits = subject_read(tc, s);
		expect_bits(tc, "the count after a start with all ones", subject_read(tc, s),
			    low_bits(bit_length(bits | 1)));
		subject_work(tc, s);
		expect_equal(tc, "the count after the wrap", subject_read(tc, s), TIMER_CALLS - 1);
	}
	note_fact(tc, "firmware counters have %u bits", bit_length(bits));
}

static void expect_unreadable(struct test_case *tc, reg_t call, uint64_t index)
{
	case_detail(tc, "index %#lx, with %lu counters", index, riscv_of(tc->pmu)->indexes);
	expect_trap(tc, "the result of reading what is no firmware counter",
		    sbi_try(tc->pmu, call, index).error, SBI_ERR_INVALID_PARAM);
}

static void try_hardware(struct test_case *tc, reg_t call)
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE)) {
		subject_launch(tc, s, 0, 0);
		expect_unreadable(tc, call, s->n);
	}
}

/* No index far past the end: firmware that fails to check it would read there. */
static void try_missing(struct test_case *tc, reg_t call)
{
	const struct riscv *hart = riscv_of(tc->pmu);
	unsigned int hole = lowest_bit(~(hart->hardware | hart->firmware));

	if (hole < MIN(hart->indexes, COUNTER_LIMIT))
		expect_unreadable(tc, call, hole);
	expect_unreadable(tc, call, hart->indexes);
}

FIRMWARE_TEST(read_hardware, .rule = "Reading a firmware counter fails for a hardware counter",
	      .ground = GROUND_MANUAL)
{
	try_hardware(tc, SBI_FW_READ);
}

FIRMWARE_TEST(read_missing, .rule = "Reading a firmware counter fails for an index that has none",
	      .ground = GROUND_MANUAL, .covers = "kind:B7")
{
	try_missing(tc, SBI_FW_READ);
}

FIRMWARE_TEST(read_wide_index,
	      .rule = "All 64 bits of the index count when a firmware counter is read",
	      .ground = GROUND_MANUAL)
{
	for_each_subject(s, tc, subjects_need(tc, KIND_FIRMWARE)) {
		subject_launch(tc, s, 0, 0);
		expect_unreadable(tc, SBI_FW_READ, BIT(32) | s->n);
	}
}

static void need_high_half(struct test_case *tc)
{
	if (!riscv_sbi_since(tc->pmu, 2))
		case_skip(tc, "reading the high half needs SBI 2.0");
}

FIRMWARE_TEST(read_high,
	      .rule = "On RV64, reading a firmware counter's high half succeeds and gives 0",
	      .ground = GROUND_MANUAL)
{
	need_high_half(tc);
	for_each_subject(s, tc, subjects_need(tc, KIND_FIRMWARE)) {
		struct sbi_reply reply;

		subject_launch(tc, s, 0, BITS(40, 30));
		reply = sbi_try(tc->pmu, SBI_FW_READ_HI, s->n);
		expect_trap(tc, "the result of reading the high half", reply.error, SBI_SUCCESS);
		expect_bits(tc, "the high half", reply.value, 0);
	}
}

FIRMWARE_TEST(
	read_high_refused,
	.rule = "Reading a firmware counter's high half fails for a hardware or missing counter",
	.ground = GROUND_MANUAL, .after = "firmware.read_hardware,firmware.read_missing")
{
	need_high_half(tc);
	try_missing(tc, SBI_FW_READ_HI);
	try_hardware(tc, SBI_FW_READ_HI);
}
