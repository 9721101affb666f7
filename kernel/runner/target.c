#include "kernel/runner/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/cpus.h"
#include "kernel/runner/models.h"
#include "lib/glob.h"
#include "lib/memory.h"
#include "lib/options.h"

struct target *targets;
unsigned int target_count;

enum { PMU_NATIVE, PMU_MODEL, PMU_ALL };
static unsigned int pmu_choice;

OPTION(.name = "pmu", .form = "native|model|all", .parse = option_choice, .store = &pmu_choice,
       .help = "Test the machine's own PMUs, the models, or both. Default: native");

static void add(enum target_kind kind, const struct pmu_driver *driver, const struct model *model)
{
	struct target *target = &targets[target_count++];

	*target = (struct target){ .kind = kind, .driver = driver, .model = model };
	target->asked_for = !(kind == TARGET_NATIVE && pmu_choice == PMU_MODEL) &&
			    !(kind == TARGET_MODEL && pmu_choice == PMU_NATIVE);
	snprintf(target->name, sizeof(target->name), "%s%s", model ? MODEL_PREFIX : "",
		 driver ? driver->name : "kernel");
}

static int by_kind_and_name(const void *a, const void *b)
{
	const struct target *first = a, *second = b;

	return first->kind != second->kind ? (int)first->kind - (int)second->kind
					   : strcmp(first->name, second->name);
}

void targets_list(void)
{
	unsigned int most = 1 + registered_count(pmu_drivers) + registered_count(models);

	targets = memory_alloc(most * sizeof(*targets), 1, ANY_DOMAIN);
	add(TARGET_KERNEL, NULL, NULL);
	for_each_registered(driver, pmu_drivers) {
		if (driver->space == SPACE_NONE)
			add(TARGET_SOFTWARE, driver, NULL);
		else if (hardware_io.spaces & BIT(driver->space))
			add(TARGET_NATIVE, driver, NULL);
		for_each_registered(model, models)
			if (!strcmp(model->name, driver->name))
				add(TARGET_MODEL, driver, model);
	}
	qsort(targets, target_count, sizeof(targets[0]), by_kind_and_name);
}

/* Adds the PMU to a ring of siblings: PMUs that share one register interface. */
static void join(struct pmu **ring, struct pmu *pmu)
{
	if (*ring) {
		pmu->sibling = (*ring)->sibling;
		(*ring)->sibling = pmu;
	} else {
		*ring = pmu;
	}
}

static struct pmu *probe(struct target *target, struct pmu_io *io)
{
	unsigned int cpu = cpu_current();
	const char *why_not;

	target->io = io;
	target->pmu[cpu] = pmu_probe(target->driver, io, &why_not);
	if (target->pmu[cpu]) {
		cpuset_add(&target->cpus, cpu);
		target->has_workarounds |= target->pmu[cpu]->workaround_count != 0;
	} else if (!target->why_not) {
		target->why_not = why_not;
	}
	return target->pmu[cpu];
}

/* A model may hold a second PMU, as IBS comes with AMD's core counters. */
static void probe_model(struct target *target)
{
	struct pmu_io *io = models_create(target->model);
	struct pmu *ring = probe(target, io), *other;
	const char *why_not;

	for_each_registered(driver, pmu_drivers)
		if (ring && driver != target->driver && driver->space == target->driver->space &&
		    (other = pmu_probe(driver, io, &why_not)))
			join(&ring, other);
}

static void probe_here(void *context)
{
	struct pmu *hardware = NULL, *pmu;

	(void)context;
	for_each_target(target) {
		if (target->kind == TARGET_KERNEL)
			cpuset_add(&target->cpus, cpu_current());
		else if (target->kind == TARGET_MODEL && target->selected)
			probe_model(target);
		else if (target->kind == TARGET_SOFTWARE)
			probe(target, &hardware_io);
		else if (target->kind == TARGET_NATIVE && target->asked_for &&
			 (pmu = probe(target, &hardware_io)))
			join(&hardware, pmu);
	}
}

/* require= and a test's .feature accept only the names in a driver's .features. */
static const char *check_features(const struct pmu *pmu)
{
	static char error[160];

	for (unsigned int i = 0; i < pmu->feature_count; i++) {
		if (globs_match(pmu->driver->features, pmu->feature[i].name))
			continue;
		snprintf(error, sizeof(error), "driver %s: its .features does not list \"%s\"",
			 pmu->driver->name, pmu->feature[i].name);
		return error;
	}
	return NULL;
}

const char *targets_probe(void)
{
	struct cpuset lost = { 0 }, cpus = cpus_tested;
	const char *error = NULL;

	for_each_target(target)
		target->pmu = memory_alloc(machine.cpu_count * sizeof(void *), 1, ANY_DOMAIN);
	cpus_run_in_turn(&cpus, probe_here, NULL, &lost);
	if (cpuset_count(&lost))
		return "a CPU stopped answering while its PMU was probed";
	for_each_target(target)
		if (!error && target->driver && cpuset_count(&target->cpus))
			error = check_features(target->pmu[cpuset_next(&target->cpus, 0)]);
	return error;
}

const struct workaround *target_workaround(const struct target *target, const char *shown_by)
{
	if (!target->has_workarounds)
		return NULL;
	for_each_cpu(cpu, &target->cpus) {
		const struct pmu *pmu = target->pmu[cpu];

		for (unsigned int i = 0; i < pmu->workaround_count; i++)
			if (shown_by ? !strcmp(shown_by, pmu->workaround[i].shown_by)
				     : !pmu->workaround[i].for_firmware)
				return &pmu->workaround[i];
	}
	return NULL;
}

struct pmu_io *targets_io_of(const struct pmu *pmu)
{
	for_each_target(target)
		if (target->pmu[cpu_current()] == pmu)
			return target->io;
	return pmu->io;
}

static void restore_here(void *context)
{
	(void)context;
	for_each_target(target)
		if (target->kind == TARGET_NATIVE && cpuset_has(&target->cpus, cpu_current()))
			pmu_restore(target->pmu[cpu_current()]);
}

const char *targets_restore(void)
{
	struct cpuset lost = { 0 };

	cpus_run(&cpus_tested, restore_here, NULL, &lost);
	return cpuset_count(&lost) ? "a CPU stopped answering while its PMU was restored" : NULL;
}
