/* A stopped IBS unit stays stopped, and starts again cleanly. */
#include "tests/support/x86_64/ibs.h"
#include "tests/support/x86_64/nmi.h"

#define SILENT_PERIODS 8

/*
 * After a stop, a tagged op may still retire and raise its NMI. That is legal, so wait for it and
 * clear the valid bit before checking.
 */
static void expect_silence(struct test_case *tc, struct ibs_unit *unit)
{
	uint64_t control, taken;

	wait_out_skid(tc);
	control = ibs_read_control(unit);
	expect_bits(tc, "the enable bit of a stopped IBS unit", control & unit->enable, 0);
	if (control & unit->valid)
		pmu_write(tc->pmu, unit->control, control & ~unit->valid);
	taken = tc->interrupts->taken;
	ibs_work_for(tc, unit, SILENT_PERIODS * PLAIN_PERIOD);
	expect_that(tc, "the valid bit of a stopped IBS unit stays clear", !ibs_is_valid(unit));
	wait_out_skid(tc);
	expect_equal(tc, "NMIs from a stopped IBS unit, after its last sample had time to arrive",
		     tc->interrupts->taken - taken, 0);
}

/*
 * This test clears only the enable bit. The driver's stop also clears the maximum count, which
 * would hide a unit that ignores its enable bit.
 */
TEST(race, stays_silent, ON_EACH_UNIT, .topic = TOPIC_CONTROL, .ground = GROUND_MANUAL,
     .rule = "Once its enable bit is clear and any tagged op has ended, an IBS unit "
	     "gives no sample and no NMI",
     .covers = "kind:K2")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	ibs_measure_latency(tc, unit);
	override_irq_handler(tc, claim_without_handling, NULL);
	for_each_mode(tc, unit) {
		const uint64_t disabled = unit->config | ibs_period_bits(unit, PLAIN_PERIOD);

		case_detail(tc, "%s: never enabled", ibs_mode_name(unit));
		ibs_raw_disable(unit);
		pmu_write(tc->pmu, unit->control, disabled);
		expect_silence(tc, unit);

		for (uint64_t quarters = 1; quarters <= 5; quarters++) {
			case_detail(tc, "%s: disabled after %u/4 of a period", ibs_mode_name(unit),
				    (unsigned int)quarters);
			ibs_raw_enable(unit, PLAIN_PERIOD, 0);
			ibs_work_for(tc, unit, quarters * PLAIN_PERIOD / 4);
			if (has_erratum(tc->pmu, ERRATUM_IBS_420))
				ibs_disable(unit, 0);
			else
				pmu_write(tc->pmu, unit->control,
					  ibs_read_control(unit) & ~unit->enable);
			expect_silence(tc, unit);
		}
	}
}

static void stop_from_handler(struct ibs_sampler *sampler, const struct sample *sample)
{
	(void)sample;
	ibs_driver_stop(sampler->unit);
}

TEST(race, throttle, ON_EACH_UNIT, .topic = TOPIC_CONTROL, .ground = GROUND_MANUAL,
     .rule = "An IBS unit that the NMI handler throttles or stops stays stopped, and "
	     "that NMI is claimed",
     .covers = "kind:K2 kind:F10", .after = "sample.valid_blocks,race.foreign_nmi")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	for (unsigned int throttles = 0; throttles < 2; throttles++) {
		struct ibs_sampler sampler = { .unit = unit,
					       .period = PLAIN_PERIOD,
					       .limit = throttles ? 3 : UINT64_MAX,
					       .on_sample = throttles ? NULL : stop_from_handler };
		uint64_t wanted = throttles ? sampler.limit : 1;

		case_detail(tc, "%s, %s by its handler", ibs_mode_name(unit),
			    throttles ? "throttled" : "stopped");
		ibs_sampler_attach(&sampler);
		ibs_driver_start(unit);
		ibs_sampler_await(tc, &sampler, wanted);
		if (throttles)
			ibs_driver_start(unit);
		expect_silence(tc, unit);
		expect_equal(tc, "IBS samples delivered", sampler.samples, wanted);
		expect_equal(tc, "NMIs that no IBS sample or stop explains", unknown_interrupts(tc),
			     0);
	}
}

enum stop_kind { STOP_IN_MID_COUNT, STOP_WHEN_VALID, STOP_BY_THROTTLE, STOP_KINDS };

static void run_and_stop(struct test_case *tc, struct ibs_unit *unit, enum stop_kind kind)
{
	struct ibs_sampler sampler = { .unit = unit, .period = PLAIN_PERIOD, .limit = 1 };

	if (kind == STOP_BY_THROTTLE) {
		ibs_sampler_run(tc, &sampler);
		return;
	}
	if (kind == STOP_WHEN_VALID)
		pmu_route(tc->pmu, DELIVER_NONE);
	ibs_sampler_attach(&sampler);
	ibs_driver_start(unit);
	ibs_work_for(tc, unit, PLAIN_PERIOD / 2);
	if (kind == STOP_WHEN_VALID) {
		ibs_hop_until_valid(tc, unit, PLAIN_PERIOD);
		wait_out_skid(tc);
		pmu_route(tc->pmu, DELIVER_NMI);
	}
	ibs_driver_stop(unit);
}

TEST(race, restart, ON_EACH_UNIT, .after = "race.stays_silent,sample.valid_blocks",
     .topic = TOPIC_CONTROL, .ground = GROUND_MANUAL,
     .rule = "However it was stopped, a restarted IBS unit counts a whole new period "
	     "and then samples",
     .covers = "kind:K2")
{
	static const char *const kinds[] = { "in mid-count", "with the valid bit set",
					     "by throttling" };
	const unsigned int tries = 3, period = 16384;
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	struct ibs_sampler sampler = { .unit = unit, .period = period, .limit = 1 };
	uint64_t settings;

	ibs_measure_latency(tc, unit);
	for (unsigned int way = 0; way < 2 * STOP_KINDS; way++) {
		bool early = true;

		case_detail(tc, "%s, stopped %s, started %s", ibs_mode_name(unit), kinds[way / 2],
			    way % 2 ? "later" : "at once");
		/*
		 * Retry an early sample: an SMI can use up the period, and an op that was tagged
		 * before the stop can still retire.
		 */
		for (unsigned int n = 0; n < tries && early; n++) {
			run_and_stop(tc, unit, way / 2);
			if (way % 2)
				wait_out_skid(tc);
			ibs_sampler_attach(&sampler);
			ibs_driver_start(unit);
			ibs_work_for(tc, unit, period / 16);
			early = ibs_is_valid(unit) || sampler.samples;
			ibs_sampler_await(tc, &sampler, 1);
		}
		expect_that(tc,
			    "no sample comes in the first sixteenth of the period after a restart",
			    !early);
	}
	wait_out_skid(tc);
	expect_equal(tc, "NMIs that no IBS sample or stop explains", unknown_interrupts(tc), 0);
	if (has_erratum(tc->pmu, ERRATUM_IBS_420))
		return;

	case_detail(tc, "%s, with only the enable bit cleared and set", ibs_mode_name(unit));
	pmu_route(tc->pmu, DELIVER_NONE);
	ibs_raw_enable(unit, period / 4, 0);
	settings = unit->config | ibs_period_bits(unit, period / 4);
	pmu_write(tc->pmu, unit->control, settings);
	pmu_write(tc->pmu, unit->control, settings | unit->enable);
	ibs_hop_until_valid(tc, unit, period / 4);
}

TEST(race, foreign_nmi, ON_EACH_UNIT, .after = "race.restart", .provokes_unknown_nmi = true,
     .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL,
     .rule = "Each stop of an IBS unit explains at most one late NMI, and an NMI from "
	     "another source is never taken for a sample",
     .covers = "kind:K1 kind:F9")
{
	const uint64_t stops = 3, nmis = 8;
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	struct ibs_sampler sampler = { .unit = unit, .period = 0, .limit = 1 };
	uint64_t each_stop = has_erratum(tc->pmu, ERRATUM_IBS_420) ? 2 : 1, unknown;

	ibs_sampler_attach(&sampler);
	for (unsigned int n = 0; n < stops; n++) {
		ibs_driver_start(unit);
		ibs_driver_stop(unit);
	}
	wait_out_skid(tc);
	expect_equal(tc, "unexplained NMIs after stopping an IBS unit long before its period ends",
		     unknown_interrupts(tc), 0);
	for (unsigned int n = 0; n < nmis; n++)
		nmi_send_to_self(tc);
	unknown = unknown_interrupts(tc);
	expect_between(tc,
		       "self-sent NMIs, of 8 after 3 stops, that the IBS handler left unclaimed",
		       unknown, nmis - stops * each_stop, nmis);

	ibs_driver_start(unit);
	nmi_send_to_self(tc);
	ibs_driver_stop(unit);
	expect_equal(tc,
		     "self-sent NMIs that the handler left unclaimed while an IBS unit was running",
		     unknown_interrupts(tc) - unknown, 1);
	expect_equal(tc, "IBS samples delivered", sampler.samples, 0);
}
