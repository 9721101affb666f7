/* Walking the registers that the driver has described. */
#pragma once

#include "kernel/runner/test.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `entry` */
#define for_each_reg_desc(entry, tc)                         \
	for (const struct reg_desc *entry = (tc)->pmu->desc; \
	     (entry) < (tc)->pmu->desc + (tc)->pmu->register_count; (entry)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL if the driver describes none at that address. */
const struct reg_desc *reg_desc_at(const struct test_case *tc, reg_t reg);
/* Every one of them, in the order of pmu->described. */
void read_reg_desc(struct test_case *tc, uint64_t values[REGISTER_LIMIT]);
