#include <string.h>

#include "drivers/console/display_driver.h"

#define NO_GLYPH UINT8_MAX /* the cell holds a picture */

struct cell {
	uint8_t glyph; /* 0 for a blank, so that a cell of zeros is black */
	struct ink ink;
};

static const struct display_driver *driver;
static struct display_size size;
static struct cell shown[DISPLAY_ROW_LIMIT][DISPLAY_COLUMN_LIMIT];

struct display_size display_open(const struct display *display)
{
	driver = display->kind == DISPLAY_VGA_TEXT ? &vga_text_driver : &framebuffer_driver;
	size = display->kind == DISPLAY_NONE ? (struct display_size){ 0 } : driver->open(display);
	memset(shown, 0, size.rows * sizeof(shown[0]));
	return size;
}

void display_put(unsigned int column, unsigned int row, uint8_t glyph, struct ink ink)
{
	if (column >= size.columns || row >= size.rows)
		return;

	struct cell *cell = &shown[row][column];
	struct cell wanted = glyph == ' ' ? (struct cell){ .ink.background = ink.background }
					  : (struct cell){ glyph, ink };

	if (cell->glyph == wanted.glyph && cell->ink.text == wanted.ink.text &&
	    cell->ink.background == wanted.ink.background)
		return;
	*cell = wanted;
	driver->draw(column, row, glyph, ink);
}

bool display_has_pixels(void)
{
	return driver->draw_pixels;
}

void display_put_pixels(unsigned int column, unsigned int row, const uint8_t lines[FONT_HEIGHT],
			struct ink ink)
{
	if (column >= size.columns || row >= size.rows)
		return;
	shown[row][column].glyph = NO_GLYPH;
	driver->draw_pixels(column, row, lines, ink);
}
