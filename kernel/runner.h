/* Runs the plan on every target, and prints one line for each test. */
#pragma once

#include "kernel/observer.h"

/* How many results of each kind have been printed. */
extern unsigned int result_counts[RESULT_COUNT];

/* A quiet pass prints only failures that have not been printed before. */
void runner_pass(unsigned int number, bool quiet);
/* The first test that checked nothing, or NULL. */
const char *runner_empty_test(void);
