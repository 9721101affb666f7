#include "kernel/screen/last_page.h"

#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/screen/facts.h"
#include "kernel/screen/faults.h"
#include "kernel/screen/fitness.h"
#include "kernel/screen/grid.h"
#include "kernel/screen/messages.h"
#include "kernel/screen/qr_code.h"
#include "lib/key.h"

#define TITLE_ROWS     1
#define FOOT_ROWS      2 /* the report's file, and the keys */
#define HEADLINE_ROWS  8 /* at most */
#define LABEL_WIDTH    9
#define POSITION_WIDTH sizeof(" 999-999 of 999")

static struct display_size size, code_size;
static enum verdict verdict;
static char headline[400];
static struct ink banner_ink;
static bool code_is_hidden;
static struct band body;
static unsigned int scroll, body_lines;

#define add_to_headline(...) report_append(headline, sizeof(headline), __VA_ARGS__)

static const char *plural(unsigned int count)
{
	return count == 1 ? "" : "s";
}

/* Adds what a reader of a PASS must know too. Returns whether there is anything. */
static bool add_reservations(void)
{
	const struct {
		const char *what;
		unsigned int count;
	} kinds[] = {
		{ "known failure", screen_facts.results[RESULT_KNOWN] },
		{ "deviation", findings.deviating },
		{ "workaround", screen_messages_count(MESSAGE_WORKAROUND) },
		{ "resumed test", screen_messages_count(MESSAGE_RESUMED) },
	};
	bool any = false;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!kinds[i].count)
			continue;
		add_to_headline("%s %u %s%s", any ? "," : ";", kinds[i].count, kinds[i].what,
				plural(kinds[i].count));
		any = true;
	}
	return any;
}

/* The host command words its summary alike. */
static void write_outcome(const char *cause, const char *unfit)
{
	const unsigned int *results = screen_facts.results;
	unsigned int ran = results[RESULT_PASS] + results[RESULT_KNOWN] + screen_failures();

	add_to_headline("%s: ", report_verdict_names[verdict]);
	if (cause) {
		add_to_headline("%s", cause);
		return;
	}
	if (verdict == VERDICT_FAIL)
		add_to_headline("%u fault%s, in %u of", findings.faults, plural(findings.faults),
				screen_failures());
	else if (verdict == VERDICT_MODEL_PASS)
		add_to_headline("no real PMU was tested; nothing failed in");
	else
		add_to_headline("%s%sno %sfault in", unfit, *unfit ? "; " : "",
				results[RESULT_KNOWN] ? "new " : "");
	add_to_headline(" %u test%s", ran, plural(ran));
}

static void write_fact(struct pen *pen, const char *label, const char *text)
{
	pen_start(pen, 0, LABEL_WIDTH);
	pen_write(pen, LIGHT_CYAN, "%-*s", LABEL_WIDTH, label);
	pen_write(pen, GREY, "%s", *text ? text : "none");
	pen_end(pen);
}

static void write_machine(struct pen *pen)
{
	char text[SCREEN_LINE_SIZE];

	snprintf(text, sizeof(text), "%u passed, %u failed, %u known, %u skipped",
		 screen_facts.results[RESULT_PASS], screen_failures(),
		 screen_facts.results[RESULT_KNOWN], screen_facts.results[RESULT_SKIP]);
	write_fact(pen, "Tests", text);
	write_fact(pen, "CPU", screen_facts.cpu);
	write_fact(pen, "Machine", screen_facts.platform);
	write_fact(pen, screen_facts.pmu_count > 1 ? "PMUs" : "PMU", screen_facts.pmus);
	if (*screen_facts.firmware)
		write_fact(pen, "Firmware", screen_facts.firmware);
	write_fact(pen, "Build", screen_facts.build);
}

/* An empty line, unless nothing has been written since the last one. */
static void end_section(struct pen *pen, unsigned int *start)
{
	if (pen->lines > *start)
		pen_end(pen);
	*start = pen->lines;
}

static unsigned int write_body(struct band band)
{
	struct pen pen = { .band = band, .scroll = scroll };
	unsigned int start = 0, lines;

	screen_fitness_write(&pen);
	end_section(&pen, &start);
	screen_faults_write(&pen);
	screen_fitness_write_reasons(&pen);
	if (verdict == VERDICT_NO_PMU)
		screen_messages_write(&pen, MESSAGE_NO_PMU);
	end_section(&pen, &start);
	screen_messages_write(&pen, MESSAGE_RESUMED);
	screen_messages_write(&pen, MESSAGE_DEVIATION);
	screen_messages_write(&pen, MESSAGE_WORKAROUND);
	end_section(&pen, &start);
	write_machine(&pen);
	end_section(&pen, &start);
	screen_grid_write(&pen, body.rows);
	end_section(&pen, &start);
	screen_messages_write(&pen, MESSAGE_NOTE);
	lines = pen.lines - (pen.lines == start);
	pen_finish(&pen);
	return lines;
}

static void draw_body(void)
{
	char text[48] = "";

	body_lines = write_body((struct band){ .columns = body.columns });
	scroll = MIN(scroll, body_lines - MIN(body_lines, body.rows));
	write_body(body);
	if (body_lines > body.rows)
		snprintf(text, sizeof(text), " %u-%u of %u", scroll + 1, scroll + body.rows,
			 body_lines);
	screen_text(size.columns - POSITION_WIDTH, size.rows - 1, POSITION_WIDTH, text,
		    INK(BLACK, GREY));
}

static void draw(void)
{
	struct display_size code = code_is_hidden ? (struct display_size){ 0 } : code_size;
	unsigned int columns = size.columns - code.columns, end = size.rows - FOOT_ROWS;
	struct pen pen = { { TITLE_ROWS + BANNER_ROWS, HEADLINE_ROWS, columns },
			   .background = banner_ink.background };

	pen_start(&pen, 0, 0);
	pen_write(&pen, banner_ink.text, "%s", headline);
	pen_end(&pen);
	body.top = pen.band.top + MIN(pen.lines, HEADLINE_ROWS);
	body = (struct band){ body.top, end - body.top, columns };
	draw_body();
	for (unsigned int row = TITLE_ROWS + code.rows; row < end; row++)
		screen_text(columns, row, code.columns, "", INK(GREY, BLACK));
	if (code.rows)
		screen_qr_code_draw(columns, TITLE_ROWS);
	/* From across a room, the four letters of a pass must mean one. */
	screen_banner((struct band){ TITLE_ROWS, BANNER_ROWS, columns },
		      verdict == VERDICT_MODEL_PASS ? "MODEL" : report_verdict_names[verdict],
		      banner_ink);
}

static void draw_where_saved(const char *name)
{
	const char *error = report_save_error();
	size_t room = size.columns - 2 * MARGIN - strlen("Saved as ");
	char text[SCREEN_LINE_SIZE] = " The report went to the serial console, and is not saved";

	if (error)
		snprintf(text, sizeof(text), " The report is not saved: %s", error);
	else if (name && strlen(name) <= room)
		snprintf(text, sizeof(text), " Saved as %s", name);
	else if (name) /* the end of the name has the time, which tells the files apart */
		snprintf(text, sizeof(text), " Saved as ...%s",
			 name + strlen(name) - room + strlen("..."));
	screen_text(0, size.rows - FOOT_ROWS, size.columns, text,
		    INK(error ? YELLOW : WHITE, BLACK));
}

void screen_last_page_show(struct display_size screen, enum verdict final_verdict,
			   const char *cause, const char *saved_as)
{
	static const struct ink inks[] = {
		[VERDICT_ERROR] = { WHITE, MAGENTA },	[VERDICT_FAIL] = { WHITE, RED },
		[VERDICT_NO_PMU] = { WHITE, CYAN },	[VERDICT_PASS] = { WHITE, GREEN },
		[VERDICT_MODEL_PASS] = { WHITE, BLUE },
	};
	char uses[SCREEN_LINE_SIZE], unfit[2 * SCREEN_LINE_SIZE] = "";

	size = screen;
	verdict = final_verdict;
	if (verdict == VERDICT_PASS && screen_fitness_list_unfit(uses, sizeof(uses)))
		snprintf(unfit, sizeof(unfit), "but not fit for %s", uses);
	write_outcome(cause, unfit);
	banner_ink = inks[verdict];
	if ((add_reservations() || *unfit) && verdict == VERDICT_PASS)
		banner_ink.background = BROWN;
	code_size = screen_qr_code_make(report_verdict_names[verdict], cause ? cause : unfit, size);
	screen_draw_title(size.columns);
	draw_where_saved(saved_as);
	screen_last_page_prompt("");
	draw();
}

void screen_last_page_key(int key)
{
	unsigned int step = key == KEY_UP || key == KEY_DOWN ? 1 : body.rows - 1;

	if (!size.rows)
		return;
	if (key == 'c') {
		code_is_hidden = !code_is_hidden;
		draw();
		return;
	}
	if (key == KEY_HOME || key == KEY_END)
		step = body_lines;
	if (key == KEY_UP || key == KEY_PAGE_UP || key == KEY_HOME)
		scroll -= MIN(scroll, step);
	else
		scroll += step;
	draw_body();
}

void screen_last_page_prompt(const char *text)
{
	if (size.rows)
		screen_text(0, size.rows - 1, size.columns - POSITION_WIDTH, text,
			    INK(BLACK, GREY));
}
