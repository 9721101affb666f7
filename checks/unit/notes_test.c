/* A test's notes are all printed, or the report says which were not. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>
#undef skip /* the kernel has its own */

#include "kernel/report/failure.h"
#include "kernel/report/notes.h"
#include "kernel/report/report.h"
#include "kernel/runner/notes.h"
#include "kernel/runner/test.h"
#include "lib/memory.h"

struct machine machine;

static struct test_case on_cpu[2] = { { .cpu = 0 }, { .cpu = 1 } };
static char titles[FIGURE_LIMIT + 1][16], last_note[200];
static unsigned int lines; /* that are not a `# note:` */

void *memory_alloc(size_t size, size_t align, uint32_t domain)
{
	static struct notes notes[2];
	static unsigned int count;

	(void)align;
	(void)domain;
	assert_int_equal(size, sizeof(struct notes));
	return &notes[count++ % 2];
}

void report_comment(const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!strcmp(key, "note"))
		vsnprintf(last_note, sizeof(last_note), format, arguments);
	else
		lines++;
	va_end(arguments);
}

/* The texts of deviations are checked by boots. */
char *report_format_failure(const struct failure *failure, char *text, size_t size)
{
	snprintf(text, size, "%s", failure->check);
	return text;
}

void report_append(char *text, size_t size, const char *format, ...)
{
	(void)text;
	(void)size;
	(void)format;
}

static int set_up(void **state)
{
	(void)state;
	notes_init_cpu(0);
	notes_init_cpu(1);
	for (unsigned int i = 0; i < ARRAY_SIZE(titles); i++)
		snprintf(titles[i], sizeof(titles[i]), "title %u", i);
	return 0;
}

/* Prints and clears the notes of both CPUs. */
static void expect_report(unsigned int expected_lines, const char *expected_note)
{
	lines = 0;
	*last_note = '\0';
	report_notes("t", &(struct cpuset){ { BIT(0) | BIT(1) } }, CPU_LIMIT);
	notes_clear(notes_of(0));
	notes_clear(notes_of(1));
	assert_int_equal(lines, expected_lines);
	assert_string_equal(last_note, expected_note);
}

/* The facts go to the CPUs in turn. */
static void state_facts(unsigned int count, unsigned int cpus)
{
	for (unsigned int i = 0; i < count; i++)
		note_fact(&on_cpu[i % cpus], "number %u", i);
}

static void facts(void **state)
{
	(void)state;
	state_facts(FACT_LIMIT + 1, 1);
	expect_report(FACT_LIMIT, "t: only the first 64 facts are shown");
	state_facts(FACT_LIMIT + 1, 2);
	expect_report(FACT_LIMIT, "t: only the first 64 facts are shown");
	state_facts(FACT_LIMIT, 1);
	state_facts(FACT_LIMIT, 1);
	expect_report(FACT_LIMIT, "");
	state_facts(30, 1);
	expect_report(30, "");
}

static void measurements(void **state)
{
	(void)state;
	for (unsigned int i = 0; i <= FIGURE_LIMIT; i++)
		note_measurement(&on_cpu[1], titles[i], i, "events");
	expect_report(FIGURE_LIMIT, "t: only the first 16 measurements and sums are shown");
}

static void histograms(void **state)
{
	(void)state;
	for (unsigned int i = 0; i <= HISTOGRAM_LIMIT; i++)
		note_histogram(&on_cpu[1], titles[i], i);
	expect_report(HISTOGRAM_LIMIT, "t: only the first 4 histograms are shown");
	for (unsigned int bit = 0; bit < 64; bit++)
		note_histogram(&on_cpu[0], "wide", BIT(bit));
	expect_report(1, "t: the highest buckets of that histogram do not fit its line");
}

static void steps(void **state)
{
	(void)state;
	for (unsigned int i = 0; i <= TIMELINE_LIMIT; i++)
		note_timeline(&on_cpu[1], "race", "step %u", i);
	expect_report(TIMELINE_LIMIT, "t: only the first 96 steps of the timeline are shown");
}

int main(void)
{
	const struct CMUnitTest checks[] = {
		cmocka_unit_test(facts),
		cmocka_unit_test(measurements),
		cmocka_unit_test(histograms),
		cmocka_unit_test(steps),
	};

	return cmocka_run_group_tests(checks, set_up, NULL);
}
