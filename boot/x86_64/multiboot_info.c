/* The Multiboot Specification 0.6.96 and Multiboot2 2.0, "Boot information format". */
#include "boot/x86_64/multiboot_info.h"

#include <string.h>

#include "boot/x86_64/bios.h"
#include "lib/memory.h"

#define V1_SIZE		   116
#define V1_HAS_SIZES	   BIT(0)
#define V1_HAS_COMMAND	   BIT(2)
#define V1_HAS_MODULES	   BIT(3)
#define V1_HAS_MAP	   BIT(6)
#define V1_HAS_FRAMEBUFFER BIT(12)

enum v1_field {
	V1_LOW_KIB = 4,
	V1_HIGH_KIB = 8,
	V1_COMMAND = 16,
	V1_MODULE_COUNT = 20,
	V1_MODULES = 24,
	V1_MAP_SIZE = 44,
	V1_MAP = 48,
	V1_FRAMEBUFFER = 88,
};

enum v2_tag {
	TAG_END = 0,
	TAG_COMMAND = 1,
	TAG_MODULE = 3,
	TAG_MAP = 6,
	TAG_FRAMEBUFFER = 8,
	TAG_EFI_SYSTEM_TABLE = 12,
	TAG_SMBIOS = 13,
	TAG_OLD_RSDP = 14,
	TAG_NEW_RSDP = 15,
};

enum range_field { RANGE_BASE = 0, RANGE_SIZE = 8, RANGE_TYPE = 16 };

enum framebuffer_field {
	FRAMEBUFFER_BASE = 0,
	FRAMEBUFFER_STRIDE = 8,
	FRAMEBUFFER_WIDTH = 12,
	FRAMEBUFFER_HEIGHT = 16,
	FRAMEBUFFER_DEPTH = 20,
	FRAMEBUFFER_TYPE = 21,
	/* GRUB uses this offset in both versions, although version 1 specifies another. */
	FRAMEBUFFER_COLORS = 24,
};

enum { RANGE_FREE = 1, RANGE_ACPI = 3, RANGE_ACPI_NVS = 4 };
enum { FRAMEBUFFER_RGB = 1, FRAMEBUFFER_TEXT = 2 };

#define V1_MODULE_SIZE	  16
#define MODULE_NAME	  8
#define TAG_HEADER	  8
#define MAP_ENTRY_SIZE	  20
#define ADDRESS_LIMIT	  BIT(46)
#define RSDP_SIZE	  20
#define NEW_RSDP_SIZE	  36
#define SMBIOS_ENTRY_SIZE 24

#define LOW_PAGE_END 0x90000 /* clear of the EBDA, and of network boot ROMs below it */

/* The UEFI specification, "EFI System Table" and "EFI Configuration Table". */
#define EFI_TABLE_COUNT	      104
#define EFI_TABLES	      112
#define EFI_TABLE_ENTRY	      24
#define EFI_SMBIOS_GUID_HEAD  UINT64_C(0x11d32d88eb9d2d31)
#define EFI_SMBIOS3_GUID_HEAD UINT64_C(0x4a2c9794f2fd1544)

struct parser {
	struct boot_info *boot;
	const struct physical_memory *memory;
	uint64_t ram_end;
	bool under_efi;
};

/* Returns the given part of `whole`, cut short where `whole` ends. */
static struct bytes part(struct bytes whole, uint64_t offset, uint64_t size)
{
	if (offset >= whole.size)
		return (struct bytes){ 0 };
	return (struct bytes){ whole.data + offset, MIN(size, whole.size - offset) };
}

static void reserve(const struct parser *parser, struct bytes bytes)
{
	if (bytes.size)
		boot_reserve_memory(parser->boot, (uintptr_t)bytes.data - parser->memory->offset,
				    bytes.size);
}

/* Entries can overlap, so one pass adds the free ranges and a second reserves all others. */
static void parse_range(struct parser *parser, struct bytes entry, bool free_pass)
{
	uint64_t base = bytes_field(entry, RANGE_BASE, 8), size = bytes_field(entry, RANGE_SIZE, 8);
	uint64_t type = bytes_field(entry, RANGE_TYPE, 4);

	if (base >= ADDRESS_LIMIT || !size || (type == RANGE_FREE) != free_pass)
		return;
	size = MIN(size, ADDRESS_LIMIT - base);
	if (type == RANGE_FREE || type == RANGE_ACPI || type == RANGE_ACPI_NVS)
		parser->ram_end = MAX(parser->ram_end, base + size);
	(free_pass ? boot_add_memory : boot_reserve_memory)(parser->boot, base, size);
}

/* A `stride` of 0 means version 1's format, where a 4-byte size precedes each entry. */
static void parse_map(struct parser *parser, struct bytes map, uint64_t stride)
{
	for (int free_pass = 1; free_pass >= 0; free_pass--)
		for (uint64_t at = 0; at < map.size;
		     at += stride ? stride : bytes_field(map, at, 4) + 4)
			parse_range(parser, part(map, stride ? at : at + 4, MAP_ENTRY_SIZE),
				    free_pass);
}

static void parse_command_line(const struct parser *parser, struct bytes text)
{
	const uint8_t *end = text.size ? memchr(text.data, 0, text.size) : NULL;

	if (!end) {
		parser->boot->error = "the loader's command line has no end";
		return;
	}
	parser->boot->command_line = (const char *)text.data;
	reserve(parser, part(text, 0, (uint64_t)(end - text.data) + 1));
}

/* `name` is the module's string. GRUB may put a module at address 0. */
static void parse_module(const struct parser *parser, struct bytes module, struct bytes name)
{
	uint64_t start = bytes_field(module, 0, 4), end = bytes_field(module, 4, 4);
	bool named = name.size && *name.data && memchr(name.data, 0, name.size);

	if (!module.size || start > end || end > parser->memory->size) {
		parser->boot->error = "the loader's module lies outside memory";
		return;
	}
	boot_add_file(parser->boot, named ? (const char *)name.data : "module",
		      (const void *)(parser->memory->offset + start), end - start);
	boot_reserve_memory(parser->boot, start, end - start);
}

static void parse_v1_modules(const struct parser *parser, uint64_t list, uint64_t count)
{
	const struct physical_memory *memory = parser->memory;

	for (uint64_t n = 0; n < MIN(count, BOOT_FILE_LIMIT + 1); n++) {
		struct bytes module =
			physical_bytes(memory, list + n * V1_MODULE_SIZE, V1_MODULE_SIZE);
		uint64_t name = bytes_field(module, MODULE_NAME, 4);

		parse_module(parser, module, physical_bytes(memory, name, memory->size - name));
	}
}

static uint32_t color_mask(struct bytes info, uint64_t offset)
{
	uint64_t position = bytes_field(info, offset, 1), width = bytes_field(info, offset + 1, 1);

	return position + width <= 32 ? (uint32_t)(low_bits((unsigned int)width) << position) : 0;
}

static void parse_framebuffer(const struct parser *parser, struct bytes info)
{
	uint64_t type = bytes_field(info, FRAMEBUFFER_TYPE, 1);

	if (type != FRAMEBUFFER_RGB && (type != FRAMEBUFFER_TEXT || parser->under_efi))
		return;
	parser->boot->display = (struct display){
		.kind = type == FRAMEBUFFER_RGB ? DISPLAY_FRAMEBUFFER : DISPLAY_VGA_TEXT,
		.base = bytes_field(info, FRAMEBUFFER_BASE, 8),
		.stride = (uint32_t)bytes_field(info, FRAMEBUFFER_STRIDE, 4),
		.width = (uint32_t)bytes_field(info, FRAMEBUFFER_WIDTH, 4),
		.height = (uint32_t)bytes_field(info, FRAMEBUFFER_HEIGHT, 4),
		.bits_per_pixel = (uint32_t)bytes_field(info, FRAMEBUFFER_DEPTH, 1),
		.red_mask = color_mask(info, FRAMEBUFFER_COLORS),
		.green_mask = color_mask(info, FRAMEBUFFER_COLORS + 2),
		.blue_mask = color_mask(info, FRAMEBUFFER_COLORS + 4),
	};
}

static void parse_v1(struct parser *parser, uint32_t address)
{
	struct bytes info = physical_bytes(parser->memory, address, V1_SIZE + 2);
	uint64_t flags = bytes_field(info, 0, 4), command = bytes_field(info, V1_COMMAND, 4);

	if (flags & V1_HAS_MAP) {
		parse_map(parser,
			  physical_bytes(parser->memory, bytes_field(info, V1_MAP, 4),
					 bytes_field(info, V1_MAP_SIZE, 4)),
			  0);
	} else if (flags & V1_HAS_SIZES) {
		boot_add_memory(parser->boot, 0, bytes_field(info, V1_LOW_KIB, 4) * KIB);
		boot_add_memory(parser->boot, MIB, bytes_field(info, V1_HIGH_KIB, 4) * KIB);
		parser->ram_end = MIB + bytes_field(info, V1_HIGH_KIB, 4) * KIB;
	}
	if ((flags & V1_HAS_COMMAND) && command)
		parse_command_line(parser, physical_bytes(parser->memory, command,
							  parser->memory->size - command));
	if (flags & V1_HAS_MODULES)
		parse_v1_modules(parser, bytes_field(info, V1_MODULES, 4),
				 bytes_field(info, V1_MODULE_COUNT, 4));
	if (flags & V1_HAS_FRAMEBUFFER)
		parse_framebuffer(parser, part(info, V1_FRAMEBUFFER, V1_SIZE));
}

static void parse_efi_tables(struct parser *parser, uint64_t address)
{
	struct bytes system = physical_bytes(parser->memory, address, EFI_TABLES + 8);
	struct bytes tables =
		physical_bytes(parser->memory, bytes_field(system, EFI_TABLES, 8),
			       bytes_field(system, EFI_TABLE_COUNT, 2) * EFI_TABLE_ENTRY);

	parser->under_efi = true;
	for (uint64_t at = 0; at < tables.size && !parser->boot->smbios; at += EFI_TABLE_ENTRY) {
		uint64_t guid = bytes_field(tables, at, 8);

		if (guid == EFI_SMBIOS_GUID_HEAD || guid == EFI_SMBIOS3_GUID_HEAD)
			parser->boot->smbios =
				physical_bytes(parser->memory, bytes_field(tables, at + 16, 8),
					       SMBIOS_ENTRY_SIZE)
					.data;
	}
}

/* The first pass reads the tags that other tags depend on. */
static void parse_early_tag(struct parser *parser, uint64_t type, struct bytes body)
{
	if (type == TAG_MAP && bytes_field(body, 0, 4) >= MAP_ENTRY_SIZE)
		parse_map(parser, part(body, 8, body.size), bytes_field(body, 0, 4));
	else if (type == TAG_EFI_SYSTEM_TABLE)
		parse_efi_tables(parser, bytes_field(body, 0, 8));
}

static void parse_late_tag(struct parser *parser, uint64_t type, struct bytes body)
{
	struct boot_info *boot = parser->boot;

	if (type == TAG_COMMAND)
		parse_command_line(parser, body);
	else if (type == TAG_MODULE)
		parse_module(parser, body, part(body, MODULE_NAME, body.size));
	else if (type == TAG_FRAMEBUFFER)
		parse_framebuffer(parser, body);
	else if (type == TAG_SMBIOS && body.size >= 8 + SMBIOS_ENTRY_SIZE)
		boot->smbios = body.data + 8;
	else if ((type == TAG_NEW_RSDP && body.size >= NEW_RSDP_SIZE) ||
		 (type == TAG_OLD_RSDP && body.size >= RSDP_SIZE && !boot->acpi_rsdp))
		boot->acpi_rsdp = body.data;
}

static void walk_tags(struct parser *parser, struct bytes info,
		      void (*parse)(struct parser *parser, uint64_t type, struct bytes body))
{
	for (uint64_t at = TAG_HEADER; bytes_field(info, at, 4) != TAG_END;) {
		uint64_t size = bytes_field(info, at + 4, 4);

		if (size < TAG_HEADER || size > info.size - at) {
			parser->boot->error = "a tag from the multiboot2 loader has a bad size";
			return;
		}
		parse(parser, bytes_field(info, at, 4),
		      part(info, at + TAG_HEADER, size - TAG_HEADER));
		at += ALIGN_UP(size, 8);
	}
}

static void parse_v2(struct parser *parser, uint32_t address)
{
	struct bytes info =
		physical_bytes(parser->memory, address,
			       bytes_field(physical_bytes(parser->memory, address, 4), 0, 4));

	walk_tags(parser, info, parse_early_tag);
	walk_tags(parser, info, parse_late_tag);
	reserve(parser, info);
}

static void claim_low_page(struct boot_info *boot)
{
	for (unsigned int n = 0; n < boot->memory_ranges && !boot->low_page; n++) {
		const struct memory_range *range = &boot->memory[n];
		uint64_t page = ALIGN_UP(MAX(range->base, 1), PAGE_SIZE);

		if (page + PAGE_SIZE <= MIN(range->base + range->size, LOW_PAGE_END))
			boot->low_page = page;
	}
	boot_reserve_memory(boot, 0, MIB);
}

uint64_t multiboot_parse(struct boot_info *boot, const struct physical_memory *memory,
			 uint32_t magic, uint32_t info, struct memory_range kernel)
{
	struct parser parser = { .boot = boot, .memory = memory };

	boot->loader = magic == MULTIBOOT2_LOADER_MAGIC ? "multiboot2" : "multiboot";
	if (magic == MULTIBOOT1_LOADER_MAGIC)
		parse_v1(&parser, info);
	else if (magic == MULTIBOOT2_LOADER_MAGIC)
		parse_v2(&parser, info);
	else
		boot->error = "the loader speaks neither multiboot nor multiboot2";

	if (!parser.under_efi)
		bios_search(boot, memory);
	boot_reserve_memory(boot, kernel.base, kernel.size);
	claim_low_page(boot);
	if (!boot->memory_ranges && !boot->error)
		boot->error = "the loader's memory map has no free memory";
	return parser.ram_end;
}
