#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "drivers/console/display.h"

static uint8_t *video;
static const struct ink red_on_blue = { LIGHT_RED, BLUE };

volatile void *device_map(uint64_t base, uint64_t size, enum mapping mapping)
{
	(void)base;
	(void)mapping;
	free(video);
	video = malloc(size);
	return memset(video, 0x55, size);
}

void port_write(uint16_t port, uint8_t value)
{
	(void)port;
	(void)value;
}

static struct display mode(uint32_t width, uint32_t height, uint32_t bits, uint32_t padding)
{
	return (struct display){ DISPLAY_FRAMEBUFFER,
				 0,
				 width,
				 height,
				 width * (bits / 8) + padding,
				 bits,
				 0xff0000,
				 0xff00,
				 0xff };
}

static void the_font_grows_with_the_screen(void **state)
{
	static const unsigned int cases[][4] = {
		{ 640, 480, 80, 30 },	 { 1024, 768, 128, 48 }, { 1280, 800, 80, 25 },
		{ 1920, 1080, 120, 33 }, { 3840, 2160, 96, 27 }, { 800, 1280, 100, 64 },
		{ 639, 480, 0, 0 },	 { 640, 399, 0, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct display display = mode(cases[i][0], cases[i][1], 32, 0);
		struct display_size size = display_open(&display);

		assert_int_equal(size.columns, cases[i][2]);
		assert_int_equal(size.rows, cases[i][3]);
		display_put(size.columns - 1, size.rows - 1, 'W', red_on_blue);
		display_put(size.columns, size.rows, 'W', red_on_blue);
	}
}

static void pixels_follow_the_masks_and_the_stride(void **state)
{
	static const struct {
		uint32_t bits, red, green, blue;
		uint8_t pixel[4];
	} cases[] = {
		{ 32, 0xff0000, 0xff00, 0xff, { 0x70, 0x70, 0xff, 0 } },
		{ 32, 0xff, 0xff00, 0xff0000, { 0xff, 0x70, 0x70, 0 } },
		{ 24, 0xff0000, 0xff00, 0xff, { 0x70, 0x70, 0xff } },
		{ 16, 0xf800, 0x7e0, 0x1f, { 0x6d, 0xfb } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct display display = mode(640, 400, cases[i].bits, 6);
		size_t size = cases[i].bits / 8;

		display.red_mask = cases[i].red;
		display.green_mask = cases[i].green;
		display.blue_mask = cases[i].blue;
		display_open(&display);
		display_put(1, 0, GLYPH_LOWER_HALF, (struct ink){ LIGHT_RED, BLACK });
		assert_memory_equal(video + 9 * display.stride + 8 * size, cases[i].pixel, size);
		assert_int_equal(video[7 * display.stride + 8 * size], 0);
		assert_int_equal(video[display.stride - 1], 0x55);
	}
}

static void nonsense_is_no_screen(void **state)
{
	struct display displays[] = { mode(640, 480, 8, 0),
				      mode(640, 480, 64, 0),
				      mode(640, 480, 32, -4),
				      mode(1 << 30, 480, 32, 0),
				      { .kind = DISPLAY_VGA_TEXT, .width = 40, .height = 25 },
				      { .kind = DISPLAY_NONE } };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(displays); i++)
		assert_int_equal(display_open(&displays[i]).rows, 0);
}

static void an_unchanged_cell_is_not_written(void **state)
{
	(void)state;
	display_open(&(struct display){ .kind = DISPLAY_VGA_TEXT, .width = 80, .height = 25 });
	display_put(1, 1, 'A', red_on_blue);
	assert_memory_equal(video + 162, "A\x1c", 2);
	video[162] = 0;
	display_put(1, 1, 'A', red_on_blue);
	assert_int_equal(video[162], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_font_grows_with_the_screen),
		cmocka_unit_test(pixels_follow_the_masks_and_the_stride),
		cmocka_unit_test(nonsense_is_no_screen),
		cmocka_unit_test(an_unchanged_cell_is_not_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
