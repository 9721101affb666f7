/* Reads sockets, cores and threads from the cpu-map. A node's offset serves as its id. */
#include <libfdt.h>
#include <string.h>

#include "lib/fdt/node.h"

struct placing {
	const struct machine *info;
	struct cpu_place *places;
};

static bool is_named(const struct dt_node *node, const char *start)
{
	const char *name = fdt_get_name(node->tree, node->offset, NULL);

	return node->parent && name && !strncmp(name, start, strlen(start));
}

static void visit(const struct dt_node *node, void *context)
{
	const struct placing *placing = context;
	const struct dt_node *core = is_named(node, "thread") ? node->parent : node, *socket = node;
	uint32_t phandle = is_named(core, "core") ? dt_node_number(node, "cpu", 0) : 0;

	if (!phandle)
		return;
	while (socket->parent && !is_named(socket, "socket"))
		socket = socket->parent;
	for (unsigned int n = 0; n < placing->info->cpu_count; n++)
		if (placing->info->cpu[n].firmware_id == phandle)
			placing->places[n] = (struct cpu_place){ socket->offset, core->offset };
}

void device_tree_place_cpus(const struct machine *info, const void *tree, struct cpu_place *places)
{
	if (info->cpu_count > 1)
		dt_walk(tree, visit, &(struct placing){ info, places });
}
