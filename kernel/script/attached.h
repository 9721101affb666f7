/* The script that is attached to this boot, if there is one. */
#pragma once

#include "kernel/script/script.h"

/* Parses it, and selects its test as run= would. Returns NULL, or what is wrong with it. */
const char *script_load_attached(void);
/* NULL if there is none. */
const struct script *script_attached(void);
