/* The parts of the screen. Each draws into a band of whole rows. */
#pragma once

#include "drivers/console/display.h"
#include "kernel/runner/observer.h"

#define INK(text, background) ((struct ink){ text, background })
#define MARGIN		      1
#define BANNER_ROWS	      6

struct band {
	unsigned int top, rows, columns;
};

/* How many characters of the text go on one line. It breaks at a blank if it can. */
size_t screen_fit(const char *text, size_t width);
/* Fills `width` cells, with blanks after the text. */
void screen_text(unsigned int column, unsigned int row, unsigned int width, const char *text,
		 struct ink ink);
void screen_clear(struct band band);
/* Draws a word in letters as high as the band, which is BANNER_ROWS. */
void screen_banner(struct band band, const char *word, struct ink ink);

/* Returns whether the grid has changed. */
bool screen_grid_add(const struct test_result *result);
/* How many rows the grid needs. It exceeds `most` only if the areas cannot fit otherwise. */
unsigned int screen_grid_rows(unsigned int columns, unsigned int most);
void screen_grid_draw(struct band band);

#define MESSAGES_KEPT 8 /* of each kind; further ones are only counted */

/* In the order in which they are shown. */
enum message_kind {
	MESSAGE_CAUSE,
	MESSAGE_TEMPORARY,
	MESSAGE_FAILURE,
	MESSAGE_FOLLOWERS,
	MESSAGE_DEVIATION,
	MESSAGE_NO_PMU,
	MESSAGE_NOTE,
	MESSAGE_KINDS
};

/* `more` goes on a line of its own, and may be empty. */
void screen_messages_add(enum message_kind kind, const char *text, const char *more);
/* Returns whether there were any. */
bool screen_messages_drop(enum message_kind kind);
void screen_messages_draw(struct band band);
