#include <string.h>

#include "arch/aarch64/device_tree/parts.h"
#include "lib/firmware_bytes.h"

const char *device_tree_describe(struct machine *described, const void *tree)
{
	if (!device_tree_size(tree))
		return "the device tree is damaged";

	const char *model = node_text(&(struct node){ .tree = tree }, "model");

	if (!*model)
		model = node_text(&(struct node){ .tree = tree }, "compatible");
	bytes_append_word((struct bytes){ (const uint8_t *)model, strlen(model) }, described->name,
			  sizeof(described->name));
	tree_read_cpus(described, tree);
	tree_read_console(described, tree);
	tree_read_interrupts(described, tree);
	return described->cpu_count ? NULL : "the device tree lists no CPU";
}
