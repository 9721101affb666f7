/* After a failure, prints the register steps that lead to it: as a script, if one can say them. */
#include <inttypes.h>
#include <string.h>

#include "kernel/alarm.h"
#include "kernel/cpus.h"
#include "kernel/report/report.h"
#include "kernel/runner/cpu_job.h"
#include "kernel/runner/observer.h"
#include "kernel/script/attached.h"
#include "kernel/script/format.h"
#include "kernel/steps/bound.h"
#include "kernel/steps/convert.h"
#include "kernel/steps/shrink.h"
#include "lib/memory.h"
#include "lib/options.h"

/* A case that passes is run again 3 times, and more often if it is short. */
#define LEAST_RERUNS	   3
#define MOST_RERUNS	   50
#define RERUN_TIME	   (SECOND / 4)
#define PRINTED_STEP_LIMIT 200
#define LAST_STEPS	   12
/* The steps of later failures may take as long as the run itself so far, and this much more. */
#define SPARE_TIME (SECOND / 2)

enum { STEPS_AUTO, STEPS_ALL, STEPS_OFF };
static unsigned int choice;

OPTION(.name = "steps", .form = "auto|all|off", .parse = option_choice, .store = &choice,
       .help = "Which failures get their register steps printed. auto leaves out known failures, "
	       "those that follow another, and any that would double the run's time. Default: auto");

/* All CPUs share it, since one failure is traced at a time. */
struct explanation {
	const struct test_case *start;
	const char *check; /* that failed */
	struct trace trace;
	struct script script;
	struct shrinking shrinking;
	const char *problem; /* why there is no script */
};

static struct explanation *create_explanation(void)
{
	struct room {
		struct explanation explanation;
		struct trace_entry trace[TRACE_LIMIT];
		struct script_step steps[3][CONVERTED_LIMIT];
	} *room = memory_try_alloc(sizeof(*room), 1, ANY_DOMAIN);
	struct inputs *inputs = room ? inputs_create() : NULL;

	if (!inputs)
		return NULL;
	room->explanation.trace.entry = room->trace;
	room->explanation.script.step = room->steps[0];
	room->explanation.shrinking = (struct shrinking){ &room->explanation.script,
							  { room->steps[1], room->steps[2] },
							  .inputs = inputs };
	return &room->explanation;
}

static bool fails_again(struct explanation *explanation)
{
	struct trace *trace = &explanation->trace;
	uint64_t deadline = clock_now() + RERUN_TIME;

	for (unsigned int i = 0; i < LEAST_RERUNS || (i < MOST_RERUNS && clock_now() < deadline);
	     i++) {
		trace_record(trace, explanation->start);
		if (trace->failed && !strcmp(trace->failure.check, explanation->check))
			return true;
	}
	return false;
}

static const char *make_script(struct explanation *explanation)
{
	const struct trace *trace = &explanation->trace;
	const struct test_case *start = explanation->start;
	struct script *script = &explanation->script;
	const char *problem;
	struct tie tie;

	if (!fails_again(explanation))
		return "the failure did not come again when the case was traced";
	if (!script->pmu)
		return "scripts do not know this PMU's registers";
	if (trace->length > TRACE_LIMIT)
		return "the case takes more than the 8192 steps that a trace holds";
	tie = tie_failure(trace, start);
	if (tie.kind == TIE_NONE)
		tie = bound_failure(trace, start);
	if (tie.kind == TIE_NONE)
		return "the check is not of one read, two reads, a trap or a number of interrupts";
	problem = convert_trace(script, trace, &tie, start->pmu);
	if (!problem)
		problem = shrink_script(&explanation->shrinking, start);
	if (!problem && script->length > PRINTED_STEP_LIMIT)
		problem = "the failure needs more than 200 steps";
	return problem;
}

static void explain_here(void *context)
{
	struct explanation *explanation = context;

	explanation->problem = make_script(explanation);
	alarm_cancel(ALARM_WATCHDOG);
}

/* Printing. */

static const char *trap_name(const struct script_pmu *pmu, enum trap trap)
{
	if (trap == TRAP_NONE)
		return "no trap";
	return script_trap_name(pmu, trap) ? script_trap_name(pmu, trap) : "another trap";
}

static void print_script(const char *test, const struct shrinking *shrinking)
{
	const struct script *script = shrinking->script;
	const uint64_t observed = shrinking->observed;
	const struct script_step *last = &script->step[script->length - 1];
	char text[SCRIPT_LINE_LIMIT];

	report_comment("step", "%s: pmutest script 1", test);
	report_comment("step", "%s: pmu %s", test, script->pmu->name);
	if (script->has_handler) {
		report_comment("step", "%s: on interrupt", test);
		for (unsigned int i = 0; i < script->handler_length; i++)
			report_comment("step", "%s: %s", test,
				       script_format_step(script->pmu, &script->handler[i], text));
		report_comment("step", "%s: end", test);
	}
	if (shrinking->repeats) {
		report_comment("step", "%s: repeat %u", test, shrinking->repeats);
		report_comment("step", "%s: reset pmu", test);
	}
	for (const struct script_step *step = script->step; step < last; step++)
		report_comment("step", "%s: %s", test, script_format_step(script->pmu, step, text));
	script_format_step(script->pmu, last, text);
	if (script_is_access(last))
		report_comment("step", "%s: %s # observed: %s", test, text,
			       trap_name(script->pmu, observed));
	else if (script_expects_bits(&last->expect) || observed > UINT32_MAX)
		report_comment("step", "%s: %s # observed: 0x%" PRIx64, test, text, observed);
	else
		report_comment("step", "%s: %s # observed: %" PRIu64, test, text, observed);
	if (shrinking->repeats)
		report_comment("step", "%s: end # it fails only now and then", test);
}

static void print_last_steps(const char *test, const struct explanation *explanation)
{
	const struct trace *trace = &explanation->trace;
	char text[SCRIPT_LINE_LIMIT];

	if (trace->length)
		report_comment("step", "%s: # the last of its %" PRIu64 " steps were:", test,
			       trace->length);
	for (uint64_t i = trace->length - MIN(trace->length, LAST_STEPS); i < trace->length; i++) {
		const struct trace_entry *entry = &trace->entry[i % TRACE_LIMIT];

		script_format_step(explanation->script.pmu, &entry->step, text);
		if (entry->step.action == SCRIPT_READ && trace_trap_of(entry) == TRAP_NONE)
			report_append(text, sizeof(text), ": 0x%" PRIx64, entry->step.access.value);
		report_comment("step", "%s: # %s%s", test,
			       entry->in_handler ? "in the handler, " : "", text);
	}
}

static void print_no_script(const char *test, const char *reason)
{
	report_comment("step", "%s: # no script: %s", test, reason);
}

/* Choosing. */

static const char *why_not_traced(const struct test_result *result, uint64_t time_spent)
{
	if (result->failures.shown->comparison == SHOW_NOTHING)
		return "a case that ends in an exception, a hang or a storm is not run again";
	if (result->test->scope == SCOPE_TOGETHER)
		return "the case needs all CPUs at once, and a script runs on one";
	if (choice == STEPS_AUTO && time_spent > clock_now() - time_spent + SPARE_TIME)
		return "earlier failures took the time for steps; run it alone, or give steps=all";
	return NULL;
}

static bool wants_steps(const struct test_result *result)
{
	enum target_kind kind = result->target->kind;

	if (!result->failures.shown || choice == STEPS_OFF || script_attached() ||
	    (kind != TARGET_NATIVE && kind != TARGET_MODEL))
		return false;
	return choice == STEPS_ALL || (result->is_new_failure && !result->follows);
}

static void explain(const struct test_result *result)
{
	static struct explanation *explanation;
	struct cpuset cpus = { 0 }, lost = { 0 };

	if (!explanation)
		explanation = create_explanation();
	if (!explanation) {
		print_no_script(result->name, "there is no memory for a trace");
		return;
	}
	explanation->start = &cpu_job_result(result->failures.cpu)->failed_case;
	explanation->check = result->failures.shown->check;
	explanation->script.pmu = script_pmu_named(result->target->driver->name);
	/* If the machine dies in the second run, the log must already hold the failure. */
	report_flush();
	cpuset_add(&cpus, result->failures.cpu);
	cpus_run(&cpus, explain_here, explanation, &lost);
	if (cpuset_count(&lost)) {
		trace_abandon();
		explanation->problem = "the CPU was lost when the case ran again";
	}
	if (!explanation->problem) {
		print_script(result->name, &explanation->shrinking);
		return;
	}
	print_no_script(result->name, explanation->problem);
	print_last_steps(result->name, explanation);
}

static void test_ended(const struct test_result *result)
{
	static uint64_t time_spent;
	uint64_t began;
	const char *reason;

	if (!wants_steps(result))
		return;
	began = clock_now();
	reason = why_not_traced(result, time_spent);
	if (reason)
		print_no_script(result->name, reason);
	else
		explain(result);
	time_spent += clock_now() - began;
}

OBSERVER(.test_ended = test_ended);
