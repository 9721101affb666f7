#include "kernel/perfmon/soft_events.h"

#include "kernel/report/observer.h"
#include "kernel/report/report.h"
#include "kernel/runner/case.h"

struct soft_event test_step_event = { .name = "test_step" };
struct soft_event page_fault_event = { .name = "page_fault" };
struct soft_event timer_tick_event = { .name = "timer_tick" };
struct soft_event ipi_event = { .name = "ipi" };
struct soft_event task_switch_event = { .name = "task_switch" };

static void warn_full(const struct soft_table *table, const struct soft_event *event)
{
	report_comment("note", "softevents=%u leaves no room for the software event %s",
		       table->size, event->name);
}

static void on_page_fault(const struct frame *frame)
{
	soft_event_happened(&page_fault_event, frame);
}

static void register_events(void)
{
	struct soft_event *const events[] = { &test_step_event, &page_fault_event,
					      &timer_tick_event, &ipi_event, &task_switch_event };

	if (!soft_events.size)
		return;
	soft_events.warn_full = warn_full;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		soft_register(&soft_events, events[i]);
	provoked_fault_set_hook(on_page_fault);
}

OBSERVER(.header = register_events);
