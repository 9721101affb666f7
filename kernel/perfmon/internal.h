/* Shared by the files of the context layer. */
#pragma once

#include "kernel/perfmon/context.h"

enum { TASK_STOPPED, TASK_HELD, TASK_LIVE };
enum { DEBUG_FREE, DEBUG_FOR_DEBUGGER, DEBUG_FOR_CONTEXT };

#define FREEZE_FROZEN	     1U
#define FREEZE_RESTART_ASKED 2U

/* Each is a CPU's number plus one. They share a word, so that a save cannot miss its waiter. */
#define PLACE_HOLDER BITS(15, 0)
#define PLACE_WAITER BITS(31, 16)

/* One call into the layer. Interrupts are masked, and an NMI leaves its work to the end. */
struct visit {
	struct context_cpu *cpu;
	struct context_task *held;
	bool unmasked;
};

/* visit.c */
struct context_cpu *context_this_cpu(void);
void context_set_this_cpu(struct context_cpu *cpu);
struct visit context_enter(void);
/* The same, with the context made ours and either saved or loaded here. Leave only if OK. */
enum context_error context_visit(struct visit *visit, struct context *context);
/* As context_visit(), for one that must be enabled. */
enum context_error context_visit_enabled(struct visit *visit, struct context *context);
/* Keeps a task that is not the caller stopped, until context_leave(). */
bool context_hold(struct visit *visit, struct context_task *task);
/* Brings the registers into line with whatever has changed. */
void context_leave(struct visit *visit);
/* Waits until no other CPU holds the state. Not inside a visit. */
void context_fetch(struct context *context);

/* hardware.c. Where a context is given, it need not be loaded. */
uint64_t context_value(struct context_cpu *cpu, const struct context *context, unsigned int n);
void context_set_value(struct context_cpu *cpu, struct context *context, unsigned int n,
		       uint64_t value);
void context_set_control(struct context_cpu *cpu, struct context *context, unsigned int n,
			 uint64_t value);
/* Stops the counters, and banks those that have ended their lap or are in `wanted`. */
void context_collect(struct context_cpu *cpu, uint64_t wanted, uint64_t interrupting);
/* Arms, starts and stops counters, as the owner's state asks. */
void context_reconcile(struct context_cpu *cpu);
void context_load(struct context_cpu *cpu, struct context *context);
void context_load_debug(struct context_cpu *cpu);
/* Of the owner, if there is one. Afterwards it may be another CPU's at any moment. */
void context_save(struct context_cpu *cpu);

/* overflow.c */
/* Deals with every overflow of the owner that is due, interrupt or not. */
void context_serve(struct context_cpu *cpu, uint64_t interrupting, uint64_t pc);
bool context_overflow(struct listener *listener, const struct sample *sample);
/* For the owner. */
void context_thaw(struct context_cpu *cpu);

/* debug.c */
void context_drop_debug(struct context *context);
/* Invalid for a context that is not attached; busy if a debugger has the registers. */
enum context_error context_take_debug(struct context_cpu *cpu, struct context *context);
