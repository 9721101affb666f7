/* Nodes and their properties, as in the Devicetree Specification. */
#pragma once

#include "arch/aarch64/device_tree/device_tree.h"

struct node {
	const void *tree;
	int offset;
	const struct node *parent; /* NULL for the root */
};

/* A property as 32-bit cells. */
struct cells {
	const void *data;
	unsigned int count;
};

/* Visits each node that is not disabled, parents first. CPUs are visited even if they are. */
void tree_walk(const void *tree, void (*visit)(const struct node *node, void *context),
	       void *context);

struct cells node_cells(const struct node *node, const char *name);
/* `width` cells from `index` on, as one number; 0 past the end. */
uint64_t cells_number(struct cells cells, unsigned int index, unsigned int width);
/* A property of one or two cells. */
uint64_t node_number(const struct node *node, const char *name, uint64_t otherwise);
/* Empty if it is absent or no text. */
const char *node_text(const struct node *node, const char *name);
bool node_is(const struct node *node, const char *device_type);
/* With any name of a list that ends in NULL. */
bool node_is_compatible(const struct node *node, const char *const *names);
/* Whether it is the child of the root with that name. NULL is not. */
bool node_is_top(const struct node *node, const char *name);
uint32_t node_phandle(const struct node *node);
/* One entry of "reg", as the CPU addresses it. False if there is none. */
bool node_range(const struct node *node, unsigned int index, struct memory_range *range);

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
