/* What a kernel tells the contexts about its CPUs and tasks. */
#pragma once

#include "drivers/pmu/context_regs.h"
#include "kernel/perfmon/sessions.h"

struct context;

/*
 * Embed it in the kernel's task, with the first three fields set and the rest zeroed. It starts
 * stopped.
 */
struct context_task {
	uint32_t id; /* not 0 */
	/* The hooks run in any handler, on any CPU, and must not call back. Either may be NULL. */
	void (*wake)(struct context_task *task);  /* it was notified or restarted */
	void (*block)(struct context_task *task); /* context_must_sleep() has become true */

	_Atomic uint64_t notices;
	_Atomic uint64_t overflowed; /* the counters of the latest notification */

	struct context *context;
	_Atomic unsigned int state;	 /* TASK_... */
	_Atomic unsigned int debug_user; /* DEBUG_... */
	_Atomic bool gone;
};

struct context_listener {
	struct listener listener;
	struct context_cpu *cpu;
};

/* One CPU's PMU while contexts have it. Only that CPU touches it. */
struct context_cpu {
	struct pmu *pmu;
	const struct context_regs *offered;
	struct sessions *sessions;
	unsigned int number;
	uint64_t counters, plain_controls, plain_data; /* the registers that contexts may use */

	struct context_task *task; /* running now */
	struct context *owner;	   /* whose state is in the registers */
	struct context *cpu_wide;

	/* Counters. */
	uint64_t loaded, running;
	uint64_t stale; /* to be armed again; what the hardware holds no longer matters */
	_Atomic uint64_t unselected, deferred;
	_Atomic bool busy;
	uint64_t hw_period[CONTEXT_REGISTERS];
	struct context_listener listener[CONTEXT_REGISTERS];

	uint64_t loads, lazy_switches, handovers;
};

/* Gives the calling CPU's reset PMU to contexts. CPUs among which tasks move share `sessions`. */
void context_cpu_open(struct context_cpu *cpu, struct pmu *pmu, struct sessions *sessions);
/* Saves whatever is loaded, and takes the PMU back. It works from any state. */
void context_cpu_close(void);
/* From the handler of IRQ_CALL, also on a CPU that is not open. */
void context_answer(void);

/* Call it outside any handler: it may sleep until another CPU has given up the task's state. */
void context_switch_in(struct context_task *task);
/* Only stops counting. The state stays on this CPU until somebody needs it or the registers. */
void context_switch_out(void);
/* On the running task's way to user mode: whether it must wait for its `wake` and ask again. */
bool context_must_sleep(void);
/* The running task ends. Its context keeps the totals, and is attached no more. */
void context_task_exit(void);

/* For a task that is switched out. Others may use its context until it continues. */
void context_task_stop(struct context_task *task);
/* False while another task is in a call on its context. */
bool context_task_continue(struct context_task *task);
