#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "arch/timer.h"
#include "arch/x86_64/calibrate.h"
#include "lib/random.h"

#define TICKS_PER_COUNT 838 /* a 3 GHz TSC against the ACPI PM timer */
#define WIDTH		24

static struct random chance;
static uint64_t now, read_cost, stall_odds;

static void spend(uint64_t ticks)
{
	now += ticks;
	if (stall_odds && !random_below(&chance, stall_odds))
		now += random_below(&chance, 300000000);
}

uint64_t clock_ticks(void)
{
	spend(20);
	return now;
}

static uint32_t read_counter(void)
{
	spend(read_cost);
	return now / TICKS_PER_COUNT & low_bits(WIDTH);
}

static uint32_t read_nothing(void)
{
	spend(read_cost);
	return UINT32_MAX;
}

/* Reads may be so quick that many in a row are equal, or as slow as an exit to a monitor. */
static void stalls_and_wraps_do_not_skew_the_rate(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct ratio ratio;

		chance.state = seed;
		now = BIT(WIDTH) * TICKS_PER_COUNT - seed * 5000;
		read_cost = 30 << seed % 11;
		stall_odds = seed % 3 * 10;
		ratio = calibrate_counter(read_counter, WIDTH);
		assert_in_range(ratio.ticks * 1000 / ratio.counts / TICKS_PER_COUNT, 995, 1004);
	}
}

static void a_missing_counter_is_given_up_quickly(void **state)
{
	(void)state;
	now = stall_odds = 0;
	read_cost = 3000;
	assert_int_equal(calibrate_counter(read_nothing, WIDTH).counts, 0);
	assert_in_range(now, 1, 10000 * read_cost);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stalls_and_wraps_do_not_skew_the_rate),
		cmocka_unit_test(a_missing_counter_is_given_up_quickly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
