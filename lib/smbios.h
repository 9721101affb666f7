/* The machine's name and identity, from DMTF's SMBIOS tables. */
#pragma once

#include "lib/firmware_bytes.h"
#include "lib/machine.h"

/* `entry` is an entry point of version 2 or 3, or NULL. What it lacks keeps its old value. */
void smbios_describe(struct machine *info, const void *entry);
/* Whether `size` bytes begin with an entry point whose checksum holds. For scanning a BIOS. */
bool smbios_is_entry(const void *candidate, size_t size);
