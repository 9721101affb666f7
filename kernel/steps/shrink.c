#include "kernel/steps/shrink.h"

#include <string.h>

#include "arch/timer.h"
#include "kernel/runner/case.h"
#include "kernel/script/interpret.h"

#define REPLAY_LIMIT 300
#define TIME_LIMIT   (2 * SECOND)
/* A count that was off by chance must not pass for the failure. */
#define CONFIRMATIONS 2

#define NO_FAILURE "the steps do not fail when they are taken as a script"

static struct {
	struct shrinking *job;
	struct test_case *tc;
	uint64_t hash, deadline;
	unsigned int replays;
	const char *problem;
} shrinker;

/* Also lets an interrupt of the last replay arrive, so that the next one does not count it. */
static void start_afresh(struct test_case *tc)
{
	struct pmu_io *io = tc->pmu->io;
	uint64_t loops = case_skid_allowance(tc) / spin_loop.instructions;

	case_extend(tc, 0);
	for_each_sibling(pmu, tc->pmu)
		pmu_reset(pmu);
	if (inputs_can_interrupt(shrinker.job->inputs))
		io->window(io, NULL, &(struct job){ &spin_loop, loops, LEVEL_KERNEL });
}

static bool fails(const struct script *script, enum script_patience patience)
{
	struct script_miss miss;

	shrinker.replays++;
	start_afresh(shrinker.tc);
	miss = script_interpret(shrinker.tc, script, patience);
	if (miss.step != &script->step[script->length - 1])
		return false;
	shrinker.job->observed = miss.observed;
	return true;
}

static bool may_go(const struct script_step *step)
{
	return step->action == SCRIPT_WRITE || step->action == SCRIPT_RUN ||
	       step->action == SCRIPT_SLEEP || (step->action == SCRIPT_READ && !step->access.name);
}

static bool is_unused_read(const struct script_step *step)
{
	return step->action == SCRIPT_READ && !step->access.name;
}

/* Tries the script without those of its steps from `first` to before `end` that `goes` picks. */
static bool try_without(struct script *script, unsigned int first, unsigned int end,
			bool (*goes)(const struct script_step *step), bool on_machine)
{
	struct script shorter = *script;

	shorter.step = shrinker.job->spare[0];
	shorter.length = 0;
	for (unsigned int i = 0; i < script->length; i++)
		if (i < first || i >= end || !goes(&script->step[i]))
			shorter.step[shorter.length++] = script->step[i];
	if (shorter.length == script->length ||
	    inputs_hash(shrinker.job->inputs, &shorter) != shrinker.hash ||
	    (on_machine && !fails(&shorter, SCRIPT_WAIT_BRIEFLY)))
		return false;
	memcpy(script->step, shorter.step, shorter.length * sizeof(*shorter.step));
	script->length = shorter.length;
	return true;
}

static bool has_budget(void)
{
	return shrinker.replays < REPLAY_LIMIT && clock_now() < shrinker.deadline;
}

/* One pass from the start, since what the failure needs is mostly near the end. */
static bool drop_pieces(struct script *script, unsigned int size, bool on_machine)
{
	bool dropped = false;

	for (unsigned int first = 0; first < script->length - 1 && has_budget();) {
		if (try_without(script, first, MIN(first + size, script->length - 1), may_go,
				on_machine))
			dropped = true;
		else
			first += size;
	}
	return dropped;
}

/* Some steps can go only in pairs, such as a stop and the start after it. */
static void drop_steps(struct script *script, bool on_machine)
{
	try_without(script, 0, script->length - 1, is_unused_read, on_machine);
	for (unsigned int size = script->length / 2; size > 2; size = MIN(size, script->length) / 2)
		drop_pieces(script, size, on_machine);
	for (bool again = true; again;) {
		again = drop_pieces(script, 2, on_machine);
		again |= drop_pieces(script, 1, on_machine);
	}
}

static bool fails_for_sure(const struct script *script)
{
	for (unsigned int i = 0; i < CONFIRMATIONS; i++)
		if (!fails(script, i ? SCRIPT_WAIT_BRIEFLY : SCRIPT_WAIT_FULLY))
			return false;
	return true;
}

/* Most faults need no step beyond those that the expectation does, and then one replay shows it. */
static bool try_needed_steps_alone(struct script *script)
{
	struct script needed = *script;

	needed.step = memcpy(shrinker.job->spare[1], script->step,
			     script->length * sizeof(*script->step));
	drop_steps(&needed, false);
	if (!fails_for_sure(&needed))
		return false;
	memcpy(script->step, needed.step, needed.length * sizeof(*needed.step));
	script->length = needed.length;
	return true;
}

static const char *shrink(struct script *script)
{
	const struct script_step *last = &script->step[script->length - 1];

	shrinker.hash = inputs_start(shrinker.job->inputs, shrinker.tc->pmu, script);
	if (last->action == SCRIPT_EXPECT && last->expect.name == SCRIPT_INTERRUPTS &&
	    last->expect.least && !shrinker.hash)
		return "the missing interrupt is not one that these steps cause";
	if (try_needed_steps_alone(script))
		return NULL;
	if (!fails(script, SCRIPT_WAIT_BRIEFLY))
		return NO_FAILURE;
	shrinker.deadline = clock_now() + TIME_LIMIT;
	drop_steps(script, true);
	return fails_for_sure(script) ? NULL : "the steps fail only now and then";
}

/* The handler stays if a healthy PMU could interrupt, or if the fault makes this one do so. */
static void drop_unused_handler(struct script *script)
{
	struct script plain = *script;

	plain.has_handler = false;
	plain.handler_length = 0;
	inputs_hash(shrinker.job->inputs, script);
	if (script->has_handler && !inputs_can_interrupt(shrinker.job->inputs) &&
	    fails(&plain, SCRIPT_WAIT_BRIEFLY))
		*script = plain;
}

static void shrink_in_case(struct test_case *tc)
{
	shrinker.tc = tc;
	shrinker.deadline = clock_now() + TIME_LIMIT;
	shrinker.problem = shrink(shrinker.job->script);
	if (!shrinker.problem)
		drop_unused_handler(shrinker.job->script);
}

const char *shrink_script(struct shrinking *shrinking, const struct test_case *start)
{
	struct test test = *start->test;
	struct test_case tc = *start;

	test.body = shrink_in_case;
	tc.test = &test;
	tc.delivery = DELIVER_NONE;
	shrinker.job = shrinking;
	shrinker.replays = 0;
	shrinker.problem = "as a script, the steps end in an exception or an interrupt storm";
	case_attempt(&tc, false);
	return shrinker.problem;
}
