/*
 * The runner decides which tests to run, runs them on the CPUs and judges the results. It prints
 * nothing and calls neither the report nor the screen; they follow it as observers.
 */
#pragma once

/* Each of the first two returns NULL, or why the run cannot go on. */

/* Checks the registrations, and applies the options that select tests. It touches no PMU. */
const char *runner_plan(void);
/* Starts the CPUs under test, and prepares each to run cases. */
const char *runner_start_cpus(void);
/* Runs every pass. Call it after targets_probe(). */
void runner_run(void);
