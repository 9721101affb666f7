/* Walking the registers that the driver has described. */
#pragma once

#include "kernel/test.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `entry` */
#define for_each_described(entry, run)                                 \
	for (const struct pmu_register *entry = (run)->pmu->described; \
	     (entry) < (run)->pmu->described + (run)->pmu->register_count; (entry)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL if the driver describes none at that address. */
const struct pmu_register *described_at(const struct run *run, reg_t reg);
/* Every one of them, in the order of pmu->described. */
void read_described(struct run *run, uint64_t values[REGISTER_LIMIT]);
