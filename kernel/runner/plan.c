#include "kernel/runner/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/glob.h"
#include "lib/list.h"
#include "lib/memory.h"
#include "lib/options.h"

struct planned *plan;
unsigned int plan_length;

static const struct test **sorted;
static const char *run_globs, *skip_globs;
static unsigned int shuffled;

OPTION(.name = "run", .form = "GLOB,...", .parse = option_list, .store = &run_globs,
       .help = "Run only the tests whose names match. Default: all");
OPTION(.name = "skip", .form = "GLOB,...", .parse = option_list, .store = &skip_globs,
       .help = "Leave out the tests whose names match. Default: none");
OPTION(.name = "order", .form = "fixed|shuffled", .parse = option_choice, .store = &shuffled,
       .help = "The order of the tests; shuffled goes by the seed. Default: fixed");

char *test_name(char name[TEST_NAME_LIMIT], const struct target *target, const struct test *test)
{
	strlcpy(name, target->name, TEST_NAME_LIMIT);
	strlcat(name, ".", TEST_NAME_LIMIT);
	strlcat(name, test->name, TEST_NAME_LIMIT);
	return name;
}

bool test_applies(const struct target *target, const struct test *test)
{
	const struct pmu_driver *driver = target->driver;

	if (!test->pmus)
		return driver && !(test->needs & ~driver->caps);
	return globs_match(test->pmus, target->name) ||
	       (driver && globs_match(test->pmus, driver->name));
}

static bool exists(const struct target *target, const struct test *test)
{
	return test_applies(target, test) && (!test->wanted || test->wanted());
}

bool test_is_listed(const struct target *target, const struct test *test)
{
	char name[TEST_NAME_LIMIT];

	if (!target->asked_for || !test_applies(target, test))
		return false;
	if (!run_globs && !skip_globs)
		return true;
	test_name(name, target, test);
	return (!run_globs || globs_match(run_globs, name) ||
		(test->ignores_run_option && exists(target, test))) &&
	       !globs_match(skip_globs, name);
}

bool test_is_selected(const struct target *target, const struct test *test)
{
	return test_is_listed(target, test) && (!test->wanted || test->wanted());
}

/* The last folder of the path, and the file's name. */
static const char *area_and_file(const char *path)
{
	const char *start = strrchr(path, '/');

	while (start > path && start[-1] != '/')
		start--;
	return start;
}

/* An area's tests stay together, whichever PMU or architecture they are for. */
static int compare_files(const char *first, const char *second)
{
	const char *area = area_and_file(first);
	int order = strncmp(area, area_and_file(second), strcspn(area, "/") + 1);

	return order ? order : strcmp(first, second);
}

static int by_stage_and_source(const void *a, const void *b)
{
	const struct test *first = *(const struct test *const *)a;
	const struct test *second = *(const struct test *const *)b;
	int order = first->stage - second->stage;

	if (!order)
		order = compare_files(first->file, second->file);
	if (!order)
		order = (int)first->line - (int)second->line;
	return order ? order : strcmp(first->name, second->name);
}

/* There are many pairs, and most differ in their first letter. */
static bool names_test(const char *pattern, size_t size, const struct test *test)
{
	if (*pattern >= 'a' && *pattern != *test->name)
		return false;
	return glob_matches(pattern, size, test->name);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the longest chain of `after` */
static void place(unsigned int index, bool *placed, unsigned int *length)
{
	const struct test *test = sorted[index];
	bool needed[plan_length];

	if (placed[index])
		return;
	placed[index] = true;
	memset(needed, 0, sizeof(needed));
	for_each_entry(pattern, size, test->after)
		for (unsigned int other = 0; other < plan_length; other++)
			needed[other] |= !placed[other] && names_test(pattern, size, sorted[other]);
	for (unsigned int other = 0; test->after && other < plan_length; other++)
		if (needed[other] && sorted[other]->stage <= test->stage)
			place(other, placed, length);
	plan[(*length)++] = (struct planned){ test, index };
}

void plan_order(void)
{
	struct random random = random_stream("order", 0);
	unsigned int length = 0, order[plan_length + 1], stage_start = 0;
	bool placed[plan_length + 1];

	memset(placed, 0, sizeof(placed));
	memset(order, 0, sizeof(order));
	for (unsigned int i = 0; i < plan_length; i++) {
		unsigned int other = i;

		if (sorted[i]->stage != sorted[stage_start]->stage)
			stage_start = i;
		if (shuffled)
			other = stage_start + random_below(&random, i - stage_start + 1);
		order[i] = order[other];
		order[other] = i;
	}
	for (unsigned int i = 0; i < plan_length; i++)
		place(order[i], placed, &length);
}

/* NULL if the pattern matches a test that can run. */
static const char *check_pattern(const char *pattern, size_t length)
{
	bool on_request = false, other_pmu = false;
	char name[TEST_NAME_LIMIT];

	for (const struct target *target = targets; target < targets + target_count; target++) {
		for (unsigned int i = 0; i < plan_length; i++) {
			if (!test_applies(target, sorted[i]) ||
			    !glob_matches(pattern, length, test_name(name, target, sorted[i])))
				continue;
			if (exists(target, sorted[i]) && target->asked_for)
				return NULL;
			on_request |= !exists(target, sorted[i]);
			other_pmu |= exists(target, sorted[i]);
		}
	}
	if (other_pmu)
		return "matches only tests that pmu= leaves out; add pmu=all";
	return on_request ? "matches only tests that another option must ask for"
			  : "matches no test; `list` prints them all";
}

const char *plan_make(void)
{
	static char error[200];
	bool any = false;

	sorted = memory_alloc(registered_count(tests) * sizeof(void *), 1, ANY_DOMAIN);
	plan = memory_alloc(registered_count(tests) * sizeof(*plan), 1, ANY_DOMAIN);
	for_each_registered(test, tests)
		sorted[plan_length++] = test;
	qsort(sorted, plan_length, sizeof(void *), by_stage_and_source);
	plan_order();

	for_each_entry(pattern, length, run_globs) {
		const char *problem = check_pattern(pattern, length);

		if (problem) {
			snprintf(error, sizeof(error), "run=%.*s %s", (int)MIN(length, 96), pattern,
				 problem);
			return error;
		}
	}
	for (struct target *target = targets; target < targets + target_count; target++) {
		target->history = memory_alloc(plan_length * sizeof(struct history), 1, ANY_DOMAIN);
		for (unsigned int i = 0; i < plan_length && !target->selected; i++)
			target->selected = test_is_selected(target, sorted[i]);
		any |= target->selected;
	}
	return any ? NULL : "skip= leaves no test to run";
}
