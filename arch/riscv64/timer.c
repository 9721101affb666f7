#include "arch/riscv64/timer.h"

#include "arch/riscv64/local.h"
#include "arch/riscv64/sbi.h"

#define LONGEST_WAIT (3600 * SECOND)
#define LOWEST_RATE  1000

static uint64_t origin, nanoseconds_per_tick, ticks_per_nanosecond; /* scaled by 2^32 */

uint64_t clock_ticks(void)
{
	return csr_read(time);
}

uint64_t clock_now(void)
{
	return times_fraction(clock_ticks() - origin, nanoseconds_per_tick);
}

const char *clock_init(uint64_t rate)
{
	if (rate < LOWEST_RATE || rate > UINT32_MAX)
		return "the firmware's tables give no usable timebase frequency";
	if (!sbi_base(BASE_PROBE, SBI_TIMER))
		return "the firmware has no SBI timer extension";
	nanoseconds_per_tick = (SECOND << FRACTION_BITS) / rate;
	ticks_per_nanosecond = (rate << FRACTION_BITS) / SECOND + 1;
	origin = clock_ticks();
	return NULL;
}

void timer_load(uint64_t ticks)
{
	this_cpu()->deadline = ticks;
	sbi_call(SBI_TIMER, 0, ticks, 0, 0);
	if (ticks == UINT64_MAX)
		csr_clear(sie, BIT(INTERRUPT_TIMER));
	else
		csr_set(sie, BIT(INTERRUPT_TIMER));
}

void timer_set(uint64_t deadline)
{
	uint64_t now = clock_ticks();
	uint64_t elapsed = times_fraction(now - origin, nanoseconds_per_tick);
	uint64_t wait = deadline > elapsed ? MIN(deadline - elapsed, LONGEST_WAIT) : 0;

	/* A tick for each of the two roundings, so that the handler finds the deadline passed. */
	timer_load(now + times_fraction(wait, ticks_per_nanosecond) + 2);
}

void timer_cancel(void)
{
	timer_load(UINT64_MAX);
}

bool timer_expire(void)
{
	uint64_t deadline = this_cpu()->deadline;
	bool due = clock_ticks() >= deadline;

	timer_load(due ? UINT64_MAX : deadline);
	return due;
}
