/* A screen of character cells, on VGA text or a framebuffer. Boot CPU only. */
#pragma once

#include "drivers/console/font.h"
#include "lib/boot_info.h"

#define DISPLAY_LEAST_COLUMNS 80
#define DISPLAY_LEAST_ROWS    25
#define DISPLAY_COLUMN_LIMIT  160
#define DISPLAY_ROW_LIMIT     64

/* In VGA's order. Only the first eight can be backgrounds. */
enum colour {
	BLACK,
	BLUE,
	GREEN,
	CYAN,
	RED,
	MAGENTA,
	BROWN,
	GREY,
	DARK_GREY,
	LIGHT_BLUE,
	LIGHT_GREEN,
	LIGHT_CYAN,
	LIGHT_RED,
	LIGHT_MAGENTA,
	YELLOW,
	WHITE,
	COLOUR_COUNT
};

struct ink {
	uint8_t text, background; /* enum colour */
};

struct display_size {
	unsigned int columns, rows;
};

/* Clears the screen. The size is 0 by 0 if there is none, or it is too small or makes no sense. */
struct display_size display_open(const struct display *display);
/* Draws a cell only if it has changed. It never reads from the device. */
void display_put(unsigned int column, unsigned int row, uint8_t glyph, struct ink ink);
/* False in text mode. */
bool display_has_pixels(void);
/* Draws a cell from lines like those of font_line(). It needs pixels. */
void display_put_pixels(unsigned int column, unsigned int row, const uint8_t lines[FONT_HEIGHT],
			struct ink ink);
