/* What a script may need beside the counters. Each is set up only if the script names it. */
#pragma once

#include "lib/bits.h"

struct test_case;

enum facility { NEEDS_PEBS = BIT(0), NEEDS_LBR = BIT(1), NEEDS_SVM = BIT(2) };

/* For struct script_pmu. */
void *facilities_open(struct test_case *tc, unsigned int needs);
void facilities_close(struct test_case *tc, void *context);
