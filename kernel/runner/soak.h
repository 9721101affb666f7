/* Several passes over the tests: repeat= and soak=. */
#pragma once

#include "lib/bits.h"

/* Runs every pass. */
void run_passes(void);
/* Seconds of unbroken sampling in each pass; 0 outside a soak run. */
uint64_t soak_stretch(void);
bool soak_stretch_is_set(void);
/* In a soak run, prints a sign of life when one is due. Does nothing on another CPU. */
void soak_heartbeat(void);
