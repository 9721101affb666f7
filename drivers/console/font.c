#include "drivers/console/font.h"

static const uint8_t ascii[('~' - ' ' + 1) * FONT_HEIGHT] = {
#include "font_glyphs.inc"
};

uint8_t font_line(uint8_t glyph, unsigned int line)
{
	uint8_t half = line < FONT_HEIGHT / 2 ? GLYPH_UPPER_HALF : GLYPH_LOWER_HALF;

	if (glyph == GLYPH_FULL || glyph == half)
		return UINT8_MAX;
	if (glyph == GLYPH_UPPER_HALF || glyph == GLYPH_LOWER_HALF)
		return 0;
	if (glyph < ' ' || glyph > '~')
		glyph = '?';
	return ascii[(glyph - ' ') * FONT_HEIGHT + line];
}
