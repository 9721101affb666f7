#include "kernel/screen/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The line of a glyph just above its capitals. Half blocks show two lines in each row. */
#define FIRST_BANNER_LINE 1
#define PIECE_SIZE	  512

/* The same as screen_fit(), but 0 if the first word is too long. */
static size_t fit_words(const char *text, size_t width)
{
	size_t length = strnlen(text, width + 1);

	if (length <= width)
		return length;
	for (length = width; length && text[length] != ' ' && text[length - 1] != ',';)
		length--;
	return length;
}

size_t screen_fit(const char *text, size_t width)
{
	size_t length = fit_words(text, width);

	return length ? length : strnlen(text, width);
}

void screen_text(unsigned int column, unsigned int row, unsigned int width, const char *text,
		 struct ink ink)
{
	for (unsigned int end = column + width; column < end; column++)
		display_put(column, row, *text ? *text++ : ' ', ink);
}

void screen_clear(struct band band)
{
	for (unsigned int row = band.top; row < band.top + band.rows; row++)
		screen_text(0, row, band.columns, "", INK(GREY, BLACK));
}

static void draw_plain_banner(struct band band, const char *word, struct ink ink)
{
	unsigned int left = (band.columns - strlen(word)) / 2;

	for (unsigned int row = 0; row < band.rows; row++)
		screen_text(0, band.top + row, band.columns, "", ink);
	screen_text(left, band.top + band.rows / 2, strlen(word), word, ink);
}

void screen_banner(struct band band, const char *word, struct ink ink)
{
	static const uint8_t blocks[2][2] = { { ' ', GLYPH_LOWER_HALF },
					      { GLYPH_UPPER_HALF, GLYPH_FULL } };
	/* The last column of a glyph is blank. */
	unsigned int width = strlen(word) * FONT_WIDTH - 1;
	unsigned int stretch = 2 * width <= band.columns - 2 * MARGIN ? 2 : 1;
	unsigned int left = (band.columns - width * stretch) / 2;

	if (width > band.columns) {
		draw_plain_banner(band, word, ink);
		return;
	}
	for (unsigned int row = 0; row < band.rows; row++) {
		unsigned int line = FIRST_BANNER_LINE + 2 * row;

		for (unsigned int column = 0; column < band.columns; column++) {
			unsigned int x = column < left ? width : (column - left) / stretch;
			uint8_t glyph = x < width ? word[x / FONT_WIDTH] : ' ';
			uint8_t pixel = BIT(FONT_WIDTH - 1 - x % FONT_WIDTH);
			bool upper = font_line(glyph, line) & pixel;
			bool lower = font_line(glyph, line + 1) & pixel;

			display_put(column, band.top + row, blocks[upper][lower], ink);
		}
	}
}

static bool find_row(const struct pen *pen, unsigned int *row)
{
	*row = pen->band.top + pen->lines - pen->scroll;
	return pen->lines >= pen->scroll && pen->lines - pen->scroll < pen->band.rows;
}

static void put(struct pen *pen, unsigned int width, const char *text, enum colour colour)
{
	unsigned int row;

	if (find_row(pen, &row))
		screen_text(pen->column, row, width, text, INK(colour, pen->background));
	pen->column += width;
}

static size_t room(const struct pen *pen)
{
	return pen->band.columns - MARGIN - pen->column;
}

void pen_start(struct pen *pen, unsigned int first_indent, unsigned int indent)
{
	pen->indent = indent;
	put(pen, MARGIN + first_indent, "", GREY);
}

void pen_end(struct pen *pen)
{
	put(pen, pen->band.columns - pen->column, "", GREY);
	pen->column = 0;
	pen->lines++;
}

void pen_reserve(struct pen *pen, size_t width)
{
	if (width <= room(pen) || pen->column <= MARGIN + pen->indent)
		return;
	pen_end(pen);
	pen_start(pen, pen->indent, pen->indent);
}

void pen_write(struct pen *pen, enum colour colour, const char *format, ...)
{
	char piece[PIECE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(piece, sizeof(piece), format, arguments);
	va_end(arguments);
	for (const char *text = piece; *text;) {
		bool is_fresh = pen->column <= MARGIN + pen->indent;
		size_t length;

		text += is_fresh ? strspn(text, " ") : 0;
		length = is_fresh ? screen_fit(text, room(pen)) : fit_words(text, room(pen));
		put(pen, length, text, colour);
		text += length;
		if (!text[strspn(text, " ")])
			break;
		pen_reserve(pen, SIZE_MAX);
	}
}

bool pen_take_row(struct pen *pen, unsigned int *row)
{
	bool shown = find_row(pen, row);

	pen->lines++;
	return shown;
}

void pen_finish(struct pen *pen)
{
	while (pen->lines < pen->scroll + pen->band.rows)
		pen_end(pen);
}
