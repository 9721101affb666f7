#include "kernel/case.h"

#include <stdio.h>

#include "kernel/alarm.h"
#include "kernel/cpus.h"
#include "kernel/main.h"
#include "lib/fatal.h"
#include "lib/memory.h"

/* No healthy case takes more, unless it says so through run_extend(). */
#define INTERRUPT_LIMIT 20000
#define RENEWAL_LIMIT	100
/* Instructions. rr has seen skid of this order on AMD and Arm cores. */
#define LEAST_SKID_ALLOWANCE 20000
#define MOST_SKID_ALLOWANCE  2000000

struct worker {
	struct case_state state;
	struct tally nmis;
	bool in_case;
};

static struct worker *workers[CPU_LIMIT];
static void (*on_provoked_fault)(const struct frame *frame);

struct tally case_nmis(unsigned int cpu)
{
	struct tally sum = workers[cpu]->nmis, now = dispatch_of(cpu)->tally[1];

	return (struct tally){ sum.claimed + now.claimed, sum.late + now.late,
			       sum.unknown + now.unknown };
}

static void open_books(struct worker *worker, struct pmu *pmu, uint64_t limit)
{
	worker->nmis = case_nmis(cpu_current());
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
		pmu_dump(run->pmu,
			 run->counter == NO_COUNTER ? run->pmu->present : BIT(run->counter),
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
	snprintf(cause, sizeof(cause), "%s outside any test, on CPU %u at kernel_main%+lld",
		 fault->name, cpu_current(), (long long)(frame->pc - (uintptr_t)kernel_main));
	fatal(cause);
}

void provoked_fault_set_hook(void (*hook)(const struct frame *frame))
{
	on_provoked_fault = hook;
}

void case_init(void)
{
	fault_set_hook(on_fault);
}

void case_init_cpu(void)
{
	unsigned int cpu = cpu_current();
	uint32_t domain = machine.cpu[cpu].domain;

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

ALWAYS_INLINE void stop_dispatch(struct run *run)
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
	struct regs *regs = run->pmu->regs;

	for_each_sibling(pmu, run->pmu)
		pmu_reset(pmu);
	/* An interrupt that is on its way, even to a masked entry, must not reach the next case. */
	irq_restore(true);
	regs->window(regs, NULL,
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
	stop_dispatch(run);
	for_each_sibling(pmu, run->pmu)
		for_each_bit(n, pmu->present)
			pmu->counter[n].listener = NULL;
}

struct case_state *case_attempt(const struct run *start)
{
	struct worker *worker = workers[start->cpu];
	struct case_state *state = &worker->state;
	struct run *run = &state->run;

	*run = *start;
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
	return state;
}
