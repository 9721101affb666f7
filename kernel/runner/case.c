#include "kernel/runner/case.h"

#include <string.h>

#include "kernel/alarm.h"
#include "kernel/cpus.h"
#include "lib/fatal.h"
#include "lib/memory.h"

/* No healthy case takes more interrupts, unless it says so through case_extend(). */
#define INTERRUPT_LIMIT 20000
#define RENEWAL_LIMIT	100
/* In instructions. rr has seen skid of this order on AMD and Arm cores. */
#define LEAST_SKID_ALLOWANCE 20000
#define MOST_SKID_ALLOWANCE  2000000
/* For an interrupt. Even the shorter wait outlasts several ticks of a hypervisor's host. */
#define PATIENCE       SECOND
#define SHORT_PATIENCE (25 * MILLISECOND)
/* After this many in a row on one CPU, its interrupts are taken not to work. */
#define LOSS_LIMIT 2

struct worker {
	struct case_state state;
	struct irq_stats nmis;
	bool in_case;
	const struct pmu *losing_pmu;
	unsigned int losses; /* of that PMU's interrupts, in a row */
	/* The test of the last case, if that did not drain(). */
	const struct test *undrained;
};

static struct worker *workers[CPU_LIMIT];
static void (*page_fault_hook)(const struct frame *frame);

struct irq_stats case_nmis(unsigned int cpu)
{
	struct irq_stats sum = workers[cpu]->nmis, now = pmu_irq_of(cpu)->stats[1];

	return (struct irq_stats){ sum.claimed + now.claimed, sum.late + now.late,
				   sum.unknown + now.unknown };
}

/* pmu_irq_attach() zeroes the interrupt statistics, so add the NMIs to the totals first. */
static void attach_interrupts(struct worker *worker, struct pmu *pmu, uint64_t limit)
{
	worker->nmis = case_nmis(cpu_current());
	pmu_irq_attach(pmu, limit);
}

static bool counts_unseen_smis(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	uint64_t count;

	if (!pmu->driver->disturbances || pmu->driver->disturbances(pmu, &count))
		return false;
	return tc->counter == NO_COUNTER ||
	       reg_field_is_on(pmu, pmu->driver->field(pmu, tc->counter, CONTROL_KERNEL));
}

void case_fail(struct test_case *tc, const char *check, enum comparison comparison,
	       const struct frame *frame)
{
	struct case_state *state = case_state_of(tc);
	struct failure *failure = &state->failure;

	irq_mask();
	/* A second failure, during the clean-up, does not replace the first. */
	if (state->status == CASE_FAILED)
		guarded_escape();
	state->status = CASE_FAILED;
	if (state->lost_interrupt && !failure->mishap)
		failure->mishap = MISHAP_LOST_INTERRUPT;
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
	state->smi_unseen = comparison == SHOW_NUMBERS && tc->pmu &&
			    failure->observed > failure->most && counts_unseen_smis(tc);
	guarded_escape();
}

static struct test_case *current_case(void)
{
	struct worker *worker = workers[cpu_current()];

	return worker && worker->in_case && guarded_call_active() ? &worker->state.tc : NULL;
}

static void on_hang(const struct frame *frame)
{
	struct test_case *tc = current_case();

	if (!tc)
		return;
	if (case_state_of(tc)->lost_interrupt)
		case_fail(tc,
			  "an interrupt was lost: the test waited for it until the watchdog fired",
			  SHOW_NOTHING, frame);
	case_state_of(tc)->failure.mishap = MISHAP_HANG;
	case_fail(tc, "the test hung, and the watchdog ended it", SHOW_NOTHING, frame);
}

static void on_storm(const struct frame *frame)
{
	if (current_case())
		case_fail(current_case(), "interrupts stormed, and their source was masked",
			  SHOW_NOTHING, frame);
}

bool case_handle_exception(const struct frame *frame, const struct exception *exception)
{
	struct test_case *tc = current_case();

	if (exception->is_page_fault && exception->address == PAGE_FAULT_PROVOKED_AT) {
		if (page_fault_hook)
			page_fault_hook(frame);
		return true;
	}
	if (!tc)
		return false;
	if (case_state_of(tc)->status != CASE_FAILED) {
		struct failure *failure = &case_state_of(tc)->failure;

		failure->cpu_registers[0] = (struct named_value){ "fault_code", exception->code };
		failure->cpu_registers[1] =
			(struct named_value){ "fault_address", exception->address };
		failure->cpu_register_count = 2;
	}
	case_fail(tc, exception->name, SHOW_NOTHING, frame);
}

void case_handle_io_error(const struct io_error *error)
{
	struct test_case *tc = current_case();

	if (!tc)
		return;
	if (case_state_of(tc)->status != CASE_FAILED) {
		struct failure *failure = &case_state_of(tc)->failure;

		failure->io_error = *error;
		failure->observed = error->trap;
		failure->least = failure->most = TRAP_NONE;
		/* expect_erratum() speaks of the test's own checks, and this is none of them. */
		failure->erratum = ERRATUM_NONE;
	}
	case_fail(tc, "an access to a PMU register", SHOW_TRAPS, NULL);
}

void case_set_page_fault_hook(void (*hook)(const struct frame *frame))
{
	page_fault_hook = hook;
}

void case_init_cpu(void)
{
	unsigned int cpu = cpu_current();
	uint32_t domain = machine.cpu[cpu].domain;

	pmu_irq_init(on_storm);
	workers[cpu] = memory_alloc(sizeof(struct worker), 1, domain);
	workers[cpu]->state.scratch = memory_alloc(SCRATCH_SIZE, PAGE_SIZE, domain);
}

static uint64_t watchdog_period(struct test_case *tc)
{
	return alarm_watchdog_period() / (case_state_of(tc)->failure.follows ? 3 : 1);
}

static void set_watchdog(struct test_case *tc)
{
	case_state_of(tc)->watched_since = clock_now();
	cpus_show_progress();
	alarm_set(ALARM_WATCHDOG, watchdog_period(tc), on_hang);
}

void case_extend(struct test_case *tc, uint64_t interrupts)
{
	tc->interrupts->limit = tc->interrupts->taken + MAX(interrupts, INTERRUPT_LIMIT);
	case_state_of(tc)->renewals = 0;
	set_watchdog(tc);
}

void case_renew_watchdog(struct test_case *tc)
{
	struct case_state *state = case_state_of(tc);

	if (clock_now() - state->watched_since > watchdog_period(tc) / 4 &&
	    state->renewals++ < RENEWAL_LIMIT)
		set_watchdog(tc);
}

uint64_t case_skid_allowance(const struct test_case *tc)
{
	return MIN(MAX(4 * tc->pmu->longest_skid, LEAST_SKID_ALLOWANCE), MOST_SKID_ALLOWANCE);
}

uint64_t case_patience(const struct test_case *tc)
{
	const struct worker *worker = workers[tc->cpu];
	unsigned int losses = worker->losing_pmu == tc->pmu ? worker->losses : 0;

	return worker->state.failure.follows || losses >= LOSS_LIMIT ? SHORT_PATIENCE : PATIENCE;
}

void case_wait_begins(struct test_case *tc)
{
	struct case_state *state = case_state_of(tc);

	if (!state->lost_interrupt)
		state->smi_before_wait = case_was_disturbed(state);
}

void case_wait_ended(struct test_case *tc, bool interrupt_came)
{
	struct worker *worker = workers[tc->cpu];

	if (interrupt_came || worker->losing_pmu != tc->pmu)
		worker->losses = 0;
	worker->losing_pmu = tc->pmu;
	worker->losses += !interrupt_came;
	worker->state.lost_interrupt |= !interrupt_came;
}

/* How often firmware has interrupted this CPU; 0 if the driver cannot tell. */
static uint64_t count_smis(struct pmu *pmu)
{
	uint64_t count = 0;

	return pmu && pmu->driver->disturbances && pmu->driver->disturbances(pmu, &count) ? count
											  : 0;
}

bool case_smi_came(struct test_case *tc)
{
	struct case_state *state = case_state_of(tc);
	uint64_t before = state->smis;

	state->watches_smis = true;
	state->smis = count_smis(tc->pmu);
	return state->smis != before;
}

bool case_was_disturbed(const struct case_state *state)
{
	return !state->watches_smis && count_smis(state->tc.pmu) != state->smis;
}

void case_skip(struct test_case *tc, const char *format, ...)
{
	struct case_state *state = case_state_of(tc);
	va_list arguments;

	va_start(arguments, format);
	deferred_format_capture(&state->skip_reason, format, arguments);
	va_end(arguments);
	if (state->status == CASE_OK)
		state->status = CASE_SKIPPED;
	guarded_escape();
}

void case_defer(struct test_case *tc, void (*undo)(struct test_case *tc, void *context),
		void *context)
{
	struct case_state *state = case_state_of(tc);

	for (unsigned int i = 0; i < state->cleanup_count; i++)
		if (state->cleanup[i].undo == undo && state->cleanup[i].context == context)
			return;
	if (state->cleanup_count == CLEANUP_LIMIT)
		fatal("a test calls case_defer() more than CLEANUP_LIMIT times in one case");
	state->cleanup[state->cleanup_count++] = (struct cleanup){ undo, context };
}

void *case_scratch(struct test_case *tc, size_t size)
{
	if (size > SCRATCH_SIZE)
		fatal("a test asks case_scratch() for more than SCRATCH_SIZE");
	return memset(case_state_of(tc)->scratch, 0, size);
}

bool case_sleep(struct test_case *tc, uint64_t nanoseconds, bool (*done)(void *context),
		void *context)
{
	bool unmasked = irq_mask(), finished;

	alarm_set(ALARM_SLEEP, nanoseconds, NULL);
	while (!(finished = done && done(context)) && alarm_is_set(ALARM_SLEEP)) {
		if (tc->pmu)
			tc->pmu->io->halt(tc->pmu->io, NULL);
		else
			cpu_sleep();
	}
	alarm_cancel(ALARM_SLEEP);
	irq_restore(unmasked);
	return finished;
}

ALWAYS_INLINE void stop_handlers(struct test_case *tc)
{
	tc->interrupts->draining = true;
	tc->interrupts->intercept = NULL;
	tc->interrupts->first = NULL;
}

/* An interrupt that is on its way, even a masked one, must not reach the next case. */
void case_drain(struct test_case *tc)
{
	struct pmu_io *io = tc->pmu->io;
	bool unmasked = irq_mask();

	irq_restore(true);
	io->window(io, NULL,
		   &(struct job){ &spin_loop, case_skid_allowance(tc) / spin_loop.instructions,
				  LEVEL_KERNEL });
	irq_mask();
	irq_restore(unmasked);
}

static void run_body(void *context)
{
	struct test_case *tc = context;
	const struct test *undrained = workers[tc->cpu]->undrained;

	if (tc->pmu && undrained && (undrained != tc->test || tc->delivery != DELIVER_NONE))
		case_drain(tc);
	if (tc->delivery != DELIVER_NONE && !pmu_route(tc->pmu, tc->delivery))
		case_skip(tc, "the overflow interrupt cannot be routed");
	irq_restore(true);
	tc->test->body(tc);
	/* Inline, because a call would overwrite the listeners on the body's stack. */
	stop_handlers(tc);
	irq_mask();
}

static void run_cleanups(void *context)
{
	struct case_state *state = context;

	while (state->cleanup_count) {
		struct cleanup *last = &state->cleanup[--state->cleanup_count];

		last->undo(&state->tc, last->context);
	}
}

/* overflow.stray_status reports them, so that one stray bit is one finding. */
static void record_stray_status(struct test_case *tc)
{
	struct pmu *pmu = tc->pmu;
	struct stray_status *seen = &pmu->stray_status, now;

	if (!pmu->driver->stray_status || case_state_of(tc)->status == CASE_FAILED)
		return;
	now = pmu->driver->stray_status(pmu);
	if (now.bits && (!seen->bits || (now.bits != now.legal && seen->bits == seen->legal)))
		pmu->stray_after = tc->test->name;
	seen->bits |= now.bits;
	seen->legal |= now.legal;
}

static void reset_pmus(void *context)
{
	struct test_case *tc = context;
	bool routed = tc->delivery != DELIVER_NONE || tc->interrupts->taken;

	record_stray_status(tc);
	for_each_sibling(pmu, tc->pmu) {
		routed |= pmu->delivery != DELIVER_NONE;
		pmu_reset(pmu);
	}
	/* While a test keeps the interrupt masked, one wait after its last case is enough. */
	workers[tc->cpu]->undrained = routed ? NULL : tc->test;
	if (routed)
		case_drain(tc);
}

static void recover(struct test_case *tc)
{
	if (tc->pmu && tc->pmu->io->recover)
		tc->pmu->io->recover(tc->pmu->io);
}

/* The body's stack is gone by now, so no listener that it registered may run again. */
static void remove_listeners(struct test_case *tc)
{
	stop_handlers(tc);
	for_each_sibling(pmu, tc->pmu)
		for_each_bit(n, pmu->present)
			pmu->counter[n].listener = NULL;
}

struct case_state *case_attempt(const struct test_case *start, bool suspect)
{
	struct worker *worker = workers[start->cpu];
	struct case_state *state = &worker->state;
	struct test_case *tc = &state->tc;

	*tc = *start;
	state->status = CASE_OK;
	state->checks = 0;
	state->saw_miss = state->deviated = state->lost_interrupt = state->watches_smis = false;
	state->smi_before_wait = false;
	state->smis = count_smis(tc->pmu);
	state->failure.follows = suspect;
	state->failure.mishap = MISHAP_NONE;
	state->failure.detail.format = NULL;
	state->failure.erratum = ERRATUM_NONE;
	state->failure.only_strict = false;
	state->failure.io_error.pmu = NULL;
	state->failure.registers.count = state->failure.cpu_register_count = 0;
	attach_interrupts(worker, tc->pmu, INTERRUPT_LIMIT);
	case_extend(tc, 0);
	worker->in_case = true;
	if (!guarded_call(run_body, tc)) {
		remove_listeners(tc);
		recover(tc);
		case_extend(tc, 0);
	}
	remove_listeners(tc);
	while (state->cleanup_count && !guarded_call(run_cleanups, state))
		case_extend(tc, 0);
	alarm_cancel(ALARM_TICK);
	alarm_cancel(ALARM_SLEEP);
	if (tc->pmu && !guarded_call(reset_pmus, tc))
		recover(tc);
	worker->in_case = false;
	attach_interrupts(worker, NULL, UINT64_MAX);
	return state;
}
