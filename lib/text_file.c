#include "lib/text_file.h"

#include <string.h>

#define END_OF_FILE	UINT32_MAX
#define BYTE_ORDER_MARK 0xfeff
#define DOS_END_OF_FILE 0x1a

struct line_state {
	bool quoted, in_comment, after_blank;
};

/* Without a byte order mark, UTF-16 is recognised by the zero byte in its first character. */
static enum text_encoding encoding_of(const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return TEXT_UTF8;
	if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
		return TEXT_UTF16_LITTLE;
	if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
		return TEXT_UTF16_BIG;
	return TEXT_UTF8;
}

/* A byte that starts no valid two- or three-byte sequence is taken as a code page character. */
static uint32_t next_utf8(struct text_file *file)
{
	uint32_t first = *file->at++, code;
	size_t more = first >= 0xe0 ? 2 : 1;

	if (first < 0xc2 || first > 0xef || (size_t)(file->end - file->at) < more)
		return first;
	code = first & (0x3f >> more);
	for (size_t n = 0; n < more; n++) {
		if ((file->at[n] & 0xc0) != 0x80)
			return first;
		code = code << 6 | (file->at[n] & 0x3f);
	}
	file->at += more;
	return code;
}

static uint32_t next_character(struct text_file *file)
{
	const uint8_t *pair = file->at;

	if (file->at == file->end)
		return END_OF_FILE;
	if (file->encoding == TEXT_UTF8 || file->end - file->at == 1)
		return next_utf8(file);
	file->at += 2;
	return file->encoding == TEXT_UTF16_BIG ? pair[0] << 8 | pair[1] : pair[1] << 8 | pair[0];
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

static void append(struct text_line *line, uint32_t character)
{
	if (line->length == TEXT_LINE_LIMIT - 1)
		line->problem = "it is too long";
	else
		line->text[line->length++] = (char)character;
}

static void take(struct text_line *line, struct line_state *state, uint32_t character)
{
	state->in_comment |= character == '#' && !state->quoted;
	if (state->in_comment)
		return;
	if (character < ' ' || character > '~') {
		line->problem = "only a comment may hold other characters than plain ASCII";
		return;
	}
	if (character == ' ') {
		state->after_blank = true;
		return;
	}
	if (state->after_blank && line->length)
		append(line, ' ');
	state->after_blank = false;
	state->quoted ^= character == '"';
	append(line, character);
}

struct text_file text_file_open(const void *bytes, size_t size)
{
	return (struct text_file){ .at = bytes,
				   .end = (const uint8_t *)bytes + size,
				   .encoding = encoding_of(bytes, size) };
}

bool text_file_is_rich_text(const void *bytes, size_t size)
{
	static const char start[] = "{\\rtf";

	return size >= strlen(start) && !memcmp(bytes, start, strlen(start));
}

bool text_file_read_line(struct text_file *file, struct text_line *line)
{
	struct line_state state = { 0 };
	uint32_t character;

	if (file->at == file->end)
		return false;
	file->line_number++;
	line->length = 0;
	line->problem = NULL;
	while ((character = next_character(file)) != END_OF_FILE) {
		file->characters++;
		if (character == '\n' || character == '\r')
			break;
		take(line, &state, plain_form(character));
	}
	if (character == '\r') {
		struct text_file ahead = *file;

		if (next_character(&ahead) == '\n')
			*file = ahead;
	}
	line->text[line->length] = '\0';
	return true;
}
