#pragma once

#include "drivers/console/display.h"

struct display_driver {
	/* Makes the screen black. The size is within the limits, or 0 by 0. */
	struct display_size (*open)(const struct display *display);
	void (*draw)(unsigned int column, unsigned int row, uint8_t glyph, struct ink ink);
	/* NULL in text mode. */
	void (*draw_pixels)(unsigned int column, unsigned int row, const uint8_t lines[FONT_HEIGHT],
			    struct ink ink);
};

extern const struct display_driver vga_text_driver, framebuffer_driver;
