/* The report's comments that someone at the machine should see. */
#pragma once

#include "kernel/screen/text.h"

enum message_kind {
	MESSAGE_TEMPORARY, /* about the coming test, until it ends */
	MESSAGE_RESUMED,
	MESSAGE_DEVIATION,
	MESSAGE_WORKAROUND,
	MESSAGE_NO_PMU,
	MESSAGE_NOTE,
	MESSAGE_KINDS
};

void screen_messages_add(enum message_kind kind, const char *text);
unsigned int screen_messages_count(enum message_kind kind);
/* Returns whether there were any. */
bool screen_messages_drop_temporary(void);
/* Writes the first few dozen, and counts the rest. */
void screen_messages_write(struct pen *pen, enum message_kind kind);
