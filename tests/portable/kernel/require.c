/* require=: a missing feature fails the run, where its tests would only skip. */
#include <string.h>
#include <strings.h>

#include "kernel/cpus.h"
#include "kernel/runner/target.h"
#include "kernel/runner/test.h"
#include "lib/glob.h"
#include "lib/options.h"

#define REQUIREMENT_LIMIT 32

static struct requirement {
	char name[24];
	uint64_t least;
} requirements[REQUIREMENT_LIMIT];
static unsigned int requirement_count;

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
		size_t length = strcspn(value, ","), name_length = strcspn(value, ":,");
		struct requirement added = { .least = 1 };

		if (requirement_count == REQUIREMENT_LIMIT)
			return "at most 32 things can be required";
		memcpy(added.name, value, MIN(name_length, sizeof(added.name) - 1));
		if (!is_known(added.name))
			return "expected cpus, a PMU's name, or a feature as a `# pmu:` line names it";
		if (name_length < length &&
		    !parse_number(value + name_length + 1, length - name_length - 1, &added.least))
			return "expected NAME or NAME:NUMBER, such as counters:8,pebs,cpus:4";
		requirements[requirement_count++] = added;
		value += length;
	} while (*value++);
	return NULL;
}

OPTION(.name = "require", .form = "NAME[:N],...", .parse = parse_requirements,
       .help = "What every CPU must have, such as counters:8,pebs,cpus:4: a PMU, or at least N of a "
	       "feature in its `# pmu:` line. Default: nothing");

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
     .ground = GROUND_GROSS)
{
	for (unsigned int i = 0; i < requirement_count; i++)
		expect_at_least(tc, requirements[i].name,
				amount_here(tc->cpu, requirements[i].name), requirements[i].least);
}
