/* The list of CPUs in the MP table, which small VMMs give in place of ACPI's. */
#pragma once

#include "lib/firmware_bytes.h"
#include "lib/machine.h"

/* Looks for the table's floating pointer in `area`. Returns whether it listed any CPU. */
bool mp_table_describe(struct machine *info, struct bytes area);
