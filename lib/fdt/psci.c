/* The binding of PSCI: the instruction by which an Arm kernel calls its firmware. */
#include <string.h>

#include "lib/fdt/readers.h"

static void visit(const struct dt_node *node, void *context)
{
	struct machine *info = context;
	const char *method = dt_node_text(node, "method");

	if (!dt_node_is_compatible(node, NAMES("arm,psci-0.2", "arm,psci-1.0")))
		return;
	if (!strcmp(method, "hvc"))
		info->psci = PSCI_HVC;
	else if (!strcmp(method, "smc"))
		info->psci = PSCI_SMC;
}

void dt_read_psci(struct machine *info, const void *tree)
{
	dt_walk(tree, visit, info);
}
