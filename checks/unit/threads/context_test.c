/* The lock-free parts of contexts and software events, with a thread for each CPU, under TSan. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "arch/timer.h"
#include "drivers/pmu/irq.h"
#include "drivers/pmu/soft/soft.h"
#include "kernel/perfmon/context.h"
#include "lib/memory.h"
#include "lib/random.h"

#define CPUS	3
#define TASKS	4
#define ROUNDS	1500
#define PERIOD	5
#define ENTRIES 64

static _Thread_local unsigned int here;
static _Atomic bool called[CPUS];
static _Atomic unsigned int working, mistakes;
static struct pmu pmus[CPUS];

unsigned int cpu_current(void)
{
	return here;
}

bool irq_mask(void)
{
	return false;
}

void irq_restore(bool unmasked)
{
	(void)unmasked;
}

/* Relaxed, so that the contexts must order their own data. */
void irq_send(unsigned int cpu, enum irq irq)
{
	if (irq == IRQ_CALL)
		atomic_store_explicit(&called[cpu], true, memory_order_relaxed);
}

void cpu_relax(void)
{
	sched_yield();
}

void cpu_sleep(void)
{
	if (atomic_exchange_explicit(&called[here], false, memory_order_relaxed))
		context_answer();
	sched_yield();
}

/* It is called while an entry is half written. */
uint64_t clock_ticks(void)
{
	sched_yield();
	return 0;
}

void pmu_irq_add_credit(struct pmu *pmu)
{
	(void)pmu;
}

void *memory_alloc(size_t size, size_t align, uint32_t domain)
{
	(void)align;
	(void)domain;
	return calloc(1, size);
}

/* cmocka's own checks are for the main thread. */
static void check(bool holds)
{
	atomic_fetch_add_explicit(&mistakes, !holds, memory_order_relaxed);
}

static void (*round_body)(struct random *random);

static void *run_cpu(void *number)
{
	struct random random = random_stream("cpu", (uintptr_t)number);

	here = (unsigned int)(uintptr_t)number;
	for (unsigned int round = 0; round < ROUNDS; round++) {
		round_body(&random);
		cpu_sleep();
	}
	/* The others may still need state that this CPU holds. */
	for (working--; working;)
		cpu_sleep();
	return NULL;
}

static void on_each_cpu(void (*body)(struct random *random))
{
	pthread_t threads[CPUS];

	round_body = body;
	working = CPUS;
	mistakes = 0;
	for (uintptr_t cpu = 0; cpu < CPUS; cpu++)
		assert_int_equal(pthread_create(&threads[cpu], NULL, run_cpu, (void *)cpu), 0);
	for (unsigned int cpu = 0; cpu < CPUS; cpu++)
		pthread_join(threads[cpu], NULL);
	assert_int_equal(mistakes, 0);
}

static struct soft_event work = { .name = "work" };
static struct sessions sessions;
static struct context_cpu context_cpus[CPUS];
static struct job_of_task {
	struct context_task task;
	struct context context;
	_Atomic bool taken;
	_Atomic uint64_t events;
} jobs[TASKS];

static int open_cpus(void **state)
{
	(void)state;
	for (here = 0; here < CPUS; here++) {
		pmus[here] =
			(struct pmu){ &soft_driver, .state = calloc(1, soft_driver.state_size) };
		soft_driver.probe(&pmus[here]);
		pmus[here].usable = pmus[here].present;
		context_cpu_open(&context_cpus[here], &pmus[here], &sessions);
	}
	here = 0;
	soft_register(&soft_events, &work);
	return 0;
}

static void start_job(struct job_of_task *job, const struct context_settings *settings,
		      uint64_t value)
{
	const struct event_spec spec = { EVENT_RAW, work.code, .levels = IN_KERNEL };
	struct control_write control = { .notify = settings->notified };
	struct data_write data = { .value = value, .long_reset = value, .short_reset = value };

	*job = (struct job_of_task){ .task.id = 1 };
	assert_int_equal(context_create(&job->context, settings), CONTEXT_OK);
	control.value = context_encode(&job->context, 0, &spec);
	assert_int_equal(context_enable(&job->context), CONTEXT_OK);
	assert_int_equal(context_attach_task(&job->context, &job->task), CONTEXT_OK);
	assert_int_equal(context_write_controls(&job->context, &control, 1), CONTEXT_OK);
	assert_int_equal(context_write_data(&job->context, &data, 1), CONTEXT_OK);
	assert_int_equal(context_start(&job->context), CONTEXT_OK);
}

static void end_jobs(unsigned int count)
{
	for (here = 0; here < CPUS; here++) {
		context_cpu_close();
		context_cpu_open(&context_cpus[here], &pmus[here], &sessions);
	}
	here = 0;
	for (unsigned int i = 0; i < count; i++)
		assert_int_equal(context_destroy(&jobs[i].context), CONTEXT_OK);
}

static void run_job(struct job_of_task *job)
{
	if (atomic_exchange(&job->taken, true))
		return;
	if (context_task_continue(&job->task)) {
		context_switch_in(&job->task);
		soft_event_happened(&work, NULL);
		atomic_fetch_add_explicit(&job->events, 1, memory_order_relaxed);
		context_switch_out();
		context_task_stop(&job->task);
	}
	atomic_store(&job->taken, false);
}

static void run_or_read(struct random *random)
{
	struct job_of_task *job = &jobs[random_below(random, TASKS)];
	uint64_t before = atomic_load_explicit(&job->events, memory_order_relaxed);
	struct data_read read = { 0 };

	if (random_below(random, 3))
		run_job(job);
	else if (context_read_data(&job->context, &read, 1) == CONTEXT_OK)
		check(read.value >= before && read.value <= job->events);
}

static void tasks_move_while_others_read_them(void **state)
{
	uint64_t handovers = 0;

	(void)state;
	for (unsigned int i = 0; i < TASKS; i++)
		start_job(&jobs[i], &(struct context_settings){ .hardware_bits = 3 }, 0);
	on_each_cpu(run_or_read);
	for (unsigned int cpu = 0; cpu < CPUS; cpu++)
		handovers += context_cpus[cpu].handovers;
	assert_true(handovers);
	end_jobs(TASKS);
	for (unsigned int i = 0; i < TASKS; i++)
		assert_int_equal(jobs[i].context.data[0].value, jobs[i].events);
}

static struct context_task monitor;
static struct sample_buffer buffer;

/* Only the monitor's restart empties the buffer, so until then it may read what it is shown. */
static void sample_or_restart(struct random *random)
{
	static uint64_t served;
	uint64_t notices;

	(void)random;
	if (here) {
		run_job(&jobs[0]);
		return;
	}
	notices = monitor.notices;
	if (!served)
		for (unsigned int i = 0, shown = buffer.count; i < shown; i++)
			check(sample_buffer_entry(&buffer, i)->last_reset == (uint64_t)-PERIOD);
	if (notices == served)
		return;
	check(notices == ++served && buffer.count == ENTRIES);
	for (unsigned int i = 0; i < ENTRIES; i++)
		check(sample_buffer_entry(&buffer, i)->overflowed == BIT(0));
	check(context_restart(&jobs[0].context) == CONTEXT_OK);
}

static void a_monitor_reads_samples_and_restarts(void **state)
{
	static struct sample_entry entries[ENTRIES];

	(void)state;
	buffer = (struct sample_buffer){ entries, .size = sizeof(entries) };
	start_job(&jobs[0],
		  &(struct context_settings){
			  .notified = &monitor, .buffer = &buffer, .buffer_entries = ENTRIES },
		  -PERIOD);
	on_each_cpu(sample_or_restart);
	assert_true(monitor.notices);
	end_jobs(1);
}

static void reserve_and_release(struct random *random)
{
	static _Atomic unsigned int holders[4];
	enum session_kind kind = (enum session_kind)random_below(random, 4);

	if (!session_reserve(&sessions, kind))
		return;
	holders[kind]++;
	sched_yield();
	check(!holders[kind ^ 1]);
	holders[kind]--;
	check(session_release(&sessions, kind));
}

static void sessions_exclude_each_other(void **state)
{
	(void)state;
	on_each_cpu(reserve_and_release);
	assert_int_equal(sessions.counts, 0);
}

static struct soft_hook hook;
static unsigned int *hooked_data;

static void read_hooked_data(void *argument, const struct frame *frame)
{
	(void)argument;
	(void)frame;
	sched_yield();
	check(*hooked_data == 1);
}

static void call_or_replace_hook(struct random *random)
{
	(void)random;
	if (here) {
		soft_hook_call(&hook, NULL, NULL);
		return;
	}
	hooked_data = malloc(sizeof(*hooked_data));
	*hooked_data = 1;
	soft_hook_install(&hook, read_hooked_data);
	sched_yield();
	soft_hook_remove(&hook);
	free(hooked_data);
}

static void what_a_removed_hook_used_can_be_freed(void **state)
{
	(void)state;
	on_each_cpu(call_or_replace_hook);
}

static void count_an_event_that_comes_and_goes(struct random *random)
{
	static struct soft_event event = { .name = "fleeting" };
	const struct event_spec spec = { EVENT_RAW, event.code, .levels = IN_KERNEL };
	struct pmu *pmu = &pmus[here];

	if (!here) {
		(random_below(random, 2) ? soft_register : soft_deregister)(&soft_events, &event);
	} else if (soft_driver.select(pmu, 0, &spec)) {
		soft_driver.arm(pmu, 0, 0);
		soft_driver.start(pmu, BIT(0));
		sched_yield();
		soft_event_happened(&event, NULL);
		soft_driver.stop(pmu, BIT(0));
		check(soft_driver.read(pmu, 0) == 1 || event.code != spec.code);
	}
	check(event.running < CPUS);
}

static void events_are_deregistered_under_running_counters(void **state)
{
	(void)state;
	on_each_cpu(count_an_event_that_comes_and_goes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tasks_move_while_others_read_them),
		cmocka_unit_test(a_monitor_reads_samples_and_restarts),
		cmocka_unit_test(sessions_exclude_each_other),
		cmocka_unit_test(what_a_removed_hook_used_can_be_freed),
		cmocka_unit_test(events_are_deregistered_under_running_counters),
	};

	return cmocka_run_group_tests(tests, open_cpus, NULL);
}
