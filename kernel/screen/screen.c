/* The screen shows the run, from the top: the machine, progress, grid, messages, verdict. */
#include "kernel/screen/screen.h"

#include <stdio.h>
#include <string.h>

#include "kernel/report/failure.h"
#include "kernel/report/findings.h"
#include "kernel/report/report.h"
#include "lib/options.h"

#define LINE_SIZE      (DISPLAY_COLUMN_LIMIT + 1)
#define LABEL_WIDTH    9
#define PMU_WORDS      4
#define BAR_WIDTH      20
#define LEAST_MESSAGES 5 /* rows */

enum row { ROW_TITLE, ROW_CPU, ROW_MACHINE, ROW_PMU, ROW_PROGRESS, ROW_STATUS, ROW_BODY };
enum { SCREEN_ON, SCREEN_OFF };

static unsigned int choice;
static struct display_size size; /* 0 by 0: no screen */
static const struct firmware *firmware;

static char title[LINE_SIZE], machine_facts[LINE_SIZE], pmus[LINE_SIZE];
static unsigned int pmu_count, results[RESULT_COUNT], done_in_pass, tests_in_pass;
static bool cpus_are_named;
/* Why each driver found nothing. This is shown only if the verdict is NO-PMU. */
static char absent[MESSAGES_KEPT][LINE_SIZE];
static unsigned int absent_count;

OPTION(.name = "screen", .form = "on|off", .parse = option_choice, .store = &choice,
       .help = "Show the run on the screen, if there is one. Default: on");

static void show(enum row row, const char *label, const char *text, enum colour colour)
{
	unsigned int left = MARGIN + LABEL_WIDTH, width = size.columns - left;
	unsigned int length = screen_fit(text, width);

	screen_text(MARGIN, row, LABEL_WIDTH, label, INK(LIGHT_CYAN, BLACK));
	screen_text(left, row, length, text, INK(colour, BLACK));
	screen_text(left + length, row, width - length, "", INK(colour, BLACK));
}

static void append(char *line, const char *separator, const char *text)
{
	if (*line)
		strlcat(line, separator, LINE_SIZE);
	strlcat(line, text, LINE_SIZE);
}

static void show_title(const char *text)
{
	append(title, "   ", text);
	screen_text(0, ROW_TITLE, size.columns, title, INK(WHITE, BLUE));
}

static void show_cpu(const char *text)
{
	show(ROW_CPU, "CPU", text, GREY);
}

static void show_machine_fact(const char *text)
{
	append(machine_facts, "; ", text);
	show(ROW_MACHINE, "Machine", machine_facts, GREY);
}

static void show_labelled_fact(const char *label, const char *text)
{
	char fact[LINE_SIZE];

	snprintf(fact, sizeof(fact), "%s %s", label, text);
	show_machine_fact(fact);
}

static void show_cpus(const char *text)
{
	cpus_are_named = true;
	show_labelled_fact("CPUs", text);
}

static void show_hypervisor(const char *text)
{
	if (strcmp(text, "none") != 0)
		show_labelled_fact("hypervisor", text);
}

/* A lone PMU has the whole row. Of several, each shows its first words, and a model its name. */
static void show_pmu(const char *text)
{
	unsigned int words = strncmp(text, MODEL_PREFIX, strlen(MODEL_PREFIX)) != 0 ? PMU_WORDS : 1;
	char shortened[LINE_SIZE];
	size_t length = 0;

	if (!strncmp(text, "soft ", strlen("soft ")))
		return;
	while (text[length] && (text[length] != ' ' || --words))
		length++;
	strlcpy(shortened, text, MIN(length + 1, sizeof(shortened)));
	append(pmus, "; ", shortened);
	pmu_count++;
	show(ROW_PMU, pmu_count > 1 ? "PMUs" : "PMU", pmu_count > 1 ? pmus : text, WHITE);
}

static void keep_no_pmu(const char *text)
{
	if (absent_count < ARRAY_SIZE(absent))
		strlcpy(absent[absent_count], text, LINE_SIZE);
	absent_count++;
}

/* Until there is a verdict, the messages have the banner's rows too. */
static void show_body(bool with_banner)
{
	unsigned int gap = size.rows > DISPLAY_LEAST_ROWS, top = ROW_BODY + gap;
	unsigned int room = size.rows - BANNER_ROWS - top - 2 * gap;
	unsigned int most = MAX(room - LEAST_MESSAGES, 2);
	struct band grid = { top, screen_grid_rows(size.columns, MIN(most, room * 2 / 3)),
			     size.columns };
	struct band between = { top + grid.rows, grid.rows ? gap : 0, size.columns };
	unsigned int start = between.top + between.rows;

	screen_grid_draw(grid);
	screen_clear(between);
	screen_messages_draw((struct band){
		start, size.rows - (with_banner ? BANNER_ROWS : 0) - start, size.columns });
}

/* During start-up a note is the status. Between tests it is shown until the next test ends. */
static void keep_note(const char *text)
{
	if (!cpus_are_named) {
		show(ROW_STATUS, "Running", text, WHITE);
		return;
	}
	screen_messages_add(done_in_pass < tests_in_pass ? MESSAGE_TEMPORARY : MESSAGE_NOTE, text,
			    "");
	show_body(false);
}

static void keep_deviation(const char *text)
{
	char line[2 * LINE_SIZE];

	snprintf(line, sizeof(line), "Deviation in %s", text);
	screen_messages_add(MESSAGE_DEVIATION, line, "");
	show_body(false);
}

static void follow_line(const char *line)
{
	static const struct {
		const char *start;
		void (*take)(const char *text);
	} keys[] = {
		{ "# build: ", show_title },
		{ "# machine: ", show_title },
		{ "# cpu: ", show_cpu },
		{ "# cpus: ", show_cpus },
		{ "# mode: ", show_machine_fact },
		{ "# hypervisor: ", show_hypervisor },
		{ "# pmu: ", show_pmu },
		{ "# no-pmu: ", keep_no_pmu },
		{ "# note: ", keep_note },
		{ "# held: ", keep_note },
		{ "# deviation: ", keep_deviation },
	};

	for (size_t i = 0; size.rows && line[0] == '#' && line[1] && i < ARRAY_SIZE(keys); i++)
		if (line[2] == keys[i].start[2] &&
		    !strncmp(line, keys[i].start, strlen(keys[i].start)))
			keys[i].take(line + strlen(keys[i].start));
}

static unsigned int failures(void)
{
	return results[RESULT_FAIL] + results[RESULT_ERROR];
}

static void show_progress(void)
{
	unsigned int filled = tests_in_pass ? BAR_WIDTH * done_in_pass / tests_in_pass : 0;
	unsigned int column = MARGIN + LABEL_WIDTH;
	char text[LINE_SIZE];

	screen_text(MARGIN, ROW_PROGRESS, LABEL_WIDTH, "Progress", INK(LIGHT_CYAN, BLACK));
	for (unsigned int i = 0; i < BAR_WIDTH; i++)
		display_put(column++, ROW_PROGRESS, i < filled ? ' ' : '.',
			    INK(DARK_GREY, i < filled ? CYAN : BLACK));
	snprintf(text, sizeof(text), " %u passed, %u failed, %u known, %u skipped",
		 results[RESULT_PASS], failures(), results[RESULT_KNOWN], results[RESULT_SKIP]);
	screen_text(column, ROW_PROGRESS, size.columns - column, text,
		    INK(failures() ? LIGHT_RED : GREY, BLACK));
}

static void start(const struct boot_info *boot)
{
	if (choice == SCREEN_OFF)
		return;
	size = display_open(&boot->display);
	firmware = boot->firmware;
	if (!size.rows)
		return;
	show_title(" pmutest");
	show(ROW_STATUS, "Running", "start-up", WHITE);
}

static void pass_starts(const struct pass *pass)
{
	done_in_pass = 0;
	tests_in_pass = pass->tests;
}

/* If the machine dies in a test, the screen still shows its name. */
static void test_starts(const struct test_start *test)
{
	if (size.rows && test->selected)
		show(ROW_STATUS, "Running", test->name, WHITE);
}

static void keep_failure(const struct test_result *result)
{
	const char *reason = result->skip_reason;
	char text[2 * LINE_SIZE], more[2 * LINE_SIZE], check[300], cpus[32];

	if (result->failures.shown)
		reason = report_format_failure(result->failures.shown, check, sizeof(check));
	if (result->result == RESULT_ERROR)
		snprintf(text, sizeof(text), "%s could not be carried out", result->name);
	else
		snprintf(text, sizeof(text), "%s broke this rule: %s", result->name,
			 result->test->rule);
	if (result->failed_on && cpuset_count(result->failed_on)) {
		snprintf(more, sizeof(more), "CPU %s: %s",
			 cpuset_format(result->failed_on, cpus, sizeof(cpus)), reason);
		reason = more;
	}
	screen_messages_add(MESSAGE_FAILURE, text, reason);
}

static void show_followers(void)
{
	char text[LINE_SIZE];

	snprintf(text, sizeof(text), "Further failures that follow from an earlier one: %u",
		 findings.followers);
	screen_messages_drop(MESSAGE_FOLLOWERS);
	screen_messages_add(MESSAGE_FOLLOWERS, text, "");
}

static void test_ended(const struct test_result *result)
{
	bool failed = result->result >= RESULT_FAIL;

	if (!size.rows)
		return;
	results[result->result]++;
	done_in_pass++;
	if (failed && !result->follows)
		keep_failure(result);
	else if (failed)
		show_followers();
	show_progress();

	bool warned = screen_messages_drop(MESSAGE_TEMPORARY);

	if (screen_grid_add(result) || failed || warned)
		show_body(false);
}

static void show_where_saved(void)
{
	const char *name = firmware && firmware->saved_as ? firmware->saved_as() : NULL;
	const char *error = report_save_error();
	size_t room = size.columns - MARGIN - LABEL_WIDTH - strlen("saved as ");
	char text[LINE_SIZE];

	if (error)
		snprintf(text, sizeof(text), "not saved: %s", error);
	else if (name && strlen(name) <= room)
		snprintf(text, sizeof(text), "saved as %s", name);
	else if (name) /* the end of the name has the time, which tells the files apart */
		snprintf(text, sizeof(text), "saved as ...%s",
			 name + strlen(name) - room + strlen("..."));
	show(ROW_STATUS, "Report", error || name ? text : "sent to the serial console; not saved",
	     error ? YELLOW : GREY);
}

static void show_verdict(enum verdict verdict, const char *cause)
{
	static const uint8_t backgrounds[] = {
		[VERDICT_ERROR] = MAGENTA, [VERDICT_FAIL] = RED,	[VERDICT_NO_PMU] = BROWN,
		[VERDICT_PASS] = GREEN,	   [VERDICT_MODEL_PASS] = BLUE,
	};

	if (!size.rows)
		return;
	if (cause)
		screen_messages_add(MESSAGE_CAUSE, cause, "");
	for (unsigned int i = 0; verdict == VERDICT_NO_PMU && i < absent_count; i++)
		screen_messages_add(MESSAGE_NO_PMU, i < ARRAY_SIZE(absent) ? absent[i] : "", "");
	if (!pmu_count)
		show(ROW_PMU, "PMU", "none", WHITE);
	show_where_saved();
	show_body(true);
	screen_banner((struct band){ size.rows - BANNER_ROWS, BANNER_ROWS, size.columns },
		      report_verdict_names[verdict], INK(WHITE, backgrounds[verdict]));
}

OBSERVER(.start = start, .line = follow_line, .pass_starts = pass_starts,
	 .test_starts = test_starts, .test_ended = test_ended, .verdict = show_verdict);
