#include "lib/date.h"

#define SECONDS_IN_A_DAY (24 * 3600)

static unsigned int days_in_month(const struct date *date)
{
	static const uint8_t days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	bool leap = date->year % 4 == 0 && (date->year % 100 || date->year % 400 == 0);

	return days[date->month - 1] + (date->month == 2 && leap);
}

bool date_is_valid(const struct date *date)
{
	return date->year >= 2000 && date->year <= 9999 && date->month >= 1 && date->month <= 12 &&
	       date->day >= 1 && date->day <= days_in_month(date) && date->hour < 24 &&
	       date->minute < 60 && date->second < 60;
}

struct date date_from_seconds(uint32_t seconds)
{
	struct date date = { .year = 1970,
			     .month = 1,
			     .day = 1 + seconds / SECONDS_IN_A_DAY,
			     .hour = seconds / 3600 % 24,
			     .minute = seconds / 60 % 60,
			     .second = seconds % 60 };

	while (date.day > days_in_month(&date)) {
		date.day -= days_in_month(&date);
		date.year += date.month == 12;
		date.month = date.month % 12 + 1;
	}
	return date;
}
