#include "kernel/report/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernel/report/failure.h"
#include "kernel/report/report.h"
#include "kernel/runner/notes.h"

static void report_deviation(const char *test, const struct deviation *deviation)
{
	const struct failure miss = { deviation->check, deviation->comparison, deviation->observed,
				      .least = deviation->least, .most = deviation->most };
	char text[REPORT_LINE_LIMIT], detail[400];

	report_format_failure(&miss, text, sizeof(text));
	report_append(text, sizeof(text), " (CPU %u", deviation->cpu);
	if (deviation->counter != NO_COUNTER)
		report_append(text, sizeof(text), ", counter %u", deviation->counter);
	if (deviation->detail.format)
		report_append(text, sizeof(text), "; %s",
			      deferred_format_print(&deviation->detail, detail, sizeof(detail)));
	if (deviation->times > 1)
		report_append(text, sizeof(text), "; first of %" PRIu64, deviation->times);
	report_comment("deviation", "%s: %s)", test, text);
}

static void report_fact(const char *test, const struct deferred_format *deferred,
			const struct cpuset *cpus)
{
	struct cpuset holds = { 0 };
	char text[REPORT_LINE_LIMIT], list[120];

	for_each_cpu(cpu, cpus)
		if (notes_have_fact(notes_of(cpu), deferred))
			cpuset_add(&holds, cpu);
	deferred_format_print(deferred, text, sizeof(text));
	if (cpuset_count(&holds) == cpuset_count(cpus))
		report_comment("fact", "%s: %s", test, text);
	else
		report_comment("fact", "%s: %s (CPUs %s)", test, text,
			       cpuset_format(&holds, list, sizeof(list)));
}

static void report_figure(const char *test, const struct figure *figure)
{
	char range[32] = "";

	if (figure->unit && figure->most != figure->least)
		snprintf(range, sizeof(range), " to %" PRIu64, figure->most);
	report_comment("fact", "%s: %s: %" PRIu64 "%s %s", test, figure->title, figure->least,
		       range, figure->unit ? figure->unit : "");
}

static void report_histogram(const char *test, const struct histogram *shown)
{
	char text[REPORT_LINE_LIMIT - 200] = "";
	bool is_full = false;

	for (unsigned int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
		char entry[64], high[24] = "";

		if (!shown->bucket[bucket])
			continue;
		if (bucket > 1)
			snprintf(high, sizeof(high), "-%" PRIu64, low_bits(bucket));
		snprintf(entry, sizeof(entry), " %" PRIu64 "%s=%" PRIu32,
			 bucket ? BIT(bucket - 1) : 0, high, shown->bucket[bucket]);
		is_full |= strlen(text) + strlen(entry) >= sizeof(text);
		if (!is_full)
			memcpy(text + strlen(text), entry, strlen(entry) + 1);
	}
	report_comment("histogram", "%s: %s:%s", test, shown->title, text);
	if (is_full)
		report_comment("note",
			       "%s: the highest buckets of that histogram do not fit its line",
			       test);
}

static void report_overflow(const char *test, bool overflowed, unsigned int limit, const char *what)
{
	if (overflowed)
		report_comment("note", "%s: only the first %u %s are shown", test, limit, what);
}

void report_notes(const char *test, const struct cpuset *cpus, unsigned int shown_cpu)
{
	static struct notes merged;
	const struct notes *with_steps = cpuset_has(cpus, shown_cpu) ? notes_of(shown_cpu) : NULL;
	char text[REPORT_LINE_LIMIT];

	notes_clear(&merged);
	for_each_cpu(cpu, cpus) {
		notes_merge(&merged, notes_of(cpu));
		if (!with_steps || !with_steps->steps)
			with_steps = notes_of(cpu);
	}
	for (unsigned int i = 0; i < merged.deviations; i++)
		report_deviation(test, &merged.deviation[i]);
	for (unsigned int i = 0; i < merged.facts; i++)
		report_fact(test, &merged.fact[i], cpus);
	for (unsigned int i = 0; i < merged.figures; i++)
		report_figure(test, &merged.figure[i]);
	for (unsigned int i = 0; i < merged.histograms; i++)
		report_histogram(test, &merged.histogram[i]);
	for (unsigned int i = 0; with_steps && i < with_steps->steps; i++)
		report_comment(
			"timeline", "%s: %s: %s", test, with_steps->step[i].title,
			deferred_format_print(&with_steps->step[i].text, text, sizeof(text)));
	report_overflow(test, merged.overflow.deviations, DEVIATION_LIMIT, "deviations");
	report_overflow(test, merged.overflow.facts, FACT_LIMIT, "facts");
	report_overflow(test, merged.overflow.figures, FIGURE_LIMIT, "measurements and sums");
	report_overflow(test, merged.overflow.histograms, HISTOGRAM_LIMIT, "histograms");
	report_overflow(test, with_steps && with_steps->overflow.steps, TIMELINE_LIMIT,
			"steps of the timeline");
}
