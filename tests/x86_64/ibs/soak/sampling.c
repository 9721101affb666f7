/* Zen 3 has been seen to sit with valid set and no NMI, but only after minutes of sampling. */
#include "tests/support/x86_64/ibs.h"

#include "kernel/runner/soak.h"

#define SAMPLES_IN_CHUNK 1000

TEST(soak, ibs_sampling, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .ground = GROUND_GROSS,
     .rule = "During a long run of continuous IBS sampling, each valid sample raises one NMI",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3", .stage = STAGE_LAST,
     .wanted = soak_stretch_is_set)
{
	/* One unit at a time, so that the other unit's NMI cannot hide a lost one. */
	uint64_t end = clock_now() + soak_stretch() * SECOND / IBS_UNITS;
	struct ibs_sampler sampler = { .unit = ibs_unit_under_test(tc),
				       .period = 4096 +
						 IBS_PERIOD_STEP * random_below(&tc->random, 256),
				       .limit = UINT64_MAX };

	ibs_sampler_attach(&sampler);
	ibs_driver_start(sampler.unit);
	do {
		case_extend(tc, 0);
		case_detail(tc, "%s, after %llu samples", ibs_mode_name(sampler.unit),
			    (unsigned long long)sampler.samples);
		ibs_sampler_await(tc, &sampler, sampler.samples + SAMPLES_IN_CHUNK);
		expect_equal(tc, "NMIs that no IBS sample explains", unknown_interrupts(tc), 0);
		soak_heartbeat();
	} while (clock_now() < end);
	ibs_driver_stop(sampler.unit);
	note_sum(tc, "samples", sampler.samples);
}
