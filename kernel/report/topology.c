/* The header's topology lines. Neither their number nor their length grows with the CPUs. */
#include "kernel/report/topology.h"

#include "kernel/cpus.h"
#include "kernel/report/report.h"
#include "kernel/runner/observer.h"

#define LIST_SIZE   100
#define LINES_SHOWN 16 /* of each kind */

struct topology topology;

static void report_left_out(unsigned int count, const char *what)
{
	if (count > LINES_SHOWN)
		report_comment("note", "only the first %u of %u %s are shown", LINES_SHOWN, count,
			       what);
}

static void report_sets(void)
{
	char list[3][LIST_SIZE];

	report_comment("topology", "present=%s active=%s disabled=%s",
		       cpuset_format(&topology.present, list[0], LIST_SIZE),
		       cpuset_format(&topology.active, list[1], LIST_SIZE),
		       cpuset_format(&topology.disabled, list[2], LIST_SIZE));
	report_comment("topology", "primary=%s ids=%s",
		       cpuset_format(&topology.primary, list[0], LIST_SIZE),
		       topology_format_ids(&machine, list[1], LIST_SIZE));
	if (machine.cpus_past_limit)
		report_comment("topology", "%u more CPUs lie past the limit of %u",
			       machine.cpus_past_limit, CPU_LIMIT);
}

static void report_core_types(void)
{
	struct cpuset left = topology.active;
	char list[LIST_SIZE];

	for (unsigned int line = 0; line < MIN(topology.core_types, LINES_SHOWN); line++) {
		uint32_t type = topology.core_type[cpuset_next(&left, 0)];
		struct cpuset cpus = { 0 };

		for_each_cpu(cpu, &left) {
			if (topology.core_type[cpu] == type) {
				cpuset_add(&cpus, cpu);
				cpuset_remove(&left, cpu);
			}
		}
		report_comment("topology", "core_type=0x%x cpus=%s", (unsigned int)type,
			       cpuset_format(&cpus, list, sizeof(list)));
	}
}

static unsigned int count_domains(void)
{
	unsigned int count = 0;

	for (uint64_t n = 0; (n = topology_next_domain(&machine, n)) != NO_DOMAIN; n++)
		count++;
	return count;
}

static void report_domains(unsigned int count)
{
	char list[LIST_SIZE];
	struct domain domain;
	uint64_t number = 0;

	for (unsigned int line = 0; line < MIN(count, LINES_SHOWN); line++, number++) {
		number = topology_next_domain(&machine, number);
		topology_describe_domain(&machine, number, &domain);
		report_comment("topology", "domain=%u cpus=%s memory=%lluMiB", (unsigned int)number,
			       cpuset_format(&domain.cpus, list, sizeof(list)),
			       (unsigned long long)DIVIDE_UP(domain.memory, MIB));
	}
}

static void header(void)
{
	unsigned int domains = count_domains();

	topology_init(&topology, &machine);
	for_each_cpu(cpu, &topology.present) {
		const struct cpu_identity *identity = cpus_identity(cpu);

		if (identity)
			topology_activate(&topology, cpu,
					  (struct cpu_place){ identity->package, identity->core },
					  identity->core_type);
	}
	report_comment("topology",
		       "packages=%u cores=%u threads_per_core=%u core_types=%u domains=%u",
		       topology.packages, topology.cores, topology.most_threads,
		       topology.core_types, domains);
	report_sets();
	if (topology.core_types > 1)
		report_core_types();
	if (domains > 1)
		report_domains(domains);
	report_left_out(topology.core_types, "core types");
	report_left_out(domains, "NUMA domains");
}

OBSERVER(.header = header);
