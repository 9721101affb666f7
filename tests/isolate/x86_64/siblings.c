/* Memory events of one hardware thread, in the counter of the same number on another. */
#include "kernel/cpus.h"
#include "tests/support/x86_64/steps.h"

#define COUNTERS_TRIED 8
#define LOUD_LOOPS     4000
#define QUIET_JOBS     4
/* A user job's way in and out makes a few accesses, and some events count speculation too. */
#define ACCESSES_AROUND_JOB 64

static bool has_sibling(const struct run *run)
{
	const struct cpu_identity *own = cpus_identity(run->cpu);

	for_each_cpu(cpu, run->cpus) {
		const struct cpu_identity *other = cpus_identity(cpu);

		if (cpu != run->cpu && other->package == own->package && other->core == own->core)
			return true;
	}
	return false;
}

/* The driver withholds the events that are known to leak; this is the test that wants them. */
static uint64_t code_of(const struct run *run, enum event_id event)
{
	if (has_erratum(run->pmu, ERRATUM_SIBLING_LEAK))
		return EVENT_CODE(0xd0, event == EVENT_LOADS ? 0x81 : 0x82);
	return run->pmu->code[event];
}

/* Returns what the counter gained while this CPU was quiet. */
static uint64_t take_turn(struct run *run, unsigned int n, bool loud)
{
	struct pmu *pmu = run->pmu;
	struct event_spec spec = { EVENT_RAW, code_of(run, loud ? EVENT_LOADS : EVENT_STORES),
				   .levels = IN_USER };
	bool counting = (general_counters(run) & BIT(n)) && pmu->driver->select(pmu, n, &spec);

	if (counting) {
		pmu->driver->arm(pmu, n, 0);
		pmu->driver->start(pmu, BIT(n));
	}
	run_barrier(run);
	if (loud)
		do_job(run, JOB(memory_loop, LOUD_LOOPS, LEVEL_USER));
	for (unsigned int jobs = 0; !loud && jobs < QUIET_JOBS; jobs++)
		do_job(run, USER_JOB(LOUD_LOOPS / 2));
	run_barrier(run);
	if (!counting)
		return 0;
	pmu->driver->stop(pmu, BIT(n));
	return loud ? 0 : pmu->driver->read(pmu, n);
}

TEST(isolate, siblings,
     .rule = "A memory event on one hardware thread adds nothing to its sibling's counter",
     .topic = TOPIC_EVENTS, .covers = "kind:I2", .pmus = "intel,amd", .min_cpus = 2,
     .scope = SCOPE_TOGETHER,
     .after = "isolate.counts,count.memory,count.no_event,count.unit_masks")
{
	bool sibling = has_sibling(run);
	/* Virtual CPUs may share a core of the host without showing it, so all take part. */
	unsigned int side = (sibling ? cpus_identity(run->cpu)->thread : run->rank) % 2;
	uint64_t gained[COUNTERS_TRIED] = { 0 };

	if (!code_of(run, EVENT_LOADS) || !code_of(run, EVENT_STORES))
		skip(run, "no load and store events are known for this CPU");
	if (!sibling)
		fact(run, "some CPUs show no sibling, and ran beside their neighbours instead");
	for (unsigned int turn = 0; turn < 2 * COUNTERS_TRIED; turn++)
		gained[turn / 2] += take_turn(run, turn / 2, turn % 2 == side);
	if (!(run->pmu->usable & low_bits(COUNTERS_TRIED)))
		skip(run, "firmware holds every general counter (see held=)");
	excuse(run, ERRATUM_SIBLING_LEAK);
	for_each_bit(n, general_counters(run) & low_bits(COUNTERS_TRIED)) {
		run->counter = n;
		expect_at_most(run, "stores counted in a loop that has none", gained[n],
			       QUIET_JOBS * ACCESSES_AROUND_JOB);
	}
}
