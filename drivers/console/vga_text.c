/* The colour text mode in which a BIOS leaves the screen. */
#include "arch/cpu.h"
#include "drivers/console/display_driver.h"

#define CRTC_INDEX	  0x3d4
#define CRTC_DATA	  0x3d5
#define CRTC_CURSOR_START 0x0a
#define CURSOR_OFF	  BIT(5)

#define CELL_TEXT	BITS(11, 8)
#define CELL_BACKGROUND BITS(14, 12)

static volatile uint16_t *cells;
static unsigned int columns;

static void draw(unsigned int column, unsigned int row, uint8_t glyph, struct ink ink)
{
	cells[row * columns + column] =
		glyph | field_put(CELL_TEXT, ink.text) | field_put(CELL_BACKGROUND, ink.background);
}

static struct display_size open_text(const struct display *display)
{
	unsigned int rows = display->height;

	columns = display->width;
	if (columns < DISPLAY_LEAST_COLUMNS || columns > DISPLAY_COLUMN_LIMIT ||
	    rows < DISPLAY_LEAST_ROWS || rows > DISPLAY_ROW_LIMIT)
		return (struct display_size){ 0 };
	cells = device_map(display->base, sizeof(*cells) * columns * rows, MAP_DEVICE);
	if (!cells)
		return (struct display_size){ 0 };
	for (unsigned int i = 0; i < columns * rows; i++)
		cells[i] = ' ' | field_put(CELL_TEXT, GREY);
	port_write(CRTC_INDEX, CRTC_CURSOR_START);
	port_write(CRTC_DATA, CURSOR_OFF);
	return (struct display_size){ columns, rows };
}

const struct display_driver vga_text_driver = { .open = open_text, .draw = draw };
