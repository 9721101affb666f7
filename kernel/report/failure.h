/* A failure, in words that can go to a vendor as they are. */
#pragma once

#include "kernel/runner/case.h"
#include "kernel/runner/target.h"

/* One test's failures over all CPUs. */
struct failure_group {
	const struct failure *shown;
	unsigned int cpu; /* of that one */
	const struct cpuset *ran_on, *failed_on;
	uint64_t counters_run, counters_failed;
	unsigned int others; /* cases that failed another check */
};

/* The check and its values, on one line. Returns `text`. */
char *failure_summary(const struct failure *failure, char *text, size_t size);
void failure_report(const char *name, const struct target *target, const struct test *test,
		    const struct failure_group *group);
/* The register's name with its index. Returns `text`. */
char *register_name(const struct reg_desc *desc, char *text, size_t size);
