/* The kernel's own software events. One that found no room in the table has the code 0. */
#pragma once

#include "drivers/pmu/soft/soft.h"

extern struct soft_event soft_event_page_fault, soft_event_timer_tick, soft_event_ipi,
	soft_event_task_switch;
/* The kernel never raises it: the tests do, as often as they like. */
extern struct soft_event soft_event_test_step;
