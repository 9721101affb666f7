/*
 * A printf format with its arguments, kept to be printed later. Any CPU or handler may capture one;
 * only the boot CPU, which owns stdio, prints it. So each %s must point to a string that outlives
 * the call.
 */
#pragma once

#include <stdarg.h>

#include "lib/bits.h"

#define DEFERRED_FORMAT_ARGUMENTS 6

struct deferred_format {
	const char *format; /* NULL: prints as "" */
	uint64_t argument[DEFERRED_FORMAT_ARGUMENTS];
	uint8_t count,
		kind[DEFERRED_FORMAT_ARGUMENTS]; /* of the arguments, as the format gives them */
};

/*
 * Supports integer conversions and %s, but not `*`. `deferred` must be zeroed, or hold an earlier
 * capture.
 */
void deferred_format_capture(struct deferred_format *deferred, const char *format,
			     va_list arguments);
PRINTF(2, 3) void deferred_format_set(struct deferred_format *deferred, const char *format, ...);
bool deferred_format_equal(const struct deferred_format *a, const struct deferred_format *b);
/* Returns `text`. It ends in "..." if it does not fit, or if the format has too many arguments. */
char *deferred_format_print(const struct deferred_format *deferred, char *text, size_t size);
