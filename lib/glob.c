#include "lib/glob.h"

#include <ctype.h>

#include "lib/list.h"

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
	for_each_entry(pattern, length, list)
		if (glob_matches(pattern, length, name))
			return true;
	return false;
}
