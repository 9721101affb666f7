/* The one entry point, which every loader calls. */
#pragma once

#include "lib/boot_info.h"

enum verdict { VERDICT_ERROR, VERDICT_FAIL, VERDICT_NO_PMU, VERDICT_PASS, VERDICT_MODEL_PASS };

/*
 * Call it relocated, with .bss zeroed, interrupts masked and a stack of 64 KiB. It returns only
 * for exit=return, after arch_leave().
 */
enum verdict kernel_main(struct boot_info *boot);
