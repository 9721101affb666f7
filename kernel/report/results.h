/* Prints passes, tests and their results as the runner announces them. */
#pragma once

#include "kernel/runner/observer.h"

/* How many results of this kind have been printed. */
unsigned int report_result_count(enum result result);
/* One comment that says how far a soak run has come. */
void report_progress(const char *key, const struct progress *progress);
