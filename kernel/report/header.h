/* The lines before the first test: the machine, and what was found on it. */
#pragma once

#include "lib/boot_info.h"

/* Prints what the boot CPU alone can tell. */
void report_machine(const struct boot_info *boot);
/* Prints the CPUs and their PMUs, once these are probed. */
void report_findings(void);
/* Prints the traps in the PMUs' error logs, if any were added since the last call. */
void report_logged_traps(void);
