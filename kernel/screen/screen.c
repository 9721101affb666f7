/* Follows the run, and shows it from the top: the machine, progress, the grid, and faults. */
#include <stdio.h>
#include <string.h>

#include "kernel/runner/observer.h"
#include "kernel/screen/facts.h"
#include "kernel/screen/faults.h"
#include "kernel/screen/fitness.h"
#include "kernel/screen/grid.h"
#include "kernel/screen/last_page.h"
#include "kernel/screen/messages.h"
#include "lib/options.h"

#define LABEL_WIDTH 9
#define BAR_WIDTH   20

enum row { ROW_TITLE, ROW_CPU, ROW_MACHINE, ROW_PMU, ROW_PROGRESS, ROW_STATUS, ROW_BODY };
enum { SCREEN_ON, SCREEN_OFF };

static unsigned int choice;
static struct display_size size; /* 0 by 0: no screen */
static const struct firmware *firmware;
static unsigned int done_in_pass, tests_in_pass;

OPTION(.name = "screen", .form = "on|off", .parse = option_choice, .store = &choice,
       .help = "Show the run on the screen, if there is one. Default: on");

static void show(enum row row, const char *label, const char *text, enum colour colour)
{
	unsigned int left = MARGIN + LABEL_WIDTH, width = size.columns - left;
	unsigned int length = screen_fit(text, width);

	screen_text(MARGIN, row, LABEL_WIDTH, *text ? label : "", INK(LIGHT_CYAN, BLACK));
	screen_text(left, row, length, text, INK(colour, BLACK));
	screen_text(left + length, row, width - length, "", INK(colour, BLACK));
}

static void show_facts(void)
{
	screen_draw_title(size.columns);
	show(ROW_CPU, "CPU", screen_facts.cpu, GREY);
	show(ROW_MACHINE, "Machine", screen_facts.platform, GREY);
	show(ROW_PMU, screen_facts.pmu_count > 1 ? "PMUs" : "PMU", screen_facts.pmus, WHITE);
}

static void show_body(void)
{
	struct pen pen = { .band = { ROW_BODY + 1, size.rows - ROW_BODY - 1, size.columns } };

	screen_grid_write(&pen, pen.band.rows / 2);
	if (pen.lines)
		pen_end(&pen);
	screen_messages_write(&pen, MESSAGE_TEMPORARY);
	screen_messages_write(&pen, MESSAGE_RESUMED);
	screen_faults_write(&pen);
	screen_messages_write(&pen, MESSAGE_DEVIATION);
	screen_messages_write(&pen, MESSAGE_NOTE);
	pen_finish(&pen);
}

/* During start-up a note is the status. Between tests it is shown until the next test ends. */
static void keep_message(enum message_kind kind, const char *text)
{
	if (kind == MESSAGE_NOTE && !screen_facts.cpus_are_named)
		show(ROW_STATUS, "Running", text, WHITE);
	if (kind == MESSAGE_NOTE && done_in_pass < tests_in_pass)
		kind = MESSAGE_TEMPORARY;
	screen_messages_add(kind, text);
	show_body();
}

static void follow_line(const char *line)
{
	static const struct {
		const char *key;
		enum message_kind kind;
	} messages[] = {
		{ "resumed", MESSAGE_RESUMED },
		{ "deviation", MESSAGE_DEVIATION },
		{ "workaround", MESSAGE_WORKAROUND },
		{ "no-pmu", MESSAGE_NO_PMU },
		{ "note", MESSAGE_NOTE },
		{ "held", MESSAGE_NOTE },
	};
	const char *text;

	if (!size.rows || line[0] != '#')
		return;
	if (screen_facts_take(line))
		show_facts();
	else if ((text = screen_comment(line, "use")))
		screen_fitness_add(text);
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		if ((text = screen_comment(line, messages[i].key)))
			keep_message(messages[i].kind, text);
}

static void show_progress(void)
{
	const unsigned int *results = screen_facts.results;
	unsigned int filled = tests_in_pass ? BAR_WIDTH * done_in_pass / tests_in_pass : 0;
	unsigned int column = MARGIN + LABEL_WIDTH;
	char text[SCREEN_LINE_SIZE];

	screen_text(MARGIN, ROW_PROGRESS, LABEL_WIDTH, "Progress", INK(LIGHT_CYAN, BLACK));
	for (unsigned int i = 0; i < BAR_WIDTH; i++)
		display_put(column++, ROW_PROGRESS, i < filled ? ' ' : '.',
			    INK(DARK_GREY, i < filled ? CYAN : BLACK));
	snprintf(text, sizeof(text), " %u passed, %u failed, %u known, %u skipped",
		 results[RESULT_PASS], screen_failures(), results[RESULT_KNOWN],
		 results[RESULT_SKIP]);
	screen_text(column, ROW_PROGRESS, size.columns - column, text,
		    INK(screen_failures() ? LIGHT_RED : GREY, BLACK));
}

static void start(const struct boot_info *boot)
{
	if (choice == SCREEN_OFF)
		return;
	size = display_open(&boot->display);
	firmware = boot->firmware;
	if (!size.rows)
		return;
	screen_draw_title(size.columns);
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

static void test_ended(const struct test_result *result)
{
	if (!size.rows)
		return;
	screen_facts.results[result->result]++;
	done_in_pass++;
	show_progress();

	bool warned = screen_messages_drop_temporary();

	if (screen_grid_add(result) || result->failures.shown || warned)
		show_body();
}

static void show_verdict(enum verdict verdict, const char *cause)
{
	if (size.rows)
		screen_last_page_show(size, verdict, cause,
				      firmware && firmware->saved_as ? firmware->saved_as() : NULL);
}

OBSERVER(.start = start, .line = follow_line, .pass_starts = pass_starts,
	 .test_starts = test_starts, .test_ended = test_ended, .verdict = show_verdict);
