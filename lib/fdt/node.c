#include "lib/fdt/node.h"

#include <libfdt.h>
#include <string.h>

#define WIDTH_LIMIT 4 /* cells in an address or a size */
#define SIZE_LIMIT  (2 * MIB)

size_t device_tree_size(const void *tree)
{
	if (!tree || (uintptr_t)tree % sizeof(uint64_t) || fdt_check_header(tree))
		return 0;

	size_t size = fdt_totalsize(tree);

	return size <= SIZE_LIMIT && !fdt_check_full(tree, size) ? size : 0;
}

struct dt_cells dt_node_cells(const struct dt_node *node, const char *name)
{
	int size;
	const void *data = fdt_getprop(node->tree, node->offset, name, &size);

	return (struct dt_cells){ data, data ? size / sizeof(fdt32_t) : 0 };
}

uint64_t dt_cells_number(struct dt_cells cells, unsigned int index, unsigned int width)
{
	uint64_t number = 0;

	if (index > cells.count || width > cells.count - index)
		return 0;
	for (unsigned int i = index; i < index + width; i++)
		number = number << 32 | fdt32_ld((const fdt32_t *)cells.data + i);
	return number;
}

uint64_t dt_node_number(const struct dt_node *node, const char *name, uint64_t otherwise)
{
	struct dt_cells cells = dt_node_cells(node, name);

	return cells.count == 1 || cells.count == 2 ? dt_cells_number(cells, 0, cells.count)
						    : otherwise;
}

const char *dt_node_text(const struct dt_node *node, const char *name)
{
	int size;
	const char *text = fdt_getprop(node->tree, node->offset, name, &size);

	return text && size > 0 && !text[size - 1] ? text : "";
}

bool dt_node_has(const struct dt_node *node, const char *property)
{
	return fdt_getprop(node->tree, node->offset, property, NULL);
}

bool dt_node_is(const struct dt_node *node, const char *device_type)
{
	return !strcmp(dt_node_text(node, "device_type"), device_type);
}

bool dt_node_is_compatible(const struct dt_node *node, const char *const *names)
{
	int size;
	const char *list = fdt_getprop(node->tree, node->offset, "compatible", &size);

	for (; list && size > 0 && !list[size - 1] && *names; names++)
		if (fdt_stringlist_contains(list, size, *names))
			return true;
	return false;
}

bool dt_node_is_top(const struct dt_node *node, const char *name)
{
	if (!node || !node->parent || node->parent->parent)
		return false;

	const char *own = fdt_get_name(node->tree, node->offset, NULL);

	return own && !strcmp(own, name);
}

uint32_t dt_node_phandle(const struct dt_node *node)
{
	return fdt_get_phandle(node->tree, node->offset);
}

static unsigned int width_of(const struct dt_node *bus, const char *name, unsigned int otherwise)
{
	uint64_t width = dt_node_number(bus, name, otherwise);

	return MIN(width, WIDTH_LIMIT);
}

static unsigned int address_width(const struct dt_node *bus)
{
	return width_of(bus, "#address-cells", 2);
}

static unsigned int size_width(const struct dt_node *bus)
{
	return width_of(bus, "#size-cells", 1);
}

/*
 * Translates a bus address to the parent's address space. With an empty "ranges" the two are equal,
 * and without one the bus is not in memory. Loaders leave it out of two nodes that are no buses.
 */
static bool translate(const struct dt_node *bus, uint64_t *address)
{
	struct dt_cells ranges = dt_node_cells(bus, "ranges");
	unsigned int inner = address_width(bus), outer = address_width(bus->parent);
	unsigned int size = size_width(bus), entry = inner + outer + size;

	for (unsigned int at = 0; entry && at + entry <= ranges.count; at += entry) {
		uint64_t offset = *address - dt_cells_number(ranges, at, inner);

		if (offset < dt_cells_number(ranges, at + inner + outer, size)) {
			*address = dt_cells_number(ranges, at + inner, outer) + offset;
			return true;
		}
	}
	return !ranges.count && (dt_node_has(bus, "ranges") || dt_node_is_top(bus, "chosen") ||
				 dt_node_is_top(bus, "reserved-memory"));
}

bool dt_node_range(const struct dt_node *node, unsigned int index, struct memory_range *range)
{
	if (!node->parent)
		return false;

	struct dt_cells reg = dt_node_cells(node, "reg");
	unsigned int address = address_width(node->parent), size = size_width(node->parent);

	if (!address || index >= reg.count / (address + size))
		return false;
	range->base = dt_cells_number(reg, index * (address + size), address);
	range->size = dt_cells_number(reg, index * (address + size) + address, size);
	for (const struct dt_node *bus = node->parent; bus->parent; bus = bus->parent)
		if (!translate(bus, &range->base))
			return false;
	return true;
}

static bool is_available(const struct dt_node *node)
{
	const char *status = dt_node_text(node, "status");

	return !*status || !strncmp(status, "ok", 2) || dt_node_is(node, "cpu");
}

void dt_walk(const void *tree, void (*visit)(const struct dt_node *node, void *context),
	     void *context)
{
	struct dt_node path[DT_DEPTH_LIMIT];
	int depth = 0, deepest = 0;

	for (int offset = 0; offset >= 0 && depth >= 0;
	     offset = fdt_next_node(tree, offset, &depth)) {
		if (depth > deepest || depth >= DT_DEPTH_LIMIT)
			continue;
		path[depth] = (struct dt_node){ tree, offset, depth ? &path[depth - 1] : NULL };
		deepest = depth;
		if (is_available(&path[depth])) {
			visit(&path[depth], context);
			deepest++;
		}
	}
}

struct phandle_search {
	uint32_t phandle;
	bool found;
	void (*visit)(const struct dt_node *node, void *context);
	void *context;
};

static void match_phandle(const struct dt_node *node, void *context)
{
	struct phandle_search *search = context;

	if (search->found || dt_node_phandle(node) != search->phandle)
		return;
	search->found = true;
	search->visit(node, search->context);
}

bool dt_visit_phandle(const void *tree, uint32_t phandle,
		      void (*visit)(const struct dt_node *node, void *context), void *context)
{
	struct phandle_search search = { phandle, false, visit, context };

	if (phandle)
		dt_walk(tree, match_phandle, &search);
	return search.found;
}
