#include "tests/portable/migrate/scenario.h"

#include <stdatomic.h>

#include "arch/cpu.h"

#define SLEEP_TIMEOUT (100 * MILLISECOND)
#define LAST_PAUSES   16
#define SILENT_HOST   "the host does not answer; use pmutest run --migrate"

struct rendezvous {
	atomic_uint arrived, answered;
	atomic_int going_to_sleep; /* CPUs about to sleep while another takes its turn */
	_Atomic enum answer answer;
	_Atomic enum request request;
	void *notes[CPU_LIMIT];
};

_Static_assert(sizeof(struct rendezvous) <= SHARED_SIZE, "it lives in case_shared()");

void *migrate_notes(struct test_case *tc)
{
	struct rendezvous *rendezvous = case_shared(tc);

	return rendezvous->notes[tc->cpu];
}

const char *migrate_restore_name(struct test_case *tc)
{
	static const char *const steps[REQUEST_COUNT] = {
		[REQUEST_PAUSE] = "after a pause",
		[REQUEST_SNAPSHOT] = "after a snapshot was restored",
		[REQUEST_LIVE] = "after live migration",
	};
	struct rendezvous *rendezvous = case_shared(tc);

	return steps[rendezvous->request];
}

/* Not case_barrier(), which would let a pending interrupt in before the save. */
static enum answer gather_and_ask_host(struct test_case *tc, enum request request)
{
	struct rendezvous *rendezvous = case_shared(tc);
	unsigned int answered = rendezvous->answered;

	rendezvous->arrived++;
	if (tc->cpu != 0) {
		for (uint64_t poll = 0; rendezvous->answered == answered && poll < 3 * HOST_POLLS;
		     poll++)
			migrate_wait_for_host(tc);
		return rendezvous->answered == answered ? ANSWER_NONE : rendezvous->answer;
	}
	for (uint64_t poll = 0; rendezvous->arrived < tc->ranks && poll < HOST_POLLS; poll++)
		migrate_wait_for_host(tc);
	rendezvous->answer = rendezvous->arrived == tc->ranks
				     ? migrate_ask_host(tc, migrate_request_names[request])
				     : ANSWER_NONE;
	rendezvous->request = request;
	rendezvous->arrived = 0;
	rendezvous->answered++;
	return rendezvous->answer;
}

/*
 * An emulator that runs one CPU at a time may stop the others before they halt, and then run them
 * inside our measured loop. cpu_relax() lets them run now. A halt would too, but it might make a
 * hypervisor rebuild the state that the restore lost.
 */
static void let_others_fall_asleep(struct test_case *tc)
{
	struct rendezvous *rendezvous = case_shared(tc);
	const int others = (int)tc->ranks - 1;
	const uint64_t end = clock_now() + SLEEP_TIMEOUT;

	while (rendezvous->going_to_sleep < others && clock_now() < end)
		cpu_relax();
	rendezvous->going_to_sleep -= others;
	for (unsigned int pause = 0; pause < LAST_PAUSES; pause++)
		cpu_relax();
}

/* One CPU at a time, so that counts stay exact even where CPUs count each other's work. */
static void take_turns(struct test_case *tc,
		       void (*step)(struct test_case *tc, unsigned int variant),
		       unsigned int variant)
{
	struct rendezvous *rendezvous = case_shared(tc);

	for (unsigned int rank = 0; rank < tc->ranks; rank++) {
		case_extend(tc, 0);
		if (rank == tc->rank) {
			let_others_fall_asleep(tc);
			step(tc, variant);
		} else {
			rendezvous->going_to_sleep++;
		}
		case_barrier(tc);
	}
}

static void run_variant(struct test_case *tc, const struct migrate_scenario *scenario,
			enum request request, unsigned int variant)
{
	static bool host_is_silent;

	if (host_is_silent)
		case_skip(tc, SILENT_HOST);
	pmu_reset(tc->pmu);
	if (tc->delivery != DELIVER_NONE)
		pmu_route(tc->pmu, tc->delivery);
	case_detail(tc, "before the save");
	take_turns(tc, scenario->prepare, variant);

	bool unmasked = irq_mask();

	if (scenario->last_step)
		scenario->last_step(tc);

	enum answer answer = gather_and_ask_host(tc, request);

	case_detail(tc, "%s", migrate_restore_name(tc));
	irq_restore(unmasked);
	if (answer == ANSWER_NO)
		case_skip(tc, "the host declined the request '%s'", migrate_request_names[request]);
	if (answer == ANSWER_NONE) {
		host_is_silent = true;
		case_skip(tc, SILENT_HOST);
	}
	take_turns(tc, scenario->check, variant);
}

void migrate_run_scenario(struct test_case *tc, const struct migrate_scenario *scenario)
{
	struct rendezvous *rendezvous = case_shared(tc);

	rendezvous->notes[tc->cpu] = case_scratch(tc, scenario->notes_size);
	if (!cpuset_has(tc->cpus, 0))
		case_skip(tc, "only CPU 0 can ask the host, and it takes no part in this test");
	for_each_bit(request, migrate_wanted_restores())
		for (unsigned int variant = 0; variant < scenario->variants; variant++)
			run_variant(tc, scenario, request, variant);
}
