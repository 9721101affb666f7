/* Starting and stopping the other CPUs. */
#pragma once

#include "lib/bits.h"

void smp_init(uint64_t low_page);
/* Sends INIT to each CPU that was started, so that none runs the kernel's code any more. */
void smp_stop_all(void);
