#include "arch/x86_64/calibrate.h"

#include "arch/timer.h"

#define READS_PER_SAMPLE 4
#define PRECISION	 256
#define LEAST_COUNTS	 2048
/* These limits count samples and not time, since a stall can be of any length. */
#define STILL_SAMPLES 500
#define MOST_SAMPLES  200000

struct sample {
	uint64_t ticks, uncertainty;
	uint32_t count;
};

/* Reads the counter several times, and keeps the reading whose time is known most exactly. */
static struct sample take_sample(uint32_t (*read)(void))
{
	struct sample best = { .uncertainty = UINT64_MAX };

	for (unsigned int n = 0; n < READS_PER_SAMPLE; n++) {
		uint64_t before = clock_ticks();
		uint32_t count = read();
		uint64_t uncertainty = (clock_ticks() - before) / 2;

		if (uncertainty < best.uncertainty)
			best = (struct sample){ before + uncertainty, uncertainty, count };
	}
	return best;
}

struct ratio calibrate_counter(uint32_t (*read)(void), unsigned int width)
{
	struct sample first = take_sample(read), last = first;
	struct ratio ratio = { 0 };

	for (unsigned int n = 0; n < (ratio.counts ? MOST_SAMPLES : STILL_SAMPLES); n++) {
		struct sample next = take_sample(read);

		ratio.counts += (next.count - last.count) & low_bits(width);
		ratio.ticks = next.ticks - first.ticks;
		last = next;
		if (ratio.counts >= LEAST_COUNTS &&
		    ratio.ticks / PRECISION > first.uncertainty + last.uncertainty)
			break;
		/*
		 * If a stall made the first sample inexact, starting again is quicker than going
		 * on.
		 */
		if (next.uncertainty < first.uncertainty / 4) {
			first = next;
			ratio = (struct ratio){ 0 };
		}
	}
	return ratio;
}
