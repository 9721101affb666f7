#include "kernel/runner/suite.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/cpu.h"
#include "lib/glob.h"
#include "lib/list.h"
#include "lib/memory.h"

/* The prefixes that an entry of `after` or `pmus` may have. */
#define ARCHITECTURES "x86_64,aarch64,riscv64"

const struct test **suite_tests;
unsigned int suite_size;

static unsigned int *by_name;  /* indexes of suite_tests[] */
static uint64_t *dependencies; /* a bitmap of `row_words` for each test */
static unsigned int row_words;

static bool list_has(const char *list, const char *word, size_t word_length)
{
	for_each_entry(entry, length, list)
		if (length == word_length && !strncmp(entry, word, length))
			return true;
	return false;
}

struct pattern {
	const char *text;
	size_t length; /* 0: the entry is for another architecture */
};

/* An entry without its "ARCHITECTURE:". An unknown prefix stays, so that nothing matches it. */
static struct pattern pattern_of(const char *entry, size_t length)
{
	const char *colon = memchr(entry, ':', length);
	size_t prefix = colon ? colon - entry : 0;

	if (!colon || !list_has(ARCHITECTURES, entry, prefix))
		return (struct pattern){ entry, length };
	return (struct pattern){ colon + 1,
				 list_has(arch_name, entry, prefix) ? length - prefix - 1 : 0 };
}

static bool names_target(struct pattern pattern, const struct target *target)
{
	return glob_matches(pattern.text, pattern.length, target->name) ||
	       (target->model && glob_matches(pattern.text, pattern.length, target->driver->name));
}

bool test_applies(const struct target *target, const struct test *test)
{
	if (!test->pmus)
		return target->driver && !(test->needs & ~target->driver->caps);
	for_each_entry(entry, length, test->pmus)
		if (names_target(pattern_of(entry, length), target))
			return true;
	return false;
}

char *test_name(char name[TEST_NAME_LIMIT], const struct target *target, const struct test *test)
{
	size_t length = strlen(target->name);

	/* It fits, since suite_init() refuses a longer name. */
	memcpy(name, target->name, length);
	name[length] = '.';
	memcpy(name + length + 1, test->name, strlen(test->name) + 1);
	return name;
}

bool suite_depends_on(unsigned int index, unsigned int other)
{
	return dependencies[index * row_words + other / 64] & BIT(other % 64);
}

unsigned int suite_next_dependency(unsigned int index, unsigned int from)
{
	for (; from < suite_size; from = (from | 63) + 1) {
		uint64_t rest = dependencies[index * row_words + from / 64] >> from % 64;

		if (rest)
			return from + lowest_bit(rest);
	}
	return suite_size;
}

/* Sorting. */

static const char *last_folder(const char *path)
{
	const char *start = strrchr(path, '/');

	while (start > path && start[-1] != '/')
		start--;
	return start;
}

static unsigned int rank_of(const char *path)
{
	/*
	 * The first failure should be the one nearest the cause. So single registers come before
	 * counts, and those before the tests that combine them, such as sampling and contexts.
	 */
	static const char *const earliest[] = {
		"tests/armv8/defects.c",    "tests/armv8/",
		"tests/portable/register/", "tests/portable/count/",
		"tests/portable/control/",  "tests/portable/overflow/wrap.c",
		"tests/portable/overflow/", "tests/portable/sample/",
	};
	unsigned int rank = 0;

	while (rank < ARRAY_SIZE(earliest) &&
	       strncmp(path, earliest[rank], strlen(earliest[rank])) != 0)
		rank++;
	return rank;
}

/* The last folder comes first, so that an area's tests stay together whichever PMU they are for.
 */
static int compare_files(const char *first, const char *second)
{
	const char *area = last_folder(first);
	int order = strncmp(area, last_folder(second), strcspn(area, "/") + 1);

	return order ? order : strcmp(first, second);
}

static int compare_sources(const void *a, const void *b)
{
	const struct test *first = *(const struct test *const *)a;
	const struct test *second = *(const struct test *const *)b;
	int order = first->stage - second->stage;

	if (!order && first->stage == STAGE_NORMAL && first->file != second->file)
		order = (int)rank_of(first->file) - (int)rank_of(second->file);
	if (!order && first->file != second->file)
		order = compare_files(first->file, second->file);
	if (!order)
		order = (int)first->line - (int)second->line;
	return order ? order : strcmp(first->name, second->name);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(suite_tests[*(const unsigned int *)a]->name,
		      suite_tests[*(const unsigned int *)b]->name);
}

static void sort_tests(void)
{
	suite_size = 0;
	suite_tests = memory_alloc(registered_count(tests) * sizeof(void *), 1, ANY_DOMAIN);
	by_name = memory_alloc(registered_count(tests) * sizeof(*by_name), 1, ANY_DOMAIN);
	for_each_registered(test, tests) {
		by_name[suite_size] = suite_size;
		suite_tests[suite_size++] = test;
	}
	qsort(suite_tests, suite_size, sizeof(void *), compare_sources);
	qsort(by_name, suite_size, sizeof(*by_name), compare_names);
}

/* Checking. Each function returns NULL, or the result of refuse(). */

PRINTF(2, 3) static const char *refuse(const struct test *test, const char *format, ...)
{
	static char error[400];
	va_list arguments;

	snprintf(error, sizeof(error), "test %s (%s:%u): ", test->name, test->file, test->line);
	va_start(arguments, format);
	vsnprintf(error + strlen(error), sizeof(error) - strlen(error), format, arguments);
	va_end(arguments);
	return error;
}

static const char *check_pmus(const struct test *test)
{
	if (test->pmus && !*test->pmus)
		return refuse(test, ".pmus is empty");
	for_each_entry(entry, length, test->pmus) {
		struct pattern pattern = pattern_of(entry, length);
		bool found = length && !pattern.length;

		for_each_target(target)
			found = found || names_target(pattern, target);
		if (!found)
			return refuse(test,
				      ".pmus names \"%.*s\", which is no PMU of the %s kernel",
				      (int)length, entry, arch_name);
	}
	return NULL;
}

static const char *check_feature(const struct test *test)
{
	bool applies = false;

	if (!test->feature)
		return NULL;
	for_each_target(target) {
		if (!test_applies(target, test))
			continue;
		if (target->driver &&
		    list_has(target->driver->features, test->feature, strlen(test->feature)))
			return NULL;
		applies = true;
	}
	return applies ? refuse(test, ".feature is \"%s\", which none of its PMUs' drivers lists",
				test->feature)
		       : NULL;
}

static const char *check_fields(const struct test *test)
{
	const char *error = check_pmus(test);

	if (error)
		return error;
	if (!test->rule || !*test->rule)
		return refuse(test, "it has no .rule");
	if (test->ground == GROUND_UNSTATED)
		return refuse(test, "it has no .ground");
	if (test->ground == GROUND_PEER && !test->peer)
		return refuse(test, "GROUND_PEER needs .peer");
	if (strlen(test->name) >= TEST_NAME_LIMIT - TARGET_NAME_LIMIT)
		return refuse(test, "its name is longer than %u characters",
			      TEST_NAME_LIMIT - TARGET_NAME_LIMIT - 1);
	if (test->each_counter && test->each_counter_of)
		return refuse(test, "it has both .each_counter and .each_counter_of");
	if (test->except_counters && !test->each_counter && !test->each_counter_of)
		return refuse(test, ".except_counters needs .each_counter or .each_counter_of");
	if (test->ignores_run_option && !test->wanted)
		return refuse(test, ".ignores_run_option needs .wanted");
	return check_feature(test);
}

/* Two tests may have one name only if no target has both. */
static const char *check_name_is_unique(unsigned int position)
{
	const struct test *test = suite_tests[by_name[position]];

	while (position-- && !strcmp(suite_tests[by_name[position]]->name, test->name)) {
		const struct test *other = suite_tests[by_name[position]];

		for_each_target(target)
			if (test_applies(target, test) && test_applies(target, other))
				return refuse(test, "%s has another test of that name, at %s:%u",
					      target->name, other->file, other->line);
	}
	return NULL;
}

/* The position in by_name[] of the first name that does not sort before this prefix. */
static unsigned int find_prefix(const char *prefix, size_t length)
{
	unsigned int low = 0, high = suite_size;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (strncmp(suite_tests[by_name[middle]]->name, prefix, length) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Only the names that begin as the pattern does are tried, to keep start-up short. */
static const char *add_dependencies(unsigned int index, struct pattern pattern)
{
	const struct test *test = suite_tests[index];
	const char *problem = "matches no other test";
	size_t literal = 0;

	while (literal < pattern.length && pattern.text[literal] != '*' &&
	       pattern.text[literal] != '?')
		literal++;
	for (unsigned int at = find_prefix(pattern.text, literal); at < suite_size; at++) {
		unsigned int other = by_name[at];
		const char *name = suite_tests[other]->name;

		if (strncmp(name, pattern.text, literal) != 0)
			break;
		if (other == index ||
		    !glob_matches(pattern.text + literal, pattern.length - literal, name + literal))
			continue;
		if (suite_tests[other]->stage <= test->stage) {
			dependencies[index * row_words + other / 64] |= BIT(other % 64);
			problem = NULL;
		} else if (problem) {
			problem = "runs in a later stage";
		}
	}
	return problem ? refuse(test, ".after names \"%.*s\", which %s in the %s kernel",
				(int)pattern.length, pattern.text, problem, arch_name)
		       : NULL;
}

static const char *resolve_after(unsigned int index)
{
	for_each_entry(entry, length, suite_tests[index]->after) {
		struct pattern pattern = pattern_of(entry, length);
		const char *error =
			length && !pattern.length ? NULL : add_dependencies(index, pattern);

		if (error)
			return error;
	}
	return NULL;
}

enum search_state { NOT_SEEN, ON_PATH, FINISHED };

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the longest chain of `after` */
static const char *check_no_cycle(unsigned int index, uint8_t *state)
{
	const char *error = NULL;

	state[index] = ON_PATH;
	for_each_dependency(other, index) {
		if (state[other] == ON_PATH)
			return refuse(
				suite_tests[index],
				".after makes a cycle: it names %s, which depends on this test",
				suite_tests[other]->name);
		if (state[other] == NOT_SEEN && (error = check_no_cycle(other, state)))
			return error;
	}
	state[index] = FINISHED;
	return NULL;
}

const char *suite_init(void)
{
	uint8_t *state = memory_alloc(registered_count(tests), 1, ANY_DOMAIN);
	const char *error = NULL;

	sort_tests();
	row_words = DIVIDE_UP(suite_size, 64);
	dependencies = memory_alloc(sizeof(uint64_t) * row_words * suite_size, 1, ANY_DOMAIN);
	for (unsigned int i = 0; !error && i < suite_size; i++)
		error = check_fields(suite_tests[i]);
	for (unsigned int i = 0; !error && i < suite_size; i++)
		error = check_name_is_unique(i);
	for (unsigned int i = 0; !error && i < suite_size; i++)
		error = resolve_after(i);
	for (unsigned int i = 0; !error && i < suite_size; i++)
		error = check_no_cycle(i, state);
	return error;
}
