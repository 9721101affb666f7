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

/* Held during each call on a context. Interrupts are masked, and an NMI's work is deferred. */
struct context_lock {
	struct context_cpu *cpu;
	struct context_task *held;
	bool unmasked;
};

/* lock.c */
struct context_cpu *context_this_cpu(void);
void context_set_this_cpu(struct context_cpu *cpu);
struct context_lock context_lock_cpu(void);
/* Also takes the context, whose state is then saved or loaded here. Unlock only on success. */
enum context_error context_lock(struct context_lock *lock, struct context *context);
/* As context_lock(), for one that must be enabled. */
enum context_error context_lock_enabled(struct context_lock *lock, struct context *context);
/* Keeps a task that is not the caller stopped, until context_unlock(). */
bool context_hold(struct context_lock *lock, struct context_task *task);
/* Updates the registers with whatever has changed, and serves deferred overflows. */
void context_unlock(struct context_lock *lock);
/* Waits until no other CPU holds the state. Do not call it with the lock held. */
void context_fetch(struct context *context);

/* hardware.c. Where a context is given, it need not be loaded. */
uint64_t context_value(struct context_cpu *cpu, const struct context *context, unsigned int n);
void context_set_value(struct context_cpu *cpu, struct context *context, unsigned int n,
		       uint64_t value);
void context_set_control(struct context_cpu *cpu, struct context *context, unsigned int n,
			 uint64_t value);
/* Stops the counters, and accumulates those that have wrapped or are in `wanted`. */
void context_collect(struct context_cpu *cpu, uint64_t wanted, uint64_t interrupting);
/* Arms, starts and stops counters, as the owner's state asks. */
void context_reconcile(struct context_cpu *cpu);
void context_load_registers(struct context_cpu *cpu, struct context *context);
void context_load_debug(struct context_cpu *cpu);
/* Saves the owner, if there is one. Another CPU may then take it at any moment. */
void context_save(struct context_cpu *cpu);

/* overflow.c */
/* Deals with every overflow of the owner that is due, interrupt or not. */
void context_serve(struct context_cpu *cpu, uint64_t interrupting, uint64_t pc);
/* Makes the context the owner, and serves any overflow that was saved with it. */
void context_load(struct context_cpu *cpu, struct context *context);
/* Ends the owner's freeze, and gives its counters their long reset values. */
void context_thaw(struct context_cpu *cpu);

/* debug.c */
void context_drop_debug(struct context *context);
/* Invalid for a context that is not attached; busy if a debugger has the registers. */
enum context_error context_take_debug(struct context_cpu *cpu, struct context *context);
