#include "kernel/steps/convert.h"

#include "kernel/script/interpret.h"

/* A write this near to the wrap reads better as a negative number. */
#define NEAR_THE_WRAP BIT(24)
/* A test's wait for an interrupt, as opposed to a pause. */
#define LOOPS_OF_A_WAIT 4
/* For an extra interrupt to arrive. */
#define SKID_LOOPS 5000

static struct script_step step_of(const struct script *script, const struct trace_entry *entry,
				  struct pmu *pmu)
{
	struct script_step step = entry->step;
	struct script_access *access = &step.access;
	const struct script_register *known;
	unsigned int n;

	if (!script_is_access(&step))
		return step;
	access->reg = script_register_for(script->pmu, targets_io_of(pmu), access->reg);
	known = script_register_at(script->pmu, access->reg);
	if (known && known->bits)
		access->value &= known->bits;
	n = step.action == SCRIPT_WRITE ? script_counter_at(pmu, access->reg, NULL) : NO_COUNTER;
	if (n != NO_COUNTER && pmu->counter[n].mask - access->value < NEAR_THE_WRAP) {
		access->value |= ~pmu->counter[n].mask;
		access->negative = true;
	}
	return step;
}

/* A handler stops all counters and starts them again, with values that fit only that moment. */
static bool is_undone(const struct trace_entry *first, const struct trace_entry *end, reg_t reg)
{
	const struct trace_entry *read = NULL, *write = NULL;

	for (const struct trace_entry *entry = first; entry < end; entry++) {
		if (!script_is_access(&entry->step) || entry->step.access.reg != reg)
			continue;
		if (entry->step.action == SCRIPT_WRITE)
			write = entry;
		else if (!read && !write)
			read = entry;
	}
	return read && write && write->step.access.value == read->step.access.value;
}

static bool is_control(const struct pmu *pmu, reg_t reg)
{
	for (unsigned int i = 0; i < pmu->register_count; i++)
		if (pmu->desc[i].reg == reg)
			return pmu->desc[i].role == ROLE_CONTROL;
	return false;
}

static bool has_effect(const struct script *script, const struct script_step *step)
{
	const struct script_register *known = script_register_at(script->pmu, step->access.reg);

	return step->action == SCRIPT_WRITE ||
	       (step->action == SCRIPT_READ && script_is_call(script->pmu, step->access.reg) &&
		!(known && known->read_only));
}

/* The script's handler repeats the writes of the last interrupt that did any work. */
static const char *convert_handler(struct script *script, const struct tie *tie,
				   const struct trace_entry *from, const struct trace_entry *end,
				   struct pmu *pmu)
{
	const struct trace_entry *first;

	while (end > from && !end[-1].in_handler)
		end--;
	for (first = end;
	     first > from && first[-1].in_handler && first[-1].interrupts == end[-1].interrupts;)
		first--;
	for (const struct trace_entry *entry = first; entry < end; entry++) {
		struct script_step step = step_of(script, entry, pmu);
		reg_t reg = entry->step.access.reg;

		if (entry == tie->entry)
			step.access.name = 'a';
		else if (!has_effect(script, &step) ||
			 (is_control(pmu, reg) && is_undone(first, end, reg)))
			continue;
		if (script->handler_length == SCRIPT_HANDLER_LIMIT ||
		    step.access.traps != SCRIPT_NO_TRAP || script_check_step(script->pmu, &step))
			return "the interrupt handler does what a script's cannot";
		script->handler[script->handler_length++] = step;
	}
	return NULL;
}

static bool handler_writes_count(const struct script *script, struct pmu *pmu)
{
	for (unsigned int i = 0; i < script->handler_length; i++)
		if (script_counter_at(pmu, script->handler[i].access.reg, NULL) != NO_COUNTER)
			return true;
	return false;
}

/*
 * An interrupt that found no work wrote nothing of use, so the search goes back to one that did. If
 * no interrupt came at all, the usual handler will do.
 */
static const char *choose_handler(struct script *script, const struct trace *trace,
				  const struct tie *tie, struct pmu *pmu)
{
	const struct trace_entry *from = tie->from ? tie->from : trace->entry;
	const struct trace_entry *last = tie->until ? tie->until : trace->entry + trace->length;
	const struct trace_entry *end = last;
	const char *problem;

	script->has_handler = trace->interrupts != from->interrupts;
	for (; end > from && !(tie->from && tie->entry); end--) {
		if (!end[-1].in_handler ||
		    (end < last && end->in_handler && end->interrupts == end[-1].interrupts))
			continue;
		script->handler_length = 0;
		problem = convert_handler(script, tie, from, end, pmu);
		if (problem || handler_writes_count(script, pmu))
			return problem;
	}
	script->handler_length = 0;
	return convert_handler(script, tie, from, last, pmu);
}

/* Joins a wait's many loops and sleeps into one of each. */
static bool joins(struct script *script, const struct trace_entry *entry,
		  const struct trace_entry *before)
{
	struct script_step *last = &script->step[script->length - 1];

	if (!tie_is_waiting(entry) || !tie_is_waiting(before) || last->action != entry->step.action)
		return false;
	if (last->action == SCRIPT_RUN)
		last->run.job.loops += entry->step.run.job.loops;
	return true;
}

/* The steps that the script needs: up to the tied access, or up to the final wait. */
static const struct trace_entry *end_of_steps(const struct trace *trace, const struct tie *tie,
					      bool *may_wait)
{
	const struct trace_entry *end = trace->entry + trace->length, *wait = end;
	bool sleeps = false;

	if (tie->entry)
		return tie->entry + 1;
	if (tie->until)
		return tie->until;
	for (; wait > tie->from + 1 && tie_is_waiting(wait - 1); wait--)
		sleeps |= wait[-1].step.action == SCRIPT_SLEEP;
	if (!tie->expect.least || end - wait < LOOPS_OF_A_WAIT)
		return end;
	/* A sleep ends with a timer's interrupt, which may bring the late one along. */
	*may_wait = sleeps;
	return sleeps ? wait : end;
}

static void add_ending(struct script *script, const struct tie *tie, bool may_wait)
{
	struct script_step expect = { SCRIPT_EXPECT, .expect = tie->expect };
	struct script_access *last = &script->step[script->length - 1].access;

	if (tie->kind == TIE_TRAP) {
		last->traps = tie->traps;
		return;
	}
	if (tie->entry && tie->from) {
		expect.expect.name = 'a';
		script->step[script->length++] =
			(struct script_step){ SCRIPT_WAIT, .number = tie->entry->interrupts -
								     tie->from->interrupts };
	} else if (tie->entry) {
		last->name = expect.expect.name = tie->other ? 'b' : 'a';
		expect.expect.other = tie->other ? 'a' : 0;
	} else {
		expect.expect.name = SCRIPT_INTERRUPTS;
		if (tie->until)
			script->step[script->length++] = (struct script_step){
				SCRIPT_RUN, .run.job = { &spin_loop, SKID_LOOPS, LEVEL_KERNEL }
			};
		else if (tie->expect.least && may_wait)
			script->step[script->length++] =
				(struct script_step){ SCRIPT_WAIT, .number = tie->expect.least };
	}
	script->step[script->length++] = expect;
}

static bool is_read_in(const struct script_step *step, enum space space)
{
	return step->action == SCRIPT_READ && field_get(REG_SPACE, step->access.reg) == space;
}

/* Drivers mask interrupts around single accesses, which makes no difference to a script. */
static bool masking_matters(const struct trace_entry *first, const struct trace_entry *end,
			    const struct tie *tie)
{
	for (const struct trace_entry *entry = first; entry < end && entry->masked; entry++)
		if (entry == tie->entry || entry->step.action == SCRIPT_RUN)
			return true;
	return false;
}

static void set_masked(struct script *script, bool *masked, bool wanted)
{
	if (*masked != wanted)
		script->step[script->length++] =
			(struct script_step){ .action = wanted ? SCRIPT_MASK : SCRIPT_UNMASK };
	*masked = wanted;
}

/* Whether the script does the same without an access that it may not make. */
static bool can_be_left_out(const struct script *script, const struct script_step *step)
{
	return script_is_access(step) && !is_read_in(step, script->pmu->calls_space) &&
	       (step->action == SCRIPT_READ || step->access.traps != SCRIPT_NO_TRAP ||
		step->access.reg == script->pmu->opened);
}

const char *convert_trace(struct script *script, const struct trace *trace, const struct tie *tie,
			  struct pmu *pmu)
{
	bool may_wait = true, masked = false;
	const struct trace_entry *end = end_of_steps(trace, tie, &may_wait), *before = NULL;
	const char *problem;

	*script = (struct script){ .pmu = script->pmu, .step = script->step };
	for (const struct trace_entry *entry = trace->entry; entry < end; entry++) {
		if (entry->in_handler)
			continue;

		struct script_step step = step_of(script, entry, pmu);
		bool is_tied = entry == tie->entry || entry == tie->other;

		/* A test polls the interrupt controller, which does not change the PMU. */
		if (is_read_in(&step, SPACE_LINE) && !is_tied)
			continue;
		if (script_is_access(&step) && step.access.traps != SCRIPT_NO_TRAP &&
		    script_role_of(script->pmu, step.access.reg) == SCRIPT_FOREIGN)
			continue;
		if (script_check_step(script->pmu, &step)) {
			if (is_tied || !can_be_left_out(script, &step))
				return "the case uses a register, value or loop that scripts may not";
			continue;
		}
		if (script->length >= TRACE_LIMIT)
			return "the case takes more than the 8192 steps that a trace holds";
		/* A sleep takes interrupts either way. */
		if (step.action != SCRIPT_SLEEP)
			set_masked(script, &masked,
				   entry->masked && (masked || masking_matters(entry, end, tie)));
		if (entry == tie->from)
			script->step[script->length++] =
				(struct script_step){ .action = SCRIPT_RECOUNT };
		if (entry == tie->other)
			step.access.name = 'a';
		if (!before || !joins(script, entry, before))
			script->step[script->length++] = step;
		before = entry;
	}
	if (!before)
		return "the case takes no step of its own";
	/* The test unmasked before it waited, or before the handler that made the tied read. */
	if (tie->entry ? tie->entry->in_handler
		       : tie->expect.least && !(end < trace->entry + trace->length && end->masked))
		set_masked(script, &masked, false);
	add_ending(script, tie, may_wait);
	for (unsigned int i = 0; i < script->length; i++)
		script->step[i].line = i;
	problem = tie->kind == TIE_TRAP ? NULL : choose_handler(script, trace, tie, pmu);
	/* Only x86's interrupts are edges. A level that no handler lowers is a storm. */
	if (!problem && script->has_handler && !script->handler_length && !(pmu->caps & CAN_NMI))
		return "the interrupt handler does not do the same each time";
	return problem;
}
