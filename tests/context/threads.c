/* Contexts under real threads, which yield, are preempted and move between CPUs. */
#include "arch/cpu.h"
#include "kernel/alarm.h"
#include "tests/context/bench.h"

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
	struct bench *bench[CPU_LIMIT];
};

_Static_assert(sizeof(struct party) <= SHARED_SIZE, "the party does not fit the shared memory");

static struct bench *bench_here(const struct party *party)
{
	return party->bench[cpu_current()];
}

static unsigned int next_cpu(const struct party *party, unsigned int cpu)
{
	cpu = cpuset_next(party->cpus, cpu + 1);
	return cpu < CPU_LIMIT ? cpu : cpuset_next(party->cpus, 0);
}

static void end_party(struct run *run, void *context)
{
	struct party *party = context;

	if (atomic_exchange(&party->over, true))
		return;
	for_each_cpu(cpu, run->cpus)
		irq_send(cpu, IRQ_WAKE);
}

/* Each CPU opens its bench, and they agree on a counter. */
static struct party *gather(struct run *run)
{
	struct party *party = run_shared(run);
	struct bench *bench = bench_open(run, &party->sessions);

	party->bench[run->cpu] = bench;
	party->cpus = run->cpus;
	run_defer(run, end_party, party);
	atomic_fetch_or(&party->unfit, ~bench->counters);
	run_barrier(run);
	if (!~party->unfit)
		skip(run, "the CPUs have no counter in common");
	if (!run->rank)
		party->counter = random_bit(&run->random, ~party->unfit);
	run_barrier(run);
	bench->counter = party->counter;
	if (run->counter != NO_COUNTER)
		run->counter = party->counter;
	return party;
}

static bool has_work(void *context)
{
	return atomic_load(&((struct party *)context)->over) || task_is_ready();
}

/* A CPU that only waits is not hung while the tasks get on elsewhere. */
static void schedule(struct run *run, struct party *party)
{
	uint64_t seen = 0;

	while (!atomic_load(&party->over)) {
		if (task_run_next())
			continue;
		if (!run->rank && atomic_load(&party->departures) == TASKS_PER_CPU)
			return;
		run_sleep(run, watchdog_period() / 4, has_work, party);
		if (atomic_load(&party->progress) != seen)
			run_extend(run, 0);
		seen = atomic_load(&party->progress);
	}
	if (atomic_load(&party->departures) != TASKS_PER_CPU)
		skip(run, "another CPU left the test early");
}

static void step(struct party *party, struct traveller *traveller)
{
	struct bench *bench = bench_here(party);

	bench_step(bench);
	traveller->least += bench->step.least;
	traveller->most += bench->step.most;
}

/* Adds to the counter so that the next step ends `past` events beyond a wrap of the hardware. */
static void aim_at_wrap(struct party *party, struct traveller *traveller, int past)
{
	struct data_read read = { .reg = party->counter };
	struct data_write write = { .reg = party->counter };
	enum context_error error = context_read_data(traveller->context, &read, 1);
	uint64_t added =
		(past - bench_here(party)->usual - read.value) & low_bits(party->hardware_bits);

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
	unmasked = bench_hold_back_wrap(bench_here(party), past);
	step(party, traveller);
	task_yield();
	irq_restore(unmasked);
}

static void work_until_preempted(struct party *party, struct traveller *traveller)
{
	struct task *task = traveller->task;
	uint64_t before = task->preemptions;

	task_set_slice(SLICE + random_below(&bench_here(party)->run->random, MICROSECOND));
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
		run_sleep(bench_here(party)->run, QUIET_TIME, NULL, NULL);
		step(party, traveller);
	}
	task_move(cpu);
	if (atomic_fetch_add(&party->arrivals, 1) + 1 == stay * TASKS_PER_CPU) {
		run_sleep(bench_here(party)->run, QUIET_TIME, NULL, NULL);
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

static void plan_journey(struct run *run, struct party *party)
{
	struct bench *bench = bench_here(party);
	unsigned int rounds;

	/* Whole tours, so that the tasks end where they began. */
	party->stays = ALIGN_UP(LEAST_STAYS, run->ranks);
	rounds = DIVIDE_UP(SWITCHES, TASKS_PER_CPU * party->stays);
	party->rounds = MAX(rounds, LEAST_ROUNDS_OF_STAY);
	/* The hardware wraps once in every four to eight steps. */
	party->hardware_bits = bit_length(bench->step.most) + 2;
	for (unsigned int i = 0; i < TASKS_PER_CPU; i++) {
		struct traveller *traveller = &party->traveller[i];

		traveller->task = task_create(travel, party);
		traveller->context = &bench->context[i];
		bench_attach(bench, traveller->context, &traveller->task->monitored,
			     &(struct context_settings){ .hardware_bits = party->hardware_bits });
		bench_count_on(bench, traveller->context, party->counter, 0);
		bench_start(bench, traveller->context);
	}
	if (run->ranks > 1)
		run_sleep(run, QUIET_TIME, NULL, NULL);
	for (unsigned int i = 0; i < TASKS_PER_CPU; i++)
		task_continue(party->traveller[i].task);
}

static void expect_traveller(struct bench *bench, const struct traveller *traveller)
{
	const struct context *context = traveller->context;
	const struct task *task = traveller->task;
	uint64_t events = context->data[bench->counter].value, noise = 0;
	struct run *run = bench->run;

	if (bench_noise(bench))
		noise = count_noise(run, traveller->most) + context->laps + task->preemptions;
	detail(run, "task %u, after %lu switches and %lu moves", task->monitored.id, task->switches,
	       task->moves);
	expect_result(bench, "the error of a read or a write", traveller->error, CONTEXT_OK);
	expect_bits(run, "counters that a CPU could not select", context->refused, 0);
	expect_between(run, "the task's total", events, traveller->least, traveller->most + noise);
	total(run, "wraps that interrupted a task", context->laps);
	total(run, "switches", task->switches);
	total(run, "moves", task->moves);
	total(run, "events too many", events - MIN(events, traveller->most));
}

CONTEXT_TEST(switches, SCOPE_TOGETHER, ONE_COUNTER,
	     .rule = "Each task's user-mode total is exact after 1,000 switches, by yield and by "
		     "timer, at wraps and between CPUs",
	     .topic = TOPIC_CONTROL, .covers = "kind:M1 kind:M2",
	     .after = CONTEXT_AFTER ",context.life_cycle,context.total,context.wrap,context.fetch")
{
	struct party *party = gather(run);
	struct bench *bench = bench_here(party);

	if (!run->rank)
		plan_journey(run, party);
	schedule(run, party);
	expect_at_least(run, "contexts loaded on this CPU", bench->cpu.loads, TASKS_PER_CPU);
	for (unsigned int i = 0; !run->rank && i < TASKS_PER_CPU; i++)
		expect_traveller(bench, &party->traveller[i]);
}

CONTEXT_TEST(
	fetch, SCOPE_TOGETHER, ONE_COUNTER,
	.rule = "State that a CPU still holds for a stopped task is fetched from it, also while "
		"that CPU is fetching",
	.topic = TOPIC_CONTROL, .min_cpus = 2, .after = CONTEXT_AFTER ",context.life_cycle")
{
	struct party *party = gather(run);
	struct bench *bench = bench_here(party), *next = party->bench[next_cpu(party, run->cpu)];
	struct context *own = &bench->context[0];
	struct data_read read;

	bench_count(bench, own, &bench->task[0], 0);
	bench_switch(bench, &bench->task[0]);
	bench_steps(bench, 1 + run->rank % 3);
	bench_switch(bench, NULL);
	bench->own_reading = bench_value(bench, own, party->counter);
	run_barrier(run);

	expect_equal(run, "events fetched from the next CPU, beside its own reading",
		     bench_value(bench, &next->context[0], party->counter), next->own_reading);
	bench_write(bench, &next->context[0], party->counter, BIT(40) + run->cpu);
	run_barrier(run);

	expect_equal(run, "times that this CPU handed the state over", bench->cpu.handovers, 1);
	bench_switch(bench, &bench->task[0]);
	bench_step(bench);
	read = bench_read(bench, own, party->counter);
	expect_equal(run, "the CPU after the one that wrote the value",
		     next_cpu(party, (unsigned int)(read.last_reset - BIT(40))), run->cpu);
	/* The CPUs work at once here, and may count each other's work. */
	expect_at_least(run, "events after the reload", read.value - read.last_reset,
			bench->step.least);
}
