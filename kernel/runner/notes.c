#include "kernel/runner/notes.h"

#include <string.h>

#include "arch/cpu.h"
#include "kernel/runner/test.h"
#include "lib/memory.h"

static struct notes *notes_by_cpu[CPU_LIMIT];

void notes_init_cpu(unsigned int cpu)
{
	notes_by_cpu[cpu] = memory_alloc(sizeof(struct notes), 1, machine.cpu[cpu].domain);
}

struct notes *notes_of(unsigned int cpu)
{
	return notes_by_cpu[cpu];
}

void notes_clear(struct notes *notes)
{
	notes->deviations = 0;
	notes->facts = notes->figures = notes->histograms = notes->steps = 0;
	notes->overflow = (struct notes_overflow){ 0 };
}

bool notes_have_fact(const struct notes *notes, const struct deferred_format *text)
{
	for (unsigned int i = 0; i < notes->facts; i++)
		if (deferred_format_equal(&notes->fact[i], text))
			return true;
	return false;
}

static void add_fact(struct notes *notes, const struct deferred_format *text)
{
	if (notes_have_fact(notes, text))
		return;
	if (notes->facts < FACT_LIMIT)
		notes->fact[notes->facts++] = *text;
	else
		notes->overflow.facts = true;
}

void notes_add_deviation(struct notes *notes, const struct deviation *added)
{
	struct deviation *found = notes->deviation, *end = found + notes->deviations;

	while (found < end && strcmp(found->check, added->check) != 0)
		found++;
	if (found < end)
		found->times += added->times;
	else if (notes->deviations < DEVIATION_LIMIT)
		notes->deviation[notes->deviations++] = *added;
	else
		notes->overflow.deviations = true;
}

void notes_mark_deviations(const struct notes *notes, struct deviation_mark *mark)
{
	mark->count = notes->deviations;
	mark->overflow = notes->overflow.deviations;
	for (unsigned int i = 0; i < mark->count; i++)
		mark->times[i] = notes->deviation[i].times;
}

void notes_drop_deviations_since(struct notes *notes, const struct deviation_mark *mark)
{
	notes->deviations = mark->count;
	notes->overflow.deviations = mark->overflow;
	for (unsigned int i = 0; i < mark->count; i++)
		notes->deviation[i].times = mark->times[i];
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
	} else {
		notes->overflow.figures = true;
	}
}

static void add_to_bucket(struct notes *notes, const char *title, unsigned int bucket,
			  uint32_t count)
{
	struct histogram *found = notes->histogram, *end = found + notes->histograms;

	while (found < end && found->title != title && strcmp(found->title, title) != 0)
		found++;
	if (found == end) {
		if (notes->histograms == HISTOGRAM_LIMIT) {
			notes->overflow.histograms = true;
			return;
		}
		notes->histogram[notes->histograms++] = (struct histogram){ .title = title };
	}
	found->bucket[bucket] += MIN(count, UINT32_MAX - found->bucket[bucket]);
}

void note_fact(struct test_case *tc, const char *format, ...)
{
	struct deferred_format text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	deferred_format_capture(&text, format, arguments);
	va_end(arguments);
	add_fact(notes_of(tc->cpu), &text);
}

void note_measurement(struct test_case *tc, const char *title, uint64_t value, const char *unit)
{
	add_figure(notes_of(tc->cpu), &(struct figure){ title, unit ? unit : "", value, value });
}

void note_sum(struct test_case *tc, const char *title, uint64_t value)
{
	add_figure(notes_of(tc->cpu), &(struct figure){ title, NULL, value, 0 });
}

void note_histogram(struct test_case *tc, const char *title, uint64_t value)
{
	add_to_bucket(notes_of(tc->cpu), title, bit_length(value), 1);
}

void note_timeline(struct test_case *tc, const char *title, const char *format, ...)
{
	struct notes *notes = notes_of(tc->cpu);
	va_list arguments;

	if (notes->steps == TIMELINE_LIMIT) {
		notes->overflow.steps = true;
		return;
	}
	notes->step[notes->steps].title = title;
	va_start(arguments, format);
	deferred_format_capture(&notes->step[notes->steps++].text, format, arguments);
	va_end(arguments);
}

bool note_timeline_is_empty(const struct test_case *tc)
{
	return !notes_of(tc->cpu)->steps;
}

void notes_merge(struct notes *into, const struct notes *from)
{
	into->overflow.deviations |= from->overflow.deviations;
	into->overflow.facts |= from->overflow.facts;
	into->overflow.figures |= from->overflow.figures;
	into->overflow.histograms |= from->overflow.histograms;
	for (unsigned int i = 0; i < from->deviations; i++)
		notes_add_deviation(into, &from->deviation[i]);
	for (unsigned int i = 0; i < from->facts; i++)
		add_fact(into, &from->fact[i]);
	for (unsigned int i = 0; i < from->figures; i++)
		add_figure(into, &from->figure[i]);
	for (unsigned int i = 0; i < from->histograms; i++)
		for (unsigned int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
			add_to_bucket(into, from->histogram[i].title, bucket,
				      from->histogram[i].bucket[bucket]);
}
