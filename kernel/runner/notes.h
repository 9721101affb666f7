/* What a test adds to the report besides its result. Each CPU keeps its own. */
#pragma once

#include "lib/cpuset.h"
#include "lib/deferred_format.h"

#define FACT_LIMIT	24
#define FIGURE_LIMIT	16
#define HISTOGRAM_LIMIT 4
#define TIMELINE_LIMIT	96
#define BUCKETS		65 /* 0, then one for each power of two */

struct notes {
	unsigned int facts, figures, histograms, steps;
	struct deferred_format fact[FACT_LIMIT];
	struct figure {
		const char *title, *unit; /* a total has no unit, and keeps its sum in `least` */
		uint64_t least, most;
	} figure[FIGURE_LIMIT];
	struct histogram {
		const char *title;
		uint32_t bucket[BUCKETS];
	} histogram[HISTOGRAM_LIMIT];
	struct step {
		const char *title;
		struct deferred_format text;
	} step[TIMELINE_LIMIT];
};

void notes_clear(struct notes *notes);
/* Prints the notes of these CPUs as one. `shown_cpu`'s timeline goes before any other's. */
void notes_report(const char *test, const struct cpuset *cpus, unsigned int shown_cpu);
