#include "kernel/steps/shrink.h"

#include <string.h>

#include "arch/timer.h"
#include "kernel/runner/case.h"
#include "kernel/script/interpret.h"
#include "kernel/steps/fold.h"

#define REPLAY_LIMIT 300
#define TIME_LIMIT   (2 * SECOND)
/* A count that was off by chance must not pass for the failure. */
#define CONFIRMATIONS 4
/* A script with more steps is worth another try. */
#define SHORT_SCRIPT 40
/* A long script from which nothing can go, this often in a row, will stay long. */
#define VAIN_TRY_LIMIT 100
#define SUMMARY_LIMIT  96 /* writes */
/* For a failure that comes now and then: how often it is tried, and how often the script will. */
#define RARE_TRIES   100
#define RARE_REPEATS 1000

#define NO_FAILURE "the steps do not fail when they are taken as a script"

static struct {
	struct shrinking *job;
	struct test_case *tc;
	uint64_t hash, deadline;
	unsigned int replays, vain_tries;
	bool can_interrupt; /* the whole script */
	const char *problem;
} shrinker;

/* Also lets an interrupt of the last replay arrive, so that the next one does not count it. */
static void start_afresh(struct test_case *tc)
{
	case_extend(tc, 0);
	for_each_sibling(pmu, tc->pmu)
		pmu_reset(pmu);
	if (shrinker.can_interrupt)
		case_drain(tc);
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

static bool is_masking(const struct script_step *step)
{
	return step->action == SCRIPT_MASK || step->action == SCRIPT_UNMASK;
}

static bool may_go(const struct script_step *step)
{
	return is_masking(step) || step->action == SCRIPT_WRITE || step->action == SCRIPT_RUN ||
	       step->action == SCRIPT_SLEEP || (step->action == SCRIPT_READ && !step->access.name);
}

static bool is_unused_read(const struct script_step *step)
{
	return step->action == SCRIPT_READ && !step->access.name;
}

/* Takes `shorter` in place of the script, if it expects the same and, `on_machine`, fails. */
static bool try_shorter(struct script *script, const struct script *shorter, bool on_machine)
{
	if (shorter->length == script->length)
		return false;
	shrinker.vain_tries += script->length > 2 * SHORT_SCRIPT;
	if (inputs_hash(shrinker.job->inputs, shorter) != shrinker.hash ||
	    (on_machine && !fails(shorter, SCRIPT_WAIT_BRIEFLY)))
		return false;
	shrinker.vain_tries = 0;
	memcpy(script->step, shorter->step, shorter->length * sizeof(*shorter->step));
	script->length = shorter->length;
	return true;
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
	return try_shorter(script, &shorter, on_machine);
}

static bool is_written_in(const struct script_step *first, const struct script_step *end,
			  const struct script_access *access, bool by_value)
{
	for (const struct script_step *step = first; step < end; step++)
		if (step->action == SCRIPT_WRITE && step->access.reg == access->reg &&
		    (!by_value || step->access.value == access->value))
			return true;
	return false;
}

/*
 * Before its last `tail` steps, tries the script with only the last write to each register. With
 * `by_value` it is the last of each value, for registers that set and clear bits.
 */
static bool try_summary(struct script *script, unsigned int tail, bool by_value, bool on_machine)
{
	struct script_step *const end = shrinker.job->spare[0] + script->length,
				  *first = end - tail;
	struct script shorter = *script;
	unsigned int maskings = 0;

	memcpy(first, script->step + script->length - tail, tail * sizeof(*first));
	for (const struct script_step *step = script->step + script->length - tail;
	     step-- > script->step;) {
		if (is_masking(step) ? maskings++
				     : may_go(step) && (step->action != SCRIPT_WRITE ||
							is_written_in(first, end - tail,
								      &step->access, by_value)))
			continue;
		if (end - tail - first == SUMMARY_LIMIT)
			break;
		*--first = *step;
	}
	shorter.step = first;
	shorter.length = (unsigned int)(end - first);
	return try_shorter(script, &shorter, on_machine);
}

static bool has_budget(void)
{
	return shrinker.replays < REPLAY_LIMIT && shrinker.vain_tries < VAIN_TRY_LIMIT &&
	       clock_now() < shrinker.deadline;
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

/* A long case mostly tries one setting after another, and only the last one matters. */
static void drop_history(struct script *script, bool on_machine)
{
	for (unsigned int tail = 4; 2 * tail < script->length && has_budget(); tail *= 2)
		if (try_summary(script, tail, false, on_machine) ||
		    try_summary(script, tail, true, on_machine))
			return;
}

/* Some steps can go only in pairs, such as a stop and the start after it. */
static void drop_steps(struct script *script, bool on_machine)
{
	shrinker.vain_tries = 0;
	drop_history(script, on_machine);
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

static void replace_steps(struct script *script, const struct script *other)
{
	memcpy(script->step, other->step, other->length * sizeof(*other->step));
	script->length = other->length;
}

/* A repetition runs other instructions between the steps, so the result must fail as well. */
static void fold(struct script *script)
{
	struct script folded = *script;

	folded.step = shrinker.job->spare[0];
	folded.length = fold_steps(script, folded.step);
	if (folded.length < script->length && fails_for_sure(&folded))
		replace_steps(script, &folded);
}

static const char *shrink_on_machine(struct script *script)
{
	if (!fails(script, SCRIPT_WAIT_BRIEFLY))
		return NO_FAILURE;
	shrinker.deadline = clock_now() + TIME_LIMIT;
	drop_steps(script, true);
	return fails_for_sure(script) ? NULL : "the steps fail only now and then";
}

/* One miss in so many tries may be noise, so it takes two. */
static bool fails_now_and_then(const struct script *script)
{
	uint64_t deadline = clock_now() + TIME_LIMIT / 4;
	unsigned int failures = 0;

	if (script->length > SHORT_SCRIPT)
		return false;
	for (unsigned int i = 0; i < RARE_TRIES && failures < 2 && clock_now() < deadline; i++)
		failures += fails(script, SCRIPT_WAIT_BRIEFLY);
	return failures == 2;
}

static const char *shrink(struct script *script)
{
	const struct script_step *last = &script->step[script->length - 1];
	struct script needed = *script;
	const char *problem;
	uint64_t observed;

	shrinker.hash = inputs_start(shrinker.job->inputs, shrinker.tc->pmu, script);
	shrinker.can_interrupt = inputs_can_interrupt(shrinker.job->inputs);
	if (last->action == SCRIPT_EXPECT && last->expect.name == SCRIPT_INTERRUPTS &&
	    last->expect.least && !shrinker.hash)
		return "the missing interrupt is not one that these steps cause";

	/* Most faults need no step beyond those that the expectation does. */
	needed.step = shrinker.job->spare[1];
	replace_steps(&needed, script);
	drop_steps(&needed, false);
	if (fails_for_sure(&needed)) {
		replace_steps(script, &needed);
		return NULL;
	}

	/* Others need the steps that came before, or only many tries. */
	problem = shrink_on_machine(script);
	observed = shrinker.job->observed;
	if (!problem && script->length <= SHORT_SCRIPT)
		return NULL;
	if (fails_now_and_then(&needed)) {
		replace_steps(script, &needed);
	} else if (!problem || !fails_now_and_then(script)) {
		shrinker.job->observed = observed;
		return problem;
	}
	shrinker.job->repeats = RARE_REPEATS;
	return NULL;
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
	if (shrinker.problem || shrinker.job->repeats)
		return;
	drop_unused_handler(shrinker.job->script);
	fold(shrinker.job->script);
}

const char *shrink_script(struct shrinking *shrinking, const struct test_case *start)
{
	struct test test = *start->test;
	struct test_case tc = *start;

	test.body = shrink_in_case;
	tc.test = &test;
	tc.delivery = DELIVER_NONE;
	shrinker.job = shrinking;
	shrinking->repeats = 0;
	shrinker.replays = 0;
	shrinker.problem = "as a script, the steps end in an exception or an interrupt storm";
	case_attempt(&tc, false);
	return shrinker.problem;
}
