#include "kernel/runner/case.h"

#include <stdio.h>

#include "kernel/alarm.h"
#include "kernel/cpus.h"
#include "kernel/main.h"
#include "lib/fatal.h"
#include "lib/memory.h"

/* No healthy case takes more, unless it says so through case_extend(). */
#define INTERRUPT_LIMIT 20000
#define RENEWAL_LIMIT	100
/* Instructions. rr has seen skid of this order on AMD and Arm cores. */
#define LEAST_SKID_ALLOWANCE 20000
#define MOST_SKID_ALLOWANCE  2000000

struct worker {
	struct case_state state;
	struct irq_stats nmis;
	bool in_case;
};

static struct worker *workers[CPU_LIMIT];
static void (*on_provoked_fault)(const struct frame *frame);

struct irq_stats case_nmis(unsigned int cpu)
{
	struct irq_stats sum = workers[cpu]->nmis, now = pmu_irq_of(cpu)->stats[1];

	return (struct irq_stats){ sum.claimed + now.claimed, sum.late + now.late,
				   sum.unknown + now.unknown };
}

static void open_books(struct worker *worker, struct pmu *pmu, uint64_t limit)
{
	worker->nmis = case_nmis(cpu_current());
	pmu_irq_attach(pmu, limit);
}

void case_fail(struct test_case *tc, const char *check, enum comparison comparison,
	       const struct frame *frame)
{
	struct case_state *state = case_state_of(tc);
	struct failure *failure = &state->failure;

	irq_mask();
	/* Trouble while cleaning up does not replace the failure that came first. */
	if (state->ending == ENDING_FAILED)
		guarded_escape();
	state->ending = ENDING_FAILED;
	failure->check = check;
	failure->comparison = comparison;
	failure->counter = tc->counter;
	failure->event = tc->event;
	failure->delivery = tc->delivery;
	if (frame) {
		failure->erratum = ERRATUM_NONE;
		failure->cpu_register_count += frame_registers(
			frame, failure->cpu_registers + failure->cpu_register_count);
	}
	if (tc->pmu)
		pmu_dump(tc->pmu, tc->counter == NO_COUNTER ? tc->pmu->present : BIT(tc->counter),
			 &failure->registers);
	guarded_escape();
}

static struct test_case *current_run(void)
{
	struct worker *worker = workers[cpu_current()];

	return worker && worker->in_case && guarded_call_active() ? &worker->state.tc : NULL;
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

static void on_fault(const struct frame *frame, const struct exception *exception)
{
	static char cause[160];
	struct test_case *tc = current_run();

	if (exception->is_page_fault && exception->address == PAGE_FAULT_PROVOKED_AT) {
		if (on_provoked_fault)
			on_provoked_fault(frame);
		return;
	}
	if (tc && case_state_of(tc)->ending != ENDING_FAILED) {
		struct failure *failure = &case_state_of(tc)->failure;

		failure->cpu_registers[0] = (struct named_value){ "fault_code", exception->code };
		failure->cpu_registers[1] =
			(struct named_value){ "fault_address", exception->address };
		failure->cpu_register_count = 2;
	}
	if (tc)
		case_fail(tc, exception->name, SHOW_NOTHING, frame);
	/* The run is over, so it no longer matters whose stdio this is. */
	snprintf(cause, sizeof(cause), "%s outside any test, on CPU %u at kernel_main%+lld",
		 exception->name, cpu_current(), (long long)(frame->pc - (uintptr_t)kernel_main));
	fatal(cause);
}

static void on_io_error(const struct io_error *error)
{
	struct test_case *tc = current_run();

	if (!tc)
		return;
	detail(tc, "register 0x%lx", error->reg);
	expect_trap(tc, error->is_write ? "a write of a PMU register" : "a read of a PMU register",
		    error->trap, TRAP_NONE);
}

void provoked_fault_set_hook(void (*hook)(const struct frame *frame))
{
	on_provoked_fault = hook;
}

void case_init(void)
{
	exception_set_hook(on_fault);
	pmu_set_error_hook(on_io_error);
}

void case_init_cpu(void)
{
	unsigned int cpu = cpu_current();
	uint32_t domain = machine.cpu[cpu].domain;

	pmu_irq_init(on_storm);
	workers[cpu] = memory_alloc(sizeof(struct worker), 1, domain);
	workers[cpu]->state.scratch = memory_alloc(SCRATCH_SIZE, PAGE_SIZE, domain);
}

static void set_watchdog(struct test_case *tc)
{
	case_state_of(tc)->watched_since = clock_now();
	cpus_show_progress();
	alarm_set(ALARM_WATCHDOG, watchdog_period(), on_hang);
}

void case_extend(struct test_case *tc, uint64_t interrupts)
{
	tc->interrupts->limit = tc->interrupts->taken + MAX(interrupts, INTERRUPT_LIMIT);
	case_state_of(tc)->renewals = 0;
	set_watchdog(tc);
}

void case_show_life(struct test_case *tc)
{
	struct case_state *state = case_state_of(tc);

	if (clock_now() - state->watched_since > watchdog_period() / 4 &&
	    state->renewals++ < RENEWAL_LIMIT)
		set_watchdog(tc);
}

uint64_t skid_allowance(const struct test_case *tc)
{
	return MIN(MAX(4 * tc->pmu->longest_skid, LEAST_SKID_ALLOWANCE), MOST_SKID_ALLOWANCE);
}

ALWAYS_INLINE void stop_dispatch(struct test_case *tc)
{
	tc->interrupts->draining = true;
	tc->interrupts->intercept = NULL;
	tc->interrupts->first = NULL;
}

static void enter(void *context)
{
	struct test_case *tc = context;

	if (tc->delivery != DELIVER_NONE && !pmu_route(tc->pmu, tc->delivery))
		skip(tc, "the overflow interrupt cannot be routed");
	irq_restore(true);
	tc->test->body(tc);
	/* Before any call, which would overwrite the listeners on the body's stack. */
	stop_dispatch(tc);
	irq_mask();
}

static void undo_deferred(void *context)
{
	struct case_state *state = context;

	while (state->deferred_count) {
		struct deferred *last = &state->deferred[--state->deferred_count];

		last->undo(&state->tc, last->context);
	}
}

static void reset_pmus(void *context)
{
	struct test_case *tc = context;
	struct pmu_io *io = tc->pmu->io;

	for_each_sibling(pmu, tc->pmu)
		pmu_reset(pmu);
	/* An interrupt that is on its way, even to a masked entry, must not reach the next case. */
	irq_restore(true);
	io->window(io, NULL,
		   &(struct job){ &spin_loop, skid_allowance(tc) / spin_loop.instructions,
				  LEVEL_KERNEL });
	irq_mask();
}

static void recover(struct test_case *tc)
{
	if (tc->pmu && tc->pmu->io->recover)
		tc->pmu->io->recover(tc->pmu->io);
}

/* The body's stack is dead by now, so nothing that it left hooked may run again. */
static void unhook(struct test_case *tc)
{
	stop_dispatch(tc);
	for_each_sibling(pmu, tc->pmu)
		for_each_bit(n, pmu->present)
			pmu->counter[n].listener = NULL;
}

struct case_state *case_attempt(const struct test_case *start)
{
	struct worker *worker = workers[start->cpu];
	struct case_state *state = &worker->state;
	struct test_case *tc = &state->tc;

	*tc = *start;
	state->ending = ENDING_OPEN;
	state->checks = 0;
	state->failure.detail.format = NULL;
	state->failure.erratum = ERRATUM_NONE;
	state->failure.registers.count = state->failure.cpu_register_count = 0;
	open_books(worker, tc->pmu, INTERRUPT_LIMIT);
	case_extend(tc, 0);
	worker->in_case = true;
	if (!guarded_call(enter, tc)) {
		unhook(tc);
		recover(tc);
		case_extend(tc, 0);
	}
	unhook(tc);
	while (state->deferred_count && !guarded_call(undo_deferred, state))
		case_extend(tc, 0);
	alarm_cancel(ALARM_TICK);
	alarm_cancel(ALARM_SLEEP);
	if (tc->pmu && !guarded_call(reset_pmus, tc))
		recover(tc);
	worker->in_case = false;
	open_books(worker, NULL, UINT64_MAX);
	return state;
}
