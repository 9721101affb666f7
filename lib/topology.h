/* Which CPUs there are, and how they share cores, packages and memory. */
#pragma once

#include "lib/boot_info.h"
#include "lib/machine.h"

/* These are arbitrary ids: CPUs that share a package or a core have the same one. */
struct cpu_place {
	uint32_t package;
	uint32_t core; /* within its package */
};

struct topology {
	unsigned int limit;	/* the highest CPU number plus 1 */
	struct cpuset present;	/* the firmware says that it is there */
	struct cpuset active;	/* present and running */
	struct cpuset disabled; /* listed and not active */
	struct cpuset primary;	/* the first active thread of its core */
	unsigned int packages, cores, most_threads, core_types; /* of the active CPUs */

	struct cpu_place place[CPU_LIMIT];
	uint32_t core_type[CPU_LIMIT];
};

/* Starts with no CPU active. A number that is not listed is in none of the sets. */
void topology_init(struct topology *topology, const struct machine *info);
/* False, with no change, for a CPU that is not present, or is active already. */
bool topology_activate(struct topology *topology, unsigned int cpu, struct cpu_place place,
		       uint32_t core_type);
/* The active threads of an active CPU's core, itself included. */
void topology_siblings(const struct topology *topology, unsigned int cpu, struct cpuset *siblings);

#define NO_DOMAIN UINT64_MAX

struct domain {
	struct cpuset cpus; /* present ones */
	uint64_t memory;    /* bytes, as the firmware says */
};

/* The lowest NUMA domain from `first` on with a present CPU or with memory; else NO_DOMAIN. */
uint64_t topology_next_domain(const struct machine *info, uint64_t first);
void topology_describe_domain(const struct machine *info, uint32_t number, struct domain *domain);
/* The present CPUs' hardware ids, like "0x0-0x2,0x4". A list that does not fit ends in "...". */
char *topology_format_ids(const struct machine *info, char *text, size_t size);
