/*
 * A printf call kept for later. Any CPU or handler may make one; the boot CPU, which owns
 * stdio, turns it into text. So each %s must name a string that lasts.
 */
#pragma once

#include <stdarg.h>

#include "lib/bits.h"

#define PHRASE_ARGUMENTS 6

struct phrase {
	const char *format; /* NULL: an empty phrase */
	uint64_t argument[PHRASE_ARGUMENTS];
	uint8_t count, kind[PHRASE_ARGUMENTS]; /* of the arguments, as the format gives them */
};

/* Takes integer conversions and %s, without `*`. The phrase is empty, or an earlier one. */
void phrase_capture(struct phrase *phrase, const char *format, va_list arguments);
PRINTF(2, 3) void phrase_set(struct phrase *phrase, const char *format, ...);
bool phrase_equal(const struct phrase *a, const struct phrase *b);
/* Returns `text`, cut to fit. */
char *phrase_format(const struct phrase *phrase, char *text, size_t size);
