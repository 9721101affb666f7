/* The Generic Timer Description Table: the timers' lines, and the SBSA generic watchdogs. */
#include "lib/acpi/tables.h"

#define GTDT_VIRTUAL_TIMER_LINE	   64
#define GTDT_HYPERVISOR_TIMER_LINE 72
#define GTDT_TIMER_COUNT	   88
#define GTDT_TIMER_OFFSET	   92

#define TIMER_TYPE	       0
#define TIMER_LENGTH	       1
#define TYPE_WATCHDOG	       1
#define WATCHDOG_CONTROL_FRAME 12
#define WATCHDOG_FLAGS	       24
#define FLAG_SECURE	       BIT(2)
#define WATCHDOG_SIZE	       28

static void read_watchdog(struct machine *info, struct bytes timer)
{
	struct board_watchdog watchdog = { .kind = WATCHDOG_SBSA,
					   .base = bytes_field(timer, WATCHDOG_CONTROL_FRAME, 8),
					   .name = "SBSA generic" };

	if (timer.size >= WATCHDOG_SIZE && watchdog.base && watchdog.base % sizeof(uint32_t) == 0 &&
	    !(bytes_field(timer, WATCHDOG_FLAGS, 4) & FLAG_SECURE))
		machine_add_watchdog(info, &watchdog);
}

void acpi_read_gtdt(struct machine *info, struct bytes gtdt)
{
	size_t offset = bytes_field(gtdt, GTDT_TIMER_OFFSET, 4);

	info->virtual_timer_line = bytes_field(gtdt, GTDT_VIRTUAL_TIMER_LINE, 4);
	info->hypervisor_timer_line = bytes_field(gtdt, GTDT_HYPERVISOR_TIMER_LINE, 4);
	for (uint64_t left = bytes_field(gtdt, GTDT_TIMER_COUNT, 4); left; left--) {
		struct bytes timer =
			bytes_part(gtdt, offset, bytes_field(gtdt, offset + TIMER_LENGTH, 2));

		if (!timer.size || offset <= GTDT_TIMER_OFFSET)
			return;
		if (bytes_field(timer, TIMER_TYPE, 1) == TYPE_WATCHDOG)
			read_watchdog(info, timer);
		offset += timer.size;
	}
}
