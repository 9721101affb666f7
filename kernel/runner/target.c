#include "kernel/runner/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/cpus.h"
#include "lib/fatal.h"
#include "lib/memory.h"
#include "lib/options.h"

struct target targets[TARGET_LIMIT];
unsigned int target_count;

enum { PMU_NATIVE, PMU_MODEL, PMU_ALL };
static unsigned int pmu_choice;

OPTION(.name = "pmu", .form = "native|model|all", .parse = option_choice, .store = &pmu_choice,
       .help = "Test the machine's own PMUs, the models, or both. Default: native");

static void add(enum target_kind kind, const struct pmu_driver *driver, const struct model *model)
{
	struct target *target = &targets[target_count];

	if (target_count++ == TARGET_LIMIT)
		fatal("there are more drivers and models than TARGET_LIMIT");
	*target = (struct target){ .kind = kind, .driver = driver, .model = model };
	target->asked_for = !(kind == TARGET_NATIVE && pmu_choice == PMU_MODEL) &&
			    !(kind == TARGET_MODEL && pmu_choice == PMU_NATIVE);
	snprintf(target->name, sizeof(target->name), "%s%s", model ? "model." : "",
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

	target->pmu[cpu] = pmu_probe(target->driver, io, &why_not);
	if (target->pmu[cpu])
		cpuset_add(&target->cpus, cpu);
	else if (!target->why_not)
		target->why_not = why_not;
	return target->pmu[cpu];
}

/* A model may hold a second PMU, as IBS comes with AMD's core counters. */
static void probe_model(struct target *target)
{
	struct pmu_io *io = target->model->create();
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
	for (struct target *target = targets; target < targets + target_count; target++) {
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

void targets_probe(void)
{
	struct cpuset lost = { 0 }, cpus = cpus_tested;

	for (struct target *target = targets; target < targets + target_count; target++)
		target->pmu = memory_alloc(machine.cpu_count * sizeof(void *), 1, ANY_DOMAIN);
	cpus_run_in_turn(&cpus, probe_here, NULL, &lost);
	if (cpuset_count(&lost))
		fatal("a CPU stopped answering while its PMU was probed");
}

static void restore_here(void *context)
{
	(void)context;
	for (struct target *target = targets; target < targets + target_count; target++)
		if (target->kind == TARGET_NATIVE && cpuset_has(&target->cpus, cpu_current()))
			pmu_restore(target->pmu[cpu_current()]);
}

void targets_restore(void)
{
	struct cpuset lost = { 0 };

	cpus_run(&cpus_tested, restore_here, NULL, &lost);
}
