#include "kernel/screen/messages.h"

#include "kernel/report/report.h"

#define MESSAGES_KEPT 24 /* of each kind */
#define TEXT_SIZE     240
#define INDENT	      3

static struct {
	char kept[MESSAGES_KEPT][TEXT_SIZE];
	unsigned int count;
} messages[MESSAGE_KINDS];

static const struct {
	const char *label;
	enum colour colour;
} styles[MESSAGE_KINDS] = {
	[MESSAGE_TEMPORARY] = { "", YELLOW },
	[MESSAGE_RESUMED] = { "Resumed: ", YELLOW },
	[MESSAGE_DEVIATION] = { "Deviation: ", YELLOW },
	[MESSAGE_WORKAROUND] = { "Workaround: ", YELLOW },
	[MESSAGE_NO_PMU] = { "", GREY },
	[MESSAGE_NOTE] = { "Note: ", GREY },
};

void screen_messages_add(enum message_kind kind, const char *text)
{
	unsigned int n = messages[kind].count++;

	if (n >= MESSAGES_KEPT)
		return;
	*messages[kind].kept[n] = '\0';
	report_append(messages[kind].kept[n], TEXT_SIZE, "%s", text);
}

unsigned int screen_messages_count(enum message_kind kind)
{
	return messages[kind].count;
}

bool screen_messages_drop_temporary(void)
{
	bool any = messages[MESSAGE_TEMPORARY].count;

	messages[MESSAGE_TEMPORARY].count = 0;
	return any;
}

void screen_messages_write(struct pen *pen, enum message_kind kind)
{
	unsigned int count = messages[kind].count;

	for (unsigned int n = 0; n < MIN(count, MESSAGES_KEPT + 1); n++) {
		pen_start(pen, 0, INDENT);
		pen_write(pen, styles[kind].colour, "%s", styles[kind].label);
		if (n == MESSAGES_KEPT)
			pen_write(pen, WHITE, "%u more in the report", count - n);
		else
			pen_write(pen, *styles[kind].label ? GREY : styles[kind].colour, "%s",
				  messages[kind].kept[n]);
		pen_end(pen);
	}
}
