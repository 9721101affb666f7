/* Notes are what a test adds to the report besides its result. Each CPU keeps its own. */
#pragma once

#include "kernel/runner/result.h"
#include "lib/cpuset.h"
#include "lib/deferred_format.h"

#define FACT_LIMIT	  64
#define DEVIATION_LIMIT	  8
#define FIGURE_LIMIT	  16
#define HISTOGRAM_LIMIT	  4
#define TIMELINE_LIMIT	  96
#define HISTOGRAM_BUCKETS 65 /* one for 0, then one for each power of two */

/* The first miss of a check that has no ground to fail a machine. */
struct deviation {
	const char *check;
	enum comparison comparison;
	uint64_t observed, least, most;
	struct deferred_format detail;
	unsigned int cpu, counter;
	uint64_t times; /* that this check missed */
};

struct notes {
	unsigned int deviations, facts, figures, histograms, steps;
	/* The tables that were full when there was more to add. */
	struct notes_overflow {
		bool deviations, facts, figures, histograms, steps;
	} overflow;
	struct deviation deviation[DEVIATION_LIMIT];
	struct deferred_format fact[FACT_LIMIT];
	/* A measurement or a sum. A sum has no unit, and keeps its value in `least`. */
	struct figure {
		const char *title, *unit;
		uint64_t least, most;
	} figure[FIGURE_LIMIT];
	struct histogram {
		const char *title;
		uint32_t bucket[HISTOGRAM_BUCKETS];
	} histogram[HISTOGRAM_LIMIT];
	struct step {
		const char *title;
		struct deferred_format text;
	} step[TIMELINE_LIMIT];
};

/* Call it once for each CPU, while the boot CPU waits. */
void notes_init_cpu(unsigned int cpu);
/* The notes of that CPU's latest test. */
struct notes *notes_of(unsigned int cpu);
void notes_clear(struct notes *notes);
bool notes_have_fact(const struct notes *notes, const struct deferred_format *text);
void notes_add_deviation(struct notes *notes, const struct deviation *added);

/* Lets the runner take back the deviations of an attempt that an SMI has disturbed. */
struct deviation_mark {
	unsigned int count;
	bool overflow;
	uint64_t times[DEVIATION_LIMIT];
};

void notes_mark_deviations(const struct notes *notes, struct deviation_mark *mark);
void notes_drop_deviations_since(struct notes *notes, const struct deviation_mark *mark);

/* Adds the deviations, facts, figures and histograms. Timelines cannot be merged. */
void notes_merge(struct notes *into, const struct notes *from);
