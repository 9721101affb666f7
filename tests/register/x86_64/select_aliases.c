/* Counters that have two sets of addresses: AMD's first four, and Intel's from version 6. */
#include "tests/support/x86_64/steps.h"

#define INTEL_CLASSIC_GENERAL 8

static void each_with_two_addresses(struct run *run, void (*check)(struct run *run))
{
	uint64_t counters = 0;

	if (is_intel(run) && intel_of(run->pmu)->version >= 6)
		counters = run->counters & low_bits(INTEL_CLASSIC_GENERAL);
	else if (!is_intel(run) && amd_of(run->pmu)->extended)
		counters = run->counters & low_bits(AMD_LEGACY_COUNTERS);
	if (!counters)
		skip(run, "no event select here has a second address");
	for_each_bit(n, counters)
		if (use_counter(run, n))
			check(run);
}

/* The set that the driver does not use. */
static struct x86_counter other_addresses(struct run *run)
{
	struct x86_counter counter = counter_registers(run);
	unsigned int n = run->counter;

	if (!is_intel(run))
		return x86_general_counter(PERF_LEGACY_CTL(n), PERF_LEGACY_CTR(n), counter.event);
	return x86_general_counter(IA32_PMC_GP_CFG_A(n), IA32_PMC_GP_CTR(n), counter.event);
}

static void walk(struct run *run, reg_t written, reg_t read, uint64_t bits)
{
	for_each_bit(bit, bits) {
		detail(run, "bit %u, from MSR 0x%x to MSR 0x%x", bit, (unsigned int)written,
		       (unsigned int)read);
		must_write(run, written, BIT(bit));
		expect_bits(run, "the select at its other address", must_read(run, read), BIT(bit));
	}
}

static void compare_selects(struct run *run)
{
	struct x86_counter own = counter_registers(run), other = other_addresses(run);
	uint64_t bits = own.event | EVTSEL_USR | EVTSEL_OS | EVTSEL_EDGE | EVTSEL_INT | EVTSEL_EN |
			EVTSEL_INV | EVTSEL_CMASK;
	struct register_dump rest;

	fill_each_counter(run);
	pmu_dump(run->pmu, run->counters & ~BIT(run->counter), &rest);
	walk(run, own.select, other.select, bits);
	walk(run, other.select, own.select, bits);
	expect_as_dumped(run, &rest);
}

TEST(register, select_aliases, .rule = "Both addresses of an event select reach one register",
     .topic = TOPIC_REGISTERS, .covers = "kind:B3 kind:B2", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.controls,register.independent")
{
	each_with_two_addresses(run, compare_selects);
}

static void control_both_ways(struct run *run)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct x86_counter way[] = { other_addresses(run), counter_registers(run) };
	struct span span = calibrate_job(run, job);
	uint64_t on;

	start_counter(run);
	on = must_read(run, way[1].select);
	for (unsigned int pair = 0; pair < 4; pair++) {
		const struct x86_counter *first = &way[pair / 2], *second = &way[pair % 2];

		detail(run, "off at MSR 0x%x, and on at MSR 0x%x", (unsigned int)first->select,
		       (unsigned int)second->select);
		must_write(run, first->select, on & ~EVTSEL_EN);
		expect_equal(run, "events counted while disabled", gain_over(run, job), 0);
		must_write(run, first->count, 0);
		must_write(run, second->select, on);
		do_job(run, job);
		expect_count(run, "events counted", must_read(run, second->count), span);
	}
	detail(run, "changed to branches at MSR 0x%x", (unsigned int)way[0].select);
	if (run->pmu->counter[run->counter].events & BIT(EVENT_BRANCHES)) {
		run->event = EVENT_BRANCHES;
		must_write(run, way[0].select, (on & ~way[0].event) | run->pmu->code[run->event]);
		expect_count(run, "events counted", gain_over(run, job),
			     (struct span){ SHORT_LOOPS, SHORT_LOOPS + LEVEL_CHANGE_ADDS });
	}
	stop_counter(run);
}

TEST(control, select_aliases,
     .rule = "A counter starts, stops and changes its event alike through both of its addresses",
     .topic = TOPIC_CONTROL, .covers = "kind:B3 peer:C26", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.select_aliases,register.aliases,control.new_event,"
	      "control.write_running,control.enables,control.truth_table")
{
	each_with_two_addresses(run, control_both_ways);
}
