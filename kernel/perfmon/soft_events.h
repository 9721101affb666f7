/* The kernel's own software events. One that found no room in the table has the code 0. */
#pragma once

#include "drivers/pmu/soft/soft.h"

extern struct soft_event page_fault_event, timer_tick_event, ipi_event, task_switch_event;
/* The kernel never raises it: the tests do, as often as they like. */
extern struct soft_event test_step_event;
