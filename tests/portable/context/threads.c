/* Contexts under real threads, which yield, are preempted and move between CPUs. */
#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "tests/support/context_fixture.h"

#define SWITCHES	     1000
#define LEAST_STAYS	     12 /* on one CPU after another */
#define LEAST_ROUNDS_OF_STAY 6
#define SLICE		     (20 * MICROSECOND)
#define STEPS_IN_SLICE	     48 /* then the task waits for its tick, however slow the timer is */
#define QUIET_TIME	     (100 * MICROSECOND)

struct traveller {
	struct task *task;
	struct context *context;
	uint64_t least, most; /* what its counter must hold */
	enum context_error error;
};

/* The same memory on every CPU. */
struct party {
	struct sessions sessions;
	_Atomic uint64_t unfit; /* counters that some CPU cannot use */
	_Atomic uint64_t progress;
	_Atomic unsigned int leavings, arrivals, departures;
	_Atomic bool over;
	unsigned int counter, hardware_bits, stays, rounds;
	const struct cpuset *cpus;
	struct traveller traveller[TASKS_PER_CPU];
	struct context_fixture *fixture[CPU_LIMIT];
};

_Static_assert(sizeof(struct party) <= SHARED_SIZE, "the party does not fit the shared memory");

static struct context_fixture *fixture_here(const struct party *party)
{
	return party->fixture[cpu_current()];
}

static unsigned int next_cpu(const struct party *party, unsigned int cpu)
{
	cpu = cpuset_next(party->cpus, cpu + 1);
	return cpu < CPU_LIMIT ? cpu : cpuset_next(party->cpus, 0);
}

static void end_party(struct test_case *tc, void *context)
{
	struct party *party = context;

	if (atomic_exchange(&party->over, true))
		return;
	for_each_cpu(cpu, tc->cpus)
		irq_send(cpu, IRQ_WAKE);
}

/* Each CPU opens its bench, and they agree on a counter. */
static struct party *gather(struct test_case *tc)
{
	struct party *party = case_shared(tc);
	struct context_fixture *fixture = fixture_open(tc, &party->sessions);

	party->fixture[tc->cpu] = fixture;
	party->cpus = tc->cpus;
	case_defer(tc, end_party, party);
	atomic_fetch_or(&party->unfit, ~fixture->counters);
	case_barrier(tc);
	if (!~party->unfit)
		skip(tc, "the CPUs have no counter in common");
	if (!tc->rank)
		party->counter = random_bit(&tc->random, ~party->unfit);
	case_barrier(tc);
	fixture->counter = party->counter;
	if (tc->counter != NO_COUNTER)
		tc->counter = party->counter;
	return party;
}

static bool has_work(void *context)
{
	return atomic_load(&((struct party *)context)->over) || task_is_ready();
}

/* A CPU that only waits is not hung while the tasks get on elsewhere. */
static void schedule(struct test_case *tc, struct party *party)
{
	uint64_t seen = 0;

	while (!atomic_load(&party->over)) {
		if (task_run_next())
			continue;
		if (!tc->rank && atomic_load(&party->departures) == TASKS_PER_CPU)
			return;
		case_sleep(tc, watchdog_period() / 4, has_work, party);
		if (atomic_load(&party->progress) != seen)
			case_extend(tc, 0);
		seen = atomic_load(&party->progress);
	}
	if (atomic_load(&party->departures) != TASKS_PER_CPU)
		skip(tc, "another CPU left the test early");
}

static void step(struct party *party, struct traveller *traveller)
{
	struct context_fixture *fixture = fixture_here(party);

	fixture_step(fixture);
	traveller->least += fixture->step.least;
	traveller->most += fixture->step.most;
}

/* Adds to the counter so that the next step ends `past` events beyond a wrap of the hardware. */
static void aim_at_wrap(struct party *party, struct traveller *traveller, int past)
{
	struct data_read read = { .reg = party->counter };
	struct data_write write = { .reg = party->counter };
	enum context_error error = context_read_data(traveller->context, &read, 1);
	uint64_t added =
		(past - fixture_here(party)->usual - read.value) & low_bits(party->hardware_bits);

	write.value = read.value + added;
	if (!error)
		error = context_write_data(traveller->context, &write, 1);
	if (error)
		traveller->error = error;
	traveller->least += added;
	traveller->most += added;
}

static void yield_at_wrap(struct party *party, struct traveller *traveller, int past)
{
	bool unmasked;

	aim_at_wrap(party, traveller, past);
	unmasked = fixture_hold_back_wrap(fixture_here(party), past);
	step(party, traveller);
	task_yield();
	irq_restore(unmasked);
}

static void work_until_preempted(struct party *party, struct traveller *traveller)
{
	struct task *task = traveller->task;
	uint64_t before = task->preemptions;

	task_set_slice(SLICE + random_below(&fixture_here(party)->tc->random, MICROSECOND));
	for (unsigned int i = 0; i < STEPS_IN_SLICE && task->preemptions == before; i++)
		step(party, traveller);
	task_await_preemption(task, before);
}

/*
 * The tasks move together, and work only while every other CPU sleeps. So the totals hold even
 * where CPUs count each other's work, which is another test's business.
 */
static void move_on(struct party *party, struct traveller *traveller, unsigned int stay)
{
	unsigned int cpu = next_cpu(party, cpu_current());

	if (cpu == cpu_current())
		return;
	/* The last to leave has counts that only the registers hold, so the next CPU must fetch. */
	if (atomic_fetch_add(&party->leavings, 1) + 1 == stay * TASKS_PER_CPU) {
		case_sleep(fixture_here(party)->tc, QUIET_TIME, NULL, NULL);
		step(party, traveller);
	}
	task_move(cpu);
	if (atomic_fetch_add(&party->arrivals, 1) + 1 == stay * TASKS_PER_CPU) {
		case_sleep(fixture_here(party)->tc, QUIET_TIME, NULL, NULL);
		atomic_store(&party->progress, stay);
		for (unsigned int i = 0; i < TASKS_PER_CPU; i++)
			task_wake(party->traveller[i].task);
	}
	while (atomic_load(&party->progress) < stay)
		task_sleep();
}

static void travel(struct task *task)
{
	struct party *party = task->argument;
	unsigned int index = 0;
	struct traveller *traveller;

	while (party->traveller[index].task != task)
		index++;
	traveller = &party->traveller[index];
	for (unsigned int stay = 1; stay <= party->stays; stay++) {
		move_on(party, traveller, stay);
		for (unsigned int round = 0; round < party->rounds; round++) {
			unsigned int turn = stay * party->rounds + round + index;

			if (round == index) {
				work_until_preempted(party, traveller);
			} else if (turn % 4 == 0) {
				yield_at_wrap(party, traveller, (int)(turn / 4 % 3) - 1);
			} else {
				step(party, traveller);
				task_yield();
			}
		}
	}
	atomic_fetch_add(&party->departures, 1);
}

static void plan_journey(struct test_case *tc, struct party *party)
{
	struct context_fixture *fixture = fixture_here(party);
	unsigned int rounds;

	/* Whole tours, so that the tasks end where they began. */
	party->stays = ALIGN_UP(LEAST_STAYS, tc->ranks);
	rounds = DIVIDE_UP(SWITCHES, TASKS_PER_CPU * party->stays);
	party->rounds = MAX(rounds, LEAST_ROUNDS_OF_STAY);
	/* The hardware wraps once in every four to eight steps. */
	party->hardware_bits = bit_length(fixture->step.most) + 2;
	for (unsigned int i = 0; i < TASKS_PER_CPU; i++) {
		struct traveller *traveller = &party->traveller[i];

		traveller->task = task_create(travel, party);
		traveller->context = &fixture->context[i];
		fixture_attach(fixture, traveller->context, &traveller->task->monitored,
			       &(struct context_settings){ .hardware_bits = party->hardware_bits });
		fixture_count_on(fixture, traveller->context, party->counter, 0);
		fixture_start(fixture, traveller->context);
	}
	if (tc->ranks > 1)
		case_sleep(tc, QUIET_TIME, NULL, NULL);
	for (unsigned int i = 0; i < TASKS_PER_CPU; i++)
		task_continue(party->traveller[i].task);
}

static void expect_traveller(struct context_fixture *fixture, const struct traveller *traveller)
{
	const struct context *context = traveller->context;
	const struct task *task = traveller->task;
	uint64_t events = context->data[fixture->counter].value, noise = 0;
	struct test_case *tc = fixture->tc;

	if (fixture_noise(fixture))
		noise = count_noise(tc, traveller->most) + context->hw_periods + task->preemptions;
	detail(tc, "task %u, after %lu switches and %lu moves", task->monitored.id, task->switches,
	       task->moves);
	expect_result(fixture, "the error of a read or a write", traveller->error, CONTEXT_OK);
	expect_bits(tc, "counters that a CPU could not select", context->refused, 0);
	expect_between(tc, "the task's total", events, traveller->least, traveller->most + noise);
	note_sum(tc, "wraps that interrupted a task", context->hw_periods);
	note_sum(tc, "switches", task->switches);
	note_sum(tc, "moves", task->moves);
	note_sum(tc, "events too many", events - MIN(events, traveller->most));
}

CONTEXT_TEST(switches, SCOPE_TOGETHER, ONE_COUNTER,
	     .rule = "Each task's user-mode total is exact after 1,000 switches, by yield and by "
		     "timer, at wraps and between CPUs",
	     .topic = TOPIC_CONTROL, .covers = "kind:M1 kind:M2",
	     .after = CONTEXT_AFTER ",context.life_cycle,context.total,context.wrap,context.fetch")
{
	struct party *party = gather(tc);
	struct context_fixture *fixture = fixture_here(party);

	if (!tc->rank)
		plan_journey(tc, party);
	schedule(tc, party);
	expect_at_least(tc, "contexts loaded on this CPU", fixture->cpu.loads, TASKS_PER_CPU);
	for (unsigned int i = 0; !tc->rank && i < TASKS_PER_CPU; i++)
		expect_traveller(fixture, &party->traveller[i]);
}

CONTEXT_TEST(
	fetch, SCOPE_TOGETHER, ONE_COUNTER,
	.rule = "State that a CPU still holds for a stopped task is fetched from it, also while "
		"that CPU is fetching",
	.topic = TOPIC_CONTROL, .min_cpus = 2, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct party *party = gather(tc);
	struct context_fixture *fixture = fixture_here(party),
			       *next = party->fixture[next_cpu(party, tc->cpu)];
	struct context *own = &fixture->context[0];
	struct data_read read;

	fixture_count(fixture, own, &fixture->task[0], 0);
	fixture_switch(fixture, &fixture->task[0]);
	fixture_steps(fixture, 1 + tc->rank % 3);
	fixture_switch(fixture, NULL);
	fixture->own_reading = fixture_value(fixture, own, party->counter);
	case_barrier(tc);

	expect_equal(tc, "events fetched from the next CPU, beside its own reading",
		     fixture_value(fixture, &next->context[0], party->counter), next->own_reading);
	fixture_write(fixture, &next->context[0], party->counter, BIT(40) + tc->cpu);
	case_barrier(tc);

	expect_equal(tc, "times that this CPU handed the state over", fixture->cpu.handovers, 1);
	fixture_switch(fixture, &fixture->task[0]);
	fixture_step(fixture);
	read = fixture_read(fixture, own, party->counter);
	expect_equal(tc, "the CPU after the one that wrote the value",
		     next_cpu(party, (unsigned int)(read.last_reset - BIT(40))), tc->cpu);
	/* The CPUs work at once here, and may count each other's work. */
	expect_at_least(tc, "events after the reload", read.value - read.last_reset,
			fixture->step.least);
}
