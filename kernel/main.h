/* The one entry point, which every loader calls. */
#pragma once

#include "kernel/runner/verdict.h"
#include "lib/boot_info.h"

/*
 * Call it relocated, with .bss zeroed, interrupts masked and a stack of 64 KiB. It returns only
 * for exit=return, after arch_leave().
 */
enum verdict kernel_main(struct boot_info *boot);
