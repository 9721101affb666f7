#include "kernel/runner/eligibility.h"

#include <stdio.h>
#include <string.h>

#include "kernel/cpus.h"
#include "kernel/runner/causes.h"
#include "kernel/runner/cpu_job.h"
#include "kernel/runner/plan.h"
#include "lib/options.h"

static unsigned int avoid_unknown_nmis;

OPTION(.name = "unknown-nmi", .form = "provoke|avoid", .parse = option_choice,
       .store = &avoid_unknown_nmis,
       .help = "Whether to run the tests that provoke an unknown NMI, on which some servers "
	       "reboot. Default: provoke");

/* For "needs ...", by bit of enum capability. */
static const char *const capability_names[] = {
	"counting",
	"a way to start and stop a counter with one write",
	"a way to start and stop several counters with one write",
	"exact counts",
	"privilege filters",
	"overflow flags",
	"an overflow interrupt",
	"NMIs",
	"user-mode reads",
	"a driver that describes its register fields",
};

static uint64_t counters_with_cases(const struct test *test, const struct pmu *pmu)
{
	uint64_t counters = 0;

	if (!test->each_counter && !test->each_counter_of)
		return pmu->usable;
	for_each_bit(n, pmu->usable & ~test->except_counters)
		if (cpu_job_events(test, &pmu->counter[n]))
			counters |= BIT(n);
	return counters;
}

/* Leaves `reason` empty if the PMU has what the test needs. */
static void explain_lack(const struct test *test, const struct pmu *pmu, char *reason, size_t size)
{
	uint64_t missing = test->needs & ~pmu->caps;
	bool unusual = false;

	*reason = '\0';
	if (missing) {
		snprintf(reason, size, "needs %s", capability_names[lowest_bit(missing)]);
		unusual = missing & CAN_INTERRUPT;
	} else if (test->feature && !pmu_feature(pmu, test->feature)) {
		snprintf(reason, size, "this PMU has no %s", test->feature);
	} else if (count_bits(pmu->usable) < MAX(test->min_counters, !!pmu->present)) {
		snprintf(reason, size, "too few counters%s",
			 pmu->held ? ": firmware holds some (see held=)" : "");
	} else if ((test->each_counter || test->each_counter_of) &&
		   !counters_with_cases(test, pmu)) {
		snprintf(reason, size, "no counter counts %s",
			 event_names[test->each_counter ? 0 : lowest_bit(test->each_counter_of)]);
		unusual = true;
	}
	if (unusual && pmu->why_not)
		snprintf(reason + strlen(reason), size - strlen(reason), ": %s", pmu->why_not);
}

void eligibility_find(const struct target *target, unsigned int index, struct cpuset *cpus,
		      char *reason, size_t size)
{
	const struct test *test = suite_tests[index];
	char name[TEST_NAME_LIMIT], lack[256];

	*cpus = (struct cpuset){ 0 };
	*reason = '\0';
	if (test->provokes_unknown_nmi && avoid_unknown_nmis) {
		snprintf(reason, size,
			 "it provokes an unknown NMI, and unknown-nmi=avoid was given");
		return;
	}
	for_each_cpu(cpu, &cpus_tested) {
		const struct pmu *pmu = target->pmu[cpu];
		uint64_t wanted = pmu ? counters_with_cases(test, pmu) : UINT64_MAX;
		uint64_t ruled_out = causes_doubts(cpu).ruled_out;

		if (!cpuset_has(&target->cpus, cpu))
			continue;
		if (pmu)
			explain_lack(test, pmu, lack, sizeof(lack));
		if (pmu && *lack) {
			strlcpy(reason, lack, size);
			continue;
		}
		if (wanted & ruled_out) {
			snprintf(reason, size, "%s failed",
				 test_name(name, target, causes_ruled_out_by(cpu, wanted)));
			if (!pmu || !(wanted & ~ruled_out) ||
			    count_bits(pmu->usable & ~ruled_out) < test->min_counters)
				continue;
		}
		cpuset_add(cpus, cpu);
		if (test->scope == SCOPE_ONE_CPU)
			break;
	}
	if (!*reason && cpuset_count(cpus) < MAX(test->min_cpus, 1U))
		snprintf(reason, size, "needs %u CPUs", MAX(test->min_cpus, 1U));
	if (cpuset_count(cpus) < test->min_cpus)
		*cpus = (struct cpuset){ 0 };
}
