#include "kernel/report/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "drivers/console/console.h"
#include "kernel/cpus.h"
#include "kernel/report/failure.h"
#include "kernel/report/identity.h"
#include "kernel/report/report.h"
#include "kernel/runner/observer.h"
#include "lib/options.h"

#define TEXT_SIZE 700
/* At most this many groups of CPUs get a line of each kind, so that the header stays short. */
#define GROUP_LIMIT 8

#define append(text, ...) report_append(text, TEXT_SIZE, __VA_ARGS__)

/* A line that ends in a backslash goes on in the next. It breaks between names if it can. */
static void report_options(const char *text)
{
	const size_t room = REPORT_LINE_LIMIT - strlen("# options: ");

	while (strlen(text) > room) {
		size_t length = room - 1;

		while (length > room / 2 && !strchr(" ,", text[length - 1]))
			length--;
		report_comment("options", "%.*s\\", (int)length, text);
		text += length;
	}
	report_comment("options", "%s", text);
}

void report_machine(const struct boot_info *boot)
{
	struct cpu_identity identity = { 0 };

	cpu_identify(&identity);
	report_comment("build", "%s %s", VERSION, arch_name);
	report_comment("loader", "%s", boot->loader);
	if (boot->memory_dropped)
		report_comment("note",
			       "the memory map has more than %d ranges; %" PRIu64
			       " KiB is not used",
			       MEMORY_RANGE_LIMIT, boot->memory_dropped / KIB);
	report_comment("machine", "%s", *machine.name ? machine.name : "unknown");
	report_identity(boot->firmware);
	report_comment("cpu", "%s", identity.name);
	report_comment("microcode", "0x%" PRIx64, identity.microcode);
	report_comment("hypervisor", "%s", *identity.hypervisor ? identity.hypervisor : "none");
	report_comment("mode", "%s", identity.mode);
	report_comment("console", "%s", console_names());
	report_options(*options_given() ? options_given() : "none");
	report_comment("seed", "%" PRIu64, random_seed);
}

static void describe_features(const struct pmu *pmu, char *text)
{
	for (unsigned int i = 0; i < pmu->feature_count; i++)
		append(text, " %s=%" PRIu64, pmu->feature[i].name, pmu->feature[i].value);
}

/* Counts are left out: they differ from CPU to CPU, and say nothing once a counter is stopped. */
static void describe_entry(const struct pmu *pmu, char *text)
{
	char name[48];

	for (const struct reg_desc *desc = pmu->desc; desc < pmu->desc + pmu->register_count;
	     desc++)
		if (desc->entry && desc->role != ROLE_COUNT)
			append(text, " %s=0x%" PRIx64,
			       report_register_name(desc, name, sizeof(name)), desc->entry);
}

static void describe_held(const struct pmu *pmu, char *text)
{
	char list[120];

	if (pmu->held)
		append(text,
		       " counters %s were running at entry and are left alone; held=take tests them",
		       cpuset_format_mask(pmu->held, list, sizeof(list)));
}

static void describe_errata(const struct pmu *pmu, char *text)
{
	for_each_bit(id, pmu->errata)
		append(text, " %s", errata[id].name);
	if (pmu->errata && pmu->in_guest)
		append(text,
		       " (chosen by a CPU model number that a hypervisor may invent; errata= overrides this)");
}

static void describe_workarounds(const struct pmu *pmu, char *text)
{
	for (unsigned int i = 0; i < pmu->workaround_count; i++)
		append(text, "%s %s %s the fault that %s shows", i ? ";" : "",
		       pmu->workaround[i].text,
		       pmu->workaround[i].helped ? "hides" : "was tried, and did not help with",
		       pmu->workaround[i].shown_by);
}

static void describe_limits(const struct pmu *pmu, char *text)
{
	if (pmu->why_not)
		append(text, " %s", pmu->why_not);
}

static void describe_traps(const struct pmu *pmu, char *text)
{
	const struct io_error_log *log = &pmu->error_log;
	char access[128];

	for (unsigned int i = 0; i < log->count; i++)
		append(text, "%s %s raised %s",
		       i ? ";" : " while the PMU was probed, reset or restored,",
		       report_format_access(&log->error[i], access, sizeof(access)),
		       report_trap_name(log->error[i].trap));
	if (log->overflowed)
		append(text, "; accesses to further registers trapped too");
}

/* One line for each group of CPUs for which `describe` gives the same text, if it gives any. */
static void report_groups(const char *key, const struct target *target,
			  void (*describe)(const struct pmu *pmu, char *text))
{
	struct cpuset left = target->cpus;
	unsigned int first;

	for (unsigned int groups = 0; (first = cpuset_next(&left, 0)) < CPU_LIMIT; groups++) {
		char text[TEXT_SIZE] = "", other[TEXT_SIZE], list[200];
		struct cpuset equal = { 0 };

		if (groups == GROUP_LIMIT) {
			report_comment("note",
				       "%s: the %s lines leave out CPUs %s, which differ further",
				       target->name, key, cpuset_format(&left, list, sizeof(list)));
			return;
		}
		describe(target->pmu[first], text);
		for_each_cpu(cpu, &left) {
			*other = '\0';
			describe(target->pmu[cpu], other);
			if (strcmp(text, other) == 0) {
				cpuset_add(&equal, cpu);
				cpuset_remove(&left, cpu);
			}
		}
		cpuset_format(&equal, list, sizeof(list));
		if (describe == describe_features)
			report_comment(key, "%s cpus=%s%s", target->name, list, text);
		else if (*text)
			report_comment(key, "%s: CPUs %s:%s", target->name, list, text);
	}
}

static void report_target(const struct target *target)
{
	report_groups("pmu", target, describe_features);
	if (target->why_not)
		report_comment("no-pmu", "%s: %s%s", target->name,
			       cpuset_count(&target->cpus) ? "on the other CPUs, " : "",
			       target->why_not);
	if (target->model && target->model->describe && cpuset_count(&target->cpus))
		report_comment("model", "%s: %s", target->name, target->model->describe());
	report_groups("entry", target, describe_entry);
	report_groups("held", target, describe_held);
	report_groups("errata", target, describe_errata);
	report_groups("workaround", target, describe_workarounds);
	report_groups("note", target, describe_limits);
}

void report_logged_traps(void)
{
	static unsigned int reported;
	unsigned int logged = 0;

	for_each_target(target)
		for_each_cpu(cpu, &target->cpus)
			if (target->driver)
				logged += target->pmu[cpu]->error_log.count +
					  target->pmu[cpu]->error_log.overflowed;
	for_each_target(target)
		if (target->driver && logged != reported)
			report_groups("note", target, describe_traps);
	reported = logged;
}

/* run= may leave out the test that fails for it. */
static void report_first_unstarted(void)
{
	for (unsigned int cpu = 0; cpu < machine.cpu_count; cpu++) {
		if (cpus_start_failure(cpu)) {
			report_comment("note", "CPU %u is the first that did not start: %s", cpu,
				       cpus_start_failure(cpu));
			return;
		}
	}
}

void report_findings(void)
{
	char list[400];

	report_comment("cpus", "%s", cpuset_format(&cpus_tested, list, sizeof(list)));
	if (machine.cpu_list_problem)
		report_comment("note", "only the boot CPU is tested: %s", machine.cpu_list_problem);
	report_first_unstarted();
	for (unsigned int n = 0; n < MACHINE_TABLES; n++)
		if (machine.table_full[n])
			report_comment("note", "%s", machine.table_full[n]);
	for_each_target(target)
		if (target->driver)
			report_target(target);
	report_logged_traps();
	observers_notify(header);
}
