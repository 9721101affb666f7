/* The kernel's own events, counted and sampled through contexts. */
#include "arch/cpu.h"
#include "arch/timer.h"
#include "kernel/soft_events.h"
#include "tests/context/bench.h"

#define EVENTS 7
#define PERIOD 3

struct source {
	struct bench *bench;
	void (*cause)(struct task *task); /* one event */
	uint64_t counted, bystander;
};

static void cause_events(struct task *task)
{
	struct source *source = task->argument;
	struct bench *bench = source->bench;

	for (unsigned int i = 0; i < EVENTS; i++)
		source->cause(task);
	source->counted = bench_value(bench, &bench->context[0], bench->second);
}

static void stand_by(struct task *task)
{
	struct source *source = task->argument;

	source->cause(task);
	source->bystander =
		bench_value(source->bench, &source->bench->context[1], source->bench->counter);
}

static void expect_event(struct run *run, struct soft_event *event,
			 void (*cause)(struct task *task))
{
	struct bench *bench = bench_open(run, NULL);
	struct sample_buffer *buffer = task_sample_buffer(run->cpu);
	struct context *context = &bench->context[0];
	struct source source = { bench, cause, 0, 0 };
	struct task *task, *other;

	if (!event->code)
		skip(run, "softevents= leaves no room for %s", event->name);
	bench_need_second(bench);
	bench->spec = (struct event_spec){ EVENT_RAW, event->code, .levels = IN_KERNEL | IN_USER };
	task = task_create(cause_events, &source);
	other = task_create(stand_by, &source);
	bench_attach(bench, context, &task->monitored,
		     &(struct context_settings){ .buffer = buffer,
						 .buffer_entries = EVENTS,
						 .recorded = BIT(bench->second) });
	bench_program(bench, context, bench->counter, (struct control_write){ 0 },
		      (struct data_write){ .value = -PERIOD, .short_reset = -PERIOD });
	bench_count_on(bench, context, bench->second, 0);
	bench_start(bench, context);
	bench_count(bench, &bench->context[1], &other->monitored, 0);
	task_continue(task);
	task_continue(other);
	bench_run_tasks();

	expect_equal(run, "events of the task", source.counted, EVENTS);
	expect_equal(run, "events of the other task", source.bystander, 1);
	expect_equal(run, "samples", buffer->count, EVENTS / PERIOD);
	for (unsigned int i = 0; i < EVENTS / PERIOD; i++) {
		const struct sample_entry *entry = sample_buffer_entry(buffer, i);

		expect_equal(run, "events up to a sample", entry->recorded[0], (i + 1) * PERIOD);
		expect_that(run, "a sample has an address", entry->pc);
	}
	expect_equal(run, "counters left running on the event", event->running, 0);
}

static void fault(struct task *task)
{
	(void)task;
	page_fault_provoke();
}

TEST(events, page_faults, .rule = "A task's page faults are counted and sampled, each once",
     .pmus = "soft", .scope = SCOPE_IN_TURN, .after = "context.life_cycle,context.buffer")
{
	expect_event(run, &page_fault_event, fault);
}

static void await_tick(struct task *task)
{
	uint64_t before = task->preemptions;

	task_set_slice(MICROSECOND);
	task_await_preemption(task, before);
}

TEST(events, timer_ticks, .rule = "The ticks that end a task's slices are counted and sampled",
     .pmus = "soft", .scope = SCOPE_IN_TURN, .after = "context.life_cycle,context.buffer")
{
	expect_event(run, &timer_tick_event, await_tick);
}

static void call_self(struct task *task)
{
	bool unmasked = irq_mask();
	uint64_t before = task_calls_taken();

	(void)task;
	irq_send(cpu_current(), IRQ_CALL);
	while (task_calls_taken() == before)
		cpu_sleep();
	irq_restore(unmasked);
}

TEST(events, ipis, .rule = "The IPIs that interrupt a task are counted and sampled", .pmus = "soft",
     .scope = SCOPE_IN_TURN, .after = "context.life_cycle,context.buffer")
{
	expect_event(run, &ipi_event, call_self);
}

static void yield(struct task *task)
{
	(void)task;
	task_yield();
}

TEST(events, task_switches, .rule = "Each switch is counted and sampled for the task that leaves",
     .pmus = "soft", .scope = SCOPE_IN_TURN, .after = "context.life_cycle,context.buffer")
{
	expect_event(run, &task_switch_event, yield);
}
