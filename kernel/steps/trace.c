/*
 * The tracer takes the place of the operations inside the PMU's own struct pmu_io. So it also sees
 * a driver's workarounds, and tests that reach past them.
 */
#include "kernel/steps/trace.h"

#include <string.h>

#include "arch/cpu.h"
#include "kernel/runner/case.h"

static struct {
	struct pmu_io *io, untraced;
	const struct test *test;
	unsigned int cpu;
	struct case_state *state;	   /* NULL outside the test's body */
	struct trace *trace;		   /* NULL while a change is tried */
	const struct script_pmu *known;	   /* may be NULL */
	struct script_arguments arguments; /* for the next call, which makes them one step */

	const struct trace_change *change;
	uint64_t failed_check;
	/* Numbers of accesses like the changed one: in the trace before it and in all; so far. */
	uint64_t like_before, like_in_trace, like_seen;
	bool changed;
	reg_t last_written;
	uint64_t last_value;
} tracer;

/* An interrupt is counted as taken before its handler runs, and classified afterwards. */
static bool in_handler(const volatile struct pmu_irq *irq)
{
	uint64_t handled = 0;

	for (size_t i = 0; i < ARRAY_SIZE(irq->stats); i++)
		handled += irq->stats[i].claimed + irq->stats[i].late + irq->stats[i].unknown;
	return irq->taken != handled;
}

/* The register dump after a failed check is no part of the case. */
static bool is_tracing(void)
{
	return tracer.state && tracer.state->status == CASE_OK && cpu_current() == tracer.cpu;
}

/* The place is taken first, since an NMI may add steps of its own at any time. */
static struct script_step *add_step(enum script_action action)
{
	static struct script_step unrecorded;
	struct trace *trace = tracer.trace;
	struct trace_entry *entry;
	bool unmasked;

	if (!is_tracing())
		return &unrecorded;
	if (!trace) {
		/* The answer is known, and the rest of the case would only take time. */
		if (tracer.state->checks >= tracer.failed_check &&
		    !in_handler(tracer.state->tc.interrupts))
			guarded_escape();
		return &unrecorded;
	}
	entry = &trace->entry[__atomic_fetch_add(&trace->length, 1, __ATOMIC_SEQ_CST) %
			      TRACE_LIMIT];
	unmasked = irq_mask();
	irq_restore(unmasked);
	*entry = (struct trace_entry){ .step.action = action,
				       .checks = tracer.state->checks,
				       .interrupts = tracer.state->tc.interrupts->taken,
				       .in_handler = in_handler(tracer.state->tc.interrupts),
				       .masked = !unmasked };
	return &entry->step;
}

/* Whether an access is like the one that is changed. */
static bool is_like(enum script_action action, reg_t reg, uint64_t checks, bool handles)
{
	const struct trace_entry *changed = tracer.change->entry;

	return action == changed->step.action && reg == changed->step.access.reg &&
	       checks == changed->checks && handles == changed->in_handler;
}

static enum trap apply_change(enum script_action action, reg_t reg, uint64_t *value, enum trap trap)
{
	const struct trace_change *change = tracer.change;
	uint64_t place;
	bool is_equal;

	if (!change || !is_tracing())
		return trap;
	if (change->kept_bits) {
		if (action == SCRIPT_READ && reg == tracer.last_written)
			*value |= tracer.last_value & change->kept_bits;
		tracer.changed = true;
		return trap;
	}
	if (!is_like(action, reg, tracer.state->checks, in_handler(tracer.state->tc.interrupts)))
		return trap;
	place = tracer.like_seen++;
	is_equal = *value == change->entry->step.access.value;
	if (place < tracer.like_before && is_equal && change->shift) {
		*value += change->shift;
		return trap;
	}
	if (place != tracer.like_before && place < tracer.like_in_trace &&
	    !(change->of_equals && is_equal))
		return trap;
	tracer.changed = true;
	if (change->of_trap)
		return change->trap;
	*value = ((*value + change->add + change->shift) ^ change->flip) & change->mask;
	return trap;
}

static enum trap traced_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	struct script_step *step = add_step(SCRIPT_READ);
	enum trap trap = tracer.untraced.read(io, reg, value);

	step->access = (struct script_access){ reg, *value, .traps = BIT(trap),
					       .arguments = tracer.arguments };
	return apply_change(SCRIPT_READ, reg, value, trap);
}

static bool note_argument(reg_t reg, uint64_t value)
{
	const struct script_pmu *known = tracer.known;
	uint64_t n;

	if (!known || !known->calls_space || !is_tracing())
		return false;
	n = reg == known->pointer ? 0 : reg - known->first_argument;
	if (n >= SCRIPT_ARGUMENT_LIMIT)
		return false;
	tracer.arguments.value[n] = value;
	if (!n)
		tracer.arguments.first_points = reg == known->pointer;
	return true;
}

static enum trap traced_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	if (note_argument(reg, value))
		return tracer.untraced.write(io, reg, value);

	struct script_step *step = add_step(SCRIPT_WRITE);
	uint64_t unused = value;
	/* A write that is made to trap must have no effect. */
	bool is_refused = tracer.change && tracer.change->trap != TRAP_NONE;
	enum trap trap =
		is_refused ? apply_change(SCRIPT_WRITE, reg, &unused, TRAP_NONE) : TRAP_NONE;

	if (trap != TRAP_NONE)
		return trap;
	trap = tracer.untraced.write(io, reg, value);
	tracer.last_written = reg;
	tracer.last_value = value;

	step->access = (struct script_access){ reg, value, .traps = BIT(trap) };
	return is_refused ? trap : apply_change(SCRIPT_WRITE, reg, &unused, trap);
}

/* A test may make a loop of its own, which is gone by the time that the steps are printed. */
static const struct workload *lasting(const struct workload *work)
{
	static const struct workload own = { .name = "(the test's own loop)" };

	return script_workload_named(work->name) == work ? work : &own;
}

static void traced_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	struct script_step *step = add_step(SCRIPT_RUN);

	step->run.job = *job;
	step->run.job.work = lasting(job->work);
	step->run.gate = gate ? *gate : (struct gate){ 0 };
	tracer.untraced.window(io, gate, job);
}

static void traced_halt(struct pmu_io *io, const struct gate *gate)
{
	if (gate)
		add_step(SCRIPT_WRITE)->access = (struct script_access){ gate->open_reg, gate->open,
									 .traps = SCRIPT_NO_TRAP };
	add_step(SCRIPT_SLEEP);
	tracer.untraced.halt(io, gate);
}

static void stop_tracing(struct test_case *tc, void *unused)
{
	(void)unused;
	if (tracer.trace)
		tracer.trace->interrupts = tc->interrupts->taken;
	trace_abandon();
}

static void traced_body(struct test_case *tc)
{
	struct pmu_io *io = targets_io_of(tc->pmu);

	tc->test = tracer.test;
	case_defer(tc, stop_tracing, NULL);
	tracer.untraced = *io;
	tracer.io = io;
	tracer.known = script_pmu_named(tc->pmu->driver->name);
	tracer.state = case_state_of(tc);
	io->read = traced_read;
	io->write = traced_write;
	io->window = traced_window;
	io->halt = traced_halt;
	/* The runner has routed it already, but the trace must show how. */
	if (tc->delivery != DELIVER_NONE)
		pmu_route(tc->pmu, tc->delivery);
	tc->test->body(tc);
	/* The body's listeners are on its stack, which the next call would overwrite. */
	tc->interrupts->intercept = NULL;
	tc->interrupts->first = NULL;
}

static const struct case_state *attempt(const struct test_case *start)
{
	static unsigned int reruns;
	struct test traced = *start->test;
	struct test_case tc = *start;

	tracer.test = start->test;
	tracer.cpu = start->cpu;
	traced.body = traced_body;
	tc.test = &traced;
	tc.rerun = ++reruns;
	return case_attempt(&tc, false);
}

void trace_record(struct trace *trace, const struct test_case *start)
{
	const struct case_state *state;

	trace->length = 0;
	tracer.trace = trace;
	tracer.change = NULL;
	state = attempt(start);
	trace->failed = state->status == CASE_FAILED;
	trace->failure = state->failure;
	trace->checks = state->checks;
}

struct trace_effect trace_try_change(const struct trace *trace, const struct test_case *start,
				     const struct trace_change *change)
{
	struct trace_effect effect = { .observed = trace->failure.observed };
	const struct case_state *state;

	tracer.trace = NULL;
	tracer.change = change;
	tracer.changed = false;
	tracer.failed_check = trace->checks;
	tracer.like_in_trace = tracer.like_seen = 0;
	for (const struct trace_entry *entry = trace->entry; entry < trace->entry + trace->length;
	     entry++) {
		if (entry == change->entry)
			tracer.like_before = tracer.like_in_trace;
		tracer.like_in_trace += is_like(entry->step.action, entry->step.access.reg,
						entry->checks, entry->in_handler);
	}
	state = attempt(start);
	/* An access that no longer traps may save the case a check of that trap. */
	if (!tracer.changed || state->checks + change->of_trap < trace->checks)
		return effect;
	effect.passes = state->checks > trace->checks || state->status == CASE_OK;
	if (!effect.passes && state->status == CASE_FAILED &&
	    state->failure.check == trace->failure.check)
		effect.observed = state->failure.observed;
	return effect;
}

void trace_abandon(void)
{
	if (tracer.io)
		*tracer.io = tracer.untraced;
	tracer.io = NULL;
	tracer.state = NULL;
}
