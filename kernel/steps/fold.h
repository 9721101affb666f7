/* Writes equal parts of a script once, between `repeat` and `end`. */
#pragma once

#include "kernel/script/script.h"

/* `into` has room for the script's steps. Returns how many it now holds. */
unsigned int fold_steps(const struct script *script, struct script_step *into);
