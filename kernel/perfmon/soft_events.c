#include "kernel/perfmon/soft_events.h"

#include "kernel/report/report.h"
#include "kernel/runner/case.h"
#include "kernel/runner/observer.h"

struct soft_event soft_event_test_step = { .name = "test_step" };
struct soft_event soft_event_page_fault = { .name = "page_fault" };
struct soft_event soft_event_timer_tick = { .name = "timer_tick" };
struct soft_event soft_event_ipi = { .name = "ipi" };
struct soft_event soft_event_task_switch = { .name = "task_switch" };

static void warn_full(const struct soft_table *table, const struct soft_event *event)
{
	report_comment("note", "softevents=%u leaves no room for the software event %s",
		       table->size, event->name);
}

static void on_page_fault(const struct frame *frame)
{
	soft_event_happened(&soft_event_page_fault, frame);
}

static void register_events(void)
{
	struct soft_event *const events[] = { &soft_event_test_step, &soft_event_page_fault,
					      &soft_event_timer_tick, &soft_event_ipi,
					      &soft_event_task_switch };

	if (!soft_events.size)
		return;
	soft_events.warn_full = warn_full;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		soft_register(&soft_events, events[i]);
	case_set_page_fault_hook(on_page_fault);
}

OBSERVER(.header = register_events);
