#include <libfdt.h>
#include <string.h>

#include "lib/fdt/readers.h"
#include "lib/firmware_bytes.h"

static bool is_too_deep(const void *tree)
{
	int depth = 0;

	for (int offset = 0; offset >= 0 && depth >= 0;
	     offset = fdt_next_node(tree, offset, &depth))
		if (depth >= DT_DEPTH_LIMIT)
			return true;
	return false;
}

const char *device_tree_describe(struct machine *info, const void *tree)
{
	if (!device_tree_size(tree))
		return "the device tree is damaged";

	const char *model = dt_node_text(&(struct dt_node){ .tree = tree }, "model");

	if (!*model)
		model = dt_node_text(&(struct dt_node){ .tree = tree }, "compatible");
	bytes_append_word((struct bytes){ (const uint8_t *)model, strlen(model) }, info->name,
			  sizeof(info->name));
	if (is_too_deep(tree))
		info->table_full[TABLE_TREE_DEPTH] =
			"device tree nodes that are 32 or more levels deep are ignored";
	dt_read_identity(info, tree);
	dt_read_cpus(info, tree);
	dt_read_console(info, tree);
	dt_read_psci(info, tree);
	dt_read_gic(info, tree);
	dt_read_watchdogs(info, tree);
	return info->cpu_count ? NULL : "the device tree lists no CPU";
}
