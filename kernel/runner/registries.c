#include "kernel/runner/registries.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "drivers/model/core/fault.h"
#include "drivers/model/core/shape.h"
#include "kernel/runner/target.h"
#include "lib/options.h"

/* The entry of a fault or a shape is its name, a colon and more text. */
static bool ends_name(char character)
{
	return !character || character == ':';
}

static const char *refuse(const char *kind, const char *name, const char *problem)
{
	static char error[200];

	snprintf(error, sizeof(error), "%s %.*s: %s", kind, (int)strcspn(name, ":"), name, problem);
	return error;
}

static int compare_names(const void *a, const void *b)
{
	const char *first = *(const char *const *)a, *second = *(const char *const *)b;

	for (; *first == *second && !ends_name(*first); first++)
		second++;
	return (ends_name(*first) ? 0 : *first) - (ends_name(*second) ? 0 : *second);
}

static const char *check_unique(const char *kind, const char **names, unsigned int count)
{
	qsort(names, count, sizeof(*names), compare_names);
	for (unsigned int i = 1; i < count; i++)
		if (!compare_names(&names[i - 1], &names[i]))
			return refuse(kind, names[i], "it is registered twice");
	return NULL;
}

static const char *check_options(void)
{
	const char *names[registered_count(options) + 1];
	unsigned int count = 0;

	for_each_registered(option, options) {
		if (!option->name)
			return "an option has no .name";
		if (!option->help || !option->parse)
			return refuse("option", option->name, "it needs .help and .parse");
		names[count++] = option->name;
	}
	return check_unique("option", names, count);
}

static const char *check_drivers(void)
{
	const char *names[registered_count(pmu_drivers) + 1];
	unsigned int count = 0;

	for_each_registered(driver, pmu_drivers) {
		if (!driver->name)
			return "a PMU driver has no .name";
		if (strlen(MODEL_PREFIX) + strlen(driver->name) >= TARGET_NAME_LIMIT)
			return refuse("driver", driver->name, "its name is too long");
		if (!driver->probe || !driver->reset)
			return refuse("driver", driver->name, "it needs .probe and .reset");
		names[count++] = driver->name;
	}
	return check_unique("driver", names, count);
}

static const char *check_models(void)
{
	const char *names[registered_count(models) + 1];
	unsigned int count = 0;

	for_each_registered(model, models) {
		bool has_driver = false;

		for_each_registered(driver, pmu_drivers)
			has_driver |= !strcmp(driver->name, model->name);
		if (!has_driver)
			return refuse("model", model->name, "no PMU driver has that name");
		names[count++] = model->name;
	}
	return check_unique("model", names, count);
}

static const char *check_shapes(void)
{
	const char *names[registered_count(model_shapes) + 1];
	unsigned int count = 0;

	for_each_registered(shape, model_shapes)
		names[count++] = shape;
	return check_unique("shape", names, count);
}

static const char *check_faults(void)
{
	const char *names[registered_count(model_faults) + 1];
	unsigned int count = 0;

	for_each_registered(fault, model_faults)
		names[count++] = fault;
	return check_unique("fault", names, count);
}

const char *registries_check(void)
{
	static const char *(*const checks[])(void) = { check_options, check_drivers, check_models,
						       check_shapes, check_faults };
	const char *error = NULL;

	for (size_t i = 0; !error && i < ARRAY_SIZE(checks); i++)
		error = checks[i]();
	return error;
}
