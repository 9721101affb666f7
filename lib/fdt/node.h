/* Nodes and their properties, as in the Devicetree Specification. */
#pragma once

#include "lib/fdt/device_tree.h"

#define DT_DEPTH_LIMIT 32 /* dt_walk() passes over nodes at this depth and below */

struct dt_node {
	const void *tree;
	int offset;
	const struct dt_node *parent; /* NULL for the root */
};

/* A property as 32-bit cells. */
struct dt_cells {
	const void *data;
	unsigned int count;
};

/* Visits each node that is not disabled, parents first. Disabled CPUs are visited too. */
void dt_walk(const void *tree, void (*visit)(const struct dt_node *node, void *context),
	     void *context);

struct dt_cells dt_node_cells(const struct dt_node *node, const char *name);
/* `width` cells from `index` on, as one number; 0 past the end. */
uint64_t dt_cells_number(struct dt_cells cells, unsigned int index, unsigned int width);
/* Reads a property of one or two cells. Returns `otherwise` for any other. */
uint64_t dt_node_number(const struct dt_node *node, const char *name, uint64_t otherwise);
/* Returns "" if the property is absent or is not a string. */
const char *dt_node_text(const struct dt_node *node, const char *name);
bool dt_node_has(const struct dt_node *node, const char *property);
bool dt_node_is(const struct dt_node *node, const char *device_type);
/* Whether "compatible" holds any of `names`, a list that ends in NULL. */
bool dt_node_is_compatible(const struct dt_node *node, const char *const *names);
/* Whether the node is a child of the root and has that name. False for NULL. */
bool dt_node_is_top(const struct dt_node *node, const char *name);
uint32_t dt_node_phandle(const struct dt_node *node);
/* One entry of "reg", as the CPU addresses it. False if there is none, or it is not in memory. */
bool dt_node_range(const struct dt_node *node, unsigned int index, struct memory_range *range);

/* Calls `visit` for the node with that phandle. False if it is absent or disabled. */
bool dt_visit_phandle(const void *tree, uint32_t phandle,
		      void (*visit)(const struct dt_node *node, void *context), void *context);

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
