/* Counts the users of the PMUs and debug registers of a set of CPUs. Lock-free. */
#pragma once

#include <stdatomic.h>

#include "lib/bits.h"

/* The first two exclude each other, and so do the last two. */
enum session_kind {
	SESSION_TASK,
	SESSION_CPU_WIDE,
	SESSION_DEBUGGER,	/* a task whose debug registers a debugger has */
	SESSION_CPU_WIDE_DEBUG, /* a CPU-wide context that has them */
};

#define SESSION_LIMIT 65535 /* of each kind */

/* Zeroed at first. */
struct sessions {
	_Atomic uint64_t counts;
};

/* False if a session of the excluded kind exists, or at SESSION_LIMIT. */
bool session_reserve(struct sessions *sessions, enum session_kind kind);
/* False if there was none. */
bool session_release(struct sessions *sessions, enum session_kind kind);
unsigned int session_count(struct sessions *sessions, enum session_kind kind);
