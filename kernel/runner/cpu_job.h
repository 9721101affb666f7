/* All of one test's cases on one CPU: each counter, event and way of delivery. */
#pragma once

#include "kernel/runner/case.h"
#include "kernel/runner/notes.h"
#include "kernel/runner/target.h"

/* Of all of one test's cases on one CPU. */
struct cpu_result {
	unsigned int passed, failed, excused, skipped, empty, retries, other_failures;
	uint64_t ran_on, failed_on; /* counters */
	struct deferred_format skip_reason;
	struct failure failure; /* the first; one with no excuse goes before one with */
	struct notes notes;
};

/* What the boot CPU asks of the others. */
struct cpu_job {
	const struct target *target;
	const struct test *test;
	struct history *history; /* of that test on that target */
	const struct cpuset *cpus;
	uint64_t ruled_out; /* counters */
};

/* On each CPU, while the boot CPU waits. */
void cpu_job_init_cpu(void *unused);
/* The events for which the test has a case on this counter. */
uint64_t events_under_test(const struct test *test, const struct counter *counter);
/* Takes a struct cpu_job. */
void cpu_job_run(void *cpu_job);
struct cpu_result *cpu_result_of(unsigned int cpu);
