/*
 * Scripts and event lists that are attached to a boot. Each names itself in its first line that
 * is not blank or a comment: `pmutest script 1` or `pmutest events 1`. It ends with its file, or
 * at the next such line.
 */
#pragma once

#include "lib/text_file.h"

#define ATTACHMENT_LIMIT MIB /* characters, with comments and line ends */

enum attachment_kind { ATTACHMENT_SCRIPT, ATTACHMENT_EVENTS, ATTACHMENT_KINDS };

/* Never empty, and as clean as a struct text_line. It lasts for the whole boot. */
struct attachment_line {
	const char *text;
	unsigned int number; /* in the user's file */
};

struct attachment {
	const char *name; /* of the user's file, for messages such as "NAME line 7: ..." */
	const struct attachment_line *line; /* those after the line that names the kind */
	unsigned int line_count;
};

/* NULL if there is none. They are read before arch_init(), so any test may ask. */
const struct attachment *attachment_find(enum attachment_kind kind);

/* The kind that a clean line names, in whatever version; else ATTACHMENT_KINDS. */
enum attachment_kind attachment_kind_named(const char *line);
/* "script" or "events". */
const char *attachment_kind_name(enum attachment_kind kind);
/*
 * Keeps the attachments from here to the end of `file`, whose next line names a kind. `name` must
 * last. Returns NULL, or the first error.
 */
const char *attachments_read(const char *name, struct text_file file);
