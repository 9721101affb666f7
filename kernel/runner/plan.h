/* Which tests the options select for each target, and the order in which a pass runs them. */
#pragma once

#include "kernel/runner/suite.h"

/* The indexes of all of suite_tests[], with each test after those that its `after` names. */
extern unsigned int *plan_order;

/* Marks the selected targets. Returns NULL, or which option is wrong. */
const char *plan_make(void);
/* Returns NULL, or the complaint about an option for the models when no model will be tested. */
const char *plan_check_model_options(void);
/* Whether run= is one whole name, as in a rerun line. */
bool plan_names_one_test(void);
/* Fills plan_order for this target and the current seed. */
void plan_reorder(const struct target *target);

/* Whether skip= leaves the test out. */
bool plan_skips(const struct target *target, const struct test *test);
/* Whether pmu=, run= and skip= include the test. */
bool plan_lists(const struct target *target, const struct test *test);
/* The same, and a test that needs an option of its own has been given it. */
bool plan_selects(const struct target *target, const struct test *test);
/* The same, whatever skip= says. */
bool plan_asks_for(const struct target *target, const struct test *test);
