#include "lib/options_file.h"

#include <stdio.h>
#include <string.h>

#include "lib/options.h"

#define END_OF_FILE	UINT32_MAX
#define BYTE_ORDER_MARK 0xfeff
#define DOS_END_OF_FILE 0x1a

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };

struct reader {
	const uint8_t *at, *end;
	enum encoding encoding;
};

struct line {
	char *text;
	size_t length;
	bool quoted, in_comment, after_blank;
	const char *problem;
};

/* Without a byte order mark, UTF-16 is recognised by the zero byte in its first character. */
static enum encoding encoding_of(const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return UTF8;
	if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
		return UTF16_LITTLE;
	if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
		return UTF16_BIG;
	return UTF8;
}

/* A byte that starts no valid two- or three-byte sequence is taken as a code page character. */
static uint32_t next_utf8(struct reader *reader)
{
	uint32_t first = *reader->at++, code;
	size_t more = first >= 0xe0 ? 2 : 1;

	if (first < 0xc2 || first > 0xef || (size_t)(reader->end - reader->at) < more)
		return first;
	code = first & (0x3f >> more);
	for (size_t n = 0; n < more; n++) {
		if ((reader->at[n] & 0xc0) != 0x80)
			return first;
		code = code << 6 | (reader->at[n] & 0x3f);
	}
	reader->at += more;
	return code;
}

static uint32_t next_character(struct reader *reader)
{
	const uint8_t *pair = reader->at;

	if (reader->at == reader->end)
		return END_OF_FILE;
	if (reader->encoding == UTF8 || reader->end - reader->at == 1)
		return next_utf8(reader);
	reader->at += 2;
	return reader->encoding == UTF16_BIG ? pair[0] << 8 | pair[1] : pair[1] << 8 | pair[0];
}

/* What editors and web pages put in place of plain characters. */
static uint32_t plain_form(uint32_t character)
{
	switch (character) {
	case '\t':
	case '\f':
	case DOS_END_OF_FILE:
	case BYTE_ORDER_MARK:
	case 0x00a0: /* no-break space */
	case 0x200b: /* zero-width space */
	case 0x202f: /* narrow no-break space */
	case 0x3000: /* ideographic space */
		return ' ';
	case 0x0093: /* curly quotes, in Windows-1252 and in Unicode */
	case 0x0094:
	case 0x201c:
	case 0x201d:
		return '"';
	default:
		return character;
	}
}

static bool joins_words(uint32_t character)
{
	return character == '=' || character == ',';
}

static void append(struct line *line, uint32_t character)
{
	if (line->length == OPTIONS_TEXT_LIMIT - 1)
		line->problem = "it is too long";
	else
		line->text[line->length++] = (char)character;
}

static void take(struct line *line, uint32_t character)
{
	line->in_comment |= character == '#' && !line->quoted;
	if (line->in_comment)
		return;
	if (character < ' ' || character > '~') {
		line->problem = "only a comment may hold other characters than plain ASCII";
		return;
	}
	if (character == ' ') {
		line->after_blank = true;
		return;
	}
	if (line->after_blank && line->length && !joins_words(character) &&
	    !joins_words((uint8_t)line->text[line->length - 1]))
		append(line, ' ');
	line->after_blank = false;
	line->quoted ^= character == '"';
	append(line, character);
}

static const char *apply_line(struct reader *reader)
{
	static char text[OPTIONS_TEXT_LIMIT];
	struct line line;
	uint32_t character;

	line = (struct line){ .text = text };
	while ((character = next_character(reader)) != END_OF_FILE && character != '\n' &&
	       character != '\r')
		take(&line, plain_form(character));
	if (character == '\r') {
		struct reader ahead = *reader;

		if (next_character(&ahead) == '\n')
			*reader = ahead;
	}
	if (line.problem || !line.length)
		return line.problem;
	text[line.length] = '\0';
	return options_parse(text);
}

const char *options_file_parse(const void *bytes, size_t size)
{
	static const char rich_text[] = "{\\rtf";
	static char error[300];
	struct reader reader = { bytes, bytes, UTF8 };
	bool failed = false;

	if (!size)
		return NULL;
	if (size > OPTIONS_FILE_LIMIT)
		return "pmutest.cfg is larger than 256 KiB";
	if (size >= strlen(rich_text) && !memcmp(bytes, rich_text, strlen(rich_text)))
		return "pmutest.cfg is rich text; save it as plain text";

	reader.end += size;
	reader.encoding = encoding_of(bytes, size);
	for (unsigned int number = 1; reader.at < reader.end; number++) {
		const char *problem = apply_line(&reader);

		if (problem && !failed)
			snprintf(error, sizeof(error), "pmutest.cfg line %u: %s", number, problem);
		failed |= problem != NULL;
	}
	return failed ? error : NULL;
}
