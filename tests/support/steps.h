/* Single register steps on run->counter, with CAN_STEP. A step that traps fails the case. */
#pragma once

#include "tests/support/counting.h"

struct knob knob_of(struct run *run, enum control control);
bool has_control(struct run *run, enum control control);
void turn(struct run *run, enum control control, bool on);
bool is_on(struct run *run, enum control control);
uint64_t counter_mask(const struct run *run);
/* Every address of the counter's value, the driver's own first. Returns how many. */
unsigned int aliases_of(struct run *run, struct alias list[ALIAS_LIMIT]);
struct alias alias_of(struct run *run, unsigned int which);
/* The counter's register itself, at the driver's own address. */
uint64_t read_value(struct run *run);
/* Returns what the counter must now hold, which a narrow write makes differ from `value`. */
uint64_t write_value(struct run *run, uint64_t value);
/* The same two, at any of its addresses. */
uint64_t read_alias(struct run *run, const struct alias *alias);
uint64_t write_alias(struct run *run, const struct alias *alias, uint64_t value);
/* Those that nothing but the test may change: a status also reports the machine's own affairs. */
uint64_t steady_bits(const struct run *run, const struct pmu_register *described);
/* Every control register still reads as in `before`, which follows pmu->described. */
void expect_controls_kept(struct run *run, const uint64_t *before, const char *what);
