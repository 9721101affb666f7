#include <string.h>

#include "arch/aarch64/device_tree/parts.h"
#include "lib/firmware_bytes.h"

const char *device_tree_describe(struct machine *info, const void *tree)
{
	if (!device_tree_size(tree))
		return "the device tree is damaged";

	const char *model = node_text(&(struct node){ .tree = tree }, "model");

	if (!*model)
		model = node_text(&(struct node){ .tree = tree }, "compatible");
	bytes_append_word((struct bytes){ (const uint8_t *)model, strlen(model) }, info->name,
			  sizeof(info->name));
	tree_read_cpus(info, tree);
	tree_read_console(info, tree);
	tree_read_interrupts(info, tree);
	return info->cpu_count ? NULL : "the device tree lists no CPU";
}
