/* A fault of pmutest's own, or a machine on which it cannot go on. */
#pragma once

#include "lib/bits.h"

/* The hook reports the cause, and does not return. */
void fatal_set_hook(void (*hook)(const char *cause));
__attribute__((noreturn)) void fatal(const char *cause);
