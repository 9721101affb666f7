/* Zen 3 has been seen to sit with valid set and no NMI, but only after minutes of sampling. */
#include "tests/support/x86_64/ibs.h"

#include "kernel/runner/soak.h"

#define SAMPLES_IN_CHUNK 1000

TEST(soak, ibs_sampling, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .rule = "In a long stretch of unbroken IBS sampling, each valid sample brings one NMI",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3", .stage = STAGE_LAST,
     .wanted = soak_stretch_is_set)
{
	/* One unit at a time, so that the other's NMI cannot cover for a lost one. */
	uint64_t end = clock_now() + soak_stretch() * SECOND / IBS_UNITS;
	struct sampler sampler = { .unit = unit_under_test(tc),
				   .period =
					   4096 + IBS_PERIOD_STEP * random_below(&tc->random, 256),
				   .limit = UINT64_MAX };

	attach_sampler(&sampler);
	start_unit(sampler.unit);
	do {
		case_extend(tc, 0);
		detail(tc, "%s, after %llu samples", mode_name(sampler.unit),
		       (unsigned long long)sampler.samples);
		await_samples(tc, &sampler, sampler.samples + SAMPLES_IN_CHUNK);
		expect_equal(tc, "NMIs without a sample", unknown_interrupts(tc), 0);
		soak_heartbeat();
	} while (clock_now() < end);
	stop_unit(sampler.unit);
	note_sum(tc, "samples", sampler.samples);
}
