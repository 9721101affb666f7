#include "tests/context/bench.h"

#include "kernel/soft_events.h"

#define HARDWARE_LOOPS 125
#define STEADY_RUNS    6
#define SOFT_LOOPS     12
/* A step has at least so many ticks of a clock, even of one that ticks once in a hundred cycles. */
#define CLOCK_TICKS	 16
#define SLOW_CLOCK_LOOPS 4000
/* For a change of the core's frequency, and for a least period above CLOCK_TICKS. */
#define CLOCK_MARGIN 6

_Static_assert(sizeof(struct bench) <= SCRATCH_SIZE, "the bench does not fit the scratch memory");

static bool is_soft(const struct bench *bench)
{
	return bench->run->pmu->driver == &soft_driver;
}

static void close_bench(struct run *run, void *unused)
{
	(void)run;
	(void)unused;
	tasks_reset();
	context_cpu_close();
}

static void choose_soft_event(struct bench *bench)
{
	bench->spec = (struct event_spec){ EVENT_RAW, test_step_event.code, .levels = IN_USER };
	bench->counters = bench->run->counters;
	bench->counter = random_bit(&bench->run->random, bench->counters);
	bench->loops = SOFT_LOOPS;
	bench->step = (struct span){ SOFT_LOOPS, SOFT_LOOPS };
	bench->usual = SOFT_LOOPS;
}

/*
 * Noise only adds events. So a count that many runs agree on is the least that a step can count,
 * and even a PMU that is not exact is held to losing none.
 */
static bool is_steady(struct bench *bench)
{
	if (errata_overcount(bench->run->pmu, bench->run->event))
		return false;
	for (unsigned int i = 0; i < STEADY_RUNS; i++)
		if (count_job(bench->run, USER_JOB(bench->loops)) != bench->step.most)
			return false;
	return true;
}

static uint64_t loops_for_clock(struct run *run)
{
	uint64_t loops = MAX(HARDWARE_LOOPS, few_loops(run));

	select_event(run, IN_USER);
	return least_count(run, USER_JOB(loops)) >= CLOCK_MARGIN * CLOCK_TICKS ? loops
									       : SLOW_CLOCK_LOOPS;
}

static void choose_hardware_event(struct bench *bench)
{
	struct run *run = bench->run;
	uint64_t counters = 0;

	if (run->counter == NO_COUNTER) {
		for_each_bit(event, RETIRED_EVENTS)
			if (!counters)
				counters = pmu_counters_of(run->pmu, event) & run->counters;
		if (!counters)
			skip(run, "needs an event whose count is known, such as instructions");
		use_counter(run, random_bit(&run->random, counters));
	}
	bench->spec = (struct event_spec){ run->event, .levels = IN_USER };
	bench->counters = pmu_counters_of(run->pmu, run->event) & run->counters;
	bench->counter = run->counter;
	bench->loops = is_retired_event(run) ? HARDWARE_LOOPS : loops_for_clock(run);
	bench->step = calibrate_job(run, USER_JOB(bench->loops));
	if (is_retired_event(run) && bench->step.least != bench->step.most && is_steady(bench))
		bench->step.least = bench->step.most;
	arm_counter(run, 0);
	bench->usual = is_retired_event(run) ? bench->step.most : CLOCK_TICKS;
	/* A total that has lost a wrap is negative, and so far above this. */
	bench->step.most = MIN(bench->step.most, BIT(56));
}

/* A unit such as IBS's: it samples whatever runs. */
static void choose_any_work(struct bench *bench)
{
	bench->spec = (struct event_spec){ EVENT_RAW, .levels = IN_KERNEL | IN_USER };
	bench->loops = SHORT_LOOPS;
}

struct bench *bench_open(struct run *run, struct sessions *sessions)
{
	struct bench *bench = run_scratch(run, offsetof(struct bench, context));
	uint64_t others;

	bench->run = run;
	if (is_soft(bench))
		choose_soft_event(bench);
	else if (run->pmu->caps & CAN_COUNT)
		choose_hardware_event(bench);
	else
		choose_any_work(bench);
	others = bench->counters & ~BIT(bench->counter);
	bench->second = others ? random_bit(&run->random, others) : NO_COUNTER;
	for (unsigned int i = 0; i < ARRAY_SIZE(bench->task); i++)
		bench->task[i].id = i + 1;
	bench->freezes = pmu_feature(run->pmu, "overflow_freezes");
	tasks_reset();
	context_cpu_open(&bench->cpu, run->pmu, sessions ? sessions : &bench->sessions);
	run_defer(run, close_bench, NULL);
	return bench;
}

void bench_need_second(struct bench *bench)
{
	if (bench->second == NO_COUNTER)
		skip(bench->run, "needs two counters of one event");
}

void bench_step(struct bench *bench)
{
	const struct frame in_user = { .pc = (uintptr_t)spin_loop.begin, .user = true };

	if (!is_soft(bench)) {
		do_job(bench->run, USER_JOB(bench->loops));
		return;
	}
	for (uint64_t loops = bench->loops; loops; loops--)
		soft_event_happened(&test_step_event, &in_user);
}

void bench_steps(struct bench *bench, unsigned int steps)
{
	while (steps--)
		bench_step(bench);
}

void bench_await(struct bench *bench, const char *what, const volatile uint64_t *count,
		 uint64_t wanted)
{
	if (!is_soft(bench))
		wait_for(bench->run, count, wanted);
	expect_equal(bench->run, what, *count, wanted);
}

bool bench_hold_back_wrap(const struct bench *bench, int past)
{
	bool unmasked = irq_mask();

	if (bench->freezes && past > 0)
		irq_restore(unmasked);
	return unmasked;
}

void bench_run_tasks(void)
{
	while (task_run_next())
		;
}

void expect_result(struct bench *bench, const char *what, enum context_error observed,
		   enum context_error expected)
{
	expect_equal(bench->run, what, observed, expected);
}

/* Passing is not what the case is about, so it does not count as one of its checks. */
void must(struct bench *bench, const char *what, enum context_error error)
{
	if (error)
		expect_result(bench, what, error, CONTEXT_OK);
}

void bench_attach(struct bench *bench, struct context *context, struct context_task *task,
		  const struct context_settings *settings)
{
	const struct context_settings plain = { .cpu_wide = !task };

	must(bench, "the error of create", context_create(context, settings ? settings : &plain));
	must(bench, "the error of enable", context_enable(context));
	must(bench, "the error of attach",
	     task ? context_attach_task(context, task) : context_attach_cpu(context));
}

void bench_program(struct bench *bench, struct context *context, unsigned int n,
		   struct control_write control, struct data_write data)
{
	control.reg = data.reg = n;
	control.value = context_encode(context, n, &bench->spec);
	must(bench, "the error of a control write", context_write_controls(context, &control, 1));
	must(bench, "the error of a data write", context_write_data(context, &data, 1));
}

void bench_count_on(struct bench *bench, struct context *context, unsigned int n, uint64_t value)
{
	bench_program(bench, context, n, (struct control_write){ 0 },
		      (struct data_write){ .value = value });
}

void bench_start(struct bench *bench, struct context *context)
{
	must(bench, "the error of start", context_start(context));
}

void bench_restart(struct bench *bench, struct context *context)
{
	must(bench, "the error of restart", context_restart(context));
}

void bench_destroy(struct bench *bench, struct context *context)
{
	must(bench, "the error of destroy", context_destroy(context));
}

void bench_count(struct bench *bench, struct context *context, struct context_task *task,
		 uint64_t value)
{
	bench_attach(bench, context, task, NULL);
	bench_count_on(bench, context, bench->counter, value);
	bench_start(bench, context);
}

void bench_write(struct bench *bench, struct context *context, unsigned int n, uint64_t value)
{
	struct data_write write = { .reg = n, .value = value };

	must(bench, "the error of a data write", context_write_data(context, &write, 1));
}

struct data_read bench_read(struct bench *bench, struct context *context, unsigned int n)
{
	struct data_read read = { .reg = n };

	must(bench, "the error of a read", context_read_data(context, &read, 1));
	return read;
}

uint64_t bench_value(struct bench *bench, struct context *context, unsigned int n)
{
	return bench_read(bench, context, n).value;
}

void bench_switch(struct bench *bench, struct context_task *task)
{
	struct context_task *running = bench->cpu.task;

	if (running) {
		context_switch_out();
		context_task_stop(running);
	}
	if (task) {
		context_task_continue(task);
		context_switch_in(task);
	}
}

uint64_t bench_most(const struct bench *bench, uint64_t steps)
{
	const struct run *run = bench->run;
	uint64_t most = steps * bench->step.most;

	if (!steps || is_soft(bench) || !count_noise(run, most))
		return most;
	return most + count_noise(run, most) + run->interrupts->taken;
}

uint64_t bench_noise(const struct bench *bench)
{
	return bench_most(bench, 2) - 2 * bench->step.least;
}

void expect_steps(struct bench *bench, const char *what, uint64_t events, uint64_t steps)
{
	expect_between(bench->run, what, events, steps * bench->step.least,
		       bench_most(bench, steps));
}

void expect_total(struct bench *bench, const char *what, struct context *context, uint64_t steps)
{
	struct data_read read = bench_read(bench, context, bench->counter);

	expect_steps(bench, what, read.value - read.last_reset, steps);
}
