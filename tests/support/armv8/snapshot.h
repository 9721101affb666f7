/* Seeing that a step changes the registers that it should, and no other. */
#pragma once

#include "tests/support/armv8/steps.h"

/* Gives each counter a type and a count of its own, that hold still while the kernel runs. */
void armv8_fill_counters(struct test_case *tc);
/* Every described register now holds what it held in `before`. */
void armv8_expect_unchanged(struct test_case *tc, const struct register_dump *before);
/* Scratch memory with every described register in it. */
struct register_dump *snapshot(struct test_case *tc);
/* Tells a snapshot that this register must have changed. */
void snapshot_update(struct register_dump *dump, reg_t reg, uint64_t value);

/* The write, to PMCR at any level, zeroes these counters and changes nothing else. */
void expect_reset(struct test_case *tc, reg_t reg, uint64_t value, uint64_t zeroed);
