#include "kernel/runner/plan.h"

#include <stdio.h>
#include <string.h>

#include "kernel/runner/models.h"
#include "lib/attachment.h"
#include "lib/glob.h"
#include "lib/list.h"
#include "lib/memory.h"
#include "lib/options.h"

unsigned int *plan_order;

static const char *run_globs, *skip_globs;
static unsigned int shuffled;
static char error[240];

OPTION(.name = "run", .form = "GLOB,...", .parse = option_list, .store = &run_globs,
       .help = "Run only the tests whose names match. Default: all");
OPTION(.name = "skip", .form = "GLOB,...", .parse = option_list, .store = &skip_globs,
       .help = "Leave out the tests whose names match. Default: none");
OPTION(.name = "order", .form = "fixed|shuffled", .parse = option_choice, .store = &shuffled,
       .help = "The order of the tests; a shuffled order depends on the seed. Default: fixed");

static bool is_wanted(const struct test *test)
{
	return !test->wanted || test->wanted();
}

/* A script bypasses every workaround, so none hides a fault from it, and the verdict is its own. */
static bool runs_only_a_script(void)
{
	return attachment_find(ATTACHMENT_SCRIPT) && !strchr(run_globs, ',');
}

static bool is_named(const struct target *target, const struct test *test)
{
	char name[TEST_NAME_LIMIT];

	if (!target->asked_for || !test_applies(target, test))
		return false;
	return !run_globs || globs_match(run_globs, test_name(name, target, test)) ||
	       (test->ignores_run_option && is_wanted(test)) ||
	       (target_workaround(target, test->name) && !runs_only_a_script());
}

bool plan_skips(const struct target *target, const struct test *test)
{
	char name[TEST_NAME_LIMIT];

	return skip_globs && !(test->mandatory && is_wanted(test)) &&
	       globs_match(skip_globs, test_name(name, target, test));
}

bool plan_lists(const struct target *target, const struct test *test)
{
	return is_named(target, test) && !plan_skips(target, test);
}

bool plan_selects(const struct target *target, const struct test *test)
{
	return plan_lists(target, test) && is_wanted(test);
}

bool plan_asks_for(const struct target *target, const struct test *test)
{
	return is_named(target, test) && is_wanted(test);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the longest chain of `after` */
static void place(unsigned int index, bool *placed, unsigned int *length)
{
	if (placed[index])
		return;
	placed[index] = true;
	for_each_dependency(other, index)
		place(other, placed, length);
	plan_order[(*length)++] = index;
}

void plan_reorder(const struct target *target)
{
	struct random random = random_stream("order", 0);
	unsigned int length = 0, order[suite_size + 1], stage_start = 0;
	bool placed[suite_size + 1];

	memset(placed, 0, sizeof(placed));
	memset(order, 0, sizeof(order));
	/* A Fisher-Yates shuffle within each stage. */
	for (unsigned int i = 0; i < suite_size; i++) {
		unsigned int other = i;

		if (suite_tests[i]->stage != suite_tests[stage_start]->stage)
			stage_start = i;
		if (shuffled)
			other = stage_start + random_below(&random, i - stage_start + 1);
		order[i] = order[other];
		order[other] = i;
	}
	/* Another PMU's test must not pull its dependencies forward. */
	for (unsigned int i = 0; i < suite_size; i++)
		if (test_applies(target, suite_tests[order[i]]))
			place(order[i], placed, &length);
	for (unsigned int i = 0; i < suite_size; i++)
		place(i, placed, &length);
}

/* Returns NULL if a pattern of run= matches a test that can run, or else why it does not. */
static const char *check_pattern(const char *pattern, size_t length)
{
	bool on_request = false, other_pmu = false;
	char name[TEST_NAME_LIMIT];

	for_each_target(target) {
		for (unsigned int i = 0; i < suite_size; i++) {
			const struct test *test = suite_tests[i];

			if (!test_applies(target, test) ||
			    !glob_matches(pattern, length, test_name(name, target, test)))
				continue;
			if (is_wanted(test) && target->asked_for)
				return NULL;
			on_request |= !is_wanted(test);
			other_pmu |= is_wanted(test);
		}
	}
	if (other_pmu)
		return "matches only tests that pmu= leaves out; add pmu=all";
	return on_request ? "matches only tests that another option must ask for"
			  : "matches no test; `list` prints them all";
}

const char *plan_make(void)
{
	bool any = false;

	plan_order = memory_alloc(suite_size * sizeof(*plan_order), 1, ANY_DOMAIN);
	for_each_entry(pattern, length, run_globs) {
		const char *problem = check_pattern(pattern, length);

		if (problem) {
			snprintf(error, sizeof(error), "run=%.*s %s",
				 (int)MIN(length, TEST_NAME_LIMIT), pattern, problem);
			return error;
		}
	}
	for_each_target(target) {
		target->history =
			memory_alloc(suite_size * sizeof(*target->history), 1, ANY_DOMAIN);
		for (unsigned int i = 0; i < suite_size && !target->selected; i++) {
			target->named |=
				is_wanted(suite_tests[i]) && is_named(target, suite_tests[i]);
			target->selected = plan_selects(target, suite_tests[i]);
		}
		any |= target->selected;
	}
	return any ? NULL : "skip= leaves no test to run";
}

bool plan_names_one_test(void)
{
	return run_globs && !strpbrk(run_globs, ",*?");
}

const char *plan_check_model_options(void)
{
	const char *reason = "pmu=native tests none; add pmu=model";
	size_t length;

	for_each_target(target) {
		if (target->kind == TARGET_MODEL && target->selected)
			return NULL;
		if (target->kind == TARGET_MODEL && target->asked_for)
			reason = "run= and skip= leave no test of a model";
	}
	for (const char *word = options_given(); *word; word += length + (word[length] == ' ')) {
		length = strcspn(word, " ");
		if (models_own_option(word, length) && !glob_matches(word, length, "fault=none")) {
			snprintf(error, sizeof(error), "%.*s affects only the models, and %s",
				 (int)MIN(length, TEST_NAME_LIMIT), word, reason);
			return error;
		}
	}
	return NULL;
}
