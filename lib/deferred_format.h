/*
 * A printf call kept for later. Any CPU or handler may make one; the boot CPU, which owns
 * stdio, turns it into text. So each %s must name a string that lasts.
 */
#pragma once

#include <stdarg.h>

#include "lib/bits.h"

#define DEFERRED_FORMAT_ARGUMENTS 6

struct deferred_format {
	const char *format; /* NULL: an empty phrase */
	uint64_t argument[DEFERRED_FORMAT_ARGUMENTS];
	uint8_t count,
		kind[DEFERRED_FORMAT_ARGUMENTS]; /* of the arguments, as the format gives them */
};

/* Takes integer conversions and %s, without `*`. The phrase is empty, or an earlier one. */
void deferred_format_capture(struct deferred_format *deferred, const char *format,
			     va_list arguments);
PRINTF(2, 3) void deferred_format_set(struct deferred_format *deferred, const char *format, ...);
bool deferred_format_equal(const struct deferred_format *a, const struct deferred_format *b);
/* Returns `text`. It ends in "..." if it does not fit, or if the format has too many arguments. */
char *deferred_format_print(const struct deferred_format *deferred, char *text, size_t size);
