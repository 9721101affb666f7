/* What firmware says about RISC-V harts, beyond struct machine. */
#pragma once

#include "lib/cpuset.h"
#include "lib/firmware_bytes.h"
#include "lib/machine.h"

struct harts {
	uint64_t timebase_hz;
	uint64_t firmware_page;	     /* memory that only M-mode may use; 0 if none is named */
	struct bytes isa[CPU_LIMIT]; /* by CPU number */
};

/*
 * `isa` is a string such as "rv64imach_sscofpmf", or a list of names with a NUL after each. `name`
 * is in lower case.
 */
bool harts_isa_has(struct bytes isa, const char *name);

/* Call these once the CPUs have their final numbers. The strings stay in the firmware's tables. */
void device_tree_read_harts(const struct machine *info, const void *tree, struct harts *harts);
void acpi_read_harts(const struct machine *info, const void *rsdp, struct harts *harts);
