/* The page in which a stop saves counts and overflows, and from which a start loads counts. */
#include "tests/support/riscv/wrap.h"

#define PAGE_TEST(id, ...)                               \
	RISCV_TEST(snapshot, id, .topic = TOPIC_CONTROL, \
		   .manual = IN_SBI("the snapshot shared memory"), __VA_ARGS__)
#define SNAPSHOT_TEST(id, ...) PAGE_TEST(id, .feature = "snapshot", __VA_ARGS__)

#define SNAPSHOT_SIZE 4096
#define FILLER	      0x5a5a5a5a5a5a5a5a
#define SLOTS	      4 /* those that the tests use */
#define ALL_KINDS     (KIND_HARDWARE | KIND_FIRMWARE)

static enum trap try_page(struct test_case *tc, uint64_t low, uint64_t high, uint64_t flags)
{
	return sbi_try(tc->pmu, SBI_SET_SNAPSHOT, low, high, flags).error;
}

static uint64_t word(struct test_case *tc, unsigned int offset)
{
	return pmu_read(tc->pmu, SBI_MEMORY(offset));
}

/* The bitmap and the first values. */
static void fill(struct test_case *tc, unsigned int page, uint64_t value)
{
	for (unsigned int offset = 0; offset < SNAPSHOT_VALUE(SLOTS); offset += sizeof(uint64_t))
		pmu_write(tc->pmu, SBI_MEMORY(page + offset), value);
}

static void expect_filler(struct test_case *tc, const char *what, unsigned int from)
{
	for (unsigned int offset = from; offset < SNAPSHOT_VALUE(SLOTS); offset += sizeof(uint64_t))
		expect_bits(tc, what, word(tc, offset), FILLER);
}

static void set_page(struct test_case *tc, unsigned int page, uint64_t value)
{
	expect_trap(tc, "the result of setting the page", try_page(tc, SBI_ADDRESS_OF(page), 0, 0),
		    SBI_SUCCESS);
	fill(tc, page, value);
}

/* Where it can, a call puts the counter in a slot that is neither 0 nor its index. */
static unsigned int slot_of(const struct subject *s)
{
	return s->n > 1;
}

static enum trap try_on(struct test_case *tc, reg_t call, const struct subject *s, uint64_t flags)
{
	return sbi_try(tc->pmu, call, s->n - slot_of(s), BIT(slot_of(s)), flags, 0).error;
}

static void save(struct test_case *tc, const struct subject *s, uint64_t flags)
{
	expect_trap(tc, "the result of a stop with TAKE_SNAPSHOT",
		    try_on(tc, SBI_STOP, s, STOP_SNAPSHOT | flags), SBI_SUCCESS);
}

static void expect_no_page(struct test_case *tc, const struct subject *s)
{
	subject_configure(tc, s, 0);
	expect_trap(tc, "the result of a start with INIT_SNAPSHOT and no page",
		    try_on(tc, SBI_START, s, START_SNAPSHOT), SBI_ERR_NO_SHMEM);
	subject_start(tc, s, 0);
	expect_trap(tc, "the result of a stop with TAKE_SNAPSHOT and no page",
		    try_on(tc, SBI_STOP, s, STOP_SNAPSHOT), SBI_ERR_NO_SHMEM);
}

PAGE_TEST(no_page, .rule = "From SBI 2.0, a snapshot flag gives NO_SHMEM while no page is set",
	  .ground = GROUND_MANUAL)
{
	if (!riscv_sbi_since(tc->pmu, 2))
		case_skip(tc, "the snapshot flags need SBI 2.0");
	for_each_subject(s, tc, subjects_need(tc, ALL_KINDS))
		expect_no_page(tc, s);
}

SNAPSHOT_TEST(removed, .rule = "An address of all ones removes the snapshot page",
	      .ground = GROUND_MANUAL, .after = "snapshot.no_page")
{
	set_page(tc, 0, 0);
	expect_trap(tc, "the result of removing the page", try_page(tc, UINT64_MAX, UINT64_MAX, 0),
		    SBI_SUCCESS);
	expect_no_page(tc, subjects_need(tc, ALL_KINDS).item);
}

SNAPSHOT_TEST(alignment, .rule = "A snapshot page that is not aligned to 4096 bytes is refused",
	      .ground = GROUND_MANUAL)
{
	for_each_bit(bit, BIT(3) | BIT(11)) {
		case_detail(tc, "%lu bytes into a page", BIT(bit));
		expect_trap(tc, "the result of setting a misaligned page",
			    try_page(tc, SBI_ADDRESS_OF(BIT(bit)), 0, 0), SBI_ERR_INVALID_PARAM);
	}
}

SNAPSHOT_TEST(reserved_flags, .rule = "Setting the snapshot page with any flag is refused",
	      .ground = GROUND_MANUAL, .covers = "kind:B5")
{
	for_each_bit(flag, BIT(0) | BIT(32))
		expect_trap(tc, "the result of setting the page with a flag",
			    try_page(tc, SBI_ADDRESS_OF(0), 0, BIT(flag)), SBI_ERR_INVALID_PARAM);
}

SNAPSHOT_TEST(high_address, .rule = "A snapshot page above 2^64 is refused",
	      .ground = GROUND_MANUAL)
{
	subject_expect_bad_address(tc, try_page(tc, SBI_ADDRESS_OF(0), 1, 0));
	subject_expect_bad_address(tc, try_page(tc, SBI_ADDRESS_OF(0), UINT64_MAX, 0));
}

static void try_saving(struct test_case *tc, unsigned int kinds, uint64_t flags)
{
	for_each_subject(s, tc, subjects_need(tc, kinds)) {
		uint64_t mark = subject_mark(tc, s, 1);

		set_page(tc, 0, 0);
		subject_launch(tc, s, 0, mark);
		subject_work(tc, s);
		save(tc, s, flags);
		expect_between(tc, "the saved count, at the counter's place relative to the base",
			       word(tc, SNAPSHOT_VALUE(slot_of(s))),
			       mark + (s->kind == KIND_FIRMWARE ? TIMER_CALLS : 1),
			       mark + mark / 2);
	}
}

SNAPSHOT_TEST(saves, .rule = "A stop with TAKE_SNAPSHOT saves a hardware counter's count",
	      .ground = GROUND_MANUAL, .after = "start.value")
{
	try_saving(tc, KIND_HARDWARE, 0);
}

SNAPSHOT_TEST(saves_firmware, .rule = "A stop with TAKE_SNAPSHOT saves a firmware counter's count",
	      .ground = GROUND_MANUAL, .after = "firmware.timer")
{
	try_saving(tc, KIND_FIRMWARE, 0);
}

SNAPSHOT_TEST(with_reset, .rule = "A stop with both TAKE_SNAPSHOT and RESET saves the count",
	      .ground = GROUND_MANUAL, .after = "snapshot.saves,snapshot.saves_firmware")
{
	try_saving(tc, ALL_KINDS, STOP_RESET);
}

SNAPSHOT_TEST(same_as_read, .rule = "The saved count is the one that the stopped counter reads",
	      .ground = GROUND_MANUAL, .covers = "kind:B3",
	      .after = "snapshot.saves,counters.read_twice")
{
	for_each_subject(s, tc, subjects_need(tc, ALL_KINDS)) {
		set_page(tc, 0, 0);
		subject_launch(tc, s, 0, 0);
		subject_work(tc, s);
		save(tc, s, 0);
		expect_equal(tc, "the count that is read", subject_read(tc, s),
			     word(tc, SNAPSHOT_VALUE(slot_of(s))));
	}
}

SNAPSHOT_TEST(loads, .rule = "A start with INIT_SNAPSHOT loads the count from the page",
	      .ground = GROUND_MANUAL, .after = "start.value")
{
	for_each_subject(s, tc, subjects_need(tc, ALL_KINDS)) {
		set_page(tc, 0, subject_mark(tc, s, 1));
		pmu_write(tc->pmu, SBI_MEMORY(SNAPSHOT_VALUE(slot_of(s))), subject_mark(tc, s, 2));
		subject_configure(tc, s, 0);
		expect_trap(tc, "the result of a start with INIT_SNAPSHOT",
			    try_on(tc, SBI_START, s, START_SNAPSHOT), SBI_SUCCESS);
		subject_expect_mark(tc, s, "the count after the start", subject_read(tc, s), 2);
	}
}

SNAPSHOT_TEST(sets, .rule = "One call loads, and one saves, each counter of a set in its own place",
	      .ground = GROUND_MANUAL, .after = "snapshot.loads,snapshot.saves")
{
	struct subjects pair = subjects_pair(tc);
	unsigned int base = pair.item[0].n, slots[] = { 0, pair.item[1].n - base };
	uint64_t mask = 1 | BIT(slots[1]);

	set_page(tc, 0, 0);
	for (unsigned int i = 0; i < 2; i++) {
		subject_configure(tc, &pair.item[i], 0);
		pmu_write(tc->pmu, SBI_MEMORY(SNAPSHOT_VALUE(slots[i])),
			  subject_mark(tc, &pair.item[i], 1 + i));
	}
	sbi_do(tc->pmu, SBI_START, base, mask, START_SNAPSHOT, 0);
	for (unsigned int i = 0; i < 2; i++)
		pmu_write(tc->pmu, SBI_MEMORY(SNAPSHOT_VALUE(slots[i])), 0);
	sbi_do(tc->pmu, SBI_STOP, base, mask, STOP_SNAPSHOT);
	for (unsigned int i = 0; i < 2; i++) {
		subject_describe(tc, &pair.item[i], "one of two in the set");
		subject_expect_mark(tc, &pair.item[i], "the saved count",
				    word(tc, SNAPSHOT_VALUE(slots[i])), 1 + i);
	}
}

SNAPSHOT_TEST(others_kept, .rule = "A stop leaves the page's values for other counters alone",
	      .ground = GROUND_MANUAL, .covers = "kind:B2")
{
	for_each_subject(s, tc, subjects_need(tc, ALL_KINDS)) {
		set_page(tc, 0, FILLER);
		subject_launch(tc, s, 0, 0);
		save(tc, s, 0);
		expect_filler(tc, "the value of a counter that was not in the set",
			      SNAPSHOT_VALUE(slot_of(s) + 1));
	}
}

SNAPSHOT_TEST(untouched, .rule = "Only a stop with TAKE_SNAPSHOT writes to the page",
	      .ground = GROUND_MANUAL, .covers = "kind:B2")
{
	for_each_subject(s, tc, subjects_need(tc, ALL_KINDS)) {
		set_page(tc, 0, FILLER);
		subject_launch(tc, s, 0, 0);
		subject_stop(tc, s);
		expect_trap(tc, "the result of a start with INIT_SNAPSHOT",
			    try_on(tc, SBI_START, s, START_SNAPSHOT), SBI_SUCCESS);
		sbi_release(tc->pmu, s->n);
		expect_filler(tc, "a word of the page, after calls that may not write it", 0);
	}
}

/* The specification forbids it "once configured", which may or may not include this call. */
SNAPSHOT_TEST(set_untouched, .rule = "Setting the snapshot page does not write to it",
	      .ground = GROUND_NONE)
{
	fill(tc, 0, FILLER);
	sbi_do(tc->pmu, SBI_SET_SNAPSHOT, SBI_ADDRESS_OF(0), 0, 0);
	expect_filler(tc, "a word of the page, just after it was set", 0);
}

SNAPSHOT_TEST(moved, .rule = "After another snapshot page is set, a stop writes only to that one",
	      .ground = GROUND_MANUAL, .after = "snapshot.saves")
{
	struct subject s = subjects_need(tc, ALL_KINDS).item[0];

	set_page(tc, 0, FILLER);
	set_page(tc, SNAPSHOT_SIZE, 0);
	subject_launch(tc, &s, 0, subject_mark(tc, &s, 1));
	save(tc, &s, 0);
	expect_filler(tc, "a word of the earlier page", 0);
	subject_expect_mark(tc, &s, "the saved count in the later page",
			    word(tc, SNAPSHOT_SIZE + SNAPSHOT_VALUE(slot_of(&s))), 1);
}

SNAPSHOT_TEST(both_flags, .rule = "A start with both SET_INIT_VALUE and INIT_SNAPSHOT is refused",
	      .ground = GROUND_NONE)
{
	struct subject s = subjects_need(tc, ALL_KINDS).item[0];

	set_page(tc, 0, 0);
	subject_configure(tc, &s, 0);
	expect_trap(tc, "the result of a start with two flags that exclude each other",
		    try_on(tc, SBI_START, &s, START_SET_VALUE | START_SNAPSHOT),
		    SBI_ERR_INVALID_PARAM);
}

static void expect_bitmap(struct test_case *tc, const struct subject *s, bool overflowed)
{
	expect_bits(tc, "the counter's bit in the page's bitmap of overflows",
		    word(tc, SNAPSHOT_OVERFLOWS) & BIT(slot_of(s)),
		    overflowed ? BIT(slot_of(s)) : 0);
}

SNAPSHOT_TEST(no_overflow,
	      .rule = "A stop clears the bitmap's bit of a counter that has not wrapped",
	      .ground = GROUND_MANUAL, .covers = "kind:E2")
{
	for_each_subject(s, tc, subjects_need(tc, ALL_KINDS)) {
		set_page(tc, 0, UINT64_MAX);
		subject_launch(tc, s, 0, subject_mark(tc, s, 1));
		save(tc, s, 0);
		expect_bitmap(tc, s, false);
	}
}

static void overflow_and_save(struct test_case *tc, const struct subject *s, uint64_t flags)
{
	set_page(tc, 0, 0);
	subject_configure(tc, s, 0);
	wrap_now(tc, s);
	wrap_expect_overflow(tc, s);
	save(tc, s, flags);
	expect_bitmap(tc, s, true);
}

SNAPSHOT_TEST(overflow, .rule = "A stop sets the bitmap's bit of a counter that has overflowed",
	      .ground = GROUND_MANUAL, .covers = "kind:E1", .after = "of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc))
		overflow_and_save(tc, s, 0);
}

SNAPSHOT_TEST(overflow_with_reset, .rule = "A stop with RESET still reports the counter's overflow",
	      .ground = GROUND_MANUAL, .covers = "kind:E3", .after = "snapshot.overflow")
{
	for_each_subject(s, tc, wrap_subjects(tc))
		overflow_and_save(tc, s, STOP_RESET);
}

SNAPSHOT_TEST(old_overflow,
	      .rule = "The bitmap does not show an overflow from before the counter's last start",
	      .ground = GROUND_MANUAL, .covers = "kind:E2", .after = "snapshot.overflow")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		overflow_and_save(tc, s, 0);
		pmu_write(tc->pmu, CSR_CLEAR(SIP), LCOFI);
		fill(tc, 0, 0);
		subject_start(tc, s, subject_mark(tc, s, 1));
		subject_describe(tc, s, "started again far from its wrap");
		save(tc, s, 0);
		expect_bitmap(tc, s, false);
	}
}
