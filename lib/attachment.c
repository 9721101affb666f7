#include "lib/attachment.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/memory.h"

#define PREFIX "pmutest "

struct extent {
	unsigned int lines;
	size_t text_size;
};

static const char *const kind_names[ATTACHMENT_KINDS] = { "script", "events" };
static struct attachment attachments[ATTACHMENT_KINDS];
static struct text_line line;

const struct attachment *attachment_find(enum attachment_kind kind)
{
	return attachments[kind].name ? &attachments[kind] : NULL;
}

const char *attachment_kind_name(enum attachment_kind kind)
{
	return kind_names[kind];
}

enum attachment_kind attachment_kind_named(const char *text)
{
	if (strncasecmp(text, PREFIX, strlen(PREFIX)) != 0)
		return ATTACHMENT_KINDS;
	text += strlen(PREFIX);
	for (enum attachment_kind kind = 0; kind < ATTACHMENT_KINDS; kind++)
		if (strcspn(text, " ") == strlen(kind_names[kind]) &&
		    !strncasecmp(text, kind_names[kind], strlen(kind_names[kind])))
			return kind;
	return ATTACHMENT_KINDS;
}

/* Reads up to the next attachment, whose first line is left unread. */
static bool read_own_line(struct text_file *file)
{
	struct text_file before = *file;

	if (!text_file_read_line(file, &line))
		return false;
	if (attachment_kind_named(line.text) == ATTACHMENT_KINDS)
		return true;
	*file = before;
	return false;
}

static const char *measure(struct text_file *file, struct extent *extent)
{
	size_t start = file->characters;

	while (read_own_line(file)) {
		if (line.problem)
			return line.problem;
		if (file->characters - start > ATTACHMENT_LIMIT)
			return "an attached file may hold at most 1 MiB of text";
		extent->lines += line.length != 0;
		extent->text_size += line.length ? line.length + 1 : 0;
	}
	return NULL;
}

static const char *keep(struct attachment *attachment, struct text_file file, struct extent extent)
{
	struct attachment_line *kept =
		memory_try_alloc(extent.lines * sizeof(*kept) + extent.text_size, 1, ANY_DOMAIN);
	char *text;

	if (!kept)
		return "the machine has too little memory for this file";
	text = (char *)(kept + extent.lines);
	attachment->line = kept;
	attachment->line_count = extent.lines;
	while (read_own_line(&file)) {
		if (!line.length)
			continue;
		*kept++ = (struct attachment_line){ memcpy(text, line.text, line.length + 1),
						    file.line_number };
		text += line.length + 1;
	}
	return NULL;
}

/* `line` holds the line that names the kind. */
static const char *read_one(const char *name, struct text_file *file)
{
	static char complaint[160];
	enum attachment_kind kind = attachment_kind_named(line.text);
	const char *kind_name, *problem;
	struct text_file start = *file;
	struct extent extent = { 0 };

	if (line.problem)
		return line.problem;
	if (kind == ATTACHMENT_KINDS)
		return "expected `pmutest script 1` or `pmutest events 1`";
	kind_name = kind_names[kind];
	if (strcmp(line.text + strlen(PREFIX) + strlen(kind_name), " 1") != 0) {
		snprintf(complaint, sizeof(complaint),
			 "expected `pmutest %s 1`, the only version that this pmutest reads",
			 kind_name);
		return complaint;
	}
	if (attachments[kind].name) {
		snprintf(complaint, sizeof(complaint),
			 "a boot takes one `pmutest %s`, and %s already gave one", kind_name,
			 attachments[kind].name);
		return complaint;
	}
	problem = measure(file, &extent);
	if (!problem)
		problem = keep(&attachments[kind], start, extent);
	if (!problem)
		attachments[kind].name = name;
	return problem;
}

const char *attachments_read(const char *name, struct text_file file)
{
	static char error[260];

	while (text_file_read_line(&file, &line)) {
		const char *problem = read_one(name, &file);

		if (problem) {
			snprintf(error, sizeof(error), "%s line %u: %s", name, file.line_number,
				 problem);
			return error;
		}
	}
	return NULL;
}
