#include "lib/harts.h"

#include <string.h>

#define BASE_LENGTH (sizeof("rv64") - 1)

/* The single letters end where a name of several begins, which needs no underscore before it. */
static size_t letters_end(const char *word, size_t length)
{
	size_t end = BASE_LENGTH;

	while (end < length && !strchr("sxzSXZ", word[end]))
		end++;
	return end;
}

static bool word_has(const char *word, size_t length, const char *name)
{
	size_t at = 0;

	if (length > BASE_LENGTH && !strncasecmp(word, "rv", 2)) {
		size_t end = letters_end(word, length);

		for (at = BASE_LENGTH; at < end; at++)
			if (!name[1] && !strncasecmp(word + at, name, 1))
				return true;
	}
	/* A version, such as 1p0, may follow. */
	size_t after = at + strlen(name);

	return after <= length && !strncasecmp(word + at, name, strlen(name)) &&
	       (after == length || (word[after] >= '0' && word[after] <= '9'));
}

bool harts_isa_has(struct bytes isa, const char *name)
{
	const char *text = (const char *)isa.data;

	for (size_t start = 0, end; start < isa.size; start = end + 1) {
		for (end = start; end < isa.size && text[end] && text[end] != '_';)
			end++;
		if (word_has(text + start, end - start, name))
			return true;
	}
	return false;
}
