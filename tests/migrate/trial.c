#include "tests/migrate/trial.h"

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

void *trial_notes(struct run *run)
{
	struct meeting *meeting = run_shared(run);

	return meeting->notes[run->cpu];
}

const char *restore_step(struct run *run)
{
	static const char *const steps[REQUEST_COUNT] = {
		[REQUEST_PAUSE] = "after a pause",
		[REQUEST_SNAPSHOT] = "after a snapshot was restored",
		[REQUEST_LIVE] = "after live migration",
	};
	struct meeting *meeting = run_shared(run);

	return steps[meeting->request];
}

/* Not run_barrier(), which would let a pending interrupt in before the save. */
static enum answer meet_and_ask(struct run *run, enum request request)
{
	struct meeting *meeting = run_shared(run);
	unsigned int answered = meeting->answered;

	meeting->arrived++;
	if (run->cpu != 0) {
		for (uint64_t poll = 0; meeting->answered == answered && poll < 3 * HOST_POLLS;
		     poll++)
			host_wait(run);
		return meeting->answered == answered ? ANSWER_NONE : meeting->answer;
	}
	for (uint64_t poll = 0; meeting->arrived < run->ranks && poll < HOST_POLLS; poll++)
		host_wait(run);
	meeting->answer = meeting->arrived == run->ranks ? host_ask(run, request_names[request])
							 : ANSWER_NONE;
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
static void let_others_fall_asleep(struct run *run)
{
	struct meeting *meeting = run_shared(run);
	const int others = (int)run->ranks - 1;
	const uint64_t end = clock_now() + QUIET_PATIENCE;

	while (meeting->standing_by < others && clock_now() < end)
		cpu_relax();
	meeting->standing_by -= others;
	for (unsigned int pause = 0; pause < LAST_PAUSES; pause++)
		cpu_relax();
}

/* Counts stay exact this way even where CPUs count each other's work. */
static void take_turns(struct run *run, void (*step)(struct run *run, unsigned int round),
		       unsigned int round)
{
	struct meeting *meeting = run_shared(run);

	for (unsigned int rank = 0; rank < run->ranks; rank++) {
		run_extend(run, 0);
		if (rank == run->rank) {
			let_others_fall_asleep(run);
			step(run, round);
		} else {
			meeting->standing_by++;
		}
		run_barrier(run);
	}
}

static void one_round(struct run *run, const struct trial *trial, enum request request,
		      unsigned int round)
{
	static bool host_is_silent;

	if (host_is_silent)
		skip(run, SILENT_HOST);
	pmu_reset(run->pmu);
	if (run->delivery != DELIVER_NONE)
		pmu_route(run->pmu, run->delivery);
	detail(run, "before the save");
	take_turns(run, trial->prepare, round);

	bool unmasked = irq_mask();

	if (trial->last_step)
		trial->last_step(run);

	enum answer answer = meet_and_ask(run, request);

	detail(run, "%s", restore_step(run));
	irq_restore(unmasked);
	if (answer == ANSWER_NO)
		skip(run, "the host declined the request '%s'", request_names[request]);
	if (answer == ANSWER_NONE) {
		host_is_silent = true;
		skip(run, SILENT_HOST);
	}
	take_turns(run, trial->check, round);
}

void across_restores(struct run *run, const struct trial *trial)
{
	struct meeting *meeting = run_shared(run);

	meeting->notes[run->cpu] = run_scratch(run, trial->notes_size);
	if (!cpuset_has(run->cpus, 0))
		skip(run, "CPU 0 talks to the host, and takes no part in this test");
	for_each_bit(request, wanted_restores())
		for (unsigned int round = 0; round < trial->rounds; round++)
			one_round(run, trial, request, round);
}
