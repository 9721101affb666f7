/* The CPUs, how to start them, and their NUMA domains. */
#include <string.h>

#include "lib/fdt/readers.h"

struct machine_cpu *dt_cpu_by_phandle(struct machine *info, uint32_t phandle)
{
	for (unsigned int n = 0; phandle && n < info->cpu_count; n++)
		if (info->cpu[n].firmware_id == phandle)
			return &info->cpu[n];
	return NULL;
}

static void read_cpu(struct machine *info, const struct dt_node *node)
{
	uint64_t id = dt_node_number(node, "reg", UINT64_MAX);
	struct machine_cpu *cpu = id == UINT64_MAX ? NULL : machine_add_cpu(info, id);
	const char *status = dt_node_text(node, "status"),
		   *method = dt_node_text(node, "enable-method");

	if (!cpu)
		return;
	/* For a CPU, "disabled" means only that it waits to be started by its method. */
	cpu->enabled =
		!*status || !strncmp(status, "ok", 2) || (!strcmp(status, "disabled") && *method);
	cpu->firmware_id = dt_node_phandle(node);
	cpu->domain = dt_node_number(node, "numa-node-id", 0);
	if (!strcmp(method, "spin-table"))
		cpu->release_address = dt_node_number(node, "cpu-release-addr", 0);
}

static void read_domain(struct machine *info, const struct dt_node *node)
{
	uint64_t domain = dt_node_number(node, "numa-node-id", UINT64_MAX);
	struct memory_range range;

	for (unsigned int i = 0; domain != UINT64_MAX && dt_node_range(node, i, &range); i++)
		machine_add_domain_range(info,
					 (struct domain_range){ range.base, range.size, domain });
}

static void visit(const struct dt_node *node, void *info)
{
	if (dt_node_is_top(node->parent, "cpus") && dt_node_is(node, "cpu"))
		read_cpu(info, node);
	else if (dt_node_is(node, "memory"))
		read_domain(info, node);
}

void dt_read_cpus(struct machine *info, const void *tree)
{
	dt_walk(tree, visit, info);
}
