/* The Multiboot Specification 0.6.96 and Multiboot2 2.0, "Boot information format". */
#include "boot/x86_64/multiboot_info.h"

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

enum { FRAMEBUFFER_RGB = 1, FRAMEBUFFER_TEXT = 2 };

#define V1_MODULE_SIZE	  16
#define MODULE_NAME	  8
#define TAG_HEADER	  8
#define RSDP_SIZE	  20
#define NEW_RSDP_SIZE	  36
#define SMBIOS_ENTRY_SIZE 24

/* `name` is the module's string. GRUB may put a module at address 0. */
static void parse_module(const struct loader_data *data, struct bytes module, struct bytes name)
{
	uint64_t start = bytes_field(module, 0, 4), end = bytes_field(module, 4, 4);

	loader_read_file(data, module.size ? start : UINT64_MAX, end - start, name);
}

static void parse_v1_modules(const struct loader_data *data, uint64_t list, uint64_t count)
{
	const struct physical_memory *memory = data->memory;

	for (uint64_t n = 0; n < MIN(count, BOOT_FILE_LIMIT + 1); n++) {
		struct bytes module =
			physical_bytes(memory, list + n * V1_MODULE_SIZE, V1_MODULE_SIZE);
		uint64_t name = bytes_field(module, MODULE_NAME, 4);

		parse_module(data, module, loader_string(data, name));
	}
}

static uint32_t color_mask(struct bytes info, uint64_t offset)
{
	uint64_t position = bytes_field(info, offset, 1), width = bytes_field(info, offset + 1, 1);

	return position + width <= 32 ? (uint32_t)(low_bits((unsigned int)width) << position) : 0;
}

static void parse_framebuffer(const struct loader_data *data, struct bytes info)
{
	uint64_t type = bytes_field(info, FRAMEBUFFER_TYPE, 1);

	if (type != FRAMEBUFFER_RGB && (type != FRAMEBUFFER_TEXT || data->under_efi))
		return;
	data->boot->display = (struct display){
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

static void parse_v1(struct loader_data *data, uint64_t address)
{
	struct bytes info = physical_bytes(data->memory, address, V1_SIZE + 2);
	uint64_t flags = bytes_field(info, 0, 4), command = bytes_field(info, V1_COMMAND, 4);

	if (flags & V1_HAS_MAP) {
		loader_read_map(data,
				physical_bytes(data->memory, bytes_field(info, V1_MAP, 4),
					       bytes_field(info, V1_MAP_SIZE, 4)),
				0);
	} else if (flags & V1_HAS_SIZES) {
		boot_add_memory(data->boot, 0, bytes_field(info, V1_LOW_KIB, 4) * KIB);
		boot_add_memory(data->boot, MIB, bytes_field(info, V1_HIGH_KIB, 4) * KIB);
		data->ram_end = MIB + bytes_field(info, V1_HIGH_KIB, 4) * KIB;
	}
	if ((flags & V1_HAS_COMMAND) && command)
		loader_read_command_line(data, loader_string(data, command));
	if (flags & V1_HAS_MODULES)
		parse_v1_modules(data, bytes_field(info, V1_MODULES, 4),
				 bytes_field(info, V1_MODULE_COUNT, 4));
	if (flags & V1_HAS_FRAMEBUFFER)
		parse_framebuffer(data, loader_part(info, V1_FRAMEBUFFER, V1_SIZE));
}

/* The first pass reads the tags that other tags depend on. */
static void parse_early_tag(struct loader_data *data, uint64_t type, struct bytes body)
{
	if (type == TAG_MAP && bytes_field(body, 0, 4) >= E820_ENTRY_SIZE)
		loader_read_map(data, loader_part(body, 8, body.size), bytes_field(body, 0, 4));
	else if (type == TAG_EFI_SYSTEM_TABLE)
		loader_read_efi_tables(data, bytes_field(body, 0, 8), 0);
}

static void parse_late_tag(struct loader_data *data, uint64_t type, struct bytes body)
{
	struct boot_info *boot = data->boot;

	if (type == TAG_COMMAND)
		loader_read_command_line(data, body);
	else if (type == TAG_MODULE)
		parse_module(data, body, loader_part(body, MODULE_NAME, body.size));
	else if (type == TAG_FRAMEBUFFER)
		parse_framebuffer(data, body);
	else if (type == TAG_SMBIOS && body.size >= 8 + SMBIOS_ENTRY_SIZE)
		boot->smbios = body.data + 8;
	else if ((type == TAG_NEW_RSDP && body.size >= NEW_RSDP_SIZE) ||
		 (type == TAG_OLD_RSDP && body.size >= RSDP_SIZE && !boot->acpi_rsdp))
		boot->acpi_rsdp = body.data;
}

static void walk_tags(struct loader_data *data, struct bytes info,
		      void (*parse)(struct loader_data *data, uint64_t type, struct bytes body))
{
	for (uint64_t at = TAG_HEADER; bytes_field(info, at, 4) != TAG_END;) {
		uint64_t size = bytes_field(info, at + 4, 4);

		if (size < TAG_HEADER || size > info.size - at) {
			data->boot->error = "a tag from the multiboot2 loader has a bad size";
			return;
		}
		parse(data, bytes_field(info, at, 4),
		      loader_part(info, at + TAG_HEADER, size - TAG_HEADER));
		at += ALIGN_UP(size, 8);
	}
}

static void parse_v2(struct loader_data *data, uint64_t address)
{
	struct bytes info = physical_bytes(
		data->memory, address, bytes_field(physical_bytes(data->memory, address, 4), 0, 4));

	walk_tags(data, info, parse_early_tag);
	walk_tags(data, info, parse_late_tag);
	loader_reserve(data, info);
}

void multiboot_parse(struct loader_data *data, uint32_t magic, uint64_t info)
{
	data->boot->loader = magic == MULTIBOOT2_LOADER_MAGIC ? "multiboot2" : "multiboot";
	if (magic == MULTIBOOT1_LOADER_MAGIC)
		parse_v1(data, info);
	else if (magic == MULTIBOOT2_LOADER_MAGIC)
		parse_v2(data, info);
	else
		data->boot->error = "the loader speaks neither multiboot nor multiboot2";
}
