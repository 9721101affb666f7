/* Memory events of one hardware thread must not leak into the same counter of its sibling. */
#include "kernel/cpus.h"
#include "tests/support/x86_64/steps.h"

#define COUNTERS_TRIED 8
#define LOADER_LOOPS   4000
#define QUIET_JOBS     4
/* A leak grows with the loader's work. Changes of ring and speculation add far less. */
#define LEAST_LEAK (LOADER_LOOPS / 16)

static bool has_sibling(const struct test_case *tc)
{
	const struct cpu_identity *own = cpus_identity(tc->cpu);

	for_each_cpu(cpu, tc->cpus) {
		const struct cpu_identity *other = cpus_identity(cpu);

		if (cpu != tc->cpu && other->package == own->package && other->core == own->core)
			return true;
	}
	return false;
}

/* The driver does not offer the events that are known to leak, so give their codes here. */
static uint64_t code_of(const struct test_case *tc, enum event_id event)
{
	if (has_erratum(tc->pmu, ERRATUM_SIBLING_LEAK))
		return EVENT_CODE(0xd0, event == EVENT_LOADS ? 0x81 : 0x82);
	return tc->pmu->code[event];
}

/*
 * A loader counts loads while it runs a loop of memory accesses. The other CPUs count stores in a
 * loop that has none, and return that count.
 */
static uint64_t measure_leak(struct test_case *tc, unsigned int n, bool loader)
{
	struct pmu *pmu = tc->pmu;
	struct event_spec spec = { EVENT_RAW, code_of(tc, loader ? EVENT_LOADS : EVENT_STORES),
				   .levels = IN_USER };
	bool counting = (x86_usable_general(tc) & BIT(n)) && pmu->driver->select(pmu, n, &spec);

	if (counting) {
		pmu->driver->arm(pmu, n, 0);
		pmu->driver->start(pmu, BIT(n));
	}
	case_barrier(tc);
	if (loader)
		do_job(tc, JOB(memory_loop, LOADER_LOOPS, LEVEL_USER));
	for (unsigned int jobs = 0; !loader && jobs < QUIET_JOBS; jobs++)
		do_job(tc, USER_JOB(LOADER_LOOPS / 2));
	case_barrier(tc);
	if (!counting)
		return 0;
	pmu->driver->stop(pmu, BIT(n));
	return loader ? 0 : pmu->driver->read(pmu, n);
}

TEST(isolate, siblings, .ground = GROUND_MANUAL,
     .rule = "A memory event on one hardware thread adds nothing to its sibling's counter",
     .topic = TOPIC_EVENTS, .covers = "kind:I2", .pmus = "intel,amd", .min_cpus = 2,
     .scope = SCOPE_TOGETHER,
     .after = "isolate.counts,count.memory,count.no_event,count.unit_masks")
{
	bool sibling = has_sibling(tc);
	/* Virtual CPUs may share a host core without CPUID showing it, so all CPUs take part. */
	unsigned int side = (sibling ? cpus_identity(tc->cpu)->thread : tc->rank) % 2;
	uint64_t gained[COUNTERS_TRIED] = { 0 };

	if (!code_of(tc, EVENT_LOADS) || !code_of(tc, EVENT_STORES))
		case_skip(tc, "no load and store events are known for this CPU");
	if (!sibling)
		note_fact(tc,
			  "some CPUs report no sibling thread, so they were paired by CPU number");
	for (unsigned int turn = 0; turn < 2 * COUNTERS_TRIED; turn++)
		gained[turn / 2] += measure_leak(tc, turn / 2, turn % 2 == side);
	if (!(tc->pmu->usable & low_bits(COUNTERS_TRIED)))
		case_skip(tc, "firmware holds every general counter (see held=)");
	expect_erratum(tc, ERRATUM_SIBLING_LEAK);
	for_each_bit(n, x86_usable_general(tc) & low_bits(COUNTERS_TRIED)) {
		tc->counter = n;
		expect_at_most(tc,
			       "stores counted in a loop that has none, while the "
			       "sibling thread counts loads",
			       gained[n], LEAST_LEAK);
	}
}
