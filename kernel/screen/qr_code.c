#include "kernel/screen/qr_code.h"

#include <qrcodegen.h>
#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/suite.h"
#include "kernel/screen/facts.h"
#include "kernel/screen/faults.h"

#define LARGEST_VERSION 11
#define LARGEST_TEXT	321
#define BUFFER_SIZE	qrcodegen_BUFFER_LEN_FOR_VERSION(LARGEST_VERSION)
#define LARGEST_BOX	18 /* rows */
#define COUNT_ROOM	sizeof("\n+999 more")

/* ISO/IEC 18004 gives the bytes that a version holds at level L, and a quiet zone of 4 modules. */
static const struct format {
	int version;
	unsigned int bytes, quiet_zone;
} in_pixels = { LARGEST_VERSION, LARGEST_TEXT, 4 },
  /* A module is half a cell, and this is all that fits beside the text on 80 by 25. */
	in_half_blocks = { 5, 106, 2 };

static uint8_t code[BUFFER_SIZE];
static struct display_size box;
static unsigned int module_size, gap; /* in the font's pixels */

static bool add_line(char *text, size_t size, const char *line)
{
	bool fits = strlen(text) + strlen("\n") + strlen(line) < size;

	if (fits && *line)
		report_append(text, size, "\n%s", line);
	return fits;
}

/* The most telling comes first, since text mode has room for little. */
static void compose(char *text, size_t size, const char *verdict, const char *remark)
{
	const struct finding *first = screen_fault(1);
	char line[SCREEN_LINE_SIZE];
	unsigned int named = 0;

	*text = '\0';
	report_append(text, size / 2, "pmutest %s%s%s", verdict, *remark ? ": " : "", remark);
	add_line(text, size, screen_machine(line, MIN(size * 2 / 5, sizeof(line))));
	for (const struct finding *fault; (fault = screen_fault(named + 1)); named++)
		if (!add_line(text, size - (named + 1 < findings.faults ? COUNT_ROOM : 0),
			      test_name(line, fault->target, fault->test)))
			break;
	if (named < findings.faults)
		report_append(text, size, "\n+%u more", findings.faults - named);
	add_line(text, size, screen_facts.date);
	if (first && strlen(text) < size * 3 / 4)
		report_append(text, size, "\nFirst: %s", first->text);
}

struct display_size screen_qr_code_make(const char *verdict, const char *remark,
					struct display_size screen)
{
	const struct format *format = display_has_pixels() ? &in_pixels : &in_half_blocks;
	char text[LARGEST_TEXT + 1];
	uint8_t scratch[BUFFER_SIZE];

	compose(text, format->bytes + 1, verdict, remark);
	if (!qrcodegen_encodeText(text, scratch, code, qrcodegen_Ecc_LOW, qrcodegen_VERSION_MIN,
				  format->version, qrcodegen_Mask_AUTO, true))
		return (struct display_size){ 0 };

	unsigned int side = qrcodegen_getSize(code), whole = side + 2 * format->quiet_zone;

	if (display_has_pixels()) {
		box.rows = MIN(screen.columns / 6, LARGEST_BOX);
		box.columns = box.rows * FONT_HEIGHT / FONT_WIDTH;
		module_size = box.rows * FONT_HEIGHT / whole;
		gap = (box.rows * FONT_HEIGHT - side * module_size) / 2;
	} else {
		box = (struct display_size){ whole, DIVIDE_UP(whole, 2) };
		module_size = FONT_WIDTH;
		gap = format->quiet_zone * module_size;
	}
	return box;
}

static bool is_dark(unsigned int x, unsigned int y)
{
	return x >= gap && y >= gap &&
	       qrcodegen_getModule(code, (int)((x - gap) / module_size),
				   (int)((y - gap) / module_size));
}

static void draw_cell(unsigned int column, unsigned int row, unsigned int x, unsigned int y)
{
	static const uint8_t blocks[2][2] = { { GLYPH_FULL, GLYPH_UPPER_HALF },
					      { GLYPH_LOWER_HALF, ' ' } };
	uint8_t lines[FONT_HEIGHT] = { 0 };

	/* The light modules are the ink, since text mode has no white background. */
	if (!display_has_pixels()) {
		display_put(column, row, blocks[is_dark(x, y)][is_dark(x, y + FONT_HEIGHT / 2)],
			    INK(WHITE, BLACK));
		return;
	}
	for (unsigned int line = 0; line < FONT_HEIGHT; line++)
		for (unsigned int bit = 0; bit < FONT_WIDTH; bit++)
			lines[line] = lines[line] << 1 | !is_dark(x + bit, y + line);
	display_put_pixels(column, row, lines, INK(WHITE, BLACK));
}

void screen_qr_code_draw(unsigned int left, unsigned int top)
{
	for (unsigned int row = 0; row < box.rows; row++)
		for (unsigned int column = 0; column < box.columns; column++)
			draw_cell(left + column, top + row, column * FONT_WIDTH, row * FONT_HEIGHT);
}
