/* Turns steps into the text that script_parse() reads. It uses stdio. */
#pragma once

#include "drivers/pmu/pmu.h"
#include "kernel/script/script.h"

/*
 * Returns `text`. A register that scripts cannot reach is shown by its address, as is every
 * register if `pmu` is NULL.
 */
const char *script_format_step(const struct script_pmu *pmu, const struct script_step *step,
			       char text[SCRIPT_LINE_LIMIT]);
/* Whether the values of this expectation read better in hexadecimal. */
bool script_expects_bits(const struct script_expectation *expect);
