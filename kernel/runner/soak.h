/* Long runs: repeat=, soak= and stretch=. */
#pragma once

#include "kernel/runner/observer.h"

/* For tests. */

/* Seconds of unbroken sampling in each pass; 0 if there is to be none. */
uint64_t soak_stretch(void);
bool soak_stretch_is_set(void);
/*
 * Has the boot CPU print a heartbeat if one is due, and waits for that. A long test calls it on
 * any CPU, between two measurements.
 */
void soak_heartbeat(void);

/* For the runner and the report. */

/* Advances `pass`, whose number is 0 at first. Returns false if the run is over. */
bool soak_next_pass(struct pass *pass);
void soak_count(enum result result);
/* Whether soak= was given. */
bool soak_is_on(void);
struct progress soak_progress(void);
