/* Starts the CPUs and gives them work. A CPU without work sleeps. */
#pragma once

#include "arch/cpu.h"

/* The CPUs that are up and that cpus= chose. The boot CPU leads the run even if it is not one. */
extern struct cpuset cpus_tested;

/* Starts the CPUs that cpus= chooses, unless they are up. NULL, or what is wrong with that option.
 */
const char *cpus_start(void);
/* Why the CPU did not start; NULL if it did, or was not asked for. */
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
/* Tells the boot CPU that the calling CPU is not hung. */
void cpus_show_progress(void);
/*
 * Has the boot CPU call `function`, and spins until it has. It does nothing if the boot CPU is busy
 * with work of its own, or with another CPU's request.
 */
void cpus_call_on_boot_cpu(void (*function)(void));
/*
 * How many IRQ_WAKEs this CPU has taken. A waiter sleeps until this changes, even if its condition
 * already holds: a wake-up that came later would land in a measurement.
 */
uint64_t cpus_wakes(void);
/* For the other CPUs, which cannot print: has the boot CPU call fatal(). */
__attribute__((noreturn)) void cpus_hand_over_fatal(const char *cause);
/* Parks every CPU but the boot CPU. */
void cpus_stop(void);
