/* Linux's Documentation/arch/x86/boot.rst and zero-page.rst, and its <linux/screen_info.h>. */
#include "boot/x86_64/linux_info.h"

enum zero_page_field {
	SCREEN_TYPE = 0x00f,
	SCREEN_WIDTH = 0x012,
	SCREEN_HEIGHT = 0x014,
	SCREEN_DEPTH = 0x016,
	SCREEN_BASE = 0x018,
	SCREEN_STRIDE = 0x024,
	SCREEN_COLORS = 0x026, /* the size and position of red, green and blue */
	SCREEN_CAPABILITIES = 0x036,
	SCREEN_BASE_HIGH = 0x03a,
	ACPI_RSDP = 0x070,
	INITRD_HIGH = 0x0c0,
	INITRD_SIZE_HIGH = 0x0c4,
	COMMAND_HIGH = 0x0c8,
	EFI_SIGNATURE = 0x1c0,
	EFI_SYSTEM_TABLE = 0x1c4,
	EFI_SYSTEM_TABLE_HIGH = 0x1d8,
	MAP_ENTRIES = 0x1e8,
	INITRD = 0x218,
	INITRD_SIZE = 0x21c,
	COMMAND = 0x228,
	SETUP_DATA = 0x250,
	MAP = 0x2d0,
};

#define MAP_ENTRY_LIMIT	       128
#define SCREEN_HAS_64_BIT_BASE BIT(1)
enum { SCREEN_VESA = 0x23, SCREEN_EFI = 0x70 };

/* The list of struct setup_data. */
enum setup_field { SETUP_NEXT = 0, SETUP_TYPE = 8, SETUP_LENGTH = 12, SETUP_BODY = 16 };
enum { SETUP_MORE_MAP = 1, SETUP_EFI = 4 };
#define SETUP_EFI_TABLES 16
#define SETUP_LIST_LIMIT 64

static uint64_t split_field(struct bytes page, size_t low, size_t high)
{
	return bytes_field(page, low, 4) | bytes_field(page, high, 4) << 32;
}

static struct bytes find_setup_data(const struct loader_data *data, struct bytes page,
				    uint32_t type)
{
	uint64_t address = bytes_field(page, SETUP_DATA, 8);

	for (unsigned int n = 0; address && n < SETUP_LIST_LIMIT; n++) {
		struct bytes head = physical_bytes(data->memory, address, SETUP_BODY);

		if (bytes_field(head, SETUP_TYPE, 4) == type)
			return physical_bytes(data->memory, address + SETUP_BODY,
					      bytes_field(head, SETUP_LENGTH, 4));
		address = bytes_field(head, SETUP_NEXT, 8);
	}
	return (struct bytes){ 0 };
}

static uint32_t color_mask(struct bytes page, size_t color)
{
	uint64_t width = bytes_field(page, SCREEN_COLORS + 2 * color, 1);
	uint64_t position = bytes_field(page, SCREEN_COLORS + 2 * color + 1, 1);

	return position + width <= 32 ? (uint32_t)(low_bits((unsigned int)width) << position) : 0;
}

static void read_screen(struct boot_info *boot, struct bytes page)
{
	uint64_t type = bytes_field(page, SCREEN_TYPE, 1);
	uint64_t base = bytes_field(page, SCREEN_CAPABILITIES, 4) & SCREEN_HAS_64_BIT_BASE
				? split_field(page, SCREEN_BASE, SCREEN_BASE_HIGH)
				: bytes_field(page, SCREEN_BASE, 4);

	if ((type != SCREEN_VESA && type != SCREEN_EFI) || !base)
		return;
	boot->display = (struct display){
		.kind = DISPLAY_FRAMEBUFFER,
		.base = base,
		.width = (uint32_t)bytes_field(page, SCREEN_WIDTH, 2),
		.height = (uint32_t)bytes_field(page, SCREEN_HEIGHT, 2),
		.stride = (uint32_t)bytes_field(page, SCREEN_STRIDE, 2),
		.bits_per_pixel = (uint32_t)bytes_field(page, SCREEN_DEPTH, 2),
		.red_mask = color_mask(page, 0),
		.green_mask = color_mask(page, 1),
		.blue_mask = color_mask(page, 2),
	};
	boot_reserve_memory(boot, base, (uint64_t)boot->display.stride * boot->display.height);
}

void linux_parse(struct loader_data *data, uint64_t zero_page)
{
	struct bytes page = physical_bytes(data->memory, zero_page, PAGE_SIZE);
	uint64_t entries = MIN(bytes_field(page, MAP_ENTRIES, 1), MAP_ENTRY_LIMIT);
	uint64_t command = split_field(page, COMMAND, COMMAND_HIGH);
	uint64_t initrd_size = split_field(page, INITRD_SIZE, INITRD_SIZE_HIGH);

	data->boot->loader = "bzImage";
	loader_read_map(data, loader_part(page, MAP, entries * E820_ENTRY_SIZE), E820_ENTRY_SIZE);
	loader_read_map(data, find_setup_data(data, page, SETUP_MORE_MAP), E820_ENTRY_SIZE);
	if (command)
		loader_read_command_line(data, loader_string(data, command));
	if (initrd_size)
		loader_read_file(data, split_field(page, INITRD, INITRD_HIGH), initrd_size,
				 (struct bytes){ 0 });
	read_screen(data->boot, page);
	data->boot->acpi_rsdp =
		physical_bytes(data->memory, bytes_field(page, ACPI_RSDP, 8), 1).data;
	/* Linux has made the system table's pointers virtual, so kexec passes the physical one. */
	if (bytes_match(page, EFI_SIGNATURE, "EL64"))
		loader_read_efi_tables(
			data, split_field(page, EFI_SYSTEM_TABLE, EFI_SYSTEM_TABLE_HIGH),
			bytes_field(find_setup_data(data, page, SETUP_EFI), SETUP_EFI_TABLES, 8));
}
