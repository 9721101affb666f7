#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include <cmocka.h>

#include "lib/date.h"

static void seconds_give_the_date_that_the_c_library_gives(void **state)
{
	(void)state;
	for (time_t seconds = 0; seconds <= UINT32_MAX; seconds += 86400 + 3601) {
		const struct tm *tm = gmtime(&seconds);
		struct date expected = { 1900 + tm->tm_year, 1 + tm->tm_mon, tm->tm_mday,
					 tm->tm_hour,	     tm->tm_min,     tm->tm_sec };
		struct date date = date_from_seconds(seconds);

		assert_memory_equal(&date, &expected, sizeof(date));
		assert_int_equal(date_is_valid(&date), date.year >= 2000);
	}
}

static void an_absent_clock_gives_no_date(void **state)
{
	(void)state;
	assert_false(date_is_valid(&(struct date){ .year = 2000 }));
	assert_false(date_is_valid(&(struct date){ 2165, 165, 165, 85, 165, 165 }));
	assert_false(date_is_valid(&(struct date){ .year = 2100, .month = 2, .day = 29 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(seconds_give_the_date_that_the_c_library_gives),
		cmocka_unit_test(an_absent_clock_gives_no_date),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
