#include "lib/boot_files.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/attachment.h"
#include "lib/firmware_bytes.h"
#include "lib/options.h"
#include "lib/options_file.h"

/* Linux's Documentation/driver-api/early-userspace/buffer-format.rst, the "newc" format. */
#define CPIO_MAGIC	 "070701"
#define CPIO_TRAILER	 "TRAILER!!!"
#define CPIO_HEADER_SIZE 110
#define CPIO_FIELD_SIZE	 8
#define CPIO_ALIGNMENT	 4
enum cpio_field { CPIO_FILE_SIZE = 54, CPIO_NAME_SIZE = 94 };

static char error[400], unread[160];
static const char *options_name;

static void note_error(const char *name, const char *problem)
{
	if (problem && !*error)
		snprintf(error, sizeof(error), "%s%s", name, problem);
}

/* Moves `file` to its first attachment. Returns whether only blanks and comments lie before. */
static bool skip_options(struct text_file *file)
{
	static struct text_line line;
	bool blank = true;

	for (struct text_file ahead = *file; text_file_read_line(&ahead, &line); *file = ahead) {
		if (attachment_kind_named(line.text) != ATTACHMENT_KINDS)
			break;
		blank &= !line.length && !line.problem;
	}
	return blank;
}

/* The kind that a name such as pmutest.script or pmutest.script.txt promises. */
static enum attachment_kind kind_promised(const char *name)
{
	enum attachment_kind kind = 0;
	char promise[24];

	for (; kind < ATTACHMENT_KINDS; kind++) {
		snprintf(promise, sizeof(promise), "pmutest.%s", attachment_kind_name(kind));
		if (!strncasecmp(name, promise, strlen(promise)))
			break;
	}
	return kind;
}

static void refuse_unnamed(const struct boot_file *file, enum attachment_kind kind)
{
	char problem[64];

	snprintf(problem, sizeof(problem), " must start with the line `pmutest %s 1`",
		 attachment_kind_name(kind));
	note_error(file->name, text_file_is_rich_text(file->bytes, file->size)
				       ? " is rich text; save it as plain text"
				       : problem);
}

/* Returns false if an earlier file gave the options, so that this one is not read at all. */
static bool read_options(const struct boot_file *file, size_t size)
{
	if (options_name) {
		snprintf(unread + strlen(unread), sizeof(unread) - strlen(unread), "%s%s",
			 *unread ? " or " : "", file->name);
		return false;
	}
	options_name = file->name;
	/* A module or an initrd stands for pmutest.cfg, whatever its loader calls it. */
	note_error("", options_file_parse(strncasecmp(file->name, "pmutest.", strlen("pmutest."))
						  ? "pmutest.cfg"
						  : file->name,
					  file->bytes, size));
	return true;
}

static void read_text(const struct boot_file *file)
{
	struct text_file text = text_file_open(file->bytes, MIN(file->size, BOOT_FILE_SIZE_LIMIT));
	bool only_attachments = skip_options(&text) && text.at != text.end;
	enum attachment_kind promised = kind_promised(file->name);

	if (promised != ATTACHMENT_KINDS && text.at == text.end) {
		refuse_unnamed(file, promised);
		return;
	}
	if (!only_attachments && !read_options(file, text.at - (const uint8_t *)file->bytes))
		return;
	note_error("", attachments_read(file->name, text));
	if (file->size > BOOT_FILE_SIZE_LIMIT)
		note_error(file->name, " is larger than 5 MiB");
}

/* Returns UINT32_MAX, which no member can have, if the field is not a number. */
static uint64_t cpio_field(struct bytes header, enum cpio_field field)
{
	char text[2 + CPIO_FIELD_SIZE] = "0x";
	uint64_t number;

	memcpy(text + 2, header.data + field, CPIO_FIELD_SIZE);
	return parse_number(text, sizeof(text), &number) ? number : UINT32_MAX;
}

static const char *read_archive(struct bytes archive)
{
	static struct boot_file members[BOOT_FILE_LIMIT];
	static unsigned int count;

	for (size_t at = 0;;) {
		struct bytes header = bytes_part(archive, at, CPIO_HEADER_SIZE), name, data;
		uint64_t size;

		if (!bytes_match(header, 0, CPIO_MAGIC))
			break;
		name = bytes_part(archive, at + header.size, cpio_field(header, CPIO_NAME_SIZE));
		if (bytes_match(name, 0, CPIO_TRAILER))
			return NULL;
		at = ALIGN_UP(at + header.size + name.size, CPIO_ALIGNMENT);
		size = cpio_field(header, CPIO_FILE_SIZE);
		data = bytes_part(archive, at, size);
		if (!name.size || data.size != size)
			break;
		at = ALIGN_UP(at + size, CPIO_ALIGNMENT);
		if (!size)
			continue; /* a folder */
		if (count == BOOT_FILE_LIMIT)
			return " holds more than 8 files; pmutest takes no initramfs of Linux's";
		boot_file_set(&members[count], (const char *)name.data, name.size, data.data, size);
		read_text(&members[count++]);
	}
	return " is a cpio archive that is damaged or cut short";
}

const char *boot_files_read(const struct boot_info *boot)
{
	for (const struct boot_file *file = boot->file; file < boot->file + boot->files; file++) {
		struct bytes bytes = { file->bytes, file->size };

		if (bytes_match(bytes, 0, CPIO_MAGIC))
			note_error(file->name, read_archive(bytes));
		else
			read_text(file);
	}
	return *error ? error : NULL;
}

const char *boot_files_note(void)
{
	static char note[sizeof(unread) + BOOT_FILE_NAME_SIZE + 48];

	if (!*unread)
		return NULL;
	snprintf(note, sizeof(note), "the options were read from %s, and not from %s", options_name,
		 unread);
	return note;
}
