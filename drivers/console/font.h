/* The screen's font. */
#pragma once

#include "lib/bits.h"

#define FONT_WIDTH  8
#define FONT_HEIGHT 16

/* The glyphs beyond printable ASCII. They have their codes from VGA text mode. */
#define GLYPH_FULL	 0xdb
#define GLYPH_LOWER_HALF 0xdc
#define GLYPH_UPPER_HALF 0xdf

/* One line of a glyph's pixels, the leftmost in bit 7. An unknown glyph is a question mark. */
uint8_t font_line(uint8_t glyph, unsigned int line);
