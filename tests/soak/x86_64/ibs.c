/* Zen 3 has been seen to sit with valid set and no NMI, but only after minutes of sampling. */
#include "tests/support/x86_64/ibs.h"

#include "kernel/soak.h"

#define SAMPLES_IN_CHUNK 1000

TEST(soak, ibs_sampling, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .rule = "In a long stretch of unbroken IBS sampling, each valid sample brings one NMI",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3", .stage = STAGE_LAST,
     .wanted = soak_stretch_is_set)
{
	/* One unit at a time, so that the other's NMI cannot cover for a lost one. */
	uint64_t end = clock_now() + soak_stretch() * SECOND / IBS_UNITS;
	struct sampler sampler = { .unit = unit_under_test(run),
				   .period =
					   4096 + IBS_PERIOD_STEP * random_below(&run->random, 256),
				   .limit = UINT64_MAX };

	attach_sampler(&sampler);
	start_unit(sampler.unit);
	do {
		run_extend(run, 0);
		detail(run, "%s, after %llu samples", mode_name(sampler.unit),
		       (unsigned long long)sampler.samples);
		await_samples(run, &sampler, sampler.samples + SAMPLES_IN_CHUNK);
		expect_equal(run, "NMIs without a sample", unknown_interrupts(run), 0);
		soak_heartbeat();
	} while (clock_now() < end);
	stop_unit(sampler.unit);
	total(run, "samples", sampler.samples);
}
