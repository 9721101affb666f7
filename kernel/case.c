#include "kernel/case.h"

#include <stdio.h>
#include <string.h>

#include "kernel/alarm.h"
#include "kernel/barrier.h"
#include "kernel/cpus.h"
#include "kernel/main.h"
#include "lib/fatal.h"
#include "lib/memory.h"

/* No healthy case takes more, unless it says so through run_extend(). */
#define INTERRUPT_LIMIT 20000
#define RETRY_LIMIT	4
#define RENEWAL_LIMIT	100
/* Instructions. rr has seen skid of this order on AMD and Arm cores. */
#define LEAST_SKID_ALLOWANCE 20000
#define MOST_SKID_ALLOWANCE  2000000

struct worker {
	struct case_state state;
	struct outcome outcome;
	struct tally nmis;
	bool in_case;
};

static struct worker *workers[CPU_LIMIT];
static void (*on_provoked_fault)(const struct frame *frame);

struct outcome *outcome_of(unsigned int cpu)
{
	return &workers[cpu]->outcome;
}

struct tally cases_nmis(unsigned int cpu)
{
	struct tally sum = workers[cpu]->nmis, now = dispatch_of(cpu)->tally[1];

	return (struct tally){ sum.claimed + now.claimed, sum.late + now.late,
			       sum.unknown + now.unknown };
}

static void open_books(struct worker *worker, struct pmu *pmu, uint64_t limit)
{
	worker->nmis = cases_nmis(cpu_current());
	dispatch_attach(pmu, limit);
}

void case_fail(struct run *run, const char *check, enum comparison comparison,
	       const struct frame *frame)
{
	struct case_state *state = case_of(run);
	struct failure *failure = &state->failure;

	irq_mask();
	/* Trouble while cleaning up does not replace the failure that came first. */
	if (state->ending == ENDING_FAILED)
		guarded_escape();
	state->ending = ENDING_FAILED;
	failure->check = check;
	failure->comparison = comparison;
	failure->counter = run->counter;
	failure->event = run->event;
	failure->delivery = run->delivery;
	if (frame) {
		failure->erratum = ERRATUM_NONE;
		failure->cpu_register_count += frame_registers(
			frame, failure->cpu_registers + failure->cpu_register_count);
	}
	if (run->pmu)
		pmu_dump(run->pmu, run->counter == NO_COUNTER ? run->pmu->present : BIT(run->counter),
			 &failure->registers);
	guarded_escape();
}

static struct run *current_run(void)
{
	struct worker *worker = workers[cpu_current()];

	return worker && worker->in_case && guarded_call_active() ? &worker->state.run : NULL;
}

static void on_hang(const struct frame *frame)
{
	if (current_run())
		case_fail(current_run(), "the test hung, and the watchdog ended it", SHOW_NOTHING,
			  frame);
}

static void on_storm(const struct frame *frame)
{
	if (current_run())
		case_fail(current_run(), "interrupts stormed, and their source was masked",
			  SHOW_NOTHING, frame);
}

static void on_fault(const struct frame *frame, const struct fault *fault)
{
	static char cause[160];
	struct run *run = current_run();

	if (fault->is_page_fault && fault->address == PAGE_FAULT_PROVOKED_AT) {
		if (on_provoked_fault)
			on_provoked_fault(frame);
		return;
	}
	if (run && case_of(run)->ending != ENDING_FAILED) {
		struct failure *failure = &case_of(run)->failure;

		failure->cpu_registers[0] = (struct named_value){ "fault_code", fault->code };
		failure->cpu_registers[1] = (struct named_value){ "fault_address", fault->address };
		failure->cpu_register_count = 2;
	}
	if (run)
		case_fail(run, fault->name, SHOW_NOTHING, frame);
	/* The run is over, so it no longer matters whose stdio this is. */
	snprintf(cause, sizeof(cause), "%s outside any test, on CPU %u at kernel_main%+lld", fault->name,
		 cpu_current(), (long long)(frame->pc - (uintptr_t)kernel_main));
	fatal(cause);
}

void provoked_fault_set_hook(void (*hook)(const struct frame *frame))
{
	on_provoked_fault = hook;
}

void cases_init(void)
{
	fault_set_hook(on_fault);
}

void cases_init_cpu(void *unused)
{
	unsigned int cpu = cpu_current();
	uint32_t domain = machine.cpu[cpu].domain;

	(void)unused;
	dispatch_init(on_storm);
	workers[cpu] = memory_alloc(sizeof(struct worker), 1, domain);
	workers[cpu]->state.scratch = memory_alloc(SCRATCH_SIZE, PAGE_SIZE, domain);
}

static void set_watchdog(struct run *run)
{
	case_of(run)->watched_since = clock_now();
	cpus_show_progress();
	alarm_set(ALARM_WATCHDOG, watchdog_period(), on_hang);
}

void run_extend(struct run *run, uint64_t interrupts)
{
	run->interrupts->limit = run->interrupts->taken + MAX(interrupts, INTERRUPT_LIMIT);
	case_of(run)->renewals = 0;
	set_watchdog(run);
}

void case_show_life(struct run *run)
{
	struct case_state *state = case_of(run);

	if (clock_now() - state->watched_since > watchdog_period() / 4 &&
	    state->renewals++ < RENEWAL_LIMIT)
		set_watchdog(run);
}

uint64_t skid_allowance(const struct run *run)
{
	return MIN(MAX(4 * run->pmu->longest_skid, LEAST_SKID_ALLOWANCE), MOST_SKID_ALLOWANCE);
}

static inline __attribute__((always_inline)) void stop_dispatch(struct run *run)
{
	run->interrupts->draining = true;
	run->interrupts->intercept = NULL;
	run->interrupts->first = NULL;
}

static void enter(void *context)
{
	struct run *run = context;

	if (run->delivery != DELIVER_NONE && !pmu_route(run->pmu, run->delivery))
		skip(run, "the overflow interrupt cannot be routed");
	irq_restore(true);
	run->test->body(run);
	/* Before any call, which would overwrite the listeners on the body's stack. */
	stop_dispatch(run);
	irq_mask();
}

static void undo_deferred(void *context)
{
	struct case_state *state = context;

	while (state->deferred_count) {
		struct deferred *last = &state->deferred[--state->deferred_count];

		last->undo(&state->run, last->context);
	}
}

static void reset_pmus(void *context)
{
	struct run *run = context;
	struct pmu *pmu = run->pmu;
	bool interrupts_on = run->delivery != DELIVER_NONE || run->interrupts->taken;

	do {
		interrupts_on |= pmu->delivery != DELIVER_NONE;
		pmu_reset(pmu);
		pmu = pmu->sibling;
	} while (pmu != run->pmu);
	if (!interrupts_on)
		return;
	/* An interrupt that is on its way must not land in the next case. */
	irq_restore(true);
	pmu->regs->window(pmu->regs, NULL,
			  &(struct job){ &spin_loop, skid_allowance(run) / spin_loop.instructions,
					 LEVEL_KERNEL });
	irq_mask();
}

static void recover(struct run *run)
{
	if (run->pmu && run->pmu->regs->recover)
		run->pmu->regs->recover(run->pmu->regs);
}

/* The body's stack is dead by now, so nothing that it left hooked may run again. */
static void unhook(struct run *run)
{
	struct pmu *pmu = run->pmu;

	stop_dispatch(run);
	while (pmu) {
		for_each_bit(n, pmu->present)
			pmu->counter[n].listener = NULL;
		pmu = pmu->sibling == run->pmu ? NULL : pmu->sibling;
	}
}

static void attempt(struct worker *worker)
{
	struct case_state *state = &worker->state;
	struct run *run = &state->run;

	state->ending = ENDING_OPEN;
	state->checks = 0;
	state->failure.detail.format = NULL;
	state->failure.erratum = ERRATUM_NONE;
	state->failure.registers.count = state->failure.cpu_register_count = 0;
	open_books(worker, run->pmu, INTERRUPT_LIMIT);
	run_extend(run, 0);
	worker->in_case = true;
	if (!guarded_call(enter, run)) {
		unhook(run);
		recover(run);
		run_extend(run, 0);
	}
	unhook(run);
	while (state->deferred_count && !guarded_call(undo_deferred, state))
		run_extend(run, 0);
	alarm_cancel(ALARM_TICK);
	alarm_cancel(ALARM_SLEEP);
	if (run->pmu && !guarded_call(reset_pmus, run))
		recover(run);
	worker->in_case = false;
	open_books(worker, NULL, UINT64_MAX);
}

static uint64_t disturbances(struct pmu *pmu)
{
	uint64_t count = 0;

	return pmu && pmu->driver->disturbances && pmu->driver->disturbances(pmu, &count) ? count : 0;
}

static void record(struct outcome *outcome, const struct case_state *state, uint64_t counters)
{
	const struct failure *failure = &state->failure;

	if (state->ending == ENDING_SKIPPED) {
		if (!outcome->skipped++)
			outcome->skip_reason = state->skip_reason;
		outcome->skipped_on |= counters;
		return;
	}
	outcome->ran_on |= counters;
	if (state->ending == ENDING_OPEN) {
		*(state->checks ? &outcome->passed : &outcome->empty) += 1;
		return;
	}
	outcome->failed_on |= failure->counter == NO_COUNTER ? UINT64_MAX : BIT(failure->counter);
	if (!outcome->failed && !(outcome->excused && failure->erratum))
		outcome->failure = *failure;
	else if (strcmp(outcome->failure.check, failure->check) != 0)
		outcome->other_failures++;
	*(failure->erratum ? &outcome->excused : &outcome->failed) += 1;
}

static void run_case(struct worker *worker, const struct run *start)
{
	struct case_state *state = &worker->state;
	uint64_t instance = (uint64_t)start->cpu << 24 | start->counter << 16 | start->event << 8 |
			    start->delivery;

	for (unsigned int retries = 0;; retries++) {
		uint64_t before = disturbances(start->pmu);

		state->run = *start;
		state->run.random = random_stream(start->test->name, instance);
		attempt(worker);
		if (state->ending != ENDING_FAILED || state->failure.comparison == SHOW_NOTHING ||
		    disturbances(start->pmu) == before)
			break;
		/* CPUs that work together cannot go again one by one. */
		if (retries == RETRY_LIMIT || start->test->scope == SCOPE_TOGETHER) {
			state->ending = ENDING_SKIPPED;
			phrase_set(&state->skip_reason, "an SMI disturbed every try");
			break;
		}
		worker->outcome.retries++;
	}
	record(&worker->outcome, state,
	       start->counter == NO_COUNTER ? start->counters : BIT(start->counter));
}

static void run_each_delivery(struct worker *worker, struct run *run)
{
	const struct test *test = run->test;
	uint64_t caps = run->pmu ? run->pmu->caps : 0;

	run->delivery = DELIVER_NONE;
	if (test->needs & (CAN_INTERRUPT | CAN_NMI))
		run->delivery = test->needs & CAN_NMI ? DELIVER_NMI : DELIVER_VECTOR;
	run_case(worker, run);
	if (test->each_delivery && run->delivery == DELIVER_VECTOR && (caps & CAN_NMI)) {
		run->delivery = DELIVER_NMI;
		run_case(worker, run);
	}
}

uint64_t events_under_test(const struct test *test, const struct counter *counter)
{
	uint64_t steady = counter->events & STEADY_EVENTS;

	return test->each_counter ? steady & -steady : counter->events & test->each_counter_of;
}

void cases_run(void *assignment)
{
	const struct assignment *asked = assignment;
	const struct test *test = asked->test;
	unsigned int cpu = cpu_current();
	struct worker *worker = workers[cpu];
	struct pmu *pmu = asked->target->pmu[cpu];
	struct run run = {
		.test = test,
		.pmu = pmu,
		.cpu = cpu,
		.counters = pmu ? pmu->usable & ~asked->ruled_out : 0,
		.counter = NO_COUNTER,
		.event = EVENT_COUNT,
		.interrupts = dispatch_of(cpu),
		.cpus = asked->cpus,
		.ranks = cpuset_count(asked->cpus),
	};

	for (unsigned int word = 0; word <= cpu / 64; word++)
		run.rank += count_bits(asked->cpus->word[word] & low_bits(cpu - 64 * word));
	memset(&worker->outcome, 0, offsetof(struct outcome, failure));
	notes_clear(&worker->outcome.notes);
	if (pmu && (test->each_counter || test->each_counter_of)) {
		for_each_bit(n, run.counters & ~test->except_counters) {
			for_each_bit(event, events_under_test(test, &pmu->counter[n])) {
				run.counter = n;
				run.event = event;
				run_each_delivery(worker, &run);
			}
		}
	} else {
		run_each_delivery(worker, &run);
	}
	if (test->scope == SCOPE_TOGETHER)
		barrier_leave(asked->cpus);
	alarm_cancel(ALARM_WATCHDOG);
}
