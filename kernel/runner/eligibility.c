#include "kernel/runner/eligibility.h"

#include <stdio.h>
#include <string.h>

#include "kernel/cpus.h"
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

/* Finds the counters that failed a test which this one depends on, directly or through others. */
static void find_ruled_out(const struct target *target, unsigned int index)
{
	struct test_history *own = &target->history[index];

	own->ruled_out = 0;
	for (unsigned int i = 0; target->any_case_failed && plan_order[i] != index; i++) {
		const struct test *earlier = suite_tests[plan_order[i]];
		const struct test_history *past = &target->history[plan_order[i]];
		bool for_all =
			earlier->stage == STAGE_FOUNDATION || earlier->stage == STAGE_EXACTNESS;

		if (!(past->failed_on | past->ruled_out) ||
		    !(for_all || suite_depends_on(index, plan_order[i])))
			continue;
		if (!own->ruled_out)
			own->cause = past->failed_on ? earlier : past->cause;
		own->ruled_out |= past->failed_on | past->ruled_out;
	}
}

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
	const struct test_history *history = &target->history[index];
	char name[TEST_NAME_LIMIT], lack[256];

	*cpus = (struct cpuset){ 0 };
	*reason = '\0';
	if (test->provokes_unknown_nmi && avoid_unknown_nmis) {
		snprintf(reason, size,
			 "it provokes an unknown NMI, and unknown-nmi=avoid was given");
		return;
	}
	find_ruled_out(target, index);
	for_each_cpu(cpu, &cpus_tested) {
		const struct pmu *pmu = target->pmu[cpu];
		uint64_t wanted = pmu ? counters_with_cases(test, pmu) : UINT64_MAX;

		if (!cpuset_has(&target->cpus, cpu))
			continue;
		if (pmu)
			explain_lack(test, pmu, lack, sizeof(lack));
		if (pmu && *lack) {
			strlcpy(reason, lack, size);
			continue;
		}
		if (wanted & history->ruled_out) {
			snprintf(reason, size, "%s failed",
				 test_name(name, target, history->cause));
			if (!pmu || !(wanted & ~history->ruled_out) ||
			    count_bits(pmu->usable & ~history->ruled_out) < test->min_counters)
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
