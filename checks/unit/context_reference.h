/*
 * The rules of contexts, written plainly: each counter is one 64-bit number, and there is
 * no hardware and no saved copy. Only "which CPU holds it" is kept, since that decides
 * when an overflow is noticed.
 */
#pragma once

#include "checks/unit/context_world.h"

#define REFERENCE_TASKS	  4
#define REFERENCE_ENTRIES 3
#define NOBODY		  (-1)

struct reference_register {
	uint64_t value, last_reset, long_reset, short_reset, state, mask, also_reset;
	enum event_id event;
	bool counts, notify, random, used, wrapped;
};

struct reference_entry {
	uint64_t task, cpu, overflowed, last_reset, recorded[CONTEXT_REGISTERS];
};

struct reference_context {
	bool exists, enabled, started, frozen, restart_asked, uses_debug;
	bool cpu_wide, without_idle, blocking, has_buffer;
	int task, cpu, holder, notified;
	uint64_t recorded, to_restart, monitor, debug[2];
	struct reference_register data[CONTEXT_REGISTERS];
	struct reference_entry entry[REFERENCE_ENTRIES];
	unsigned int entries;
};

struct reference_task {
	bool stopped, debugged;
	uint64_t notices, overflowed;
};

struct reference {
	struct reference_context context[REFERENCE_TASKS];
	struct reference_task task[REFERENCE_TASKS];
	int running[WORLD_CPUS];
};

extern struct reference reference;

/* Each acts on the current CPU, and mirrors the call of the like name. */
void reference_reset(void);
struct reference_context *reference_owner(unsigned int cpu);
struct reference_context *reference_context_of(int task);
void reference_count(enum event_id event, uint64_t events);
void reference_interrupt(void);
void reference_switch_in(int task);
void reference_answer(unsigned int cpu);
bool reference_must_sleep(void);

enum context_error reference_create(struct reference_context *context,
				    const struct reference_context *settings);
enum context_error reference_enable(struct reference_context *context);
enum context_error reference_attach(struct reference_context *context, int task);
enum context_error reference_disable(struct reference_context *context);
enum context_error reference_destroy(struct reference_context *context);
enum context_error reference_start(struct reference_context *context, bool started);
enum context_error reference_restart(struct reference_context *context);
/* The start of a batch; then one call for each entry, until one fails. */
enum context_error reference_begin(struct reference_context *context, bool writes);
enum context_error reference_write_control(struct reference_context *context,
					   const struct control_write *entry);
enum context_error reference_write_data(struct reference_context *context,
					const struct data_write *entry);
enum context_error reference_write_debug(struct reference_context *context,
					 const struct debug_write *entry);
enum context_error reference_debugger(int task, bool claims);
