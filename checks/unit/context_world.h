/*
 * A few CPUs in one thread, each with a made-up PMU: three narrow counters whose interrupt comes
 * only when the test says so, a monitor with two buffer registers, and two debug registers.
 */
#pragma once

#include "kernel/perfmon/context.h"

#define WORLD_CPUS     3
#define WORLD_WIDTH    12
#define WORLD_COUNTERS (BIT(1) | BIT(2) | BIT(40))
#define WORLD_MONITOR  5 /* a control register */
#define WORLD_BUFFERS  (BIT(6) | BIT(7))
#define WORLD_STATUS   0 /* a control register that is the driver's */

/* Controls are the portable ones. Of the monitor: */
#define MONITOR_INITIAL	   0x100
#define MONITOR_RESERVED   BITS(63, 8)
#define MONITOR_PRIVILEGED BIT(0)
#define MONITOR_RANGE	   BIT(1) /* uses the debug registers */
/* The checkers of buffer register 7: a write sets bit 1, and these values are refused. */
#define REFUSED_WRITE  0x13
#define REFUSED_READ   0x17
#define DEBUG_RESERVED BIT(63)

struct world_cpu {
	struct pmu pmu;
	struct pmu_io io;
	struct context_cpu contexts;
	struct event_spec spec[COUNTER_LIMIT];
	uint64_t value[COUNTER_LIMIT], preset[COUNTER_LIMIT];
	uint64_t running, flags, throttled;
	uint64_t plain[CONTEXT_REGISTERS], debug[2];
	bool called;
	unsigned int accesses;
};

extern struct world_cpu world[WORLD_CPUS];
extern struct sessions world_sessions;
extern unsigned int world_here; /* the current CPU */
/* If not 0, so many driver operations from now, the interrupt comes in as an NMI would. */
extern unsigned int world_nmi_in;

void world_reset(void);
/* Events on the current CPU, for each running counter that has selected them. */
void world_count(enum event_id event, uint64_t events);
/* Takes the current CPU's overflow interrupt, if there is one. */
void world_interrupt(uint64_t pc);
/* Has each CPU answer its IPI. */
void world_answer_calls(void);
