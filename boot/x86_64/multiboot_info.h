/* Parses a multiboot loader's boot information, checking every address and size. */
#pragma once

#include "boot/x86_64/physical_memory.h"
#include "lib/boot_info.h"

#define MULTIBOOT1_LOADER_MAGIC 0x2badb002
#define MULTIBOOT2_LOADER_MAGIC 0x36d76289

/*
 * Fills a zeroed `boot`, keeping `kernel` out of its free memory. Returns where RAM and the ACPI
 * tables end.
 */
uint64_t multiboot_parse(struct boot_info *boot, const struct physical_memory *memory,
			 uint32_t magic, uint32_t info, struct memory_range kernel);
