/* Calls from the kernel to a resident loader, which must run in the firmware's CPU state. */
#pragma once

#include "lib/boot_info.h"

/* Replaces boot->firmware by the same services, each run between `enter` and `leave`. */
void firmware_calls_wrap(struct boot_info *boot, void (*enter)(void), void (*leave)(void));
