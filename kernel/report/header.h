/* The lines before the first test: the machine, and what was found on it. */
#pragma once

#include "lib/boot_info.h"

/* Needs only the boot CPU. */
void report_machine(const struct boot_info *boot);
/* Once the CPUs are up and their PMUs probed. */
void report_findings(void);
