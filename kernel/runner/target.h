/* A target is what tests run on: one kind of PMU, on hardware or on a model, over all CPUs. */
#pragma once

#include "drivers/model/model.h"
#include "drivers/pmu/pmu.h"
#include "lib/cpuset.h"

#define TARGET_NAME_LIMIT 24
#define MODEL_PREFIX	  "model."

enum target_kind { TARGET_KERNEL, TARGET_NATIVE, TARGET_SOFTWARE, TARGET_MODEL };

/* What is known of one test on one target. */
struct test_history {
	/* In the current pass. Failures that follow another test's are left out. */
	bool is_cause, is_known;
	struct failed_counters {
		uint64_t failed;
		uint64_t unusable; /* they hung, or a foundation test could not reach them */
	} * by_cpu;		   /* allocated at the first failure */

	/* Over all passes. */
	unsigned int worst; /* 1 + failure_rank() of the worst result that was not known; or 0 */
	bool tried, decided, passed;
	bool kills_machine; /* earlier boots showed it, so the test fails without being run */
};

struct target {
	char name[TARGET_NAME_LIMIT]; /* such as "intel", "model.intel", "soft" or "kernel" */
	enum target_kind kind;
	const struct pmu_driver *driver; /* NULL for the kernel */
	const struct model *model;
	bool asked_for; /* by pmu= */
	bool named;	/* run= leaves it at least one test */
	bool selected;	/* run= and skip= leave it at least one test */

	struct cpuset cpus;   /* those on which the PMU was found */
	struct pmu_io *io;    /* as the driver was given it, so without its workarounds */
	struct pmu **pmu;     /* by CPU number */
	const char *why_not;  /* why it was not found on the other CPUs */
	bool has_workarounds; /* on any CPU */

	/* What the tests have shown so far, over all passes. */
	bool cpus_interfere;		/* one CPU's counters count another's work */
	struct test_history *history;	/* indexed as suite_tests[] */
	const struct test *first_empty; /* the first test that checked nothing */
	bool any_case_failed;		/* known failures included */
	bool tried, decided;		/* some test had a result; some test was not skipped */
	bool failed;			/* some test failed, and that was not known */
	bool inexcusable;		/* it lost a CPU, or failed a mandatory test */
};

/* The kernel, the native PMUs, the software PMUs and the models, in that order. */
extern struct target *targets;
extern unsigned int target_count;

#define for_each_target(each) \
	for (struct target *each = targets; (each) < targets + target_count; (each)++)

/* Makes a target for each driver and model in this kernel. It touches no PMU. */
void targets_list(void);
/*
 * Probes on each CPU under test: the selected models, and the other PMUs that pmu= asks for.
 * Returns NULL, or why the run cannot go on.
 */
const char *targets_probe(void);
/* A workaround of any CPU whose fault that test shows; with a NULL name, any. NULL if none. */
const struct workaround *target_workaround(const struct target *target, const char *shown_by);
/* The `io` of the target that this PMU of the calling CPU belongs to. */
struct pmu_io *targets_io_of(const struct pmu *pmu);
/* Leaves the native PMUs as they were found. Returns NULL, or what went wrong. */
const char *targets_restore(void);
