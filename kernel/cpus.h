/* The CPUs that are up, and having them work. Waiting CPUs sleep. */
#pragma once

#include "arch/cpu.h"

/* Up, and chosen by cpus=. The boot CPU runs the runner even if it is not among them. */
extern struct cpuset cpus_tested;

/* Starts the CPUs that cpus= chooses. Returns NULL, or what is wrong with that option. */
const char *cpus_start(void);
/* NULL if it is up or was not asked for. */
const char *cpus_start_failure(unsigned int cpu);
/* NULL for a CPU that never came up. */
const struct cpu_identity *cpus_identity(unsigned int cpu);

/*
 * Boot CPU only. Calls `work` on each of these CPUs at once, with interrupts masked, and waits.
 * One that shows no progress for two watchdog periods is added to `lost`, and never used again.
 */
void cpus_run(const struct cpuset *cpus, void (*work)(void *context), void *context,
	      struct cpuset *lost);
/* The same, one CPU after another. */
void cpus_run_in_turn(const struct cpuset *cpus, void (*work)(void *context), void *context,
		      struct cpuset *lost);
void cpus_show_progress(void);
/*
 * How many IRQ_WAKEs this CPU has taken. A waiter sleeps until this moves, even if its condition
 * already holds: a wake-up that came later would land in a measurement.
 */
uint64_t cpus_wakes(void);
/* From another CPU: has the boot CPU call fatal(). */
__attribute__((noreturn)) void cpus_hand_over_fatal(const char *cause);
/* Parks every CPU but the boot CPU. */
void cpus_stop(void);
