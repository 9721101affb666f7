#include "arch/aarch64/firmware_state.h"

#include <string.h>

#include "arch/aarch64/gic/gic.h"
#include "arch/aarch64/mmu.h"
#include "arch/aarch64/timer.h"

#define LOWEST_PRIORITY 0xff

struct cpu_state {
	struct translation translation;
	uint64_t vectors;
	struct timer_state timer;
	struct gic_state gic;
};

static struct cpu_state firmware_side, kernel_side;
static bool gic_is_shared;

static void save(struct cpu_state *state)
{
	translation_save(&state->translation);
	state->vectors = at_el2() ? read_sysreg(vbar_el2) : read_sysreg(vbar_el1);
	timer_save(&state->timer);
	if (gic_is_shared)
		gic_save(&state->gic);
}

static void load(const struct cpu_state *state)
{
	timer_load(&state->timer);
	if (at_el2())
		write_sysreg(vbar_el2, state->vectors);
	else
		write_sysreg(vbar_el1, state->vectors);
	translation_load(&state->translation);
}

void firmware_state_keep(void)
{
	save(&firmware_side);
}

void firmware_state_keep_gic(void)
{
	gic_save(&firmware_side.gic);
	/*
	 * Another CPU's SGI may come while firmware runs, which crashes EDK II. A GICv2 need not
	 * let SGIs be disabled, but no mask lets the lowest priority through.
	 */
	memset(firmware_side.gic.private_priority, LOWEST_PRIORITY, IRQ_COUNT);
	gic_is_shared = true;
}

/* Only the kernel's page tables are sure to map the whole GIC, so it changes hands under them. */
void firmware_state_enter(void)
{
	save(&kernel_side);
	if (gic_is_shared)
		gic_load(&firmware_side.gic);
	load(&firmware_side);
}

void firmware_state_leave(void)
{
	timer_save(&firmware_side.timer);
	load(&kernel_side);
	if (gic_is_shared) {
		gic_save(&firmware_side.gic);
		gic_load(&kernel_side.gic);
	}
}
