/* Hardware watchdogs and stacked interrupt controllers, on a page of RAM. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "arch/aarch64/gic/stacked.h"
#include "arch/cpu.h"
#include "arch/timer.h"
#include "drivers/watchdog/board_watchdog.h"

static uint32_t page[1024];
static uint64_t now;

uint64_t clock_now(void)
{
	return now;
}

volatile void *device_map(uint64_t base, uint64_t size, enum mapping mapping)
{
	assert_true(size <= sizeof(page) && mapping == MAP_DEVICE);
	return (volatile void *)(uintptr_t)base;
}

static void running_watchdogs_are_stopped_and_others_are_not_written(void **state)
{
	static const struct {
		enum board_watchdog_kind kind;
		uint32_t offset, off, running, stopped;
	} kinds[] = {
		{ WATCHDOG_SBSA, 0, 6, 1, 0 },
		{ WATCHDOG_SP805, 8, 0, 3, 0 },
		{ WATCHDOG_MESON, 0, 0x3205dc0, 0x3245dc0, 0x3205dc0 },
		{ WATCHDOG_SUNXI, 0x18, 0xb0, 0xb1, 0 },
		{ WATCHDOG_CADENCE, 0, 0x1c2, 0x33, 0xabc000 },
		{ WATCHDOG_BCM2835, 0x1c, 0x102, 0x20, 0x5a000102 },
		{ WATCHDOG_QUALCOMM, 8, 2, 1, 0 },
		{ WATCHDOG_MEDIATEK, 0, 0x5c, 0x5d, 0x2200005c },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct board_watchdog watchdog = { kinds[i].kind, .base = (uintptr_t)page };
		uint32_t *control = &page[kinds[i].offset / 4];

		memset(page, 0, sizeof(page));
		*control = kinds[i].off;
		assert_int_equal(board_watchdog_take(&watchdog), WATCHDOG_WAS_OFF);
		assert_int_equal(*control, kinds[i].off);
		*control = kinds[i].running;
		assert_int_equal(board_watchdog_take(&watchdog), WATCHDOG_STOPPED);
		assert_int_equal(*control, kinds[i].stopped);
		assert_int_equal(page[0xc00 / 4], kinds[i].kind == WATCHDOG_SP805);
	}
	assert_int_equal(board_watchdog_take(&(struct board_watchdog){ WATCHDOG_OTHER, .base = 4 }),
			 WATCHDOG_UNTOUCHED);
}

static void those_that_cannot_stop_are_fed_once_a_second(void **state)
{
	static uint32_t designware[4] = { 1, 0x0a }, imx[1] = { 0x7734 }, swapped[1] = { 0x3477 };
	static struct board_watchdog watchdogs[3];

	(void)state;
	watchdogs[0] =
		(struct board_watchdog){ WATCHDOG_DESIGNWARE, .base = (uintptr_t)designware };
	watchdogs[1] = (struct board_watchdog){ WATCHDOG_IMX, .base = (uintptr_t)imx };
	watchdogs[2] = (struct board_watchdog){ WATCHDOG_IMX, true, .base = (uintptr_t)swapped };
	for (size_t i = 0; i < ARRAY_SIZE(watchdogs); i++)
		assert_int_equal(board_watchdog_take(&watchdogs[i]), WATCHDOG_FED);
	assert_true(designware[0] == 1 && designware[1] == 0xff && designware[3] == 0x76);
	assert_true(imx[0] == 0xaaaaff34 && swapped[0] == 0xaaaa34ff);
	for (unsigned int step = 0; step < 4; step++, now += SECOND / 2) {
		designware[3] = imx[0] = 0;
		board_watchdog_feed();
		assert_int_equal(designware[3], step % 2 ? 0 : 0x76);
		assert_int_equal(imx[0], step % 2 ? 0 : 0xaaaa0000);
	}
}

static void a_stacked_controller_is_opened_for_one_line(void **state)
{
	struct machine_cpu cpu = { .pmu_line = 41, .stacked_address = (uintptr_t)page };

	(void)state;
	memset(page, 0, sizeof(page));
	page[0] = 1;
	cpu.stacked_kind = STACKED_MEDIATEK_LOW;
	gic_open_stacked_line(&cpu);
	assert_int_equal(page[0], 0x201);
	cpu.stacked_kind = STACKED_MEDIATEK_HIGH;
	gic_open_stacked_line(&cpu);
	assert_int_equal(page[0], 1);
	cpu.stacked_kind = STACKED_TEGRA;
	page[0x2c / 4] = 0x201;
	gic_open_stacked_line(&cpu);
	assert_true(page[0x24 / 4] == 0x200 && page[0x2c / 4] == 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(running_watchdogs_are_stopped_and_others_are_not_written),
		cmocka_unit_test(those_that_cannot_stop_are_fed_once_a_second),
		cmocka_unit_test(a_stacked_controller_is_opened_for_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
