/* Failures and causes in plain words, as many as there is room for. */
#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/screen/screen.h"

#define TEXT_SIZE 240
#define INDENT	  2

static struct {
	struct message {
		char text[TEXT_SIZE], more[TEXT_SIZE];
	} kept[MESSAGES_KEPT];
	unsigned int count;
} messages[MESSAGE_KINDS];

static const uint8_t colours[MESSAGE_KINDS] = {
	[MESSAGE_CAUSE] = YELLOW,   [MESSAGE_TEMPORARY] = YELLOW, [MESSAGE_FAILURE] = LIGHT_RED,
	[MESSAGE_FOLLOWERS] = GREY, [MESSAGE_DEVIATION] = YELLOW, [MESSAGE_NO_PMU] = GREY,
	[MESSAGE_NOTE] = GREY,
};

void screen_messages_add(enum message_kind kind, const char *text, const char *more)
{
	unsigned int n = messages[kind].count++;

	if (n >= MESSAGES_KEPT)
		return;
	messages[kind].kept[n] = (struct message){ 0 };
	report_append(messages[kind].kept[n].text, TEXT_SIZE, "%s", text);
	report_append(messages[kind].kept[n].more, TEXT_SIZE, "%s", more);
}

bool screen_messages_drop(enum message_kind kind)
{
	bool any = messages[kind].count;

	messages[kind].count = 0;
	return any;
}

/* Returns the rows that the text needs, and draws those that the band has. */
static unsigned int wrap(struct band band, unsigned int indent, const char *text, struct ink ink)
{
	unsigned int rows = 0;

	for (; *text; rows++, indent = INDENT) {
		size_t length = screen_fit(text, band.columns - 2 * MARGIN - indent);
		char line[DISPLAY_COLUMN_LIMIT + 1];

		if (rows < band.rows) {
			memset(line, ' ', MARGIN + indent);
			strlcpy(line + MARGIN + indent, text, length + 1);
			screen_text(0, band.top + rows, band.columns, line, ink);
		}
		text += length + strspn(text + length, " ");
	}
	return rows;
}

static void put(struct band *band, unsigned int indent, const char *text, enum colour colour)
{
	unsigned int rows = wrap(*band, indent, text, INK(colour, BLACK));

	rows = MIN(rows, band->rows);
	band->top += rows;
	band->rows -= rows;
}

static unsigned int rows_of(const struct message *message, unsigned int columns)
{
	struct band nowhere = { .columns = columns };

	return wrap(nowhere, 0, message->text, INK(GREY, BLACK)) +
	       wrap(nowhere, INDENT, message->more, INK(GREY, BLACK));
}

/* Says how many messages were left out, and names the failures among them if there is room. */
static void put_rest(struct band *band, unsigned int left_out, unsigned int failures_shown)
{
	char text[TEXT_SIZE];

	snprintf(text, sizeof(text), "%u more in the report:", left_out);
	for (unsigned int n = failures_shown;
	     n < MIN(messages[MESSAGE_FAILURE].count, MESSAGES_KEPT); n++) {
		const char *failure = messages[MESSAGE_FAILURE].kept[n].text;
		size_t used = strlen(text);

		snprintf(text + used, sizeof(text) - used, " %.*s", (int)strcspn(failure, " "),
			 failure);
	}
	if (strchr(text, ':')[1] == '\0')
		*strchr(text, ':') = '\0';
	put(band, 0, text, WHITE);
}

void screen_messages_draw(struct band band)
{
	unsigned int top = band.top, left_out = 0, failures_shown = 0;

	for (enum message_kind kind = 0; kind < MESSAGE_KINDS; kind++) {
		unsigned int n = 0;

		for (; !left_out && n < MIN(messages[kind].count, MESSAGES_KEPT); n++) {
			const struct message *message = &messages[kind].kept[n];

			/* One row is kept for the count of the rest, but the first always shows. */
			if (band.top != top && rows_of(message, band.columns) >= band.rows)
				break;
			put(&band, 0, message->text, colours[kind]);
			put(&band, INDENT, message->more, GREY);
		}
		left_out += messages[kind].count - n;
		if (kind == MESSAGE_FAILURE)
			failures_shown = n;
	}
	if (left_out)
		put_rest(&band, left_out, failures_shown);
	screen_clear(band);
}
