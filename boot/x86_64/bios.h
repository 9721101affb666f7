/* Searches the first megabyte for the tables of a PC's BIOS. */
#pragma once

#include "boot/x86_64/physical_memory.h"
#include "lib/boot_info.h"

/* Finds the ACPI and SMBIOS tables and a VGA text screen, where `boot` has none yet. */
void bios_search(struct boot_info *boot, const struct physical_memory *memory);
