/* PEBS: how many records there are, where they go and what they hold. */
#include "drivers/pmu/x86_64/lbr.h"
#include "tests/support/x86_64/steps.h"
#include "tests/x86_64/pebs/buffer.h"

#define MANUAL "Intel SDM vol. 3B, Processor Event-Based Sampling Facility"

/* Events that may pass between an overflow and the record that reloads the counter. */
#define ARMING_DELAY 48
#define LBR_ENTRIES  8

static void cause_events(struct test_case *tc, uint64_t events)
{
	do_job(tc, USER_JOB(events / events_per_loop(tc, &spin_loop)));
}

static void expect_periods(struct test_case *tc, uint64_t records, uint64_t events, uint64_t period)
{
	expect_between(tc, "records", records, events / (period + ARMING_DELAY), events / period);
}

#define PEBS_TEST(id, ...) TEST(pebs, id, .manual = MANUAL, .pmus = "intel", __VA_ARGS__)

PEBS_TEST(periods, .rule = "A counter writes one PEBS record for each period",
	  .covers = "kind:L2 kind:A5 peer:P1 peer:P9", .needs = CAN_STEP,
	  .after = "count.branches,overflow.wrap,overflow.sticky,control.enables")
{
	static const uint16_t periods[] = { 331, PERIOD, 2 * PERIOD + 1 };
	struct buffer *buffer = open_buffer(tc);

	for_each_bit(n, exact_counters(buffer)) {
		use_pebs_counter(tc, buffer, n);
		for (size_t which = 0; which < ARRAY_SIZE(periods); which++) {
			uint64_t period = periods[which], events = 4 * period + period * 3 / 4;

			detail(tc, "a period of %u", periods[which]);
			empty_buffer(tc, buffer, 32, 31);
			pebs_arm(&buffer->pebs, n, period, period);
			start_pebs(tc, buffer, BIT(n));
			cause_events(tc, events);
			stop_pebs(tc, buffer);
			/* The size of a record is another test's rule. */
			if (pebs_written(&buffer->pebs))
				buffer->record_size =
					MIN(MAX(record_at(buffer, 0).size, 1), ROOM / 32);
			expect_periods(tc, pebs_written(&buffer->pebs) / buffer->record_size,
				       events, period);
		}
	}
}

PEBS_TEST(records,
	  .rule = "A PEBS record names its counter and an address in the code that caused it",
	  .covers = "kind:L1 peer:P4 peer:P9", .needs = CAN_STEP, .after = "pebs.periods")
{
	struct buffer *buffer = open_buffer(tc);

	for_each_bit(n, buffer->counters) {
		struct pebs_record record;

		use_pebs_counter(tc, buffer, n);
		empty_buffer(tc, buffer, 4, 3);
		pebs_arm(&buffer->pebs, n, QUICK_PERIOD / 4, 0);
		write_one_record(tc, buffer);
		expect_equal(tc, "records", records_in(tc, buffer), 1);
		record = record_at(buffer, 0);
		expect_equal(tc, "the record's size, by its own account", record.size,
			     buffer->record_size);
		expect_bits(tc, "the counters that it names", record.counters & tc->pmu->usable,
			    BIT(n));
		if (is_retired_event(tc))
			expect_between(tc, "its address", record.pc, (uintptr_t)spin_loop.begin,
				       (uintptr_t)spin_loop.end);
	}
}

static void expect_no_branches(struct test_case *tc, const struct buffer *buffer)
{
	const uint64_t *end = (const uint64_t *)(buffer->bytes + buffer->record_size);

	for (const uint64_t *entry = end - LBR_ENTRIES * PEBS_LBR_ENTRY_WORDS; entry < end;
	     entry += PEBS_LBR_ENTRY_WORDS)
		expect_bits(tc, "an address in the LBR group, with the LBR empty and off",
			    entry[0] | entry[1], 0);
}

static void try_groups(struct test_case *tc, struct buffer *buffer, uint64_t chosen, bool adaptive)
{
	uint64_t groups = adaptive ? chosen : 0;
	struct pebs_record record;

	detail(tc, "groups 0x%lx, with the counter's adaptive bit %s", chosen,
	       adaptive ? "set" : "clear");
	buffer->record_size = pebs_record_size(&buffer->pebs, groups);
	empty_buffer(tc, buffer, 2 * KIB / buffer->record_size, 1);
	expect_pebs_write(tc, pebs_choose_groups(&buffer->pebs, chosen));
	pebs_arm(&buffer->pebs, tc->counter, QUICK_PERIOD / 4, 0);
	expect_pebs_write(tc, pebs_adapt(&buffer->pebs, tc->counter, adaptive));
	write_one_record(tc, buffer);
	expect_equal(tc, "bytes written", pebs_written(&buffer->pebs), buffer->record_size);
	record = record_at(buffer, 0);
	expect_equal(tc, "the record's size, by its own account", record.size, buffer->record_size);
	expect_bits(tc, "the groups that it says it holds", record.groups, groups);
	if (groups & PEBS_LBR)
		expect_no_branches(tc, buffer);
}

PEBS_TEST(groups,
	  .rule = "An adaptive record holds the groups that were chosen, and a basic one none",
	  .covers = "kind:L1 peer:P5 peer:P6 peer:P7 peer:P8 peer:P9", .needs = CAN_STEP,
	  .after = "pebs.records")
{
	struct buffer *buffer = open_buffer(tc);
	struct lbr lbr;

	if (!buffer->pebs.adaptive)
		skip(tc, "this PEBS has no adaptive records");
	if (!lbr_probe(&lbr, tc->pmu)) {
		lbr_prepare(&lbr);
		lbr_reset(&lbr);
	}
	for_each_bit(n, buffer->counters) {
		use_pebs_counter(tc, buffer, n);
		for (uint64_t groups = 0; groups <= PEBS_GROUPS; groups++) {
			uint64_t entries = groups & PEBS_LBR ? LBR_ENTRIES - 1 : 0;

			try_groups(tc, buffer, groups | field_put(PEBS_LAST_LBR_ENTRY, entries),
				   true);
			try_groups(tc, buffer, groups | field_put(PEBS_LAST_LBR_ENTRY, entries),
				   false);
		}
	}
}

PEBS_TEST(bounds, .rule = "PEBS writes nothing outside its buffer, also once that is full",
	  .covers = "kind:L2", .needs = CAN_STEP, .after = "pebs.records")
{
	const uint64_t room = 3;
	struct buffer *buffer = open_buffer(tc);

	for_each_bit(n, exact_counters(buffer)) {
		use_pebs_counter(tc, buffer, n);
		empty_buffer(tc, buffer, room, room - 1);
		pebs_arm(&buffer->pebs, n, QUICK_PERIOD, QUICK_PERIOD);
		start_pebs(tc, buffer, BIT(n));
		cause_events(tc, 2 * room * QUICK_PERIOD);
		stop_pebs(tc, buffer);
		expect_equal(tc, "bytes changed before the buffer", bytes_changed(buffer->before),
			     0);
		expect_equal(tc, "bytes changed past its end",
			     bytes_changed(buffer->bytes + buffer->size), 0);
		/* The manual asks for an end one byte past the last record. */
		expect_at_least(tc, "records in the full buffer", records_in(tc, buffer), room - 1);
	}
}

PEBS_TEST(threshold,
	  .rule = "The record that reaches the threshold sets status bit 62 and interrupts, "
		  "and no earlier one",
	  .covers = "kind:L2 peer:P2 peer:P3", .needs = CAN_STEP | CAN_INTERRUPT,
	  .each_delivery = true, .after = "pebs.records,sample.lvt_mask")
{
	struct buffer *buffer = open_buffer(tc);
	uint64_t interrupts = 0;

	intercept(tc, only_claim, NULL);
	for_each_bit(n, exact_counters(buffer)) {
		use_pebs_counter(tc, buffer, n);
		for (uint64_t threshold = 1; threshold <= 3; threshold += 2) {
			detail(tc, "a threshold of %u records", (unsigned int)threshold);
			empty_buffer(tc, buffer, 8, threshold);
			pmu_route(tc->pmu, tc->delivery);
			pebs_arm(&buffer->pebs, n, PERIOD, PERIOD);
			start_pebs(tc, buffer, BIT(n));
			cause_events(tc, threshold * PERIOD - PERIOD / 2);
			settle(tc);
			expect_equal(tc, "records", records_in(tc, buffer), threshold - 1);
			expect_bits(tc, "the buffer's status bit, below the threshold",
				    read_status(tc) & STATUS_OVF_BUF, 0);
			expect_equal(tc, "interrupts below the threshold",
				     tc->interrupts->taken - interrupts, 0);
			cause_events(tc, PERIOD);
			wait_for(tc, &tc->interrupts->taken, interrupts + 1);
			expect_equal(tc, "interrupts at the threshold",
				     tc->interrupts->taken - interrupts++, 1);
			expect_bits(tc, "the buffer's status bit, at the threshold",
				    read_status(tc) & STATUS_OVF_BUF, STATUS_OVF_BUF);
			stop_pebs(tc, buffer);
			expect_equal(tc, "records", records_in(tc, buffer), threshold);
		}
	}
}

PEBS_TEST(presets,
	  .rule = "A counter close to its wrap writes one record, beside intercepted "
		  "instructions too, and one at 0 none",
	  .covers = "kind:L2 peer:P10 peer:P2", .needs = CAN_STEP, .after = "pebs.records")
{
	static const uint8_t distances[] = { 0, 16, 2, 1 };
	struct buffer *buffer = open_buffer(tc);

	for_each_bit(n, buffer->counters) {
		use_pebs_counter(tc, buffer, n);
		for (size_t which = 0; which < ARRAY_SIZE(distances); which++) {
			detail(tc, "a preset of -%u", distances[which]);
			empty_buffer(tc, buffer, 4, 1);
			pebs_arm(&buffer->pebs, n, distances[which], 0);
			start_pebs(tc, buffer, BIT(n));
			/* A hypervisor writes no record for what it emulates, so native work
			 * follows. */
			do_job(tc, JOB(cpuid_loop, 24, LEVEL_USER));
			do_job(tc, USER_JOB(SHORT_LOOPS));
			stop_pebs(tc, buffer);
			expect_between(tc, "records", records_in(tc, buffer),
				       distances[which] && !tc->pmu->in_guest,
				       distances[which] != 0);
		}
	}
}

PEBS_TEST(together, .rule = "Several counters write their PEBS records into one buffer",
	  .covers = "kind:L2 peer:P9 peer:P4", .needs = CAN_STEP, .after = "pebs.records")
{
	const uint64_t loops = 3 * PERIOD;
	struct buffer *buffer = open_buffer(tc);
	uint64_t counters = exact_counters(buffer), named[COUNTER_LIMIT] = { 0 }, records;

	if (count_bits(counters) < 2)
		skip(tc, "only one counter has PEBS");
	empty_buffer(tc, buffer, 64, 63);
	for_each_bit(n, counters) {
		uint64_t period;

		use_pebs_counter(tc, buffer, n);
		/* Apart, so that two records seldom fall on one instruction. */
		period = (PERIOD + 37 * (n % FIRST_FIXED)) * events_per_loop(tc, &spin_loop);
		pebs_arm(&buffer->pebs, n, period - (n >= FIRST_FIXED) * period / 2, period);
	}
	start_pebs(tc, buffer, counters);
	do_job(tc, USER_JOB(loops));
	stop_pebs(tc, buffer);
	tc->counter = NO_COUNTER;
	records = records_in(tc, buffer);
	for (uint64_t at = 0; at < records; at++) {
		uint64_t causes = record_at(buffer, at).counters & tc->pmu->usable;

		expect_that(tc, "the record names counters that have PEBS on, and no other",
			    causes && !(causes & ~counters));
		for_each_bit(n, causes)
			named[n]++;
	}
	for_each_bit(n, counters) {
		use_pebs_counter(tc, buffer, n);
		expect_between(tc, "records that name the counter", named[n], 1,
			       buffer->pebs.format < 3 ? records : loops / PERIOD + 1);
	}
}

PEBS_TEST(switched_off, .rule = "No record follows the write that turns PEBS, or the counter, off",
	  .covers = "kind:L2 peer:P11", .needs = CAN_STEP, .after = "pebs.records")
{
	struct buffer *buffer = open_buffer(tc);

	for_each_bit(n, exact_counters(buffer)) {
		use_pebs_counter(tc, buffer, n);
		for (unsigned int pebs_first = 0; pebs_first < 2; pebs_first++) {
			detail(tc, "%s off first", pebs_first ? "PEBS" : "the global control");
			empty_buffer(tc, buffer, 8, 7);
			pebs_arm(&buffer->pebs, n, PERIOD, PERIOD);
			start_pebs(tc, buffer, BIT(n));
			cause_events(tc, PERIOD + PERIOD / 2);
			if (pebs_first)
				expect_pebs_write(tc, pebs_enable(&buffer->pebs, 0));
			else
				stop_counter(tc);
			cause_events(tc, 2 * PERIOD);
			stop_pebs(tc, buffer);
			expect_equal(tc, "records, after one period with both on",
				     records_in(tc, buffer), 1);
		}
	}
}
