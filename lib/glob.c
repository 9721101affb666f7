#include "lib/glob.h"

#include <ctype.h>
#include <string.h>

bool glob_matches(const char *pattern, size_t length, const char *name)
{
	const char *end = pattern + length, *after_star = NULL, *retry = NULL;

	while (*name) {
		if (pattern < end && *pattern == '*') {
			after_star = ++pattern;
			retry = name;
		} else if (pattern < end &&
			   (*pattern == '?' ||
			    tolower((unsigned char)*pattern) == tolower((unsigned char)*name))) {
			pattern++;
			name++;
		} else if (after_star) {
			pattern = after_star;
			name = ++retry;
		} else {
			return false;
		}
	}
	while (pattern < end && *pattern == '*')
		pattern++;
	return pattern == end;
}

bool globs_match(const char *list, const char *name)
{
	while (list && *list) {
		size_t length = 0;

		/* Newlib's small strcspn() is slow, and the plan asks this for every pair of tests.
		 */
		while (list[length] && list[length] != ',')
			length++;
		if (glob_matches(list, length, name))
			return true;
		list += length + (list[length] == ',');
	}
	return false;
}
