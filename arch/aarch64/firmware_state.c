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
	 * An SGI from another CPU crashes EDK II if it arrives while firmware runs. A GICv2 may not
	 * allow SGIs to be disabled, so give them the lowest priority, which every priority mask
	 * blocks.
	 */
	memset(firmware_side.gic.private_priority, LOWEST_PRIORITY, IRQ_COUNT);
	gic_is_shared = true;
}

/* The GIC is switched under the kernel's page tables: the firmware's may not map all of it. */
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
