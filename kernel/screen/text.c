/* Draws text, and the large letters of the verdict. */
#include <string.h>

#include "kernel/screen/screen.h"

/* The line of a glyph just above its capitals. Half blocks show two lines in each row. */
#define FIRST_BANNER_LINE 1

size_t screen_fit(const char *text, size_t width)
{
	size_t length = strnlen(text, width + 1);

	if (length <= width)
		return length;
	for (length = width; length && text[length] != ' ';)
		length--;
	return length ? length : width;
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

void screen_banner(struct band band, const char *word, struct ink ink)
{
	static const uint8_t blocks[2][2] = { { ' ', GLYPH_LOWER_HALF },
					      { GLYPH_UPPER_HALF, GLYPH_FULL } };
	unsigned int width = strlen(word) * FONT_WIDTH;
	unsigned int stretch = 2 * width <= band.columns - 2 * MARGIN ? 2 : 1;
	unsigned int left = (band.columns - MIN(width * stretch, band.columns) + stretch) / 2;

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
