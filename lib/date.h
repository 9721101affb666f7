/* A time of day as a real-time clock gives it, with no time zone. */
#pragma once

#include "lib/bits.h"

struct date {
	unsigned int year, month, day, hour, minute, second;
};

/* False for what an absent clock, or one without a battery, gives. */
bool date_is_valid(const struct date *date);
/* From seconds since the start of 1970. */
struct date date_from_seconds(uint32_t seconds);
