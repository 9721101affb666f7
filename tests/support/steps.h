/* Single register steps on run->counter, with CAN_STEP. A step that traps fails the case. */
#pragma once

#include "tests/support/counting.h"

struct reg_field control_field(struct test_case *tc, enum control control);
bool has_control(struct test_case *tc, enum control control);
void switch_control(struct test_case *tc, enum control control, bool on);
bool is_on(struct test_case *tc, enum control control);
/* All the bits that counter n holds. */
uint64_t counter_mask(const struct test_case *tc, unsigned int n);
/* Every address of the counter's value, the driver's own first. Returns how many. */
unsigned int aliases_of(struct test_case *tc, struct alias list[ALIAS_LIMIT]);
struct alias alias_of(struct test_case *tc, unsigned int which);
/* The counter's register itself, at the driver's own address. */
uint64_t read_value(struct test_case *tc);
/* Returns what the counter must now hold, which a narrow write makes differ from `value`. */
uint64_t write_value(struct test_case *tc, uint64_t value);
/* The same two, at any of its addresses. */
uint64_t read_alias(struct test_case *tc, const struct alias *alias);
uint64_t write_alias(struct test_case *tc, const struct alias *alias, uint64_t value);
/* Those that nothing but the test may change: a status also reports the machine's own affairs. */
uint64_t steady_bits(const struct test_case *tc, const struct reg_desc *desc);
/* Every control register still reads as in `before`, which follows pmu->described. */
void expect_controls_kept(struct test_case *tc, const uint64_t *before, const char *what);
/* A write that counts as a check, for a test whose rule is that it does not trap. */
void expect_writable(struct test_case *tc, reg_t reg, uint64_t value);
