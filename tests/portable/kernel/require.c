/* require=: a missing feature fails the run, where its tests would only skip. */
#include <string.h>
#include <strings.h>

#include "kernel/cpus.h"
#include "kernel/runner/target.h"
#include "kernel/runner/test.h"
#include "lib/glob.h"
#include "lib/options.h"
#include "tests/support/uses.h"

#define REQUIREMENT_LIMIT 32

static struct requirement {
	char name[24];
	uint64_t least;
} requirements[REQUIREMENT_LIMIT];
static unsigned int requirement_count;

static const char *const use_names[USE_COUNT] = {
	[USE_COUNTING] = "counting", [USE_SAMPLING] = "sampling", [USE_REPLAY] = "replay"
};
static uint64_t required_uses;

static enum use use_named(const char *name)
{
	enum use use = 0;

	while (use < USE_COUNT && strcasecmp(use_names[use], name) != 0)
		use++;
	return use;
}

static bool is_known(const char *name)
{
	for_each_registered(driver, pmu_drivers)
		if (!strcasecmp(driver->name, name) || globs_match(driver->features, name))
			return true;
	return !strcasecmp(name, "cpus");
}

static const char *parse_requirements(const struct option *option, const char *value)
{
	(void)option;
	do {
		const char *entry = value;
		size_t length = strcspn(value, ","), name_length = strcspn(value, ":,");
		struct requirement added = { .least = 1 };

		if (requirement_count == REQUIREMENT_LIMIT)
			return "at most 32 things can be required";
		memcpy(added.name, value, MIN(name_length, sizeof(added.name) - 1));
		value += length;
		if (use_named(added.name) < USE_COUNT) {
			if (name_length < length)
				return "counting, sampling and replay take no number";
			required_uses |= BIT(use_named(added.name));
			continue;
		}
		if (!is_known(added.name))
			return "expected cpus, a PMU's name, a feature as a `# pmu:` line names it, "
			       "counting, sampling or replay";
		if (name_length < length &&
		    !parse_number(entry + name_length + 1, length - name_length - 1, &added.least))
			return "expected NAME or NAME:NUMBER, such as counters:8,pebs,cpus:4";
		requirements[requirement_count++] = added;
	} while (*value++);
	return NULL;
}

OPTION(.name = "require", .form = "NAME[:N],...", .parse = parse_requirements,
       .help = "What every CPU must have, such as counters:8,pebs,cpus:4: a PMU, at least N of a "
	       "feature in its `# pmu:` line, or a yes in the `# use:` line for counting, sampling or "
	       "replay. Default: nothing");

static bool anything_required(void)
{
	return requirement_count;
}

/* Whether this PMU can meet a requirement. A model can only if no native PMU was asked for. */
static bool counts_for_require(const struct target *target)
{
	if (target->kind == TARGET_SOFTWARE)
		return true;
	for_each_target(other)
		if (other->kind == TARGET_NATIVE && other->asked_for)
			return target->kind == TARGET_NATIVE;
	return target->kind == TARGET_MODEL;
}

static uint64_t amount_here(unsigned int cpu, const char *name)
{
	uint64_t most = 0;

	if (!strcasecmp(name, "cpus"))
		return cpuset_count(&cpus_tested);
	for_each_target(target) {
		const struct pmu *pmu = target->pmu[cpu];

		if (!pmu || !counts_for_require(target))
			continue;
		if (!strcasecmp(name, target->driver->name))
			return 1;
		for (unsigned int i = 0; i < pmu->feature_count; i++)
			if (!strcasecmp(name, pmu->feature[i].name))
				most = MAX(most, pmu->feature[i].value);
	}
	return most;
}

TEST(require, features, .rule = "The machine has everything that require= names", .pmus = "kernel",
     .wanted = anything_required, .ignores_run_option = true, .mandatory = true,
     .judges_cpus = true, .ground = GROUND_GROSS)
{
	for (unsigned int i = 0; i < requirement_count; i++)
		expect_at_least(tc, requirements[i].name,
				amount_here(tc->cpu, requirements[i].name), requirements[i].least);
}

static bool any_use_required(void)
{
	return required_uses;
}

TEST(require, uses, .rule = "Each PMU that counts is shown fit for every use that require= names",
     .ground = GROUND_GROSS, .pmus = "kernel", .scope = SCOPE_ONE_CPU, .stage = STAGE_LAST,
     .wanted = any_use_required, .ignores_run_option = true, .mandatory = true)
{
	bool answered = false;

	for_each_bit(use, required_uses) {
		for_each_target(target) {
			const char *answer = uses_answer(target, use);

			if (!answer || !counts_for_require(target))
				continue;
			answered = true;
			case_detail(tc, "%s: %s: %s", target->name, use_names[use], answer);
			expect_that(tc, "the `# use:` line says yes",
				    !strncmp(answer, "yes", strlen("yes")));
		}
	}
	expect_that(tc, "the run includes tests of a PMU that counts", answered);
}
