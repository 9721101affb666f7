#include "tests/migrate/host.h"

#include <stdatomic.h>
#include <string.h>

#include "arch/cpu.h"
#include "arch/timer.h"
#include "drivers/console/console.h"
#include "kernel/report.h"
#include "lib/options.h"

/* Long enough for a person to do the host's part. */
#define ANSWER_TIME (300 * SECOND)
#define POLL_TIME   MILLISECOND
#define POLLS	    (ANSWER_TIME / POLL_TIME)

static const struct {
	const char *name, *step;
} requests[REQUEST_COUNT] = {
	[REQUEST_PAUSE] = { "pause", "after a pause" },
	[REQUEST_SNAPSHOT] = { "snapshot", "after a snapshot was restored" },
	[REQUEST_LIVE] = { "live", "after live migration" },
	[REQUEST_RESET] = { "reset", "after a reset" },
};

#define RESTORES BITS(REQUEST_LIVE, REQUEST_PAUSE)

static uint64_t wanted;

static enum request request_named(const char *name, size_t length)
{
	enum request request = 0;

	while (request < REQUEST_COUNT && (strlen(requests[request].name) != length ||
					   strncmp(requests[request].name, name, length) != 0))
		request++;
	return request;
}

static const char *parse_requests(const struct option *option, const char *value)
{
	(void)option;
	do {
		size_t length = strcspn(value, ",");
		enum request request = request_named(value, length);

		if (request == REQUEST_COUNT)
			return "expected a list of pause, snapshot, live and reset";
		wanted |= BIT(request);
		value += length;
	} while (*value++);
	return NULL;
}

OPTION(.name = "migrate", .form = "pause,snapshot,live,reset", .parse = parse_requests,
       .help = "Ask the host for any of these, and test that the PMU comes through; default none");

bool restore_wanted(void)
{
	return wanted & RESTORES;
}

bool reset_wanted(void)
{
	return wanted & BIT(REQUEST_RESET);
}

/* It spins, since an emulator's clock may leap over a sleep while the host is still at work. */
static void wait_a_little(struct run *run)
{
	for (uint64_t end = clock_now() + POLL_TIME; clock_now() < end;)
		cpu_relax();
	if (run)
		run_extend(run, 0);
}

static enum answer ask(struct run *run, const char *request)
{
	/* A key that was pressed earlier is no answer. */
	for (unsigned int stale = 0; stale < KIB && console_read() >= 0; stale++)
		continue;
	report_comment("request", "%s", request);
	report_flush();

	/* By polls and not by the clock, which may jump at a restore. */
	for (uint64_t poll = 0; poll < POLLS; poll++) {
		int letter = console_read();

		if (letter == 'y' || letter == 'n')
			return letter == 'y' ? ANSWER_YES : ANSWER_NO;
		wait_a_little(run);
	}
	return ANSWER_NONE;
}

enum answer host_ask(const char *request)
{
	return ask(NULL, request);
}

struct meeting {
	atomic_uint arrived, answered;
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
	struct meeting *meeting = run_shared(run);

	return requests[meeting->request].step;
}

/* Not run_barrier(), which would let a pending interrupt in before the save. */
static enum answer meet_and_ask(struct run *run, enum request request)
{
	struct meeting *meeting = run_shared(run);
	unsigned int answered = meeting->answered;

	meeting->arrived++;
	if (run->cpu != 0) {
		for (uint64_t poll = 0; meeting->answered == answered && poll < 3 * POLLS; poll++)
			wait_a_little(run);
		return meeting->answered == answered ? ANSWER_NONE : meeting->answer;
	}
	for (uint64_t poll = 0; meeting->arrived < run->ranks && poll < POLLS; poll++)
		wait_a_little(run);
	meeting->answer =
		meeting->arrived == run->ranks ? ask(run, requests[request].name) : ANSWER_NONE;
	meeting->request = request;
	meeting->arrived = 0;
	meeting->answered++;
	return meeting->answer;
}

/* Counts stay exact this way even where CPUs count each other's work. */
static void take_turns(struct run *run, void (*step)(struct run *run, unsigned int round),
		       unsigned int round)
{
	for (unsigned int rank = 0; rank < run->ranks; rank++) {
		run_extend(run, 0);
		if (rank == run->rank)
			step(run, round);
		run_barrier(run);
	}
}

static void one_round(struct run *run, const struct trial *trial, enum request request,
		      unsigned int round)
{
	static bool host_is_silent;

	if (host_is_silent)
		skip(run, "the host does not answer; use pmutest run --migrate");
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
		skip(run, "the host declined the request '%s'", requests[request].name);
	if (answer == ANSWER_NONE) {
		host_is_silent = true;
		skip(run, "the host does not answer; use pmutest run --migrate");
	}
	take_turns(run, trial->check, round);
}

void across_restores(struct run *run, const struct trial *trial)
{
	struct meeting *meeting = run_shared(run);

	meeting->notes[run->cpu] = run_scratch(run, trial->notes_size);
	if (!cpuset_has(run->cpus, 0))
		skip(run, "CPU 0 talks to the host, and takes no part in this test");
	for_each_bit(request, wanted & RESTORES)
		for (unsigned int round = 0; round < trial->rounds; round++)
			one_round(run, trial, request, round);
}
