#include "tests/portable/migrate/trial.h"

#include <stdatomic.h>

#include "arch/cpu.h"

#define QUIET_PATIENCE (100 * MILLISECOND)
#define LAST_PAUSES    16
#define SILENT_HOST    "the host does not answer; use pmutest run --migrate"

struct meeting {
	atomic_uint arrived, answered;
	atomic_int standing_by; /* CPUs that are on their way to sleep through this turn */
	_Atomic enum answer answer;
	_Atomic enum request request;
	void *notes[CPU_LIMIT];
};

_Static_assert(sizeof(struct meeting) <= SHARED_SIZE, "it lives in run_shared()");

void *trial_notes(struct test_case *tc)
{
	struct meeting *meeting = case_shared(tc);

	return meeting->notes[tc->cpu];
}

const char *restore_step(struct test_case *tc)
{
	static const char *const steps[REQUEST_COUNT] = {
		[REQUEST_PAUSE] = "after a pause",
		[REQUEST_SNAPSHOT] = "after a snapshot was restored",
		[REQUEST_LIVE] = "after live migration",
	};
	struct meeting *meeting = case_shared(tc);

	return steps[meeting->request];
}

/* Not case_barrier(), which would let a pending interrupt in before the save. */
static enum answer meet_and_ask(struct test_case *tc, enum request request)
{
	struct meeting *meeting = case_shared(tc);
	unsigned int answered = meeting->answered;

	meeting->arrived++;
	if (tc->cpu != 0) {
		for (uint64_t poll = 0; meeting->answered == answered && poll < 3 * HOST_POLLS;
		     poll++)
			host_wait(tc);
		return meeting->answered == answered ? ANSWER_NONE : meeting->answer;
	}
	for (uint64_t poll = 0; meeting->arrived < tc->ranks && poll < HOST_POLLS; poll++)
		host_wait(tc);
	meeting->answer =
		meeting->arrived == tc->ranks ? host_ask(tc, request_names[request]) : ANSWER_NONE;
	meeting->request = request;
	meeting->arrived = 0;
	meeting->answered++;
	return meeting->answer;
}

/*
 * An emulator that runs one CPU at a time may leave the others half-way to their sleep, and let
 * them finish inside our job. Each pause hands it to them. A halt would too, but it might make a
 * hypervisor rebuild what the restore has lost.
 */
static void let_others_fall_asleep(struct test_case *tc)
{
	struct meeting *meeting = case_shared(tc);
	const int others = (int)tc->ranks - 1;
	const uint64_t end = clock_now() + QUIET_PATIENCE;

	while (meeting->standing_by < others && clock_now() < end)
		cpu_relax();
	meeting->standing_by -= others;
	for (unsigned int pause = 0; pause < LAST_PAUSES; pause++)
		cpu_relax();
}

/* Counts stay exact this way even where CPUs count each other's work. */
static void take_turns(struct test_case *tc, void (*step)(struct test_case *tc, unsigned int round),
		       unsigned int round)
{
	struct meeting *meeting = case_shared(tc);

	for (unsigned int rank = 0; rank < tc->ranks; rank++) {
		case_extend(tc, 0);
		if (rank == tc->rank) {
			let_others_fall_asleep(tc);
			step(tc, round);
		} else {
			meeting->standing_by++;
		}
		case_barrier(tc);
	}
}

static void one_round(struct test_case *tc, const struct trial *trial, enum request request,
		      unsigned int round)
{
	static bool host_is_silent;

	if (host_is_silent)
		skip(tc, SILENT_HOST);
	pmu_reset(tc->pmu);
	if (tc->delivery != DELIVER_NONE)
		pmu_route(tc->pmu, tc->delivery);
	detail(tc, "before the save");
	take_turns(tc, trial->prepare, round);

	bool unmasked = irq_mask();

	if (trial->last_step)
		trial->last_step(tc);

	enum answer answer = meet_and_ask(tc, request);

	detail(tc, "%s", restore_step(tc));
	irq_restore(unmasked);
	if (answer == ANSWER_NO)
		skip(tc, "the host declined the request '%s'", request_names[request]);
	if (answer == ANSWER_NONE) {
		host_is_silent = true;
		skip(tc, SILENT_HOST);
	}
	take_turns(tc, trial->check, round);
}

void across_restores(struct test_case *tc, const struct trial *trial)
{
	struct meeting *meeting = case_shared(tc);

	meeting->notes[tc->cpu] = case_scratch(tc, trial->notes_size);
	if (!cpuset_has(tc->cpus, 0))
		skip(tc, "CPU 0 talks to the host, and takes no part in this test");
	for_each_bit(request, wanted_restores())
		for (unsigned int round = 0; round < trial->rounds; round++)
			one_round(tc, trial, request, round);
}
