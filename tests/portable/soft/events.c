/* The kernel's own events, counted and sampled through contexts. */
#include "arch/cpu.h"
#include "arch/timer.h"
#include "kernel/perfmon/soft_events.h"
#include "tests/support/context_fixture.h"

#define EVENTS 7
#define PERIOD 3

struct event_tasks {
	struct context_fixture *fixture;
	void (*cause)(struct task *task); /* one event */
	uint64_t counted, bystander;
};

static void cause_events(struct task *task)
{
	struct event_tasks *tasks = task->argument;
	struct context_fixture *fixture = tasks->fixture;

	for (unsigned int i = 0; i < EVENTS; i++)
		tasks->cause(task);
	tasks->counted = context_fixture_value(fixture, &fixture->context[0], fixture->second);
}

static void stand_by(struct task *task)
{
	struct event_tasks *tasks = task->argument;

	tasks->cause(task);
	tasks->bystander = context_fixture_value(tasks->fixture, &tasks->fixture->context[1],
						 tasks->fixture->counter);
}

static void expect_event(struct test_case *tc, struct soft_event *event,
			 void (*cause)(struct task *task))
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct sample_buffer *buffer = task_sample_buffer(tc->cpu);
	struct context *context = &fixture->context[0];
	struct event_tasks tasks = { fixture, cause, 0, 0 };
	struct task *task, *other;

	if (!event->code)
		case_skip(tc, "softevents= leaves no room for %s", event->name);
	context_fixture_need_second(fixture);
	fixture->spec =
		(struct event_spec){ EVENT_RAW, event->code, .levels = IN_KERNEL | IN_USER };
	task = task_create(cause_events, &tasks);
	other = task_create(stand_by, &tasks);
	context_fixture_attach(fixture, context, &task->monitored,
			       &(struct context_settings){ .buffer = buffer,
							   .buffer_entries = EVENTS,
							   .recorded = BIT(fixture->second) });
	context_fixture_program(fixture, context, fixture->counter, (struct control_write){ 0 },
				(struct data_write){ .value = -PERIOD, .short_reset = -PERIOD });
	context_fixture_count_on(fixture, context, fixture->second, 0);
	context_fixture_start(fixture, context);
	context_fixture_count(fixture, &fixture->context[1], &other->monitored, 0);
	task_continue(task);
	task_continue(other);
	context_fixture_run_tasks();

	expect_equal(tc, "events of the task", tasks.counted, EVENTS);
	expect_equal(tc, "events of the other task", tasks.bystander, 1);
	expect_equal(tc, "samples taken", buffer->count, EVENTS / PERIOD);
	for (unsigned int i = 0; i < EVENTS / PERIOD; i++) {
		const struct sample_entry *entry = sample_buffer_entry(buffer, i);

		expect_equal(tc, "events up to a sample", entry->recorded[0], (i + 1) * PERIOD);
		expect_that(tc, "a sample has an address", entry->pc);
	}
	expect_equal(tc, "counters left running on the event", event->running, 0);
}

static void fault(struct task *task)
{
	(void)task;
	page_fault_provoke();
}

TEST(events, page_faults, .rule = "A task's page faults are counted and sampled, each once",
     .ground = GROUND_GROSS, .pmus = "soft", .scope = SCOPE_IN_TURN,
     .after = "context.life_cycle,context.buffer")
{
	expect_event(tc, &soft_event_page_fault, fault);
}

static void await_tick(struct task *task)
{
	uint64_t before = task->preemptions;

	task_set_slice(MICROSECOND);
	task_await_preemption(task, before);
}

TEST(events, timer_ticks, .rule = "The ticks that end a task's slices are counted and sampled",
     .ground = GROUND_GROSS, .pmus = "soft", .scope = SCOPE_IN_TURN,
     .after = "context.life_cycle,context.buffer")
{
	expect_event(tc, &soft_event_timer_tick, await_tick);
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

TEST(events, ipis, .rule = "The IPIs that interrupt a task are counted and sampled",
     .ground = GROUND_GROSS, .pmus = "soft", .scope = SCOPE_IN_TURN,
     .after = "context.life_cycle,context.buffer")
{
	expect_event(tc, &soft_event_ipi, call_self);
}

static void yield(struct task *task)
{
	(void)task;
	task_yield();
}

TEST(events, task_switches, .rule = "Each switch is counted and sampled for the task that leaves",
     .ground = GROUND_GROSS, .pmus = "soft", .scope = SCOPE_IN_TURN,
     .after = "context.life_cycle,context.buffer")
{
	expect_event(tc, &soft_event_task_switch, yield);
}
