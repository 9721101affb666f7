#include "boot/x86_64/bios.h"

#include "lib/acpi/acpi.h"
#include "lib/smbios.h"

#define BIOS_EBDA_SEGMENT 0x40e
#define BIOS_VIDEO_MODE	  0x449
#define BIOS_COLOR_TEXT	  3
#define BIOS_ROM	  0xe0000
#define VGA_TEXT	  0xb8000
#define PARAGRAPH	  16 /* the unit of a segment, and the alignment of both tables */

static const void *search(struct bytes area, bool (*is_table)(const void *candidate, size_t size))
{
	for (size_t at = 0; at < area.size; at += PARAGRAPH)
		if (is_table(area.data + at, area.size - at))
			return area.data + at;
	return NULL;
}

void bios_search(struct boot_info *boot, const struct physical_memory *memory)
{
	uint64_t ebda = bytes_field(physical_bytes(memory, BIOS_EBDA_SEGMENT, 2), 0, 2) * PARAGRAPH;
	struct bytes rom = physical_bytes(memory, BIOS_ROM, MIB - BIOS_ROM);

	if (!boot->acpi_rsdp)
		boot->acpi_rsdp = search(physical_bytes(memory, ebda, KIB), acpi_is_rsdp);
	if (!boot->acpi_rsdp)
		boot->acpi_rsdp = search(rom, acpi_is_rsdp);
	if (!boot->smbios)
		boot->smbios = search(rom, smbios_is_entry);
	if (boot->display.kind == DISPLAY_NONE &&
	    bytes_field(physical_bytes(memory, BIOS_VIDEO_MODE, 1), 0, 1) == BIOS_COLOR_TEXT)
		boot->display = (struct display){ .kind = DISPLAY_VGA_TEXT,
						  .base = VGA_TEXT,
						  .width = 80,
						  .height = 25,
						  .stride = 160,
						  .bits_per_pixel = 16 };
}
