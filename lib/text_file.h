/* Reads a text file as any editor saves it: UTF-8, UTF-16 or a code page, with any line ends. */
#pragma once

#include "lib/bits.h"

#define TEXT_LINE_LIMIT 8192 /* with the final NUL */

enum text_encoding { TEXT_UTF8, TEXT_UTF16_LITTLE, TEXT_UTF16_BIG };

struct text_file {
	const uint8_t *at, *end;
	enum text_encoding encoding;
	unsigned int line_number; /* of the line that was read last; the first is 1 */
	size_t characters;	  /* read so far, with comments and line ends */
};

/* Printable ASCII, without its comment or outer blanks, and with one blank between words. */
struct text_line {
	char text[TEXT_LINE_LIMIT];
	size_t length;
	const char *problem; /* NULL, or why `text` is not the whole line */
};

struct text_file text_file_open(const void *bytes, size_t size);
bool text_file_is_rich_text(const void *bytes, size_t size);
/* Returns false at the end of the file. `#` starts a comment, except between double quotes. */
bool text_file_read_line(struct text_file *file, struct text_line *line);
