/* The Generic Interrupt Controller: Arm IHI 0048 for version 2, IHI 0069 for 3 and 4. */
#pragma once

#include "arch/aarch64/local.h"
#include "arch/interrupt.h"
#include "lib/machine.h"

#define FIRST_PPI     16
#define FIRST_SPI     32
#define LINES_IN_WORD 32
#define LINE_WORDS    32

#define GICC_IAR  0x0c
#define GICC_EOIR 0x10

/* The boot CPU's GIC settings that differ between the firmware and the kernel. */
struct gic_state {
	uint32_t enabled[LINE_WORDS];
	uint32_t private_priority[FIRST_SPI / 4];
	uint32_t control, priority_mask, group_enable;
};

static inline volatile uint32_t *gic_register(volatile void *frame, size_t offset)
{
	return (volatile uint32_t *)((volatile char *)frame + offset);
}

/* Finds the GIC and maps it for the boot CPU. Returns NULL, or why it cannot be used. */
const char *gic_find(void);
/* Maps a CPU's redistributor. Call it on the boot CPU before it starts that CPU. */
void gic_map_cpu(const struct machine_cpu *cpu);
/* Disables and deactivates every SPI, and enables the distributor. */
void gic_init(void);
/* Call it on each CPU, one at a time. Returns NULL, or why the GIC cannot be used. */
const char *gic_init_cpu(void);
void gic_stop_cpu(void);
void gic_save(struct gic_state *state);
void gic_load(const struct gic_state *state);

unsigned int gic_line_count(void);
/* Makes the calling CPU an SPI's target. A GICv2 may show an SPI as pending only if it has one. */
void gic_route(unsigned int line);
/* Sets or clears the latch of an edge-triggered line. */
void gic_set_pending(unsigned int line, bool pending);
/* Routes the line to the calling CPU, where it arrives as `irq`. */
void gic_enable(unsigned int line, enum irq irq);
void gic_disable(unsigned int line);
bool gic_is_enabled(unsigned int line);
uint32_t gic_pending(unsigned int word);
void gic_send(const struct cpu_local *to, unsigned int sgi);

static inline uint32_t gic_acknowledge(const struct cpu_local *local)
{
	if (local->gic_interface)
		return *gic_register(local->gic_interface, GICC_IAR);
	return read_sysreg(icc_iar1_el1);
}

/* Ends the interrupt in service, if there is one. */
static inline void gic_end(struct cpu_local *local)
{
	uint32_t acknowledged = local->in_service;

	if (acknowledged == NO_LINE)
		return;
	local->in_service = NO_LINE;
	if (local->gic_interface)
		*gic_register(local->gic_interface, GICC_EOIR) = acknowledged;
	else
		write_sysreg(icc_eoir1_el1, acknowledged);
}
