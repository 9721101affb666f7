#include "tests/portable/event/findings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "arch/timer.h"
#include "kernel/cpus.h"
#include "kernel/report/report.h"
#include "kernel/runner/observer.h"
#include "lib/fatal.h"
#include "lib/memory.h"
#include "lib/options.h"

#define CODE_LIMIT     16
#define WORKLOAD_LIMIT 8
#define HEARTBEAT      (2 * SECOND)

struct event_list events_under_test;
const struct workload *event_workloads[WORKLOAD_LIMIT + 1] = {
	&spin_loop, &branch_loop, &memory_loop, &mispredict_loop, &cache_miss_loop,
};

/* By target. */
static struct target_findings {
	struct event_findings *event;
	unsigned int first_cpu[EVENT_KIND_LIMIT], kinds;
} * findings;

static uint64_t codes[CODE_LIMIT];
static unsigned int code_count;
static bool any_cpu;

static const char *parse_codes(const struct option *option, const char *value)
{
	(void)option;
	do {
		size_t length = strcspn(value, ",");

		if (code_count == CODE_LIMIT)
			return "at most 16 events can be named; an event list takes more";
		if (!parse_number(value, length, &codes[code_count]))
			return "expected numbers such as 0x01c4; the host command takes event names";
		code_count++;
		value += length;
	} while (*value++);
	return NULL;
}

OPTION(.name = "event", .form = "CODE,...", .parse = parse_codes,
       .help = "Also test these raw events: the event, unit mask and modifier bits of the select "
	       "register, in place. Default: none");
OPTION(.name = "any-cpu", .parse = option_flag, .store = &any_cpu,
       .help = "Test an event list although it is for another CPU, whose codes may hang this one. "
	       "By default such a list is refused");

bool events_were_given(void)
{
	return code_count || attachment_find(ATTACHMENT_EVENTS);
}

/* No code can hang a model, so it takes any list. */
static bool list_fits(const struct target *target, unsigned int cpu)
{
	return any_cpu || target->kind != TARGET_NATIVE || !attachment_find(ATTACHMENT_EVENTS) ||
	       event_list_is_for(&events_under_test, cpus_identity(cpu)->name);
}

static void refuse_foreign_list(const struct target *target)
{
	static char cause[400];
	const struct event_list *list = &events_under_test;

	for_each_cpu(cpu, &target->cpus)
		if (list_fits(target, cpu))
			return;
	snprintf(
		cause, sizeof(cause),
		"the event list is for %s%s, and this is %s; foreign codes may hang a CPU, so give "
		"any-cpu to run it all the same",
		list->cpus ? list->cpu[0] : "no stated CPU", list->cpus > 1 ? " and others" : "",
		cpus_identity(cpuset_next(&target->cpus, 0))->name);
	fatal(cause);
}

static void add_workload_with(enum workload_trait trait)
{
	unsigned int free = 0;

	while (event_workloads[free])
		free++;
	for_each_registered(work, workloads) {
		if ((work->traits & trait) && !(work->traits & WORK_KERNEL_ONLY) &&
		    workload_available(work)) {
			event_workloads[free] = work;
			return;
		}
	}
}

static void prepare(void)
{
	static char names[CODE_LIMIT][sizeof("0x") + 16];
	struct event_list *list = &events_under_test;
	const char *error;

	if (!events_were_given())
		return;
	error = event_list_parse(list, attachment_find(ATTACHMENT_EVENTS), code_count);
	if (error)
		fatal(error);
	for (unsigned int i = 0; i < code_count; i++) {
		snprintf(names[i], sizeof(names[i]), "0x%" PRIx64, codes[i]);
		list->event[list->events++] =
			(struct listed_event){ names[i], codes[i], .limits_unknown = true };
	}
	add_workload_with(WORK_DIVIDES);
	add_workload_with(WORK_LOCKED);
	add_workload_with(WORK_FLOATING_POINT);
	findings = memory_alloc(target_count * sizeof(*findings), 1, ANY_DOMAIN);
	for_each_target(target) {
		if (!target->driver || !target->selected || !cpuset_count(&target->cpus))
			continue;
		refuse_foreign_list(target);
		findings[target - targets].event =
			memory_alloc(list->events * sizeof(struct event_findings), 1, ANY_DOMAIN);
	}
}

static const struct target *target_of(const struct test_case *tc)
{
	const struct target *target = targets;

	while (target->pmu[tc->cpu] != tc->pmu)
		target++;
	return target;
}

struct event_findings *event_findings_of(struct test_case *tc)
{
	if (!list_fits(target_of(tc), tc->cpu))
		case_skip(tc, "the event list is for another kind of core");
	return findings[target_of(tc) - targets].event;
}

unsigned int event_kind_of(struct test_case *tc)
{
	const struct target *target = target_of(tc);
	struct target_findings *own = &findings[target - targets];

	for (unsigned int kind = 0; kind < own->kinds; kind++) {
		unsigned int cpu = own->first_cpu[kind];

		if (cpus_identity(cpu)->core_type == cpus_identity(tc->cpu)->core_type &&
		    target->pmu[cpu]->present == tc->pmu->present)
			return kind;
	}
	if (own->kinds == EVENT_KIND_LIMIT)
		case_skip(tc, "events are tested on at most %u kinds of core", EVENT_KIND_LIMIT);
	own->first_cpu[own->kinds] = tc->cpu;
	return own->kinds++;
}

static struct {
	const struct test_case *tc;
	unsigned int done;
	uint64_t shown_at;
} progress;

static void print_progress(void)
{
	report_comment("heartbeat", "%s: CPU %u has done %u of %u events", progress.tc->test->name,
		       progress.tc->cpu, progress.done, events_under_test.events);
	report_flush();
}

void event_show_progress(struct test_case *tc, unsigned int done)
{
	if (!progress.tc)
		progress.shown_at = clock_now();
	progress.tc = tc;
	progress.done = done;
	if (clock_now() - progress.shown_at < HEARTBEAT)
		return;
	progress.shown_at = clock_now();
	cpus_call_on_boot_cpu(print_progress);
}

static void describe_moves(const struct event_findings *found, char *text, size_t size)
{
	const char *separator = "moved by ";

	if (found->moved_by == low_bits(bit_length(found->moved_by)) &&
	    !event_workloads[bit_length(found->moved_by)]) {
		report_append(text, size, "moved by every workload");
	} else {
		for_each_bit(n, found->moved_by) {
			report_append(text, size, "%s%s", separator, event_workloads[n]->name);
			separator = ", ";
		}
	}
	report_append(text, size, "; %" PRIu64 " in %u iterations of %s, %s; %s", found->count,
		      EVENT_LOOPS, found->work->name,
		      found->varies ? "which varies" : "which repeats",
		      found->sampled	? "can be sampled"
		      : found->too_rare ? "too rare to sample"
					: "sampling was not tried");
}

static void report_event(const struct target *target, const char *name,
			 const struct event_findings *found)
{
	char text[600] = "";

	if (found->fault)
		report_append(text, sizeof(text), "faulty: CPU %u, counter %u: %s",
			      found->fault_cpu, found->fault_counter, found->fault);
	else if (!found->tried)
		report_append(text, sizeof(text), "untested: %s",
			      found->not_tried ? found->not_tried : "no test ran it");
	else if (!found->moved)
		report_append(text, sizeof(text), "silent: no workload moved it");
	else if (!found->moved_by)
		report_append(text, sizeof(text), "noisy: it moved in single runs, by chance");
	else {
		report_append(text, sizeof(text), "%s: ", found->varies ? "noisy" : "exact");
		describe_moves(found, text, sizeof(text));
	}
	report_comment("event", "%s: %s: %s", target->name, name, text);
}

/* A PMU that takes none of the codes, such as `soft`, gets no lines. */
static bool took_any(const struct target_findings *own)
{
	for (unsigned int i = 0; own->event && i < events_under_test.events; i++)
		if (own->event[i].tried || own->event[i].fault)
			return true;
	return false;
}

static void report_events(void)
{
	for_each_target(target) {
		if (!findings || !took_any(&findings[target - targets]))
			continue;
		for (unsigned int i = 0; i < events_under_test.events; i++)
			report_event(target, events_under_test.event[i].name,
				     &findings[target - targets].event[i]);
	}
}

OBSERVER(.header = prepare, .summary = report_events);
