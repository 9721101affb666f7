/* Runs all of one test's cases on one CPU: one for each counter, event and kind of interrupt. */
#pragma once

#include "kernel/runner/result.h"

/* What the boot CPU asks of each CPU. */
struct cpu_job {
	const struct target *target;
	const struct test *test;
	const struct cpuset *cpus; /* all that take part */
};

/* What one CPU found. */
struct cpu_result {
	/* Numbers of cases. An empty one checked nothing. */
	unsigned int passed, failed, skipped, empty, retries, other_failures;
	uint64_t ran_on, failed_on; /* counters */
	struct failed_counters own; /* without the failures that follow */
	bool spare_suspects;	    /* one has kept the test waiting, and the others would too */
	struct deferred_format skip_reason;
	struct failure failure;	      /* the first of the highest failure_rank() */
	struct test_case failed_case; /* as it was at the start of that attempt */
};

/* Call it on each CPU, while the boot CPU waits. */
void cpu_job_init_cpu(void *unused);
/* The events for which the test has a case on this counter. */
uint64_t cpu_job_events(const struct test *test, const struct counter *counter);
/* For cpus_run(). Takes a struct cpu_job. */
void cpu_job_run(void *context);
/* The result of that CPU's latest job. */
const struct cpu_result *cpu_job_result(unsigned int cpu);
