/* What a PC's BIOS leaves in the first megabyte. */
#pragma once

#include "boot/x86_64/physical_memory.h"
#include "lib/boot_info.h"

/* Finds the ACPI and SMBIOS tables and a VGA text screen, where `boot` has none yet. */
void bios_search(struct boot_info *boot, const struct physical_memory *memory);
