/* The binding of PSCI: how an Arm kernel calls its firmware. */
#include <string.h>

#include "lib/fdt/readers.h"

static void visit(const struct dt_node *node, void *context)
{
	struct machine *info = context;
	const char *method = dt_node_text(node, "method");

	if (dt_node_is_compatible(node, NAMES("arm,psci-0.2", "arm,psci-1.0"))) {
		info->psci_0_1_cpu_on = info->psci_0_1_cpu_off = 0;
	} else if (info->psci == PSCI_NONE && dt_node_is_compatible(node, NAMES("arm,psci"))) {
		info->psci_0_1_cpu_on = dt_node_number(node, "cpu_on", 0);
		info->psci_0_1_cpu_off = dt_node_number(node, "cpu_off", 0);
		if (!info->psci_0_1_cpu_on)
			return;
	} else {
		return;
	}
	if (!strcmp(method, "hvc"))
		info->psci = PSCI_HVC;
	else if (!strcmp(method, "smc"))
		info->psci = PSCI_SMC;
}

void dt_read_psci(struct machine *info, const void *tree)
{
	dt_walk(tree, visit, info);
}
