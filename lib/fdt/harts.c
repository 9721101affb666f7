/* The bindings of RISC-V harts. */
#include "lib/harts.h"

#include <libfdt.h>
#include <string.h>

#include "lib/fdt/node.h"

/* OpenSBI's name for the memory that it keeps from S-mode. */
#define FIRMWARE_NODE "mmode_resv"

struct search {
	const struct machine *info;
	struct harts *harts;
};

static struct bytes property(const struct dt_node *node, const char *name)
{
	int size;
	const void *data = fdt_getprop(node->tree, node->offset, name, &size);

	return (struct bytes){ data, data ? size : 0 };
}

static void read_timebase(struct harts *harts, const struct dt_node *node)
{
	if (!harts->timebase_hz)
		harts->timebase_hz = dt_node_number(node, "timebase-frequency", 0);
}

static void read_hart(const struct search *search, const struct dt_node *node)
{
	uint64_t id = dt_node_number(node, "reg", UINT64_MAX);
	struct bytes list = property(node, "riscv,isa-extensions");

	read_timebase(search->harts, node);
	for (unsigned int cpu = 0; cpu < search->info->cpu_count; cpu++)
		if (search->info->cpu[cpu].id == id)
			search->harts->isa[cpu] = list.size ? list : property(node, "riscv,isa");
}

static void visit(const struct dt_node *node, void *context)
{
	const struct search *search = context;
	const char *name = fdt_get_name(node->tree, node->offset, NULL);
	struct memory_range range;

	if (dt_node_is_top(node, "cpus"))
		read_timebase(search->harts, node);
	else if (dt_node_is_top(node->parent, "cpus") && dt_node_is(node, "cpu"))
		read_hart(search, node);
	else if (dt_node_is_top(node->parent, "reserved-memory") && name &&
		 !strncmp(name, FIRMWARE_NODE, strlen(FIRMWARE_NODE)) &&
		 dt_node_range(node, 0, &range))
		search->harts->firmware_page = range.base;
}

void device_tree_read_harts(const struct machine *info, const void *tree, struct harts *harts)
{
	dt_walk(tree, visit, &(struct search){ info, harts });
}
