/* PEBS: how many records there are, where they go and what they hold. */
#include "drivers/pmu/x86_64/pebs.h"

#include <string.h>

#include "drivers/pmu/x86_64/lbr.h"
#include "tests/support/x86_64/steps.h"

#define MANUAL "Intel SDM vol. 3B, Processor Event-Based Sampling Facility"

#define PERIOD	   1009
#define GUARD_BYTE 0xa5
#define GUARD_SIZE KIB
#define ROOM	   (16 * KIB)
/* Events that may pass between an overflow and the record that reloads the counter. */
#define ARMING_DELAY 48
#define LBR_ENTRIES  8

extern const struct workload cpuid_loop;

struct bench {
	struct pebs pebs;
	uint64_t counters; /* those that can be tested */
	size_t record_size, size;
	uint8_t before[GUARD_SIZE];
	_Alignas(64) uint8_t buffer[ROOM + GUARD_SIZE];
};

static void detach(struct run *run, void *pebs)
{
	run->pmu->driver->stop(run->pmu, run->counters);
	pebs_detach(pebs);
}

/* The counters whose records can be counted in advance. */
static uint64_t exact_counters(const struct bench *bench)
{
	uint64_t counters = 0;

	for_each_bit(n, bench->counters)
		if (BIT(pebs_event(&bench->pebs, n)) & RETIRED_EVENTS)
			counters |= BIT(n);
	return counters;
}

static struct bench *begin(struct run *run)
{
	struct bench *bench = run_scratch(run, sizeof(*bench));
	const char *why_not = pebs_probe(&bench->pebs, run->pmu);

	if (why_not)
		skip(run, "%s", why_not);
	bench->counters = bench->pebs.counters & run->counters;
	if (!exact_counters(bench))
		skip(run, "no counter that can be used has a known PEBS event");
	bench->record_size = pebs_record_size(&bench->pebs, 0);
	run_defer(run, detach, &bench->pebs);
	return bench;
}

static void use(struct run *run, const struct bench *bench, unsigned int n)
{
	run->counter = n;
	run->event = pebs_event(&bench->pebs, n);
}

static void must_work(struct run *run, enum trap trap)
{
	expect_trap(run, "a write to a PEBS register", trap, TRAP_NONE);
}

/* Both are numbers of records. */
static void empty_buffer(struct run *run, struct bench *bench, size_t room, size_t threshold)
{
	bench->size = room * bench->record_size;
	memset(bench->before, GUARD_BYTE, GUARD_SIZE);
	memset(bench->buffer, GUARD_BYTE, bench->size + GUARD_SIZE);
	must_work(run, pebs_attach(&bench->pebs, bench->buffer, bench->size,
				   threshold * bench->record_size));
	must_write(run, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_OVF_BUF | run->counters);
}

static void start(struct run *run, struct bench *bench, uint64_t counters)
{
	must_work(run, pebs_enable(&bench->pebs, counters));
	run->pmu->driver->start(run->pmu, counters);
}

static void stop(struct run *run, struct bench *bench)
{
	run->pmu->driver->stop(run->pmu, bench->counters);
	must_work(run, pebs_enable(&bench->pebs, 0));
}

static void cause(struct run *run, uint64_t events)
{
	do_job(run, USER_JOB(events / events_per_loop(run, &spin_loop)));
}

static uint64_t records_in(struct run *run, const struct bench *bench)
{
	uint64_t written = pebs_written(&bench->pebs);

	expect_at_most(run, "bytes that the index has moved", written, bench->size);
	expect_equal(run, "bytes after the last whole record", written % bench->record_size, 0);
	return written / bench->record_size;
}

static struct pebs_record record_at(const struct bench *bench, uint64_t n)
{
	return pebs_parse(&bench->pebs, (const uint64_t *)(bench->buffer + n * bench->record_size));
}

static void expect_periods(struct run *run, uint64_t records, uint64_t events, uint64_t period)
{
	expect_between(run, "records", records, events / (period + ARMING_DELAY), events / period);
}

/* For a record, the counter must go on a little past its wrap. */
static void write_one_record(struct run *run, struct bench *bench)
{
	start(run, bench, BIT(run->counter));
	for (unsigned int jobs = 0; jobs < PERIOD && !pebs_written(&bench->pebs); jobs++)
		do_job(run, USER_JOB(SHORT_LOOPS / 4));
	stop(run, bench);
}

#define PEBS_TEST(id, ...) TEST(pebs, id, .manual = MANUAL, .pmus = "intel", __VA_ARGS__)

PEBS_TEST(periods, .rule = "A counter writes one PEBS record for each period",
	  .covers = "kind:L2 kind:A5 peer:P1 peer:P9", .needs = CAN_STEP,
	  .after = "count.branches,overflow.wrap,overflow.sticky,control.enables")
{
	static const uint16_t periods[] = { 331, PERIOD, 2 * PERIOD + 1 };
	struct bench *bench = begin(run);

	for_each_bit(n, exact_counters(bench)) {
		use(run, bench, n);
		for (size_t which = 0; which < ARRAY_SIZE(periods); which++) {
			uint64_t period = periods[which], events = 4 * period + period * 3 / 4;

			detail(run, "a period of %u", periods[which]);
			empty_buffer(run, bench, 32, 31);
			pebs_arm(&bench->pebs, n, period, period);
			start(run, bench, BIT(n));
			cause(run, events);
			stop(run, bench);
			/* The size of a record is another test's rule. */
			if (pebs_written(&bench->pebs))
				bench->record_size =
					MIN(MAX(record_at(bench, 0).size, 1), ROOM / 32);
			expect_periods(run, pebs_written(&bench->pebs) / bench->record_size, events,
				       period);
		}
	}
}

PEBS_TEST(records,
	  .rule = "A PEBS record names its counter and an address in the code that caused it",
	  .covers = "kind:L1 peer:P4 peer:P9", .needs = CAN_STEP, .after = "pebs.periods")
{
	struct bench *bench = begin(run);

	for_each_bit(n, bench->counters) {
		struct pebs_record record;

		use(run, bench, n);
		empty_buffer(run, bench, 4, 3);
		pebs_arm(&bench->pebs, n, QUICK_PERIOD / 4, 0);
		write_one_record(run, bench);
		expect_equal(run, "records", records_in(run, bench), 1);
		record = record_at(bench, 0);
		expect_equal(run, "the record's size, by its own account", record.size,
			     bench->record_size);
		expect_bits(run, "the counters that it names", record.counters & run->pmu->usable,
			    BIT(n));
		if (is_retired_event(run))
			expect_between(run, "its address", record.pc, (uintptr_t)spin_loop.begin,
				       (uintptr_t)spin_loop.end);
	}
}

static void expect_no_branches(struct run *run, const struct bench *bench)
{
	const uint64_t *end = (const uint64_t *)(bench->buffer + bench->record_size);

	for (const uint64_t *entry = end - LBR_ENTRIES * PEBS_LBR_ENTRY_WORDS; entry < end;
	     entry += PEBS_LBR_ENTRY_WORDS)
		expect_bits(run, "an address in the LBR group, with the LBR empty and off",
			    entry[0] | entry[1], 0);
}

static void try_groups(struct run *run, struct bench *bench, uint64_t chosen, bool adaptive)
{
	uint64_t groups = adaptive ? chosen : 0;
	struct pebs_record record;

	detail(run, "groups 0x%lx, with the counter's adaptive bit %s", chosen,
	       adaptive ? "set" : "clear");
	bench->record_size = pebs_record_size(&bench->pebs, groups);
	empty_buffer(run, bench, 2 * KIB / bench->record_size, 1);
	must_work(run, pebs_choose_groups(&bench->pebs, chosen));
	pebs_arm(&bench->pebs, run->counter, QUICK_PERIOD / 4, 0);
	must_work(run, pebs_adapt(&bench->pebs, run->counter, adaptive));
	write_one_record(run, bench);
	expect_equal(run, "bytes written", pebs_written(&bench->pebs), bench->record_size);
	record = record_at(bench, 0);
	expect_equal(run, "the record's size, by its own account", record.size, bench->record_size);
	expect_bits(run, "the groups that it says it holds", record.groups, groups);
	if (groups & PEBS_LBR)
		expect_no_branches(run, bench);
}

PEBS_TEST(groups,
	  .rule = "An adaptive record holds the groups that were chosen, and a basic one none",
	  .covers = "kind:L1 peer:P5 peer:P6 peer:P7 peer:P8 peer:P9", .needs = CAN_STEP,
	  .after = "pebs.records")
{
	struct bench *bench = begin(run);
	struct lbr lbr;

	if (!bench->pebs.adaptive)
		skip(run, "this PEBS has no adaptive records");
	if (!lbr_probe(&lbr, run->pmu)) {
		lbr_prepare(&lbr);
		lbr_reset(&lbr);
	}
	for_each_bit(n, bench->counters) {
		use(run, bench, n);
		for (uint64_t groups = 0; groups <= PEBS_GROUPS; groups++) {
			uint64_t entries = groups & PEBS_LBR ? LBR_ENTRIES - 1 : 0;

			try_groups(run, bench, groups | field_put(PEBS_LAST_LBR_ENTRY, entries),
				   true);
			try_groups(run, bench, groups | field_put(PEBS_LAST_LBR_ENTRY, entries),
				   false);
		}
	}
}

static uint64_t bytes_changed(const uint8_t *guard)
{
	uint64_t changed = 0;

	for (size_t at = 0; at < GUARD_SIZE; at++)
		changed += guard[at] != GUARD_BYTE;
	return changed;
}

PEBS_TEST(bounds, .rule = "PEBS writes nothing outside its buffer, also once that is full",
	  .covers = "kind:L2", .needs = CAN_STEP, .after = "pebs.records")
{
	const uint64_t room = 3;
	struct bench *bench = begin(run);

	for_each_bit(n, exact_counters(bench)) {
		use(run, bench, n);
		empty_buffer(run, bench, room, room - 1);
		pebs_arm(&bench->pebs, n, QUICK_PERIOD, QUICK_PERIOD);
		start(run, bench, BIT(n));
		cause(run, 2 * room * QUICK_PERIOD);
		stop(run, bench);
		expect_equal(run, "bytes changed before the buffer", bytes_changed(bench->before),
			     0);
		expect_equal(run, "bytes changed past its end",
			     bytes_changed(bench->buffer + bench->size), 0);
		/* The manual asks for an end one byte past the last record. */
		expect_at_least(run, "records in the full buffer", records_in(run, bench),
				room - 1);
	}
}

PEBS_TEST(threshold,
	  .rule = "The record that reaches the threshold sets status bit 62 and interrupts, "
		  "and no earlier one",
	  .covers = "kind:L2 peer:P2 peer:P3", .needs = CAN_STEP | CAN_INTERRUPT,
	  .each_delivery = true, .after = "pebs.records,sample.lvt_mask")
{
	struct bench *bench = begin(run);
	uint64_t interrupts = 0;

	intercept(run, only_claim, NULL);
	for_each_bit(n, exact_counters(bench)) {
		use(run, bench, n);
		for (uint64_t threshold = 1; threshold <= 3; threshold += 2) {
			detail(run, "a threshold of %u records", (unsigned int)threshold);
			empty_buffer(run, bench, 8, threshold);
			pmu_route(run->pmu, run->delivery);
			pebs_arm(&bench->pebs, n, PERIOD, PERIOD);
			start(run, bench, BIT(n));
			cause(run, threshold * PERIOD - PERIOD / 2);
			settle(run);
			expect_equal(run, "records", records_in(run, bench), threshold - 1);
			expect_bits(run, "the buffer's status bit, below the threshold",
				    read_status(run) & STATUS_OVF_BUF, 0);
			expect_equal(run, "interrupts below the threshold",
				     run->interrupts->taken - interrupts, 0);
			cause(run, PERIOD);
			wait_for(run, &run->interrupts->taken, interrupts + 1);
			expect_equal(run, "interrupts at the threshold",
				     run->interrupts->taken - interrupts++, 1);
			expect_bits(run, "the buffer's status bit, at the threshold",
				    read_status(run) & STATUS_OVF_BUF, STATUS_OVF_BUF);
			stop(run, bench);
			expect_equal(run, "records", records_in(run, bench), threshold);
		}
	}
}

PEBS_TEST(presets,
	  .rule = "A counter close to its wrap writes one record, beside intercepted "
		  "instructions too, and one at 0 none",
	  .covers = "kind:L2 peer:P10 peer:P2", .needs = CAN_STEP, .after = "pebs.records")
{
	static const uint8_t distances[] = { 0, 16, 2, 1 };
	struct bench *bench = begin(run);

	for_each_bit(n, bench->counters) {
		use(run, bench, n);
		for (size_t which = 0; which < ARRAY_SIZE(distances); which++) {
			detail(run, "a preset of -%u", distances[which]);
			empty_buffer(run, bench, 4, 1);
			pebs_arm(&bench->pebs, n, distances[which], 0);
			start(run, bench, BIT(n));
			/* A hypervisor writes no record for what it emulates, so native work
			 * follows. */
			do_job(run, JOB(cpuid_loop, 24, LEVEL_USER));
			do_job(run, USER_JOB(SHORT_LOOPS));
			stop(run, bench);
			expect_between(run, "records", records_in(run, bench),
				       distances[which] && !run->pmu->in_guest,
				       distances[which] != 0);
		}
	}
}

PEBS_TEST(together, .rule = "Several counters write their PEBS records into one buffer",
	  .covers = "kind:L2 peer:P9 peer:P4", .needs = CAN_STEP, .after = "pebs.records")
{
	const uint64_t loops = 3 * PERIOD;
	struct bench *bench = begin(run);
	uint64_t counters = exact_counters(bench), named[COUNTER_LIMIT] = { 0 }, records;

	if (count_bits(counters) < 2)
		skip(run, "only one counter has PEBS");
	empty_buffer(run, bench, 64, 63);
	for_each_bit(n, counters) {
		uint64_t period;

		use(run, bench, n);
		/* Apart, so that two records seldom fall on one instruction. */
		period = (PERIOD + 37 * (n % FIRST_FIXED)) * events_per_loop(run, &spin_loop);
		pebs_arm(&bench->pebs, n, period - (n >= FIRST_FIXED) * period / 2, period);
	}
	start(run, bench, counters);
	do_job(run, USER_JOB(loops));
	stop(run, bench);
	run->counter = NO_COUNTER;
	records = records_in(run, bench);
	for (uint64_t at = 0; at < records; at++) {
		uint64_t causes = record_at(bench, at).counters & run->pmu->usable;

		expect_that(run, "the record names counters that have PEBS on, and no other",
			    causes && !(causes & ~counters));
		for_each_bit(n, causes)
			named[n]++;
	}
	for_each_bit(n, counters) {
		use(run, bench, n);
		expect_between(run, "records that name the counter", named[n], 1,
			       bench->pebs.format < 3 ? records : loops / PERIOD + 1);
	}
}

PEBS_TEST(switched_off, .rule = "No record follows the write that turns PEBS, or the counter, off",
	  .covers = "kind:L2 peer:P11", .needs = CAN_STEP, .after = "pebs.records")
{
	struct bench *bench = begin(run);

	for_each_bit(n, exact_counters(bench)) {
		use(run, bench, n);
		for (unsigned int pebs_first = 0; pebs_first < 2; pebs_first++) {
			detail(run, "%s off first", pebs_first ? "PEBS" : "the global control");
			empty_buffer(run, bench, 8, 7);
			pebs_arm(&bench->pebs, n, PERIOD, PERIOD);
			start(run, bench, BIT(n));
			cause(run, PERIOD + PERIOD / 2);
			if (pebs_first)
				must_work(run, pebs_enable(&bench->pebs, 0));
			else
				stop_counter(run);
			cause(run, 2 * PERIOD);
			stop(run, bench);
			expect_equal(run, "records, after one period with both on",
				     records_in(run, bench), 1);
		}
	}
}
