/* Makes a script of a whole trace. */
#pragma once

#include "kernel/steps/tie.h"

#define CONVERTED_LIMIT (TRACE_LIMIT + 8) /* with the steps that it adds at the end */

/*
 * `script` brings its `pmu`, and room for CONVERTED_LIMIT steps. Its last step is the one that
 * fails. Returns NULL, or why a script cannot say it.
 */
const char *convert_trace(struct script *script, const struct trace *trace, const struct tie *tie,
			  struct pmu *pmu);
