/*
 * The variables of one run: those of the PMU drivers, the models, the tests and the folders under
 * kernel/. linker/run_data.ld and run_bss.ld gather them. The layers below keep their state, so
 * CPUs stay up, and memory that a run has allocated is not used again.
 */
#pragma once

#include <stdbool.h>

/* Call it before the first run, once the options are read. False if memory is short. */
bool run_state_save(void);
/* Call it while the other CPUs have no work. */
void run_state_restore(void);
