/* Draws text into a band of whole rows, from the screen's left edge. */
#pragma once

#include "drivers/console/display.h"

#define INK(text, background) ((struct ink){ text, background })
#define MARGIN		      1
#define BANNER_ROWS	      6
#define SCREEN_LINE_SIZE      (DISPLAY_COLUMN_LIMIT + 1)

struct band {
	unsigned int top, rows, columns;
};

/* How many characters of the text go on one line. It breaks at a blank or comma if it can. */
size_t screen_fit(const char *text, size_t width);
/* Fills `width` cells, with blanks after the text. */
void screen_text(unsigned int column, unsigned int row, unsigned int width, const char *text,
		 struct ink ink);
void screen_clear(struct band band);
/* Draws a word in letters of BANNER_ROWS, or in plain ones if the band is too narrow. */
void screen_banner(struct band band, const char *word, struct ink ink);

/* Writes paragraphs, of which the band shows the lines from `scroll` on. */
struct pen {
	struct band band;
	unsigned int scroll;
	uint8_t background;
	unsigned int lines;	     /* finished so far, shown or not */
	unsigned int column, indent; /* the latter for a paragraph's later lines */
};

/* Starts a paragraph. */
void pen_start(struct pen *pen, unsigned int first_indent, unsigned int indent);
PRINTF(3, 4) void pen_write(struct pen *pen, enum colour colour, const char *format, ...);
/* Goes to the next line, unless this one has room for so many characters. */
void pen_reserve(struct pen *pen, size_t width);
/* Ends the paragraph. Without one, it writes an empty line. */
void pen_end(struct pen *pen);
/* Takes a line that the caller draws. False if the band does not show it. */
bool pen_take_row(struct pen *pen, unsigned int *row);
/* Clears the rest of the band. */
void pen_finish(struct pen *pen);
