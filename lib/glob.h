/* Patterns with * and ?, which ignore letter case. */
#pragma once

#include "lib/bits.h"

bool glob_matches(const char *pattern, size_t length, const char *name);
/* Whether any entry of a comma-separated list matches. A NULL list matches nothing. */
bool globs_match(const char *list, const char *name);
