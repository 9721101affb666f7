/* Counters that have two sets of addresses: AMD's first four, and Intel's from version 6. */
#include "tests/support/reg_descs.h"
#include "tests/support/x86_64/steps.h"

#define INTEL_CLASSIC_GENERAL 8

static void each_with_two_addresses(struct test_case *tc, void (*check)(struct test_case *tc))
{
	uint64_t counters = 0;

	if (x86_is_intel(tc) && intel_of(tc->pmu)->version >= 6)
		counters = tc->counters & low_bits(INTEL_CLASSIC_GENERAL);
	else if (!x86_is_intel(tc) && amd_of(tc->pmu)->extended)
		counters = tc->counters & low_bits(AMD_LEGACY_COUNTERS);
	if (!counters)
		case_skip(tc, "no event select here has a second address");
	for_each_bit(n, counters)
		if (use_counter(tc, n))
			check(tc);
}

/* Returns the addresses that the driver does not use. */
static struct x86_counter other_addresses(struct test_case *tc)
{
	struct x86_counter counter = x86_counter_registers(tc);
	unsigned int n = tc->counter;

	if (!x86_is_intel(tc))
		return x86_general_counter(PERF_LEGACY_CTL(n), PERF_LEGACY_CTR(n), counter.event);
	return x86_general_counter(IA32_PMC_GP_CFG_A(n), IA32_PMC_GP_CTR(n), counter.event);
}

static void walk(struct test_case *tc, reg_t written, reg_t read, uint64_t bits)
{
	for_each_bit(bit, bits) {
		case_detail(tc, "bit %u, written to MSR 0x%x and read from MSR 0x%x", bit,
			    (unsigned int)written, (unsigned int)read);
		pmu_write(tc->pmu, written, BIT(bit));
		expect_bits(tc, "the event select, read at its other address",
			    pmu_read(tc->pmu, read), BIT(bit));
	}
}

static void compare_selects(struct test_case *tc)
{
	struct x86_counter own = x86_counter_registers(tc), other = other_addresses(tc);
	uint64_t bits = own.event | EVTSEL_USR | EVTSEL_OS | EVTSEL_EDGE | EVTSEL_INT | EVTSEL_EN |
			EVTSEL_INV | EVTSEL_CMASK;
	uint64_t found = pmu_read(tc->pmu, own.select);
	struct reg_snapshot rest;

	x86_write_markers(tc);
	reg_snapshot_take(tc, &rest);
	walk(tc, own.select, other.select, bits);
	walk(tc, other.select, own.select, bits);
	pmu_write(tc->pmu, own.select, found);
	expect_registers_kept(tc, &rest);
}

TEST(register, select_aliases, .ground = GROUND_MANUAL,
     .rule = "Both addresses of an event select reach one register", .topic = TOPIC_REGISTERS,
     .covers = "kind:B3 kind:B2", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.controls,register.independent")
{
	each_with_two_addresses(tc, compare_selects);
}

static void control_both_ways(struct test_case *tc)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);
	struct x86_counter way[] = { other_addresses(tc), x86_counter_registers(tc) };
	struct range range = calibrate_job(tc, job);
	uint64_t on;

	start_counter(tc);
	on = pmu_read(tc->pmu, way[1].select);
	for (unsigned int pair = 0; pair < 4; pair++) {
		const struct x86_counter *first = &way[pair / 2], *second = &way[pair % 2];

		case_detail(tc, "disabled through MSR 0x%x, then enabled through MSR 0x%x",
			    (unsigned int)first->select, (unsigned int)second->select);
		pmu_write(tc->pmu, first->select, on & ~EVTSEL_EN);
		expect_equal(tc, "events counted while disabled", x86_count_during(tc, job), 0);
		pmu_write(tc->pmu, first->count, 0);
		pmu_write(tc->pmu, second->select, on);
		do_job(tc, job);
		expect_count(tc, "events counted", pmu_read(tc->pmu, second->count), range);
	}
	case_detail(tc, "event changed to branches through MSR 0x%x", (unsigned int)way[0].select);
	if (tc->pmu->counter[tc->counter].events & BIT(EVENT_BRANCHES)) {
		tc->event = EVENT_BRANCHES;
		pmu_write(tc->pmu, way[0].select, (on & ~way[0].event) | tc->pmu->code[tc->event]);
		expect_count(tc, "events counted", x86_count_during(tc, job), job_events(tc, job));
	}
	stop_counter(tc);
}

TEST(control, select_aliases, .ground = GROUND_MANUAL,
     .rule = "A counter can be started, stopped and given a new event through either "
	     "address of its event select",
     .topic = TOPIC_CONTROL, .covers = "kind:B3 peer:C26", .pmus = "intel,amd", .needs = CAN_STEP,
     .after = "register.select_aliases,register.aliases,control.new_event,"
	      "control.write_running,control.enables,control.truth_table")
{
	each_with_two_addresses(tc, control_both_ways);
}
