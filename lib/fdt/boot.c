/* The memory, command line, initrd and framebuffer that a loader passes in the tree. */
#include <libfdt.h>
#include <string.h>

#include "lib/fdt/readers.h"

static void add_memory(const struct dt_node *node, void *boot)
{
	struct memory_range range;

	if (dt_node_is(node, "memory"))
		for (unsigned int i = 0; dt_node_range(node, i, &range); i++)
			boot_add_memory(boot, range.base, range.size);
}

static void read_chosen(struct boot_info *boot, const struct dt_node *node)
{
	uint64_t start = dt_node_number(node, "linux,initrd-start", 0);
	uint64_t end = dt_node_number(node, "linux,initrd-end", 0);

	boot->command_line = dt_node_text(node, "bootargs");
	if (start && end > start) {
		boot_add_file(boot, "initrd", (const void *)start, end - start);
		boot_reserve_memory(boot, start, end - start);
	}
}

static void read_framebuffer(struct boot_info *boot, const struct dt_node *node)
{
	static const struct {
		const char *names[2];
		uint32_t bits, red, green, blue;
	} formats[] = {
		{ { "a8r8g8b8", "x8r8g8b8" }, 32, 0xff0000, 0xff00, 0xff },
		{ { "a8b8g8r8", "x8b8g8r8" }, 32, 0xff, 0xff00, 0xff0000 },
		{ { "r8g8b8", "r8g8b8" }, 24, 0xff0000, 0xff00, 0xff },
		{ { "r5g6b5", "r5g6b5" }, 16, 0xf800, 0x7e0, 0x1f },
	};
	const char *format = dt_node_text(node, "format");
	struct memory_range range;

	if (!dt_node_range(node, 0, &range))
		return;
	boot_reserve_memory(boot, range.base, range.size);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (strcmp(format, formats[i].names[0]) != 0 &&
		    strcmp(format, formats[i].names[1]) != 0)
			continue;
		boot->display = (struct display){
			.kind = DISPLAY_FRAMEBUFFER,
			.base = range.base,
			.width = dt_node_number(node, "width", 0),
			.height = dt_node_number(node, "height", 0),
			.stride = dt_node_number(node, "stride", 0),
			.bits_per_pixel = formats[i].bits,
			.red_mask = formats[i].red,
			.green_mask = formats[i].green,
			.blue_mask = formats[i].blue,
		};
	}
}

/* Free memory is mapped in whole pages, and none of these may reach into a reserved region. */
static void reserve_pages(struct boot_info *boot, uint64_t base, uint64_t size)
{
	if (!size)
		return;
	boot_reserve_memory(boot, base, size);
	boot_reserve_memory(boot, base & -(uint64_t)PAGE_SIZE, PAGE_SIZE);
	boot_reserve_memory(boot, (base + size - 1) & -(uint64_t)PAGE_SIZE, PAGE_SIZE);
}

static void reserve_region(const struct dt_node *node, void *boot)
{
	struct memory_range range;

	if (dt_node_is_top(node->parent, "reserved-memory"))
		for (unsigned int i = 0; dt_node_range(node, i, &range); i++)
			reserve_pages(boot, range.base, range.size);
}

void device_tree_reserve_memory(struct boot_info *boot, const void *tree)
{
	dt_walk(tree, reserve_region, boot);
}

static void read_rest(const struct dt_node *node, void *boot)
{
	reserve_region(node, boot);
	if (dt_node_is_top(node, "chosen"))
		read_chosen(boot, node);
	else if (dt_node_is_compatible(node, NAMES("simple-framebuffer")))
		read_framebuffer(boot, node);
}

void device_tree_read_boot(struct boot_info *boot, const void *tree)
{
	uint64_t base, size;

	dt_walk(tree, add_memory, boot);
	dt_walk(tree, dt_read_uefi, boot);
	dt_walk(tree, read_rest, boot);
	for (int i = 0; i < fdt_num_mem_rsv(tree); i++)
		if (!fdt_get_mem_rsv(tree, i, &base, &size))
			reserve_pages(boot, base, size);
	boot_reserve_memory(boot, (uintptr_t)tree, fdt_totalsize(tree));
}
