/*
 * Single register accesses for tc->counter, on a PMU with CAN_STEP. One that traps fails the case.
 */
#pragma once

#include "tests/support/counting.h"

struct reg_field control_field(struct test_case *tc, enum control control);
bool has_control(struct test_case *tc, enum control control);
void switch_control(struct test_case *tc, enum control control, bool on);
/* Writes only the event select, even while the counter runs. */
void switch_event(struct test_case *tc, enum event_id event);
bool control_is_on(struct test_case *tc, enum control control);
/* All the bits that counter n holds. */
uint64_t counter_mask(const struct test_case *tc, unsigned int n);
/* Every address of the counter's value, the driver's own first. Returns how many. */
unsigned int counter_aliases(struct test_case *tc, struct alias list[ALIAS_LIMIT]);
struct alias counter_alias(struct test_case *tc, unsigned int which);
/*
 * Reads the counter's register itself, whereas read_counter() gives the events since it was armed.
 */
uint64_t read_value(struct test_case *tc);
/* Returns what the counter must now hold, which a narrow write makes differ from `value`. */
uint64_t write_value(struct test_case *tc, uint64_t value);
/* The same two for counter n, which need not be the one under test. */
uint64_t read_value_of(struct test_case *tc, unsigned int n);
uint64_t write_value_of(struct test_case *tc, unsigned int n, uint64_t value);
/* The same two, at any of its addresses. */
uint64_t read_alias(struct test_case *tc, const struct alias *alias);
uint64_t write_alias(struct test_case *tc, const struct alias *alias, uint64_t value);
/* A write that counts as a check, for a test whose rule is that it does not trap. */
void expect_writable(struct test_case *tc, reg_t reg, uint64_t value);
