#include "kernel/runner/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/cpu_job.h"

static struct notes *notes_of(unsigned int cpu)
{
	return &cpu_result_of(cpu)->notes;
}

void notes_clear(struct notes *notes)
{
	notes->facts = notes->figures = notes->histograms = notes->steps = 0;
}

static bool has_fact(const struct notes *notes, const struct deferred_format *deferred)
{
	for (unsigned int i = 0; i < notes->facts; i++)
		if (deferred_format_equal(&notes->fact[i], deferred))
			return true;
	return false;
}

static void add_fact(struct notes *notes, const struct deferred_format *deferred)
{
	if (notes->facts < FACT_LIMIT && !has_fact(notes, deferred))
		notes->fact[notes->facts++] = *deferred;
}

static void add_figure(struct notes *notes, const struct figure *added)
{
	struct figure *figure = notes->figure, *end = figure + notes->figures;

	while (figure < end && strcmp(figure->title, added->title) != 0)
		figure++;
	if (figure < end) {
		figure->least = added->unit ? MIN(figure->least, added->least)
					    : figure->least + added->least;
		figure->most = MAX(figure->most, added->most);
	} else if (notes->figures < FIGURE_LIMIT) {
		notes->figure[notes->figures++] = *added;
	}
}

static void add_to_bucket(struct notes *notes, const char *title, unsigned int bucket,
			  uint32_t count)
{
	struct histogram *found = notes->histogram, *end = found + notes->histograms;

	while (found < end && found->title != title && strcmp(found->title, title) != 0)
		found++;
	if (found == end) {
		if (notes->histograms == HISTOGRAM_LIMIT)
			return;
		notes->histogram[notes->histograms++] = (struct histogram){ .title = title };
	}
	found->bucket[bucket] += MIN(count, UINT32_MAX - found->bucket[bucket]);
}

void fact(struct test_case *tc, const char *format, ...)
{
	struct deferred_format deferred = { 0 };
	va_list arguments;

	va_start(arguments, format);
	deferred_format_capture(&deferred, format, arguments);
	va_end(arguments);
	add_fact(notes_of(tc->cpu), &deferred);
}

void measurement(struct test_case *tc, const char *title, uint64_t value, const char *unit)
{
	add_figure(notes_of(tc->cpu), &(struct figure){ title, unit ? unit : "", value, value });
}

void note_sum(struct test_case *tc, const char *title, uint64_t value)
{
	add_figure(notes_of(tc->cpu), &(struct figure){ title, NULL, value, 0 });
}

void histogram(struct test_case *tc, const char *title, uint64_t value)
{
	add_to_bucket(notes_of(tc->cpu), title, bit_length(value), 1);
}

void timeline(struct test_case *tc, const char *title, const char *format, ...)
{
	struct notes *notes = notes_of(tc->cpu);
	va_list arguments;

	if (notes->steps == TIMELINE_LIMIT)
		return;
	notes->step[notes->steps].title = title;
	va_start(arguments, format);
	deferred_format_capture(&notes->step[notes->steps++].text, format, arguments);
	va_end(arguments);
}

bool timeline_is_empty(const struct test_case *tc)
{
	return !notes_of(tc->cpu)->steps;
}

static void merge(struct notes *into, const struct notes *from)
{
	for (unsigned int i = 0; i < from->facts; i++)
		add_fact(into, &from->fact[i]);
	for (unsigned int i = 0; i < from->figures; i++)
		add_figure(into, &from->figure[i]);
	for (unsigned int i = 0; i < from->histograms; i++)
		for (unsigned int bucket = 0; bucket < BUCKETS; bucket++)
			add_to_bucket(into, from->histogram[i].title, bucket,
				      from->histogram[i].bucket[bucket]);
}

static void report_fact(const char *test, const struct deferred_format *deferred,
			const struct cpuset *cpus)
{
	struct cpuset holds = { 0 };
	char text[400], list[120];

	for_each_cpu(cpu, cpus)
		if (has_fact(notes_of(cpu), deferred))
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

	for (unsigned int bucket = 0; bucket < BUCKETS; bucket++) {
		char entry[64], high[24] = "";

		if (bucket > 1)
			snprintf(high, sizeof(high), "-%" PRIu64, low_bits(bucket));
		snprintf(entry, sizeof(entry), " %" PRIu64 "%s=%" PRIu32,
			 bucket ? BIT(bucket - 1) : 0, high, shown->bucket[bucket]);
		if (shown->bucket[bucket] && strlen(text) + strlen(entry) < sizeof(text))
			strlcat(text, entry, sizeof(text));
	}
	report_comment("histogram", "%s: %s:%s", test, shown->title, text);
}

void notes_report(const char *test, const struct cpuset *cpus, unsigned int shown_cpu)
{
	static struct notes merged;
	const struct notes *story = cpuset_has(cpus, shown_cpu) ? notes_of(shown_cpu) : NULL;
	char text[400];

	notes_clear(&merged);
	for_each_cpu(cpu, cpus) {
		merge(&merged, notes_of(cpu));
		if (!story || !story->steps)
			story = notes_of(cpu);
	}
	for (unsigned int i = 0; i < merged.facts; i++)
		report_fact(test, &merged.fact[i], cpus);
	for (unsigned int i = 0; i < merged.figures; i++)
		report_figure(test, &merged.figure[i]);
	for (unsigned int i = 0; i < merged.histograms; i++)
		report_histogram(test, &merged.histogram[i]);
	for (unsigned int i = 0; story && i < story->steps; i++)
		report_comment("timeline", "%s: %s: %s", test, story->step[i].title,
			       deferred_format_print(&story->step[i].text, text, sizeof(text)));
}
