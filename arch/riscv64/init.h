/* What the entry code calls before kernel_main(). */
#pragma once

#include "lib/bits.h"

#define HART_UNKNOWN UINT64_MAX

/* Makes the calling hart CPU 0, with the kernel's vector. arch_init() finds an unknown id. */
void take_over_hart(uint64_t hart);
