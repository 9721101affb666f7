/* Who is using a set of CPUs' PMUs and debug registers, and whom that bars. Lock-free. */
#pragma once

#include <stdatomic.h>

#include "lib/bits.h"

/* Each bars the other of its pair. */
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

/* False if the other of the pair is there, or at the limit. */
bool session_reserve(struct sessions *sessions, enum session_kind kind);
/* False if there was none. */
bool session_release(struct sessions *sessions, enum session_kind kind);
unsigned int session_count(struct sessions *sessions, enum session_kind kind);
