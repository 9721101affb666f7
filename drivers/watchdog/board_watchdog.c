/* Each register and key here agrees with the drivers of both Linux and U-Boot. */
#include "drivers/watchdog/board_watchdog.h"

#include <stdatomic.h>

#include "arch/cpu.h"
#include "arch/timer.h"

#define SP805_LOCK   0xc00
#define SP805_UNLOCK 0x1acce551

#define DESIGNWARE_TORR	   0x04
#define TORR_LONGEST	   BITS(7, 0)
#define DESIGNWARE_CRR	   0x0c
#define DESIGNWARE_RESTART 0x76

/* These registers have 16 bits. */
#define IMX_WCR	   0x00
#define WCR_WT	   BITS(15, 8)
#define IMX_WSR	   0x02
#define WSR_FIRST  0x5555
#define WSR_SECOND 0xaaaa

/* To stop one is to write `key` to its control register, with the bits of `kept` as they are. */
static const struct control {
	uint8_t offset;
	uint32_t enable, kept, key;
} controls[] = {
	[WATCHDOG_SBSA] = { 0x00, BIT(0), 0, 0 },
	[WATCHDOG_SP805] = { 0x08, BITS(1, 0), 0, 0 },
	[WATCHDOG_DESIGNWARE] = { 0x00, BIT(0), 0, 0 },
	[WATCHDOG_IMX] = { IMX_WCR, BIT(2), 0, 0 },
	[WATCHDOG_MESON] = { 0x00, BIT(18), (uint32_t)~BIT(18), 0 },
	[WATCHDOG_SUNXI] = { 0x18, BIT(0), 0, 0 },
	[WATCHDOG_CADENCE] = { 0x00, BIT(0), 0, 0xabc000 },
	[WATCHDOG_BCM2835] = { 0x1c, BIT(5), 0, 0x5a000102 },
	[WATCHDOG_QUALCOMM] = { 0x08, BIT(0), 0, 0 },
	[WATCHDOG_MEDIATEK] = { 0x00, BIT(0), BITS(23, 1), 0x22000000 },
};

static const struct board_watchdog *fed[BOARD_WATCHDOG_LIMIT];
static _Atomic unsigned int fed_count;
static _Atomic uint64_t next_feed;

static volatile uint32_t *word_at(const struct board_watchdog *watchdog, unsigned int offset)
{
	return (volatile uint32_t *)(uintptr_t)(watchdog->base + offset);
}

static uint16_t in_its_order(const struct board_watchdog *watchdog, uint16_t value)
{
	return watchdog->big_endian ? __builtin_bswap16(value) : value;
}

static void imx_write(const struct board_watchdog *watchdog, unsigned int offset, uint16_t value)
{
	*(volatile uint16_t *)(uintptr_t)(watchdog->base + offset) = in_its_order(watchdog, value);
}

static uint32_t read_control(const struct board_watchdog *watchdog)
{
	if (watchdog->kind == WATCHDOG_IMX)
		return in_its_order(watchdog, *(volatile uint16_t *)word_at(watchdog, IMX_WCR));
	return *word_at(watchdog, controls[watchdog->kind].offset);
}

static void restart(const struct board_watchdog *watchdog)
{
	if (watchdog->kind == WATCHDOG_IMX) {
		imx_write(watchdog, IMX_WSR, WSR_FIRST);
		imx_write(watchdog, IMX_WSR, WSR_SECOND);
	} else {
		*word_at(watchdog, DESIGNWARE_CRR) = DESIGNWARE_RESTART;
	}
}

/* Nothing feeds it in the middle of a case, so it gets its longest period. */
static void start_feeding(const struct board_watchdog *watchdog, uint32_t control)
{
	if (watchdog->kind == WATCHDOG_IMX)
		imx_write(watchdog, IMX_WCR, control | WCR_WT);
	else
		*word_at(watchdog, DESIGNWARE_TORR) |= TORR_LONGEST;
	restart(watchdog);
	fed[fed_count] = watchdog;
	fed_count++;
}

enum board_watchdog_state board_watchdog_take(const struct board_watchdog *watchdog)
{
	const struct control *control = &controls[watchdog->kind];

	if (watchdog->kind == WATCHDOG_OTHER || fed_count == BOARD_WATCHDOG_LIMIT ||
	    !device_map(watchdog->base, watchdog->kind == WATCHDOG_SP805 ? 4 * KIB : 32,
			MAP_DEVICE))
		return WATCHDOG_UNTOUCHED;

	uint32_t value = read_control(watchdog);

	if (!(value & control->enable))
		return WATCHDOG_WAS_OFF;
	if (watchdog->kind == WATCHDOG_IMX || watchdog->kind == WATCHDOG_DESIGNWARE) {
		start_feeding(watchdog, value);
		return WATCHDOG_FED;
	}
	if (watchdog->kind == WATCHDOG_SP805)
		*word_at(watchdog, SP805_LOCK) = SP805_UNLOCK;
	*word_at(watchdog, control->offset) = (value & control->kept) | control->key;
	if (watchdog->kind == WATCHDOG_SP805)
		*word_at(watchdog, SP805_LOCK) = 1;
	return read_control(watchdog) & control->enable ? WATCHDOG_RUNS_ON : WATCHDOG_STOPPED;
}

void board_watchdog_feed(void)
{
	if (!fed_count)
		return;

	uint64_t now = clock_now(), due = next_feed;

	/* Only one CPU wins, so that two sequences of keys do not mix. */
	if (now < due || !atomic_compare_exchange_strong(&next_feed, &due, now + SECOND))
		return;
	for (unsigned int i = 0; i < fed_count; i++)
		restart(fed[i]);
}
