/* The CPUs, how to start them, and their NUMA domains. */
#include <string.h>

#include "arch/aarch64/device_tree/parts.h"

struct machine_cpu *tree_cpu_by_phandle(struct machine *info, uint32_t phandle)
{
	for (unsigned int n = 0; phandle && n < info->cpu_count; n++)
		if (info->cpu[n].firmware_id == phandle)
			return &info->cpu[n];
	return NULL;
}

static void read_cpu(struct machine *info, const struct node *node)
{
	uint64_t mpidr = node_number(node, "reg", UINT64_MAX);
	struct machine_cpu *cpu = mpidr == UINT64_MAX ? NULL : machine_add_cpu(info, mpidr);
	const char *status = node_text(node, "status"), *method = node_text(node, "enable-method");

	if (!cpu)
		return;
	/* For a CPU, "disabled" means only that it waits to be started by its method. */
	cpu->enabled =
		!*status || !strncmp(status, "ok", 2) || (!strcmp(status, "disabled") && *method);
	cpu->firmware_id = node_phandle(node);
	cpu->domain = node_number(node, "numa-node-id", 0);
	if (!strcmp(method, "spin-table"))
		cpu->release_address = node_number(node, "cpu-release-addr", 0);
}

static void read_domain(struct machine *info, const struct node *node)
{
	uint64_t domain = node_number(node, "numa-node-id", UINT64_MAX);
	struct memory_range range;

	for (unsigned int i = 0; domain != UINT64_MAX && node_range(node, i, &range); i++)
		machine_add_domain_range(info,
					 (struct domain_range){ range.base, range.size, domain });
}

static void read_psci(struct machine *info, const struct node *node)
{
	const char *method = node_text(node, "method");

	if (!strcmp(method, "hvc"))
		info->psci = PSCI_HVC;
	else if (!strcmp(method, "smc"))
		info->psci = PSCI_SMC;
}

static void visit(const struct node *node, void *info)
{
	if (node_is_top(node->parent, "cpus") && node_is(node, "cpu"))
		read_cpu(info, node);
	else if (node_is(node, "memory"))
		read_domain(info, node);
	else if (node_is_compatible(node, NAMES("arm,psci-0.2", "arm,psci-1.0")))
		read_psci(info, node);
}

void tree_read_cpus(struct machine *info, const void *tree)
{
	tree_walk(tree, visit, info);
}
