/* Ends the run after a bug in pmutest itself, or on a machine where it cannot go on. */
#pragma once

#include "lib/bits.h"

/* The hook reports the cause, and does not return. */
void fatal_set_hook(void (*hook)(const char *cause));
__attribute__((noreturn)) void fatal(const char *cause);
