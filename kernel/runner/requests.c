#include "kernel/runner/requests.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "kernel/runner/plan.h"
#include "kernel/runner/soak.h"
#include "lib/glob.h"
#include "lib/options.h"

/*
 * These options ask for tests that are not named after them. A rerun line repeats them, so they
 * may stand beside a run= that names one other test.
 */
static const struct {
	const char *word, *tests;
	bool (*unless)(void);
} indirect[] = {
	{ "entry=reset", "discovery.entry_state", NULL },
	/* soak= repeats whichever tests are chosen. */
	{ "stretch=*", "soak.*", soak_is_on },
};

static char error[240];

static size_t area_length(const struct test *test)
{
	return strcspn(test->name, ".");
}

static bool share_area(const struct test *first, const struct test *second)
{
	return !strncmp(first->name, second->name, area_length(first) + 1);
}

static bool is_requested(const struct test *test)
{
	return test->wanted && test->wanted() && test->wanted != soak_stretch_is_set &&
	       test->wanted != plan_names_one_test;
}

static bool is_selected(const struct test *test)
{
	for_each_target(target)
		if (plan_selects(target, test))
			return true;
	return false;
}

/* An option is named after the area of its tests, or after its only test. */
static bool is_named_after(const char *word, const struct test *test)
{
	size_t length = strcspn(word, "= ");
	const char *rest = test->name + area_length(test) + 1;

	return (length == area_length(test) && !strncasecmp(word, test->name, length)) ||
	       (length == strlen(rest) && !strncasecmp(word, rest, length));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `word` is declared here */
#define for_each_word(word, length)                                                    \
	for (const char *word = options_given(); ((length) = strcspn(word, " ")) != 0; \
	     (word) += (length) + ((word)[length] == ' '))
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *complain(const char *word, size_t length, const char *tests)
{
	snprintf(error, sizeof(error),
		 "%.*s asks for tests that pmu=, run= and skip= leave out: *.%s",
		 (int)MIN(length, TEST_NAME_LIMIT), word, tests);
	return error;
}

static const char *check_area_of(const struct test *test)
{
	char tests[TEST_NAME_LIMIT];
	size_t length;

	for (unsigned int i = 0; i < suite_size; i++)
		if (is_requested(suite_tests[i]) && share_area(test, suite_tests[i]) &&
		    is_selected(suite_tests[i]))
			return NULL;
	snprintf(tests, sizeof(tests), "%.*s.*", (int)area_length(test), test->name);
	for_each_word(word, length) if (is_named_after(word, test)) return complain(word, length,
										    tests);
	return complain("an option or an attached file", TEST_NAME_LIMIT, tests);
}

static const char *check_indirect(const char *given, size_t length)
{
	char word[32];

	strlcpy(word, given, MIN(length + 1, sizeof(word)));
	for (size_t n = 0; n < ARRAY_SIZE(indirect); n++) {
		bool heeded = !globs_match(indirect[n].word, word) || plan_names_one_test() ||
			      (indirect[n].unless && indirect[n].unless());

		for (unsigned int i = 0; !heeded && i < suite_size; i++)
			heeded = globs_match(indirect[n].tests, suite_tests[i]->name) &&
				 is_selected(suite_tests[i]);
		if (!heeded)
			return complain(given, length, indirect[n].tests);
	}
	return NULL;
}

const char *requests_check(void)
{
	const char *problem = NULL;
	size_t length;

	for (unsigned int i = 0; !problem && i < suite_size; i++)
		if (is_requested(suite_tests[i]))
			problem = check_area_of(suite_tests[i]);
	for_each_word(word, length) if (!problem) problem = check_indirect(word, length);
	return problem;
}

bool requests_is_for_others(const char *word, const struct test *test)
{
	for (unsigned int i = 0; i < suite_size; i++) {
		const struct test *other = suite_tests[i];

		if (is_requested(other) && !other->ignores_run_option &&
		    is_named_after(word, other))
			return !share_area(test, other);
	}
	return false;
}
