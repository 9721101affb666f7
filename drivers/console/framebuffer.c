/* Text on a linear framebuffer. The firmware's mode stays, and the font is scaled to suit it. */
#include "arch/cpu.h"
#include "drivers/console/display_driver.h"

#define SIDE_LIMIT 16384 /* pixels */

static const uint8_t palette[COLOUR_COUNT][3] = {
	[BLUE] = { 0x18, 0x38, 0x90 },		[GREEN] = { 0x00, 0x80, 0x28 },
	[CYAN] = { 0x00, 0x78, 0x90 },		[RED] = { 0xc0, 0x10, 0x10 },
	[MAGENTA] = { 0x90, 0x18, 0x90 },	[BROWN] = { 0xb0, 0x60, 0x00 },
	[GREY] = { 0xc0, 0xc0, 0xc0 },		[DARK_GREY] = { 0x70, 0x70, 0x70 },
	[LIGHT_BLUE] = { 0x70, 0x90, 0xff },	[LIGHT_GREEN] = { 0x60, 0xf0, 0x60 },
	[LIGHT_CYAN] = { 0x70, 0xe0, 0xf0 },	[LIGHT_RED] = { 0xff, 0x70, 0x70 },
	[LIGHT_MAGENTA] = { 0xff, 0x70, 0xff }, [YELLOW] = { 0xff, 0xe0, 0x50 },
	[WHITE] = { 0xff, 0xff, 0xff },
};

static volatile uint8_t *first_cell;
static size_t stride;
static unsigned int pixel_size, scale;
static uint32_t pixel_of[COLOUR_COUNT];

static uint32_t channel(uint32_t mask, uint8_t level)
{
	return mask ? field_put(mask, field_get(mask, mask) * level / UINT8_MAX) : 0;
}

/* Writes `count` equal pixels, and returns the address after them. */
static volatile uint8_t *put_run(volatile uint8_t *at, uint32_t pixel, unsigned int count)
{
	if (pixel_size == sizeof(pixel) && !((uintptr_t)at % sizeof(pixel))) {
		for (; count; count--, at += sizeof(pixel))
			*(volatile uint32_t *)at = pixel;
		return at;
	}
	for (; count; count--)
		for (unsigned int byte = 0; byte < pixel_size; byte++)
			*at++ = pixel >> (8 * byte);
	return at;
}

static void draw_pixels(unsigned int column, unsigned int row, const uint8_t lines[FONT_HEIGHT],
			struct ink ink)
{
	volatile uint8_t *corner = first_cell + scale * (row * FONT_HEIGHT * stride +
							 column * FONT_WIDTH * pixel_size);

	for (unsigned int y = 0; y < FONT_HEIGHT * scale; y++) {
		volatile uint8_t *at = corner + y * stride;
		uint8_t line = lines[y / scale];

		for (unsigned int x = FONT_WIDTH; x--;)
			at = put_run(at, pixel_of[line & BIT(x) ? ink.text : ink.background],
				     scale);
	}
}

static void draw(unsigned int column, unsigned int row, uint8_t glyph, struct ink ink)
{
	uint8_t lines[FONT_HEIGHT];

	for (unsigned int line = 0; line < FONT_HEIGHT; line++)
		lines[line] = font_line(glyph, line);
	draw_pixels(column, row, lines, ink);
}

static struct display_size open_framebuffer(const struct display *display)
{
	unsigned int width = display->width, height = display->height;

	stride = display->stride;
	pixel_size = DIVIDE_UP(display->bits_per_pixel, 8);
	scale = MIN(width / (DISPLAY_LEAST_COLUMNS * FONT_WIDTH),
		    height / (DISPLAY_LEAST_ROWS * FONT_HEIGHT));
	if (!scale || width > SIDE_LIMIT || height > SIDE_LIMIT || pixel_size < 2 ||
	    pixel_size > sizeof(uint32_t) || stride < width * pixel_size)
		return (struct display_size){ 0 };

	volatile uint8_t *pixels = device_map(display->base, stride * height, MAP_FRAMEBUFFER);
	struct display_size size = {
		.columns = MIN(width / (FONT_WIDTH * scale), DISPLAY_COLUMN_LIMIT),
		.rows = MIN(height / (FONT_HEIGHT * scale), DISPLAY_ROW_LIMIT),
	};

	if (!pixels)
		return (struct display_size){ 0 };
	for (enum colour colour = BLACK; colour < COLOUR_COUNT; colour++)
		pixel_of[colour] = channel(display->red_mask, palette[colour][0]) |
				   channel(display->green_mask, palette[colour][1]) |
				   channel(display->blue_mask, palette[colour][2]);
	for (unsigned int y = 0; y < height; y++)
		put_run(pixels + y * stride, pixel_of[BLACK], width);
	first_cell = pixels + (height - size.rows * FONT_HEIGHT * scale) / 2 * stride +
		     (width - size.columns * FONT_WIDTH * scale) / 2 * pixel_size;
	return size;
}

const struct display_driver framebuffer_driver = { .open = open_framebuffer,
						   .draw = draw,
						   .draw_pixels = draw_pixels };
