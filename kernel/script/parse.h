/* Turns a script's text into steps. */
#pragma once

#include "kernel/script/script.h"
#include "lib/attachment.h"

/*
 * `script->step` must have room for SCRIPT_STEP_LIMIT steps. Returns NULL, or the first error with
 * its file and line.
 */
const char *script_parse(struct script *script, const struct attachment *text);
