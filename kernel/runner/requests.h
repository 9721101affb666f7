/* Options that ask for tests of their own, such as event= and migrate=. None may go unheeded. */
#pragma once

#include "kernel/runner/suite.h"

/* Returns NULL, or the complaint about an option all of whose tests run= and skip= leave out. */
const char *requests_check(void);
/* Whether a word such as "event=0xc4" asks only for other tests than this one and its area. */
bool requests_is_for_others(const char *word, const struct test *test);
