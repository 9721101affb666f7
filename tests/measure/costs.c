/* Figures for the report. Time is never judged; each test checks that what it timed was right. */
#include "arch/timer.h"
#include "tests/support/sampling.h"
#include "tests/support/sources.h"

#define BATCH	64
#define BATCHES 4
#define AFTER	"sample.interrupt,sample.nmi,sample.prompt,sample.balance"

static void use_first_counter(struct run *run)
{
	use_counter(run, lowest_bit(select_all(run)));
}

TEST(measure, access,
     .rule = "Reads and writes of a counter stay right when they come back to back",
     .topic = TOPIC_REGISTERS, .needs = CAN_COUNT | CAN_STEP, .scope = SCOPE_ONE_CPU,
     .after = "register.aliases")
{
	struct alias list[ALIAS_LIMIT];
	unsigned int aliases;
	uint64_t fastest[ALIAS_LIMIT + 1];

	use_first_counter(run);
	aliases = run->pmu->driver->aliases(run->pmu, run->counter, list);
	for (unsigned int batch = 0; batch < BATCHES; batch++) {
		uint64_t started = clock_now(), took, value = 0;

		for (uint64_t i = 1; i <= BATCH; i++)
			pmu_set(run->pmu, list[0].reg, i);
		took = clock_now() - started;
		fastest[aliases] = batch ? MIN(fastest[aliases], took) : took;
		for (unsigned int a = 0; a < aliases; a++) {
			started = clock_now();
			for (unsigned int i = 0; i < BATCH; i++)
				value = pmu_get(run->pmu, list[a].reg);
			took = clock_now() - started;
			fastest[a] = batch ? MIN(fastest[a], took) : took;
			expect_bits(run, "the last value written", value & counter_mask(run),
				    BATCH);
		}
	}
	fact(run, "a write of %s: %lu ns", list[0].name, fastest[aliases] / BATCH);
	for (unsigned int a = 0; a < aliases; a++)
		fact(run, "a read of %s: %lu ns", list[a].name, fastest[a] / BATCH);
}

static bool keep_address(struct event *event, const struct sample *sample)
{
	uint64_t *addresses = event->context;

	addresses[event->samples % BATCH] = sample->pc;
	return true;
}

/* The quickest of a few runs of one job, with samples at that period. Leaves the event open. */
static uint64_t time_job(struct run *run, struct event *event, uint64_t period, uint64_t loops)
{
	uint64_t fastest = UINT64_MAX, samples = 0;

	for (unsigned int batch = 0; batch < BATCHES; batch++) {
		uint64_t started, took;

		event->period = period;
		open_event(run, event, IN_USER);
		event_start(event);
		started = clock_now();
		do_job(run, USER_JOB(loops));
		took = clock_now() - started;
		if (took < fastest) {
			fastest = took;
			samples = event->samples;
		}
		expect_event_balances(run, event);
		event_close(event);
	}
	event->samples = samples;
	return fastest;
}

TEST(measure, sample_cost, .rule = "Sampling a loop's address gives samples, none of them early",
     .topic = TOPIC_INTERRUPTS, .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .scope = SCOPE_ONE_CPU, .after = AFTER, .each_delivery = true)
{
	const uint64_t loops = BATCH * SAMPLE_PERIOD / 4 / spin_loop.instructions;
	uint64_t addresses[BATCH], bare, sampled;
	struct event event = { .on_sample = keep_address, .context = addresses };

	use_first_counter(run);
	bare = time_job(run, &event, 0, loops);
	sampled = time_job(run, &event, SAMPLE_PERIOD / 4, loops);
	if (!event.samples)
		skip(run, "every interrupt skidded past the end of the loop");
	if (sampled > bare)
		measurement(run, run->delivery == DELIVER_NMI ? "one sample by NMI" : "one sample",
			    (sampled - bare) / event.samples, "ns");
	else
		fact(run, "the clock was too unsteady to time a sample");
}

TEST(measure, rate,
     .rule = "At shorter and shorter periods, no interrupt comes early or stays away",
     .topic = TOPIC_INTERRUPTS, .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT,
     .scope = SCOPE_ONE_CPU, .after = AFTER ",sample.short_periods")
{
	uint64_t held = 0, rate = 0;

	use_first_counter(run);
	/* A rate is held as long as no period is written off. */
	for (uint64_t period = 16384; period >= 64; period /= 2) {
		struct event event = { 0 };
		uint64_t took = time_job(run, &event, period, 8 * period / spin_loop.instructions);

		if (event.dropped || !event.samples)
			break;
		held = period;
		rate = MAX(rate, event.samples * SECOND / MAX(took, 1));
	}
	if (held)
		fact(run, "highest rate held: %lu samples a second, down to a period of %lu %s",
		     rate, held, event_names[run->event]);
	else
		fact(run, "highest rate held: not even a period of 16384 %s",
		     event_names[run->event]);
}
