/* The registers that the driver lists in pmu->desc, and snapshots that show which have changed. */
#pragma once

#include "kernel/runner/test.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `entry` */
#define for_each_reg_desc(entry, tc)                         \
	for (const struct reg_desc *entry = (tc)->pmu->desc; \
	     (entry) < (tc)->pmu->desc + (tc)->pmu->register_count; (entry)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL if the driver lists no register at that address. */
const struct reg_desc *reg_desc_at(const struct test_case *tc, reg_t reg);
/* Whether the register is shared, or belongs to a counter that this case may use. */
bool reg_desc_is_usable(const struct test_case *tc, const struct reg_desc *desc);
/* Makes a failure name the register's counter, or no counter if the register is shared. */
void reg_desc_blame(struct test_case *tc, const struct reg_desc *desc);
/* For a message. A counter's own register is named by its role, without the counter's number. */
const char *reg_desc_label(const struct reg_desc *desc);
/* The bits that only the test may change. A status register also has bits that change unasked. */
uint64_t reg_desc_steady_bits(const struct test_case *tc, const struct reg_desc *desc);

/* The values of the usable registers, in the order of pmu->desc. */
struct reg_snapshot {
	uint64_t value[REGISTER_LIMIT];
};

void reg_snapshot_take(struct test_case *tc, struct reg_snapshot *snapshot);
/* Records the value that a register must have after the test's next step. */
void reg_snapshot_set(const struct test_case *tc, struct reg_snapshot *snapshot, reg_t reg,
		      uint64_t value);
/* Checks that each usable register reads as in the snapshot. Say when with case_detail(). */
void expect_registers_kept(struct test_case *tc, const struct reg_snapshot *before);
/* The same, but the counters' values may have changed. Leaves no counter under test. */
void expect_controls_kept(struct test_case *tc, const struct reg_snapshot *before);
