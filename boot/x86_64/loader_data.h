/* What multiboot, PVH and Linux's boot protocol have in common. Every address and size is checked.
 */
#pragma once

#include "boot/x86_64/physical_memory.h"
#include "lib/boot_info.h"

#define E820_ENTRY_SIZE 20

struct loader_data {
	struct boot_info *boot;
	const struct physical_memory *memory;
	uint64_t ram_end; /* of RAM and the ACPI tables */
	bool under_efi;
};

/* Returns the given part of `whole`, cut short where `whole` ends. */
struct bytes loader_part(struct bytes whole, uint64_t offset, uint64_t size);
void loader_reserve(const struct loader_data *data, struct bytes bytes);

/*
 * Reads E820 entries, and comes before all that reserves memory. A `stride` of 0 means that a
 * 4-byte size precedes each entry, as in multiboot.
 */
void loader_read_map(struct loader_data *data, struct bytes map, uint64_t stride);
/* The string at `address` with its NUL, or what could be read of it. */
struct bytes loader_string(const struct loader_data *data, uint64_t address);
void loader_read_command_line(const struct loader_data *data, struct bytes text);
/* `name` may be empty, and `start` may be 0. */
void loader_read_file(const struct loader_data *data, uint64_t start, uint64_t size,
		      struct bytes name);
/* `tables` is where the configuration table is, or 0 to ask the system table. */
void loader_read_efi_tables(struct loader_data *data, uint64_t system_table, uint64_t tables);
/* Asks the BIOS for what is still missing, and takes `kernel` out of the free memory. */
void loader_finish(const struct loader_data *data, struct memory_range kernel);
