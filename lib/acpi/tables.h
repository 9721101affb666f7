/* Shared by the readers of single tables. Offsets are from the ACPI Specification, chapter 5. */
#pragma once

#include "lib/acpi/acpi.h"
#include "lib/harts.h"

#define ACPI_HEADER_SIZE 36

/* The Generic Address Structure. */
#define GAS_SPACE	 0
#define GAS_BIT_WIDTH	 1
#define GAS_ACCESS_SIZE	 3
#define GAS_ADDRESS	 4
#define GAS_SIZE	 12
#define GAS_SPACE_MEMORY 0
#define GAS_SPACE_PORT	 1

/*
 * Returns the table at that address if it has that signature and a plausible length; else size 0.
 */
struct bytes acpi_table_at(uint64_t address, const char *signature);
/* Returns the subtable at `*offset` and steps past it. Size 0 at the end, or if it is damaged. */
struct bytes acpi_next_entry(struct bytes table, size_t *offset);
/* Reads a Generic Address Structure. The address is 0 unless it is in memory or I/O port space. */
struct acpi_register acpi_register_at(struct bytes table, size_t offset);

void acpi_read_madt(struct machine *info, struct bytes madt);
void acpi_read_srat(struct machine *info, struct bytes srat);
void acpi_read_fadt(struct machine *info, struct bytes fadt);
/* Looks for _S5 in a DSDT or an SSDT, once the FADT has been read. */
void acpi_read_soft_off(struct machine *info, struct bytes aml);
void acpi_read_gtdt(struct machine *info, struct bytes gtdt);
void acpi_read_spcr(struct machine *info, struct bytes spcr);
void acpi_read_pptt(const struct machine *info, struct bytes pptt, struct cpu_place *places);
void acpi_read_rhct(const struct machine *info, struct bytes rhct, struct harts *harts);
