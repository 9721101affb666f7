#include "kernel/perfmon/task.h"

#include "kernel/alarm.h"
#include "kernel/cpus.h"
#include "kernel/perfmon/soft_events.h"
#include "kernel/runner/observer.h"
#include "lib/fatal.h"
#include "lib/memory.h"

#define STACK_SIZE	   (8 * KIB)
#define STACK_GUARD	   UINT64_C(0x5ac3a55ac3a55ac3)
#define SAMPLE_BUFFER_SIZE KIB

/* Every switch passes through the scheduling thread, so a task is off its stack when it moves. */
struct scheduler {
	struct thread thread;
	struct task *current;
	struct task *queue; /* this CPU's tasks, ready or not; the longest waiting first */
	struct task *_Atomic arrived; /* from other CPUs, the latest first */
	struct sample_buffer buffer;
	unsigned int created;
	volatile uint64_t calls;
	struct task task[TASKS_PER_CPU];
	_Alignas(16) uint64_t stack[TASKS_PER_CPU][STACK_SIZE / sizeof(uint64_t)];
};

static struct scheduler *schedulers[CPU_LIMIT];

static struct scheduler *this_scheduler(void)
{
	return schedulers[cpu_current()];
}

static void leave_cpu(enum task_request request, const struct frame *frame)
{
	bool unmasked = irq_mask();
	struct scheduler *scheduler = this_scheduler();
	struct task *task = scheduler->current;

	soft_event_happened(&soft_event_task_switch, frame);
	alarm_cancel(ALARM_TICK);
	if (request == TASK_EXITS)
		context_task_exit();
	context_switch_out();
	task->switches++;
	task->request = request;
	thread_switch(&task->thread, &scheduler->thread);
	irq_restore(unmasked);
}

void task_yield(void)
{
	leave_cpu(TASK_YIELDS, NULL);
}

void task_sleep(void)
{
	leave_cpu(TASK_SLEEPS, NULL);
}

void task_stop(void)
{
	leave_cpu(TASK_STOPS, NULL);
}

void task_move(unsigned int cpu)
{
	bool unmasked = irq_mask();
	struct task *task = this_scheduler()->current;

	task->moves += cpu != cpu_current();
	atomic_store(&task->cpu, cpu);
	leave_cpu(TASK_MOVES, NULL);
	irq_restore(unmasked);
}

static void on_tick(const struct frame *frame)
{
	struct task *task = this_scheduler()->current;

	soft_event_happened(&soft_event_timer_tick, frame);
	if (!task)
		return;
	task->preemptions++;
	leave_cpu(TASK_YIELDS, frame);
}

void task_set_slice(uint64_t nanoseconds)
{
	alarm_set(ALARM_TICK, nanoseconds, on_tick);
}

void task_await_preemption(const struct task *task, uint64_t before)
{
	bool unmasked = irq_mask();

	while (task->preemptions == before)
		cpu_sleep();
	irq_restore(unmasked);
}

void task_before_user(void)
{
	struct task *task = this_scheduler()->current;

	if (!task || !context_must_sleep())
		return;
	task->blocks++;
	do
		task_sleep();
	while (context_must_sleep());
}

static void on_call(const struct frame *frame, enum irq irq)
{
	(void)irq;
	if (!this_scheduler())
		return;
	this_scheduler()->calls++;
	soft_event_happened(&soft_event_ipi, frame);
	context_answer();
	if (frame->user)
		task_before_user();
}

uint64_t task_calls_taken(void)
{
	return this_scheduler()->calls;
}

static void wake_cpu(unsigned int cpu)
{
	if (cpu != cpu_current())
		irq_send(cpu, IRQ_WAKE);
}

void task_wake(struct task *task)
{
	atomic_store(&task->woken, true);
	wake_cpu(atomic_load(&task->cpu));
}

static void wake_monitored(struct context_task *monitored)
{
	task_wake(container_of(monitored, struct task, monitored));
}

/* An overflow handler cannot switch threads; the IRQ_CALL that follows it can. */
static void block_monitored(struct context_task *monitored)
{
	(void)monitored;
	irq_send(cpu_current(), IRQ_CALL);
}

bool task_continue(struct task *task)
{
	if (!atomic_load(&task->stopped) || !context_task_continue(&task->monitored))
		return false;
	atomic_store(&task->stopped, false);
	wake_cpu(atomic_load(&task->cpu));
	return true;
}

static void run_body(void *argument)
{
	struct task *task = argument;

	irq_restore(true);
	task->body(task);
	leave_cpu(TASK_EXITS, NULL);
}

static void enqueue(struct scheduler *scheduler, struct task *task)
{
	struct task **end = &scheduler->queue;

	while (*end)
		end = &(*end)->next;
	task->next = NULL;
	*end = task;
}

struct task *task_create(void (*body)(struct task *task), void *argument)
{
	struct scheduler *scheduler = this_scheduler();
	unsigned int index = scheduler->created++;
	struct task *task;

	if (index >= TASKS_PER_CPU)
		fatal("a test creates more tasks than TASKS_PER_CPU");
	task = &scheduler->task[index];
	*task = (struct task){ .monitored = { .id = cpu_current() * TASKS_PER_CPU + index + 1,
					      .wake = wake_monitored,
					      .block = block_monitored },
			       .body = body,
			       .argument = argument,
			       .stopped = true,
			       .home = scheduler,
			       .cpu = cpu_current() };
	scheduler->stack[index][0] = STACK_GUARD;
	thread_init(&task->thread, scheduler->stack[index], STACK_SIZE, run_body, task);
	enqueue(scheduler, task);
	return task;
}

void task_reset_all(void)
{
	struct scheduler *scheduler = this_scheduler();

	alarm_cancel(ALARM_TICK);
	scheduler->current = scheduler->queue = NULL;
	scheduler->created = 0;
	atomic_store(&scheduler->arrived, NULL);
}

/* The link to the first task that can run, or to the end of the queue. */
static struct task **find_ready(struct scheduler *scheduler)
{
	struct task *arrived = atomic_exchange(&scheduler->arrived, NULL);
	struct task **link = &scheduler->queue;

	while (arrived) {
		struct task *task = arrived;

		arrived = task->next;
		enqueue(scheduler, task);
	}
	while (*link && (atomic_load(&(*link)->stopped) ||
			 ((*link)->request == TASK_SLEEPS && !atomic_load(&(*link)->woken))))
		link = &(*link)->next;
	return link;
}

bool task_is_ready(void)
{
	return *find_ready(this_scheduler());
}

static void migrate(struct task *task)
{
	unsigned int cpu = atomic_load(&task->cpu);
	struct task *_Atomic *arrived = &schedulers[cpu]->arrived;

	task->next = atomic_load(arrived);
	while (!atomic_compare_exchange_weak(arrived, &task->next, task))
		;
	wake_cpu(cpu);
}

static void finish_task(struct task *task)
{
	struct scheduler *home = task->home;

	/* One of them may be blocked until this task restarts it, which now it never will. */
	for (unsigned int i = 0; i < TASKS_PER_CPU; i++)
		if (home->task[i].home)
			task_wake(&home->task[i]);
	atomic_store(&task->ended, true);
}

bool task_run_next(void)
{
	bool unmasked = irq_mask();
	struct scheduler *scheduler = this_scheduler();
	struct task **link = find_ready(scheduler);
	struct task *task = *link;

	if (!task) {
		irq_restore(unmasked);
		return false;
	}
	*link = task->next;
	if (task->request == TASK_SLEEPS)
		atomic_store(&task->woken, false);
	context_switch_in(&task->monitored);
	scheduler->current = task;
	thread_switch(&scheduler->thread, &task->thread);
	scheduler->current = NULL;
	if (task->home->stack[task - task->home->task][0] != STACK_GUARD)
		fatal("a task has overrun its stack");

	if (task->request == TASK_STOPS) {
		context_task_stop(&task->monitored);
		atomic_store(&task->stopped, true);
	}
	if (task->request == TASK_EXITS)
		finish_task(task);
	else if (task->request == TASK_MOVES)
		migrate(task);
	else
		enqueue(scheduler, task);
	irq_restore(unmasked);
	return true;
}

struct sample_buffer *task_sample_buffer(unsigned int cpu)
{
	return &schedulers[cpu]->buffer;
}

static void allocate(void)
{
	for_each_cpu(cpu, &cpus_tested) {
		schedulers[cpu] =
			memory_alloc(sizeof(struct scheduler), 1, machine.cpu[cpu].domain);
		sample_buffer_alloc(&schedulers[cpu]->buffer, cpu, SAMPLE_BUFFER_SIZE);
	}
	irq_set_handler(IRQ_CALL, on_call);
}

OBSERVER(.header = allocate);
