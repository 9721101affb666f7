/* What differs between the versions of the GIC. */
#pragma once

#include "arch/aarch64/gic/gic.h"

#define GICD_CTLR	0x000
#define GICD_TYPER	0x004
#define GICD_IGROUPR	0x080
#define GICD_ISENABLER	0x100
#define GICD_ICENABLER	0x180
#define GICD_ISPENDR	0x200
#define GICD_ICPENDR	0x280
#define GICD_ICACTIVER	0x380
#define GICD_IPRIORITYR 0x400
#define GICD_ICFGR	0xc00

/* One priority for all lines, so that none nests in another. */
#define LINE_PRIORITY 0x80
#define PRIORITY_MASK 0xf0

struct gic_version {
	size_t distributor_size;
	/* Finds this CPU's registers, without changing any state that firmware relies on. */
	const char *(*attach)(struct cpu_local *local);
	void (*start_distributor)(void);
	void (*start_cpu)(struct cpu_local *local);
	void (*stop_cpu)(struct cpu_local *local);
	void (*save_interface)(struct gic_state *state);
	void (*load_interface)(const struct gic_state *state);
	void (*route)(unsigned int spi, const struct cpu_local *to);
	/* Waits until disabling the line has taken effect. May be NULL. */
	void (*settle)(unsigned int line);
	void (*send)(const struct cpu_local *to, unsigned int sgi);
};

extern const struct gic_version gic_v2, gic_v3;
extern volatile void *gic_distributor;

/* Reads GICD_TYPER. Until then gic_line_count() is 0. */
void gic_count_lines(void);
