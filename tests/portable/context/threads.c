/* Contexts under real threads, which yield, are preempted and move between CPUs. */
#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "tests/support/context_fixture.h"

#define SWITCHES	     1000
#define MIN_LEGS	     12 /* a leg is the time between two moves to the next CPU */
#define MIN_SWITCHES_PER_LEG 6
#define SLICE		     (20 * MICROSECOND)
#define STEPS_IN_SLICE	     48 /* then the task waits for its tick, however slow the timer is */
#define QUIET_TIME	     (100 * MICROSECOND)

struct worker {
	struct task *task;
	struct context *context;
	uint64_t least, most; /* what its counter must hold */
	enum context_error error;
};

/* The same memory on every CPU. */
struct switch_test {
	struct sessions sessions;
	_Atomic uint64_t unusable; /* counters that some CPU cannot use */
	_Atomic uint64_t progress;
	_Atomic unsigned int moves_begun, moves_ended, workers_done;
	_Atomic bool over;
	unsigned int counter, hardware_bits, legs, switches_per_leg;
	const struct cpuset *cpus;
	struct worker worker[TASKS_PER_CPU];
	struct context_fixture *fixture[CPU_LIMIT];
};

_Static_assert(sizeof(struct switch_test) <= SHARED_SIZE,
	       "struct switch_test does not fit the shared memory");

static struct context_fixture *fixture_here(const struct switch_test *shared)
{
	return shared->fixture[cpu_current()];
}

static unsigned int next_cpu(const struct switch_test *shared, unsigned int cpu)
{
	cpu = cpuset_next(shared->cpus, cpu + 1);
	return cpu < CPU_LIMIT ? cpu : cpuset_next(shared->cpus, 0);
}

static void end_on_all_cpus(struct test_case *tc, void *context)
{
	struct switch_test *shared = context;

	if (atomic_exchange(&shared->over, true))
		return;
	for_each_cpu(cpu, tc->cpus)
		irq_send(cpu, IRQ_WAKE);
}

/* Each CPU opens its fixture, and all agree on one counter. */
static struct switch_test *open_on_all_cpus(struct test_case *tc)
{
	struct switch_test *shared = case_shared(tc);
	struct context_fixture *fixture = context_fixture_open(tc, &shared->sessions);

	shared->fixture[tc->cpu] = fixture;
	shared->cpus = tc->cpus;
	case_defer(tc, end_on_all_cpus, shared);
	atomic_fetch_or(&shared->unusable, ~fixture->counters);
	case_barrier(tc);
	if (!~shared->unusable)
		case_skip(tc, "the CPUs have no counter in common");
	for_each_cpu(cpu, tc->cpus)
		if (shared->fixture[cpu]->spec.id != fixture->spec.id)
			case_skip(tc, "the kinds of core do not all count the same event exactly");
	if (!tc->rank)
		shared->counter = random_bit(&tc->random, ~shared->unusable);
	case_barrier(tc);
	fixture->counter = shared->counter;
	if (tc->counter != NO_COUNTER)
		tc->counter = shared->counter;
	return shared;
}

static bool has_work(void *context)
{
	return atomic_load(&((struct switch_test *)context)->over) || task_is_ready();
}

/*
 * Runs this CPU's tasks. Progress on any CPU renews the watchdog, since a waiting CPU is not hung.
 */
static void schedule(struct test_case *tc, struct switch_test *shared)
{
	uint64_t seen = 0;

	while (!atomic_load(&shared->over)) {
		if (task_run_next())
			continue;
		if (!tc->rank && atomic_load(&shared->workers_done) == TASKS_PER_CPU)
			return;
		case_sleep(tc, alarm_watchdog_period() / 4, has_work, shared);
		if (atomic_load(&shared->progress) != seen)
			case_extend(tc, 0);
		seen = atomic_load(&shared->progress);
	}
	if (atomic_load(&shared->workers_done) != TASKS_PER_CPU)
		case_skip(tc, "another CPU left the test early");
}

static void step(struct switch_test *shared, struct worker *worker)
{
	struct context_fixture *fixture = fixture_here(shared);

	context_fixture_step(fixture);
	worker->least += fixture->step.least;
	worker->most += fixture->step.most;
}

/* Adds to the counter so that the next step ends `past` events beyond a wrap of the hardware. */
static void aim_at_wrap(struct switch_test *shared, struct worker *worker, int past)
{
	struct data_read read = { .reg = shared->counter };
	struct data_write write = { .reg = shared->counter };
	enum context_error error = context_read_data(worker->context, &read, 1);
	uint64_t added =
		(past - fixture_here(shared)->usual - read.value) & low_bits(shared->hardware_bits);

	write.value = read.value + added;
	if (!error)
		error = context_write_data(worker->context, &write, 1);
	if (error)
		worker->error = error;
	worker->least += added;
	worker->most += added;
}

static void yield_at_wrap(struct switch_test *shared, struct worker *worker, int past)
{
	bool unmasked;

	aim_at_wrap(shared, worker, past);
	unmasked = context_fixture_hold_back_wrap(fixture_here(shared), past);
	step(shared, worker);
	task_yield();
	irq_restore(unmasked);
}

static void work_until_preempted(struct switch_test *shared, struct worker *worker)
{
	struct task *task = worker->task;
	uint64_t before = task->preemptions;

	task_set_slice(SLICE + random_below(&fixture_here(shared)->tc->random, MICROSECOND));
	for (unsigned int i = 0; i < STEPS_IN_SLICE && task->preemptions == before; i++)
		step(shared, worker);
	task_await_preemption(task, before);
}

/*
 * The tasks move together, and work only while every other CPU sleeps. So the totals hold even
 * where CPUs count each other's work, which isolate.counts tests.
 */
static void move_to_next_cpu(struct switch_test *shared, struct worker *worker, unsigned int leg)
{
	unsigned int cpu = next_cpu(shared, cpu_current());

	if (cpu == cpu_current())
		return;
	/*
	 * The last task to leave has counts that only this CPU's registers hold, so the next CPU
	 * must fetch them.
	 */
	if (atomic_fetch_add(&shared->moves_begun, 1) + 1 == leg * TASKS_PER_CPU) {
		case_sleep(fixture_here(shared)->tc, QUIET_TIME, NULL, NULL);
		step(shared, worker);
	}
	task_move(cpu);
	if (atomic_fetch_add(&shared->moves_ended, 1) + 1 == leg * TASKS_PER_CPU) {
		case_sleep(fixture_here(shared)->tc, QUIET_TIME, NULL, NULL);
		atomic_store(&shared->progress, leg);
		for (unsigned int i = 0; i < TASKS_PER_CPU; i++)
			task_wake(shared->worker[i].task);
	}
	while (atomic_load(&shared->progress) < leg)
		task_sleep();
}

static void run_worker(struct task *task)
{
	struct switch_test *shared = task->argument;
	unsigned int index = 0;
	struct worker *worker;

	while (shared->worker[index].task != task)
		index++;
	worker = &shared->worker[index];
	for (unsigned int leg = 1; leg <= shared->legs; leg++) {
		move_to_next_cpu(shared, worker, leg);
		for (unsigned int i = 0; i < shared->switches_per_leg; i++) {
			unsigned int phase = leg * shared->switches_per_leg + i + index;

			if (i == index) {
				work_until_preempted(shared, worker);
			} else if (phase % 4 == 0) {
				yield_at_wrap(shared, worker, (int)(phase / 4 % 3) - 1);
			} else {
				step(shared, worker);
				task_yield();
			}
		}
	}
	atomic_fetch_add(&shared->workers_done, 1);
}

static void create_workers(struct test_case *tc, struct switch_test *shared)
{
	struct context_fixture *fixture = fixture_here(shared);
	unsigned int switches;

	/* A multiple of the number of CPUs, so that the tasks end where they began. */
	shared->legs = ALIGN_UP(MIN_LEGS, tc->ranks);
	switches = DIVIDE_UP(SWITCHES, TASKS_PER_CPU * shared->legs);
	shared->switches_per_leg = MAX(switches, MIN_SWITCHES_PER_LEG);
	/* The hardware wraps once in every four to eight steps. */
	shared->hardware_bits = bit_length(fixture->step.most) + 2;
	for (unsigned int i = 0; i < TASKS_PER_CPU; i++) {
		struct worker *worker = &shared->worker[i];

		worker->task = task_create(run_worker, shared);
		worker->context = &fixture->context[i];
		context_fixture_attach(
			fixture, worker->context, &worker->task->monitored,
			&(struct context_settings){ .hardware_bits = shared->hardware_bits });
		context_fixture_count_on(fixture, worker->context, shared->counter, 0);
		context_fixture_start(fixture, worker->context);
	}
	if (tc->ranks > 1)
		case_sleep(tc, QUIET_TIME, NULL, NULL);
	for (unsigned int i = 0; i < TASKS_PER_CPU; i++)
		task_continue(shared->worker[i].task);
}

/* An interrupt that skids may land in any task, and on a kind of core where it costs more. */
static struct range range_with_interrupts(const struct switch_test *shared,
					  const struct worker *worker)
{
	const struct range work = { worker->least, worker->most };
	const uint64_t own_margin = erratum_margin(fixture_here(shared)->tc, work.most);
	struct range widest = work;
	uint64_t interrupts = 0;

	for (unsigned int i = 0; i < TASKS_PER_CPU; i++)
		interrupts += shared->worker[i].task->preemptions;
	for_each_cpu(cpu, shared->cpus)
		interrupts += shared->fixture[cpu]->tc->interrupts->taken;
	for_each_cpu(cpu, shared->cpus) {
		const struct test_case *there = shared->fixture[cpu]->tc;
		struct range range = edge_add(there, work, EDGE_INTERRUPT, interrupts);

		widest.least = MIN(widest.least, range.least);
		widest.most = MAX(widest.most,
				  range.most + (own_margin ? 0 : erratum_margin(there, work.most)));
	}
	return widest;
}

static void expect_worker_total(const struct switch_test *shared, const struct worker *worker)
{
	struct context_fixture *fixture = fixture_here(shared);
	const struct context *context = worker->context;
	const struct task *task = worker->task;
	uint64_t events = context->data[fixture->counter].value;
	struct test_case *tc = fixture->tc;

	case_detail(tc, "task %u, after %lu switches and %lu moves", task->monitored.id,
		    task->switches, task->moves);
	expect_context_error(fixture, "the error code of a read or a write", worker->error,
			     CONTEXT_OK);
	expect_bits(tc, "counters that a CPU could not select", context->refused, 0);
	expect_events(tc, "the task's total", events, range_with_interrupts(shared, worker));
	note_sum(tc, "wraps that interrupted a task", context->hw_periods);
	note_sum(tc, "switches", task->switches);
	note_sum(tc, "moves", task->moves);
	note_sum(tc, "events too many", events - MIN(events, worker->most));
}

CONTEXT_TEST(switches, SCOPE_TOGETHER, ONE_COUNTER,
	     .rule = "Each task's user-mode total is exact after 1,000 switches, by yield and by "
		     "timer, at wraps and between CPUs",
	     .topic = TOPIC_CONTROL, .covers = "kind:M1 kind:M2",
	     .after = CONTEXT_AFTER ",context.life_cycle,context.total,context.wrap,context.fetch")
{
	struct switch_test *shared = open_on_all_cpus(tc);
	struct context_fixture *fixture = fixture_here(shared);

	if (!tc->rank)
		create_workers(tc, shared);
	schedule(tc, shared);
	expect_at_least(tc, "contexts loaded on this CPU", fixture->cpu.loads, TASKS_PER_CPU);
	for (unsigned int i = 0; !tc->rank && i < TASKS_PER_CPU; i++)
		expect_worker_total(shared, &shared->worker[i]);
}

CONTEXT_TEST(fetch, SCOPE_TOGETHER, ONE_COUNTER,
	     .rule = "A CPU can fetch a stopped task's counter state from the CPU that still "
		     "holds it, even while that CPU is fetching from another",
	     .topic = TOPIC_CONTROL, .min_cpus = 2, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct switch_test *shared = open_on_all_cpus(tc);
	struct context_fixture *fixture = fixture_here(shared),
			       *next = shared->fixture[next_cpu(shared, tc->cpu)];
	struct context *own = &fixture->context[0];
	struct data_read read;

	context_fixture_count(fixture, own, &fixture->task[0], 0);
	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_steps(fixture, 1 + tc->rank % 3);
	context_fixture_switch(fixture, NULL);
	fixture->own_reading = context_fixture_value(fixture, own, shared->counter);
	case_barrier(tc);

	expect_equal(tc,
		     "the count fetched from the next CPU, against what that CPU "
		     "read itself",
		     context_fixture_value(fixture, &next->context[0], shared->counter),
		     next->own_reading);
	context_fixture_write(fixture, &next->context[0], shared->counter, BIT(40) + tc->cpu);
	case_barrier(tc);

	expect_equal(tc, "times that this CPU handed the state over", fixture->cpu.handovers, 1);
	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_step(fixture);
	read = context_fixture_read(fixture, own, shared->counter);
	expect_equal(tc,
		     "the successor of the CPU that wrote this context's value, "
		     "which must be this CPU",
		     next_cpu(shared, (unsigned int)(read.last_reset - BIT(40))), tc->cpu);
	/* The CPUs work at once here, and may count each other's work. */
	expect_at_least(tc, "events after the reload", read.value - read.last_reset,
			context_fixture_least(fixture, 1));
}
