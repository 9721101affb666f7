/* A stopped IBS unit stays stopped, and starts again cleanly. */
#include "tests/support/x86_64/ibs.h"
#include "tests/support/x86_64/nmi.h"

#define SILENT_PERIODS 8

/* A tagged op may still end, and its NMI may still come: wait for both, and forget them. */
static void expect_silence(struct test_case *tc, struct ibs_unit *unit)
{
	uint64_t control, taken;

	settle(tc);
	control = read_control(unit);
	expect_bits(tc, "the enable bit of a stopped unit", control & unit->enable, 0);
	if (control & unit->valid)
		pmu_write(tc->pmu, unit->control, control & ~unit->valid);
	taken = tc->interrupts->taken;
	work_for(tc, unit, SILENT_PERIODS * PLAIN_PERIOD);
	expect_that(tc, "a stopped unit's valid bit stays clear", !is_valid(unit));
	settle(tc);
	expect_equal(tc, "NMIs from a unit that has settled", tc->interrupts->taken - taken, 0);
}

/* The driver's stop clears the maximum too, which would hide a unit that ignores its enable bit. */
TEST(race, stays_silent, ON_EACH_UNIT, .topic = TOPIC_CONTROL,
     .rule = "A unit whose enable bit is clear settles, and then gives neither sample nor NMI",
     .covers = "kind:K2")
{
	struct ibs_unit *unit = unit_under_test(tc);

	learn_latency(tc, unit);
	intercept(tc, only_claim, NULL);
	for_each_mode(tc, unit) {
		const uint64_t disabled = unit->config | ibs_period_bits(unit, PLAIN_PERIOD);

		detail(tc, "%s: never enabled", mode_name(unit));
		turn_off(unit);
		pmu_write(tc->pmu, unit->control, disabled);
		expect_silence(tc, unit);

		for (uint64_t quarters = 1; quarters <= 5; quarters++) {
			detail(tc, "%s: disabled after %u/4 of a period", mode_name(unit),
			       (unsigned int)quarters);
			turn_on(unit, PLAIN_PERIOD, 0);
			work_for(tc, unit, quarters * PLAIN_PERIOD / 4);
			if (has_erratum(tc->pmu, ERRATUM_IBS_420))
				ibs_disable(unit, 0);
			else
				pmu_write(tc->pmu, unit->control,
					  read_control(unit) & ~unit->enable);
			expect_silence(tc, unit);
		}
	}
}

static void stop_from_handler(struct sampler *sampler, const struct sample *sample)
{
	(void)sample;
	stop_unit(sampler->unit);
}

TEST(race, throttle, ON_EACH_UNIT, .topic = TOPIC_CONTROL,
     .rule = "A unit that its handler throttles or stops stays so, and its NMI is claimed",
     .covers = "kind:K2 kind:F10")
{
	struct ibs_unit *unit = unit_under_test(tc);

	for (unsigned int throttles = 0; throttles < 2; throttles++) {
		struct sampler sampler = { .unit = unit,
					   .period = PLAIN_PERIOD,
					   .limit = throttles ? 3 : UINT64_MAX,
					   .on_sample = throttles ? NULL : stop_from_handler };
		uint64_t wanted = throttles ? sampler.limit : 1;

		detail(tc, "%s, %s by its handler", mode_name(unit),
		       throttles ? "throttled" : "stopped");
		attach_sampler(&sampler);
		start_unit(unit);
		await_samples(tc, &sampler, wanted);
		if (throttles)
			start_unit(unit);
		expect_silence(tc, unit);
		expect_equal(tc, "samples", sampler.samples, wanted);
		expect_equal(tc, "unknown NMIs", unknown_interrupts(tc), 0);
	}
}

enum stop_kind { STOP_IN_MID_COUNT, STOP_WHEN_VALID, STOP_BY_THROTTLE, STOP_KINDS };

static void run_and_stop(struct test_case *tc, struct ibs_unit *unit, enum stop_kind kind)
{
	struct sampler sampler = { .unit = unit, .period = PLAIN_PERIOD, .limit = 1 };

	if (kind == STOP_BY_THROTTLE) {
		take_samples(tc, &sampler);
		return;
	}
	if (kind == STOP_WHEN_VALID)
		pmu_route(tc->pmu, DELIVER_NONE);
	attach_sampler(&sampler);
	start_unit(unit);
	work_for(tc, unit, PLAIN_PERIOD / 2);
	if (kind == STOP_WHEN_VALID) {
		hop_until_valid(tc, unit, PLAIN_PERIOD);
		settle(tc);
		pmu_route(tc->pmu, DELIVER_NMI);
	}
	stop_unit(unit);
}

TEST(race, restart, ON_EACH_UNIT, .after = "race.stays_silent,race.throttle",
     .topic = TOPIC_CONTROL,
     .rule = "After any stop, at once or later, a unit starts on a whole new period and samples again",
     .covers = "kind:K2")
{
	static const char *const kinds[] = { "in mid-count", "while valid", "by throttling" };
	const unsigned int tries = 3, period = 16384;
	struct ibs_unit *unit = unit_under_test(tc);
	struct sampler sampler = { .unit = unit, .period = period, .limit = 1 };
	uint64_t settings;

	learn_latency(tc, unit);
	for (unsigned int way = 0; way < 2 * STOP_KINDS; way++) {
		bool early = true;

		detail(tc, "%s, stopped %s, started %s", mode_name(unit), kinds[way / 2],
		       way % 2 ? "later" : "at once");
		/* An SMI can use up a period, and an op that was tagged before the stop can still
		 * end. */
		for (unsigned int n = 0; n < tries && early; n++) {
			run_and_stop(tc, unit, way / 2);
			if (way % 2)
				settle(tc);
			attach_sampler(&sampler);
			start_unit(unit);
			work_for(tc, unit, period / 16);
			early = is_valid(unit) || sampler.samples;
			await_samples(tc, &sampler, 1);
		}
		expect_that(tc, "a sixteenth of the new period gives no sample", !early);
	}
	settle(tc);
	expect_equal(tc, "unknown NMIs", unknown_interrupts(tc), 0);
	if (has_erratum(tc->pmu, ERRATUM_IBS_420))
		return;

	detail(tc, "%s, with only the enable bit cleared and set", mode_name(unit));
	pmu_route(tc->pmu, DELIVER_NONE);
	turn_on(unit, period / 4, 0);
	settings = unit->config | ibs_period_bits(unit, period / 4);
	pmu_write(tc->pmu, unit->control, settings);
	pmu_write(tc->pmu, unit->control, settings | unit->enable);
	hop_until_valid(tc, unit, period / 4);
}

TEST(race, foreign_nmi, ON_EACH_UNIT, .provokes_unknown_nmi = true, .topic = TOPIC_INTERRUPTS,
     .rule = "Each stop explains at most one late NMI, and no foreign NMI is taken for a sample",
     .covers = "kind:K1 kind:F9")
{
	const uint64_t stops = 3, nmis = 8;
	struct ibs_unit *unit = unit_under_test(tc);
	struct sampler sampler = { .unit = unit, .period = 0, .limit = 1 };
	uint64_t each_stop = has_erratum(tc->pmu, ERRATUM_IBS_420) ? 2 : 1, unknown;

	attach_sampler(&sampler);
	for (unsigned int n = 0; n < stops; n++) {
		start_unit(unit);
		stop_unit(unit);
	}
	settle(tc);
	expect_equal(tc, "unknown NMIs after stops far from any sample", unknown_interrupts(tc), 0);
	for (unsigned int n = 0; n < nmis; n++)
		send_foreign_nmi(tc);
	unknown = unknown_interrupts(tc);
	expect_between(tc, "foreign NMIs that were seen as such", unknown, nmis - stops * each_stop,
		       nmis);

	start_unit(unit);
	send_foreign_nmi(tc);
	stop_unit(unit);
	expect_equal(tc, "foreign NMIs seen beside a running unit",
		     unknown_interrupts(tc) - unknown, 1);
	expect_equal(tc, "samples", sampler.samples, 0);
}
