#include "arch/aarch64/timer.h"

#include "arch/aarch64/gic/gic.h"

#define CTL_ENABLE  BIT(0)
#define CTL_ISTATUS BIT(2)

/* Where the Base System Architecture puts them. */
#define USUAL_VIRTUAL_LINE    27
#define USUAL_HYPERVISOR_LINE 26

#define LONGEST_WAIT (3600 * SECOND)
#define LOWEST_RATE  1000

static uint64_t origin, nanoseconds_per_tick, ticks_per_nanosecond; /* scaled by 2^32 */

uint64_t clock_ticks(void)
{
	instruction("isb");
	return read_sysreg(cntvct_el0);
}

uint64_t clock_now(void)
{
	return times_fraction(clock_ticks() - origin, nanoseconds_per_tick);
}

/* The EL2 timer compares with the physical count, so make the virtual count equal to it. */
static void align_counts(void)
{
	if (at_el2())
		write_sysreg(cntvoff_el2, 0);
}

const char *clock_init(void)
{
	uint64_t rate = (uint32_t)read_sysreg(cntfrq_el0);

	if (rate < LOWEST_RATE)
		return "the firmware has not set the timer's frequency, CNTFRQ_EL0";
	nanoseconds_per_tick = (SECOND << FRACTION_BITS) / rate;
	ticks_per_nanosecond = (rate << FRACTION_BITS) / SECOND + 1;
	align_counts();
	origin = clock_ticks();
	return NULL;
}

void timer_save(struct timer_state *state)
{
	state->control = at_el2() ? read_sysreg(cnthp_ctl_el2) : read_sysreg(cntv_ctl_el0);
	state->compare = at_el2() ? read_sysreg(cnthp_cval_el2) : read_sysreg(cntv_cval_el0);
}

static void set_control(uint64_t control)
{
	if (at_el2())
		write_sysreg(cnthp_ctl_el2, control);
	else
		write_sysreg(cntv_ctl_el0, control);
	instruction("isb");
}

void timer_load(const struct timer_state *state)
{
	if (at_el2())
		write_sysreg(cnthp_cval_el2, state->compare);
	else
		write_sysreg(cntv_cval_el0, state->compare);
	set_control(state->control);
}

void timer_set(uint64_t deadline)
{
	uint64_t now = clock_ticks();
	uint64_t elapsed = times_fraction(now - origin, nanoseconds_per_tick);
	uint64_t wait = deadline > elapsed ? MIN(deadline - elapsed, LONGEST_WAIT) : 0;

	/*
	 * Add a tick for each of the two roundings, so that the handler finds the deadline passed.
	 */
	timer_load(&(struct timer_state){ CTL_ENABLE,
					  now + times_fraction(wait, ticks_per_nanosecond) + 2 });
}

void timer_cancel(void)
{
	set_control(0);
}

bool timer_expire(void)
{
	struct timer_state state;

	timer_save(&state);
	if (!(state.control & CTL_ENABLE) || !(state.control & CTL_ISTATUS))
		return false;
	timer_cancel();
	return !this_cpu()->timer_is_silent;
}

void timer_init_cpu(void)
{
	uint32_t line = at_el2() ? machine.hypervisor_timer_line : machine.virtual_timer_line;

	if (line < FIRST_PPI || line >= FIRST_SPI)
		line = at_el2() ? USUAL_HYPERVISOR_LINE : USUAL_VIRTUAL_LINE;
	align_counts();
	timer_cancel();
	gic_enable(line, IRQ_TIMER);
}
