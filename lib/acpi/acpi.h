/* The machine as ACPI describes it. See firmware_set_mapper() for tables that are not mapped. */
#pragma once

#include "lib/firmware_bytes.h"
#include "lib/topology.h"

/*
 * Adds what the MADT, FADT, DSDT, SSDTs, HPET, GTDT, SRAT and SPCR say. Returns NULL, or why there
 * is no list of CPUs; whatever the other tables say has been added even then.
 */
const char *acpi_describe(struct machine *info, const void *rsdp);
/* Sets places[n] for each CPU n in the PPTT. The core that it sets is never 0. */
void acpi_place_cpus(const struct machine *info, const void *rsdp, struct cpu_place *places);
/* Whether `size` bytes begin with a root pointer whose checksum holds. For scanning a BIOS. */
bool acpi_is_rsdp(const void *candidate, size_t size);
