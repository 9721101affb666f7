#include "kernel/rtc.h"

#include <string.h>

#include "arch/cpu.h"
#include "arch/timer.h"

/* Motorola MC146818A data sheet, "Address Map". */
#define CMOS_INDEX 0x70
#define CMOS_DATA  0x71
enum { SECONDS, MINUTES = 2, HOURS = 4, DAY = 7, MONTH, YEAR, REGISTER_A, REGISTER_B };
#define HOURS_PM     BIT(7)
#define A_UIP	     BIT(7)
#define B_24_HOURS   BIT(1)
#define B_BINARY     BIT(2)
#define UPDATE_TRIES 2000 /* an update takes 2 ms, and each try at least 10 us */

/* Arm DDI 0224, "Summary of RTC registers": seconds. */
#define PL031_RTCDR 0
/* Android's "Goldfish virtual hardware": nanoseconds. Reading the low word latches the high. */
#define GOLDFISH_TIME_LOW  0
#define GOLDFISH_TIME_HIGH 1

static uint8_t cmos_read(uint8_t index)
{
	port_write(CMOS_INDEX, index);
	return port_read(CMOS_DATA);
}

static unsigned int decode(uint8_t value, uint8_t format)
{
	return format & B_BINARY ? value : value / 16 * 10 + value % 16;
}

static struct date cmos_date(uint8_t format)
{
	uint8_t hours = cmos_read(HOURS);
	struct date date = { .year = 2000 + decode(cmos_read(YEAR), format),
			     .month = decode(cmos_read(MONTH), format),
			     .day = decode(cmos_read(DAY), format),
			     .hour = decode(hours & ~HOURS_PM, format),
			     .minute = decode(cmos_read(MINUTES), format),
			     .second = decode(cmos_read(SECONDS), format) };

	if (!(format & B_24_HOURS))
		date.hour = date.hour % 12 + (hours & HOURS_PM ? 12 : 0);
	return date;
}

/* The registers are undefined during an update, so take two equal readings outside one. */
static bool read_cmos(struct date *date)
{
	uint8_t format = cmos_read(REGISTER_B);

	*date = (struct date){ 0 };
	for (unsigned int tries = 0; format != UINT8_MAX && tries < UPDATE_TRIES; tries++) {
		struct date before = *date;

		*date = cmos_date(format);
		if (!memcmp(date, &before, sizeof(before)) && !(cmos_read(REGISTER_A) & A_UIP))
			return true;
	}
	return false;
}

static bool read_mapped(struct date *date)
{
	volatile uint32_t *registers = device_map(machine.rtc.base, 8, MAP_DEVICE);
	uint64_t time;

	if (!registers)
		return false;
	if (machine.rtc.kind == RTC_PL031) {
		time = registers[PL031_RTCDR];
	} else {
		time = registers[GOLDFISH_TIME_LOW];
		time = (time | (uint64_t)registers[GOLDFISH_TIME_HIGH] << 32) / SECOND;
	}
	*date = date_from_seconds(time);
	return true;
}

bool rtc_read(const struct firmware *firmware, struct date *date)
{
	bool found;

	if (firmware && firmware->date)
		found = firmware->date(date);
	else
		found = machine.rtc.kind == RTC_NONE ? read_cmos(date) : read_mapped(date);
	return found && date_is_valid(date);
}
