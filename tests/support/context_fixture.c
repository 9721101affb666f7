#include "tests/support/context_fixture.h"

#include "kernel/perfmon/soft_events.h"

#define HARDWARE_LOOPS 125
#define SOFT_LOOPS     12
/*
 * A step lasts at least this many ticks of a clock event, even of one that ticks once in 100
 * cycles.
 */
#define CLOCK_TICKS	 16
#define SLOW_CLOCK_LOOPS 4000
/* Allows for a change of the core's frequency, and for a minimum period above CLOCK_TICKS. */
#define CLOCK_MARGIN 6

_Static_assert(sizeof(struct context_fixture) <= SCRATCH_SIZE,
	       "struct context_fixture does not fit the scratch memory");

static bool is_soft(const struct context_fixture *fixture)
{
	return fixture->tc->pmu->driver == &soft_driver;
}

static void close_fixture(struct test_case *tc, void *unused)
{
	(void)tc;
	(void)unused;
	task_reset_all();
	context_cpu_close();
}

static void choose_soft_event(struct context_fixture *fixture)
{
	fixture->spec =
		(struct event_spec){ EVENT_RAW, soft_event_test_step.code, .levels = IN_USER };
	fixture->counters = fixture->tc->counters;
	fixture->counter = random_bit(&fixture->tc->random, fixture->counters);
	fixture->loops = SOFT_LOOPS;
	fixture->step = (struct range){ SOFT_LOOPS, SOFT_LOOPS };
	fixture->usual = SOFT_LOOPS;
	fixture->steady = true;
}

static uint64_t loops_for_clock(struct test_case *tc)
{
	uint64_t loops = MAX(HARDWARE_LOOPS, few_loops(tc));

	select_event(tc, IN_USER);
	return least_count(tc, USER_JOB(loops)) >= CLOCK_MARGIN * CLOCK_TICKS ? loops
									      : SLOW_CLOCK_LOOPS;
}

static void choose_hardware_event(struct context_fixture *fixture)
{
	struct test_case *tc = fixture->tc;
	uint64_t counters = 0;

	if (tc->counter == NO_COUNTER) {
		for_each_bit(event, RETIRED_EVENTS)
			if (!counters)
				counters = pmu_counters_of(tc->pmu, event) & tc->counters;
		if (!counters)
			case_skip(tc, "needs an event whose count is known, such as instructions");
		use_counter(tc, random_bit(&tc->random, counters));
	}
	fixture->spec = (struct event_spec){ tc->event, .levels = IN_USER };
	fixture->counters = pmu_counters_of(tc->pmu, tc->event) & tc->counters;
	fixture->counter = tc->counter;
	fixture->loops = is_retired_event(tc) ? HARDWARE_LOOPS : loops_for_clock(tc);
	fixture->step = calibrate_job(tc, USER_JOB(fixture->loops));
	fixture->steady = counts_are_steady(tc) && !count_shortfall(tc);
	fixture->usual = is_retired_event(tc) ? fixture->step.most : CLOCK_TICKS;
	/* A total that has lost a wrap is negative, and so far above this. */
	fixture->step.most = MIN(fixture->step.most, BIT(56));
}

/* For a unit such as IBS, which has no events and samples whatever runs. */
static void choose_any_work(struct context_fixture *fixture)
{
	fixture->spec = (struct event_spec){ EVENT_RAW, .levels = IN_KERNEL | IN_USER };
	fixture->loops = SHORT_LOOPS;
}

struct context_fixture *context_fixture_open(struct test_case *tc, struct sessions *sessions)
{
	struct context_fixture *fixture =
		case_scratch(tc, offsetof(struct context_fixture, context));
	uint64_t others;

	fixture->tc = tc;
	if (is_soft(fixture))
		choose_soft_event(fixture);
	else if (tc->pmu->caps & CAN_COUNT)
		choose_hardware_event(fixture);
	else
		choose_any_work(fixture);
	others = fixture->counters & ~BIT(fixture->counter);
	fixture->second = others ? random_bit(&tc->random, others) : NO_COUNTER;
	for (unsigned int i = 0; i < ARRAY_SIZE(fixture->task); i++)
		fixture->task[i].id = i + 1;
	fixture->freezes = pmu_feature(tc->pmu, "overflow_freezes");
	task_reset_all();
	context_cpu_open(&fixture->cpu, tc->pmu, sessions ? sessions : &fixture->sessions);
	case_defer(tc, close_fixture, NULL);
	return fixture;
}

void context_fixture_need_second(struct context_fixture *fixture)
{
	if (fixture->second == NO_COUNTER)
		case_skip(fixture->tc, "needs two counters of one event");
}

void context_fixture_step(struct context_fixture *fixture)
{
	const struct frame in_user = { .pc = (uintptr_t)spin_loop.begin, .user = true };

	if (!is_soft(fixture)) {
		do_job(fixture->tc, USER_JOB(fixture->loops));
		return;
	}
	for (uint64_t loops = fixture->loops; loops; loops--)
		soft_event_happened(&soft_event_test_step, &in_user);
}

void context_fixture_steps(struct context_fixture *fixture, unsigned int steps)
{
	while (steps--)
		context_fixture_step(fixture);
}

void context_fixture_await(struct context_fixture *fixture, const char *what,
			   const volatile uint64_t *count, uint64_t wanted)
{
	if (!is_soft(fixture))
		wait_for_count(fixture->tc, count, wanted);
	expect_equal(fixture->tc, what, *count, wanted);
}

bool context_fixture_hold_back_wrap(const struct context_fixture *fixture, int past)
{
	bool unmasked = irq_mask();

	if (fixture->freezes && past > 0)
		irq_restore(unmasked);
	return unmasked;
}

void context_fixture_run_tasks(void)
{
	while (task_run_next())
		;
}

void expect_context_error(struct context_fixture *fixture, const char *what,
			  enum context_error observed, enum context_error expected)
{
	expect_equal(fixture->tc, what, observed, expected);
}

/* This is set-up, so success must not pass for one of the case's own checks. */
void expect_context_ok(struct context_fixture *fixture, const char *what, enum context_error error)
{
	if (error)
		expect_context_error(fixture, what, error, CONTEXT_OK);
}

void context_fixture_attach(struct context_fixture *fixture, struct context *context,
			    struct context_task *task, const struct context_settings *settings)
{
	const struct context_settings plain = { .cpu_wide = !task };

	expect_context_ok(fixture, "the error code of a context's create call",
			  context_create(context, settings ? settings : &plain));
	expect_context_ok(fixture, "the error code of a context's enable call",
			  context_enable(context));
	expect_context_ok(fixture, "the error code of a context's attach call",
			  task ? context_attach_task(context, task) : context_attach_cpu(context));
}

void context_fixture_program(struct context_fixture *fixture, struct context *context,
			     unsigned int n, struct control_write control, struct data_write data)
{
	control.reg = data.reg = n;
	control.value = context_encode(context, n, &fixture->spec);
	expect_context_ok(fixture, "the error code of a control write",
			  context_write_controls(context, &control, 1));
	expect_context_ok(fixture, "the error code of a data write",
			  context_write_data(context, &data, 1));
}

void context_fixture_count_on(struct context_fixture *fixture, struct context *context,
			      unsigned int n, uint64_t value)
{
	context_fixture_program(fixture, context, n, (struct control_write){ 0 },
				(struct data_write){ .value = value });
}

void context_fixture_start(struct context_fixture *fixture, struct context *context)
{
	expect_context_ok(fixture, "the error code of a context's start call",
			  context_start(context));
}

void context_fixture_restart(struct context_fixture *fixture, struct context *context)
{
	expect_context_ok(fixture, "the error code of a context's restart call",
			  context_restart(context));
}

void context_fixture_destroy(struct context_fixture *fixture, struct context *context)
{
	expect_context_ok(fixture, "the error code of a context's destroy call",
			  context_destroy(context));
}

void context_fixture_count(struct context_fixture *fixture, struct context *context,
			   struct context_task *task, uint64_t value)
{
	context_fixture_attach(fixture, context, task, NULL);
	context_fixture_count_on(fixture, context, fixture->counter, value);
	context_fixture_start(fixture, context);
}

void context_fixture_write(struct context_fixture *fixture, struct context *context, unsigned int n,
			   uint64_t value)
{
	struct data_write write = { .reg = n, .value = value };

	expect_context_ok(fixture, "the error code of a data write",
			  context_write_data(context, &write, 1));
}

struct data_read context_fixture_read(struct context_fixture *fixture, struct context *context,
				      unsigned int n)
{
	struct data_read read = { .reg = n };

	expect_context_ok(fixture, "the error code of a read",
			  context_read_data(context, &read, 1));
	return read;
}

uint64_t context_fixture_value(struct context_fixture *fixture, struct context *context,
			       unsigned int n)
{
	return context_fixture_read(fixture, context, n).value;
}

void context_fixture_switch(struct context_fixture *fixture, struct context_task *task)
{
	struct context_task *running = fixture->cpu.task;

	if (running) {
		context_switch_out();
		context_task_stop(running);
	}
	if (task) {
		context_task_continue(task);
		context_switch_in(task);
	}
}

uint64_t context_fixture_least(const struct context_fixture *fixture, uint64_t steps)
{
	const struct test_case *tc = fixture->tc;

	return certain_events(
		tc, edge_add(tc, range_times(fixture->step, steps), EDGE_INTERRUPT, steps));
}

uint64_t context_fixture_most(const struct context_fixture *fixture, uint64_t steps)
{
	const struct test_case *tc = fixture->tc;
	struct range range = range_times(fixture->step, steps);

	if (!steps || !is_retired_event(tc))
		return range.most;
	return edge_add(tc, range, EDGE_INTERRUPT, tc->interrupts->taken).most +
	       count_noise(tc, range.most);
}

void expect_events_of_steps(struct context_fixture *fixture, const char *what, uint64_t events,
			    uint64_t steps)
{
	expect_count(fixture->tc, what, events, range_times(fixture->step, steps));
}

void expect_context_total(struct context_fixture *fixture, const char *what,
			  struct context *context, uint64_t steps)
{
	struct data_read read = context_fixture_read(fixture, context, fixture->counter);

	expect_events_of_steps(fixture, what, read.value - read.last_reset, steps);
}
