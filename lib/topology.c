#include "lib/topology.h"

#include <stdio.h>
#include <string.h>

void topology_init(struct topology *topology, const struct machine *info)
{
	memset(topology, 0, offsetof(struct topology, place));
	topology->limit = info->cpu_count;
	for (unsigned int cpu = 0; cpu < info->cpu_count; cpu++) {
		cpuset_add(&topology->disabled, cpu);
		if (info->cpu[cpu].enabled)
			cpuset_add(&topology->present, cpu);
	}
}

void topology_siblings(const struct topology *topology, unsigned int cpu, struct cpuset *siblings)
{
	*siblings = (struct cpuset){ 0 };
	if (!cpuset_has(&topology->active, cpu))
		return;
	for (unsigned int other = 0; other < topology->limit; other++)
		if (cpuset_has(&topology->active, other) &&
		    topology->place[other].package == topology->place[cpu].package &&
		    topology->place[other].core == topology->place[cpu].core)
			cpuset_add(siblings, other);
}

bool topology_activate(struct topology *topology, unsigned int cpu, struct cpu_place place,
		       uint32_t core_type)
{
	bool new_package = true, new_type = true;
	struct cpuset siblings;

	if (!cpuset_has(&topology->present, cpu) || cpuset_has(&topology->active, cpu))
		return false;
	for_each_cpu(other, &topology->active) {
		new_package &= topology->place[other].package != place.package;
		new_type &= topology->core_type[other] != core_type;
	}
	topology->place[cpu] = place;
	topology->core_type[cpu] = core_type;
	cpuset_add(&topology->active, cpu);
	cpuset_remove(&topology->disabled, cpu);

	topology_siblings(topology, cpu, &siblings);
	for_each_cpu(sibling, &siblings)
		cpuset_remove(&topology->primary, sibling);
	cpuset_add(&topology->primary, cpuset_next(&siblings, 0));

	unsigned int threads = cpuset_count(&siblings);

	topology->packages += new_package;
	topology->core_types += new_type;
	topology->cores += threads == 1;
	topology->most_threads = MAX(topology->most_threads, threads);
	return true;
}

uint64_t topology_next_domain(const struct machine *info, uint64_t first)
{
	uint64_t next = NO_DOMAIN;

	for (unsigned int cpu = 0; cpu < info->cpu_count; cpu++)
		if (info->cpu[cpu].enabled && info->cpu[cpu].domain >= first)
			next = MIN(next, info->cpu[cpu].domain);
	for (unsigned int i = 0; i < info->domain_range_count; i++)
		if (info->domain_range[i].domain >= first)
			next = MIN(next, info->domain_range[i].domain);
	return next;
}

void topology_describe_domain(const struct machine *info, uint32_t number, struct domain *domain)
{
	*domain = (struct domain){ 0 };
	for (unsigned int cpu = 0; cpu < info->cpu_count; cpu++)
		if (info->cpu[cpu].enabled && info->cpu[cpu].domain == number)
			cpuset_add(&domain->cpus, cpu);
	for (unsigned int i = 0; i < info->domain_range_count; i++)
		if (info->domain_range[i].domain == number)
			domain->memory += info->domain_range[i].size;
}

char *topology_format_ids(const struct machine *info, char *text, size_t size)
{
	const struct machine_cpu *cpu = info->cpu, *end = cpu + info->cpu_count;

	text[0] = '\0';
	for (; cpu < end; cpu++) {
		unsigned long long first = cpu->id;
		char part[48];

		if (!cpu->enabled)
			continue;
		while (cpu + 1 < end && cpu[1].enabled && cpu[1].id == cpu->id + 1)
			cpu++;
		snprintf(part, sizeof(part), cpu->id == first ? "%s0x%llx" : "%s0x%llx-0x%llx",
			 *text ? "," : "", first, (unsigned long long)cpu->id);

		size_t used = strlen(text);
		bool fits = used + strlen(part) + sizeof("...") <= size;

		snprintf(text + used, size - used, "%s", fits ? part : "...");
		if (!fits)
			break;
	}
	return text;
}
