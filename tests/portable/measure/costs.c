/* Figures for the report. Time is never judged; each test checks that what it timed was right. */
#include "arch/timer.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define BATCH	      64
#define BATCHES	      3
#define TIMED_SAMPLES 32
#define TIMED_PERIOD  1009
#define SAMPLE_LIMIT  1024
#define AFTER	      "sample.interrupt,sample.nmi,sample.prompt,sample.balance"

static void use_first_counter(struct test_case *tc)
{
	use_counter(tc, lowest_bit(select_all(tc)));
}

TEST(measure, access,
     .rule = "Reads and writes of a counter stay right when they come back to back",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .needs = CAN_COUNT | CAN_STEP,
     .scope = SCOPE_ONE_CPU, .after = "register.aliases")
{
	struct alias list[ALIAS_LIMIT];
	unsigned int aliases;
	uint64_t fastest[ALIAS_LIMIT + 1];

	use_first_counter(tc);
	aliases = counter_aliases(tc, list);
	for (unsigned int batch = 0; batch < BATCHES; batch++) {
		uint64_t started = clock_now(), took, value = 0;

		for (uint64_t i = 1; i <= BATCH; i++)
			pmu_write(tc->pmu, list[0].reg, i);
		took = clock_now() - started;
		fastest[aliases] = batch ? MIN(fastest[aliases], took) : took;
		for (unsigned int a = 0; a < aliases; a++) {
			started = clock_now();
			for (unsigned int i = 0; i < BATCH; i++)
				value = pmu_read(tc->pmu, list[a].reg);
			took = clock_now() - started;
			fastest[a] = batch ? MIN(fastest[a], took) : took;
			expect_bits(tc, "the counter's value after back-to-back writes",
				    value & counter_mask(tc, tc->counter), BATCH);
		}
	}
	note_fact(tc, "a write of %s: %lu ns", list[0].name, fastest[aliases] / BATCH);
	for (unsigned int a = 0; a < aliases; a++)
		note_fact(tc, "a read of %s: %lu ns", list[a].name, fastest[a] / BATCH);
}

struct timing {
	struct event event;
	unsigned int levels;
	uint64_t addresses[BATCH];
	uint64_t took, samples; /* of the quickest run */
};

static bool keep_address(struct event *event, const struct sample *sample)
{
	struct timing *timing = container_of(event, struct timing, event);

	timing->addresses[event->samples % BATCH] = sample->pc;
	/* If entering and leaving the handler takes a whole period, the loop would never finish. */
	return event->samples < SAMPLE_LIMIT;
}

/* Times a few runs of a user-level job, with samples at that period; 0 for none. */
static void time_job(struct test_case *tc, struct timing *timing, uint64_t period,
		     uint64_t instructions)
{
	struct event *event = &timing->event;

	timing->took = UINT64_MAX;
	for (unsigned int batch = 0; batch < BATCHES; batch++) {
		uint64_t started, took;

		event->period = period;
		open_event_or_skip(tc, event, timing->levels);
		event_start(event);
		started = clock_now();
		do_job(tc, USER_JOB(instructions / spin_loop.instructions));
		took = clock_now() - started;
		if (took < timing->took) {
			timing->took = took;
			timing->samples = event->samples;
		}
		if (timing->levels == IN_USER && !event->throttled)
			expect_overflows_on_time(tc, event);
		event_close(event);
		/*
		 * The code that stops the counter may have wrapped it. Let that interrupt come
		 * before the next run.
		 */
		if (timing->levels != IN_USER)
			wait_out_skid(tc);
		expect_equal(tc, "interrupts that came before their period was over", event->early,
			     0);
	}
}

static void time_one_sample(struct test_case *tc, unsigned int levels, const char *title)
{
	struct timing timing = { .event.on_sample = keep_address, .levels = levels };
	uint64_t bare;

	time_job(tc, &timing, 0, TIMED_SAMPLES * TIMED_PERIOD);
	bare = timing.took;
	time_job(tc, &timing, TIMED_PERIOD, TIMED_SAMPLES * TIMED_PERIOD);
	if (!timing.samples)
		case_skip(tc, "every interrupt skidded past the end of the loop");
	if (timing.samples >= SAMPLE_LIMIT)
		note_fact(tc, "%s: not timed, since the interrupts left the loop no time to run",
			  title);
	else if (timing.took > bare)
		note_measurement(tc, title, (timing.took - bare) / timing.samples, "ns");
	else
		note_fact(tc, "the clock was too unsteady to time a sample");
}

TEST(measure, sample_cost,
     .rule = "Sampling a loop gives interrupts, and none comes before its period is over",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS,
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .scope = SCOPE_ONE_CPU, .after = AFTER,
     .each_delivery = true)
{
	bool nmi = tc->delivery == DELIVER_NMI;

	use_first_counter(tc);
	time_one_sample(tc, IN_USER, nmi ? "one sample by NMI" : "one sample");
	if (!nmi)
		time_one_sample(tc, IN_USER | IN_KERNEL, "one sample, counting the kernel too");
}

TEST(measure, rate,
     .rule = "As the sampling period gets shorter, no interrupt comes early or is lost",
     .ground = GROUND_GROSS, .topic = TOPIC_INTERRUPTS,
     .needs = CAN_COUNT | CAN_FILTER | CAN_INTERRUPT, .scope = SCOPE_ONE_CPU,
     .after = AFTER ",sample.short_periods")
{
	uint64_t held = 0, rate = 0;

	use_first_counter(tc);
	/* A rate is sustained as long as no period is dropped because the handler came too late. */
	for (uint64_t period = 16384; period >= 64; period /= 2) {
		struct timing timing = { .levels = IN_USER };

		time_job(tc, &timing, period, 8 * period);
		if (timing.event.dropped || !timing.samples)
			break;
		held = period;
		rate = MAX(rate, timing.samples * SECOND / MAX(timing.took, 1));
	}
	if (held)
		note_fact(tc, "highest rate held: %lu samples a second, down to a period of %lu %s",
			  rate, held, event_names[tc->event]);
	else
		note_fact(tc, "highest rate held: not even a period of 16384 %s",
			  event_names[tc->event]);
}
