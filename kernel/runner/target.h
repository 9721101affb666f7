/* What tests run on: one kind of PMU, on hardware or on a model, over all CPUs. */
#pragma once

#include "drivers/model/model.h"
#include "drivers/pmu/pmu.h"
#include "lib/cpuset.h"

#define TARGET_LIMIT 24

enum target_kind { TARGET_KERNEL, TARGET_NATIVE, TARGET_SOFTWARE, TARGET_MODEL };

/* Of one test on one target. The masks are of counters, in this pass. */
struct history {
	uint64_t failed_on, ruled_out;
	const struct test *cause; /* of the first that was ruled out */
	bool reported_bad;
};

struct target {
	char name[24]; /* "intel", "model.intel", "soft" or "kernel" */
	enum target_kind kind;
	const struct pmu_driver *driver; /* NULL for the kernel */
	const struct model *model;
	bool asked_for; /* by pmu= */
	bool selected;	/* by run= and skip=: at least one of its tests */

	struct cpuset cpus;  /* where it was found */
	struct pmu **pmu;    /* by CPU number */
	const char *why_not; /* where it was not */

	/* What the tests have shown so far. */
	bool cpus_interfere;
	struct history *history; /* by planned.index */
	unsigned int tried, decided, passed, failures;
};

extern struct target targets[TARGET_LIMIT];
extern unsigned int target_count;

/* Lists every target that this kernel knows. It touches no PMU. */
void targets_list(void);
/* On each CPU under test, for those targets that are selected, or that the header needs. */
void targets_probe(void);
/* Leaves the native PMUs as they were found. */
void targets_restore(void);
