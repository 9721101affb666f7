/* PEBS: how many records there are, where they go and what they hold. */
#include "drivers/pmu/x86_64/lbr.h"
#include "tests/support/x86_64/steps.h"
#include "tests/x86_64/pebs/buffer.h"

#define MANUAL "Intel SDM vol. 3B, Processor Event-Based Sampling Facility"

#define LBR_ENTRIES 8

static void cause_events(struct test_case *tc, uint64_t events)
{
	do_job(tc, USER_JOB(events / events_per_loop(tc, &spin_loop)));
}

static void expect_periods(struct test_case *tc, uint64_t records, uint64_t events, uint64_t period)
{
	/* Some events pass between an overflow and the record that reloads the counter. */
	expect_between(tc, "PEBS records written", records, events / (period + period / 6),
		       events / period);
}

#define PEBS_TEST(id, ...) TEST(pebs, id, .manual = MANUAL, .pmus = "intel", __VA_ARGS__)

PEBS_TEST(periods, .ground = GROUND_MANUAL,
	  .rule = "A counter writes one PEBS record for each period",
	  .covers = "kind:L2 kind:A5 peer:P1 peer:P9", .needs = CAN_STEP, .each_counter = true,
	  .after = "count.branches,overflow.wrap,overflow.sticky,control.enables")
{
	static const uint16_t periods[] = { 331, PERIOD, 2 * PERIOD + 1 };
	struct pebs_buffer *buffer = pebs_buffer_open(tc);
	const unsigned int n = tc->counter;

	if (!(pebs_buffer_exact_counters(buffer) & BIT(n)))
		case_skip(tc, "this counter has no PEBS event with an exact count");
	pebs_buffer_use_counter(tc, buffer, n);
	for (size_t which = 0; which < ARRAY_SIZE(periods); which++) {
		uint64_t period = periods[which], events = 4 * period + period * 3 / 4;

		case_detail(tc, "a period of %u", periods[which]);
		pebs_buffer_reset(tc, buffer, 32, 31);
		pebs_arm(&buffer->pebs, n, period, period);
		pebs_buffer_start(tc, buffer, BIT(n));
		cause_events(tc, events);
		pebs_buffer_stop(tc, buffer);
		/* pebs.records checks the size of a record, so accept any size here. */
		if (pebs_written(&buffer->pebs))
			buffer->record_size = MIN(MAX(pebs_buffer_record(buffer, 0).size, 1),
						  PEBS_BUFFER_SIZE / 32);
		expect_periods(tc, pebs_written(&buffer->pebs) / buffer->record_size, events,
			       period);
	}
}

PEBS_TEST(records, .ground = GROUND_MANUAL,
	  .rule = "A PEBS record identifies its counter, and has an address in the code that "
		  "caused it",
	  .covers = "kind:L1 peer:P4 peer:P9", .needs = CAN_STEP, .after = "pebs.periods")
{
	struct pebs_buffer *buffer = pebs_buffer_open(tc);

	for_each_bit(n, buffer->counters) {
		struct pebs_record record;

		pebs_buffer_use_counter(tc, buffer, n);
		pebs_buffer_reset(tc, buffer, 4, 3);
		pebs_arm(&buffer->pebs, n, QUICK_PERIOD / 4, 0);
		pebs_buffer_await_record(tc, buffer);
		expect_equal(tc, "PEBS records written", pebs_buffer_count(tc, buffer), 1);
		record = pebs_buffer_record(buffer, 0);
		expect_equal(tc, "the size field of the PEBS record", record.size,
			     buffer->record_size);
		expect_bits(tc, "the applicable counters field of the PEBS record",
			    record.counters & tc->pmu->usable, BIT(n));
		if (is_retired_event(tc))
			expect_between(tc, "the instruction address in the PEBS record", record.pc,
				       (uintptr_t)spin_loop.begin, (uintptr_t)spin_loop.end);
	}
}

static void expect_no_branches(struct test_case *tc, const struct pebs_buffer *buffer)
{
	const reg_t end = PEBS_BUFFER(buffer->record_size);
	const size_t word = sizeof(uint64_t), size = PEBS_LBR_ENTRY_WORDS * word;

	for (reg_t entry = end - LBR_ENTRIES * size; entry < end; entry += size)
		for (reg_t address = entry; address <= entry + word; address += word)
			expect_bits(tc,
				    "an address in the record's LBR group, with the LBR empty and "
				    "disabled",
				    pmu_read(tc->pmu, address), 0);
}

static void try_groups(struct test_case *tc, struct pebs_buffer *buffer, uint64_t chosen,
		       bool adaptive)
{
	uint64_t groups = adaptive ? chosen : 0;
	struct pebs_record record;

	case_detail(tc, "MSR_PEBS_DATA_CFG=0x%lx, with the counter's adaptive record bit %s",
		    chosen, adaptive ? "set" : "clear");
	buffer->record_size = pebs_record_size(&buffer->pebs, groups);
	pebs_buffer_reset(tc, buffer, 2 * KIB / buffer->record_size, 1);
	pebs_fail_on_trap(tc, "a write to MSR_PEBS_DATA_CFG",
			  pebs_try_choose_groups(&buffer->pebs, chosen));
	pebs_arm(&buffer->pebs, tc->counter, QUICK_PERIOD / 4, 0);
	pebs_fail_on_trap(tc, "a write of the counter's adaptive record bit",
			  pebs_try_adapt(&buffer->pebs, tc->counter, adaptive));
	pebs_buffer_await_record(tc, buffer);
	expect_equal(tc, "bytes written to the PEBS buffer for one record",
		     pebs_written(&buffer->pebs), buffer->record_size);
	record = pebs_buffer_record(buffer, 0);
	expect_equal(tc, "the size field of the PEBS record", record.size, buffer->record_size);
	expect_bits(tc, "the format field of the PEBS record", record.groups, groups);
	if (groups & PEBS_LBR)
		expect_no_branches(tc, buffer);
}

PEBS_TEST(groups, .ground = GROUND_MANUAL,
	  .rule = "An adaptive PEBS record holds the groups that MSR_PEBS_DATA_CFG selects, "
		  "and a basic record holds none",
	  .covers = "kind:L1 peer:P5 peer:P6 peer:P7 peer:P8 peer:P9", .needs = CAN_STEP,
	  .after = "pebs.records")
{
	struct pebs_buffer *buffer = pebs_buffer_open(tc);
	struct lbr lbr;

	if (!buffer->pebs.adaptive)
		case_skip(tc, "this PEBS has no adaptive records");
	if (!lbr_probe(&lbr, tc->pmu)) {
		lbr_prepare(&lbr);
		lbr_reset(&lbr);
	}
	for_each_bit(n, buffer->counters) {
		pebs_buffer_use_counter(tc, buffer, n);
		for (uint64_t groups = 0; groups <= PEBS_GROUPS; groups++) {
			uint64_t entries = groups & PEBS_LBR ? LBR_ENTRIES - 1 : 0;

			try_groups(tc, buffer, groups | field_put(PEBS_LAST_LBR_ENTRY, entries),
				   true);
			try_groups(tc, buffer, groups | field_put(PEBS_LAST_LBR_ENTRY, entries),
				   false);
		}
	}
}

PEBS_TEST(bounds, .ground = GROUND_MANUAL,
	  .rule = "PEBS writes nothing outside its buffer, even when the buffer is full",
	  .covers = "kind:L2", .needs = CAN_STEP, .after = "pebs.records")
{
	const uint64_t room = 3;
	struct pebs_buffer *buffer = pebs_buffer_open(tc);

	for_each_bit(n, pebs_buffer_exact_counters(buffer)) {
		pebs_buffer_use_counter(tc, buffer, n);
		pebs_buffer_reset(tc, buffer, room, room - 1);
		pebs_arm(&buffer->pebs, n, QUICK_PERIOD, QUICK_PERIOD);
		pebs_buffer_start(tc, buffer, BIT(n));
		cause_events(tc, 2 * room * QUICK_PERIOD);
		pebs_buffer_stop(tc, buffer);
		expect_equal(tc, "bytes overwritten before the PEBS buffer",
			     pebs_guard_bytes_changed(buffer->pebs.store.before), 0);
		expect_equal(tc, "bytes overwritten after the PEBS buffer",
			     pebs_guard_bytes_changed(buffer->pebs.store.bytes + buffer->size), 0);
		/*
		 * The SDM puts the absolute maximum one byte past the last record, so one may be
		 * missing.
		 */
		expect_at_least(tc, "records in the full buffer", pebs_buffer_count(tc, buffer),
				room - 1);
	}
}

PEBS_TEST(threshold, .ground = GROUND_MANUAL,
	  .rule = "The PEBS record that reaches the interrupt threshold, and no earlier one, "
		  "sets bit 62 of IA32_PERF_GLOBAL_STATUS and interrupts",
	  .covers = "kind:L2 peer:P2 peer:P3", .needs = CAN_STEP | CAN_INTERRUPT,
	  .each_delivery = true, .after = "pebs.records,sample.lvt_mask")
{
	struct pebs_buffer *buffer = pebs_buffer_open(tc);
	uint64_t interrupts = 0;

	override_irq_handler(tc, claim_without_handling, NULL);
	for_each_bit(n, pebs_buffer_exact_counters(buffer)) {
		pebs_buffer_use_counter(tc, buffer, n);
		for (uint64_t threshold = 1; threshold <= 3; threshold += 2) {
			case_detail(tc, "a threshold of %u records", (unsigned int)threshold);
			pebs_buffer_reset(tc, buffer, 8, threshold);
			pmu_route(tc->pmu, tc->delivery);
			expect_erratum(tc, ERRATUM_NONE);
			pebs_arm(&buffer->pebs, n, PERIOD, PERIOD);
			pebs_buffer_start(tc, buffer, BIT(n));
			cause_events(tc, threshold * PERIOD - PERIOD / 2);
			wait_out_skid(tc);
			expect_equal(tc, "PEBS records written", pebs_buffer_count(tc, buffer),
				     threshold - 1);
			expect_bits(tc, "IA32_PERF_GLOBAL_STATUS bit 62, below the threshold",
				    x86_read_status(tc) & STATUS_OVF_BUF, 0);
			expect_equal(tc, "interrupts below the threshold",
				     tc->interrupts->taken - interrupts, 0);
			cause_events(tc, PERIOD);
			expect_erratum(tc, ERRATUM_LATE_PEBS);
			wait_for_count(tc, &tc->interrupts->taken, interrupts + 1);
			expect_equal(tc, "interrupts at the threshold",
				     tc->interrupts->taken - interrupts++, 1);
			expect_bits(tc, "IA32_PERF_GLOBAL_STATUS bit 62, at the threshold",
				    x86_read_status(tc) & STATUS_OVF_BUF, STATUS_OVF_BUF);
			pebs_buffer_stop(tc, buffer);
			expect_equal(tc, "PEBS records written", pebs_buffer_count(tc, buffer),
				     threshold);
		}
	}
}

PEBS_TEST(presets, .ground = GROUND_PEER, .peer = "kvm-unit-tests, x86/pmu_pebs.c",
	  .rule = "A counter that starts just short of overflow writes one PEBS record, even "
		  "in a loop of CPUID, and one that starts at 0 writes none",
	  .covers = "kind:L2 peer:P10 peer:P2", .needs = CAN_STEP, .after = "pebs.records")
{
	static const uint8_t distances[] = { 0, 16, 2, 1 };
	struct pebs_buffer *buffer = pebs_buffer_open(tc);

	for_each_bit(n, buffer->counters) {
		pebs_buffer_use_counter(tc, buffer, n);
		for (size_t which = 0; which < ARRAY_SIZE(distances); which++) {
			uint64_t records;

			case_detail(tc, "the counter starts at -%u", distances[which]);
			pebs_buffer_reset(tc, buffer, 4, 1);
			pebs_arm(&buffer->pebs, n, distances[which], 0);
			pebs_buffer_start(tc, buffer, BIT(n));
			/*
			 * A hypervisor writes no record for an emulated instruction, so run others
			 * too.
			 */
			do_job(tc, JOB(cpuid_loop, 24, LEVEL_USER));
			do_job(tc, USER_JOB(SHORT_LOOPS));
			pebs_buffer_stop(tc, buffer);
			records = pebs_buffer_count(tc, buffer);
			expect_at_most(tc, "PEBS records written", records, distances[which] != 0);
			if (distances[which])
				x86_expect_offered(tc, "the overflow writes a PEBS record",
						   records);
		}
	}
}

PEBS_TEST(together, .ground = GROUND_MANUAL,
	  .rule = "Several counters write their PEBS records into one buffer",
	  .covers = "kind:L2 peer:P9 peer:P4", .needs = CAN_STEP, .after = "pebs.records")
{
	const uint64_t loops = 3 * PERIOD;
	struct pebs_buffer *buffer = pebs_buffer_open(tc);
	uint64_t counters = pebs_buffer_exact_counters(buffer), named[COUNTER_LIMIT] = { 0 },
		 records;

	if (count_bits(counters) < 2)
		case_skip(tc, "only one counter has PEBS");
	pebs_buffer_reset(tc, buffer, 64, 63);
	for_each_bit(n, counters) {
		uint64_t period;

		pebs_buffer_use_counter(tc, buffer, n);
		/* The periods differ, so that two records seldom fall on one instruction. */
		period = (PERIOD + 37 * (n % FIRST_FIXED)) * events_per_loop(tc, &spin_loop);
		pebs_arm(&buffer->pebs, n, period - (n >= FIRST_FIXED) * period / 2, period);
	}
	pebs_buffer_start(tc, buffer, counters);
	do_job(tc, USER_JOB(loops));
	pebs_buffer_stop(tc, buffer);
	tc->counter = NO_COUNTER;
	records = pebs_buffer_count(tc, buffer);
	for (uint64_t at = 0; at < records; at++) {
		uint64_t causes = pebs_buffer_record(buffer, at).counters & tc->pmu->usable;

		expect_that(
			tc,
			"the PEBS record identifies only counters that have PEBS enabled, and at "
			"least one",
			causes && !(causes & ~counters));
		for_each_bit(n, causes)
			named[n]++;
	}
	for_each_bit(n, counters) {
		pebs_buffer_use_counter(tc, buffer, n);
		expect_between(tc, "PEBS records that identify the counter", named[n], 1,
			       buffer->pebs.format < 3 ? records : loops / PERIOD + 1);
	}
}

PEBS_TEST(switched_off, .ground = GROUND_MANUAL,
	  .rule = "No PEBS record is written after PEBS or the counter is disabled",
	  .covers = "kind:L2 peer:P11", .needs = CAN_STEP, .after = "pebs.records")
{
	struct pebs_buffer *buffer = pebs_buffer_open(tc);

	for_each_bit(n, pebs_buffer_exact_counters(buffer)) {
		pebs_buffer_use_counter(tc, buffer, n);
		for (unsigned int pebs_first = 0; pebs_first < 2; pebs_first++) {
			case_detail(tc, "%s cleared first",
				    pebs_first ? "IA32_PEBS_ENABLE" : "IA32_PERF_GLOBAL_CTRL");
			pebs_buffer_reset(tc, buffer, 8, 7);
			pebs_arm(&buffer->pebs, n, PERIOD, PERIOD);
			pebs_buffer_start(tc, buffer, BIT(n));
			cause_events(tc, PERIOD + PERIOD / 2);
			if (pebs_first)
				pebs_fail_on_trap(tc, "a write to IA32_PEBS_ENABLE",
						  pebs_try_enable(&buffer->pebs, 0));
			else
				stop_counter(tc);
			cause_events(tc, 2 * PERIOD);
			pebs_buffer_stop(tc, buffer);
			expect_equal(
				tc,
				"PEBS records, after 1.5 periods enabled and 2 periods disabled",
				pebs_buffer_count(tc, buffer), 1);
		}
	}
}
