/* Loops of known length. Each architecture defines them with WORKLOAD() from workload_asm.h. */
#pragma once

#include "lib/bits.h"
#include "lib/registry.h"

enum workload_trait {
	WORK_KERNEL_ONLY = BIT(0),
	WORK_INTERCEPTED = BIT(1), /* a hypervisor intercepts or emulates part of it */
	WORK_LOCKED = BIT(2),
	WORK_FAR = BIT(3),		/* far transfers or exception returns */
	WORK_TAKES_EXCEPTIONS = BIT(4), /* takes an exception in each loop */
	WORK_MISSES_CACHE = BIT(5),	/* flushes a line and loads it, in each loop */
	WORK_MISPREDICTS = BIT(6),
	WORK_SLOW = BIT(7),	   /* microseconds for each loop on some machines: keep it short */
	WORK_TRANSACTION = BIT(8), /* aborts a transaction in each loop; no count is exact */
	WORK_DIVIDES = BIT(9),
	WORK_FLOATING_POINT = BIT(10),
};

struct workload {
	const char *name;
	/*
	 * What one iteration retires, with the loop's own decrement and branch. For loads, stores
	 * and conditional branches, 0 means that the number is not known.
	 */
	unsigned int instructions, branches, conditional_branches, loads, stores;
	unsigned int intercepts; /* instructions per iteration that may cause a VM exit */
	unsigned int traits;
	bool (*available)(void); /* NULL: on every CPU */

	/* Set by WORKLOAD(). */
	const char *begin, *end;  /* every form of its code lies between them */
	const void *plain;	  /* the loop as a function, for any level */
	const void *gated[2];	  /* the loop between two writes to a gate */
	unsigned int window_adds; /* extra instructions counted in a kernel-level window */
};

DECLARE_REGISTRY(workloads, struct workload);
/* Each is for one test's own use: the tests that try every workload leave them out. */
DECLARE_REGISTRY(unlisted_workloads, struct workload);

/* A PMU may keep flags in the other bits of an address that it records. */
#define CODE_ADDRESS_BITS BITS(47, 0)

enum level {
	LEVEL_KERNEL, /* ring 0, or the exception level at which the kernel was entered */
	LEVEL_USER,   /* ring 3, or EL0 */
	LEVEL_GUEST,  /* EL1 under a kernel at EL2 */
};

/*
 * Entering another level and returning retires at most this many extra instructions at that level,
 * and the same number each time.
 */
#define LEVEL_CHANGE_ADDS 4

/*
 * A workload, its number of iterations and the level to run it at. The job keeps the caller's
 * interrupt mask at any level.
 */
struct job {
	const struct workload *work;
	uint64_t loops; /* at least 1 */
	enum level level;
};

/* Every architecture defines these. They use plain integer instructions and no lock. */
extern const struct workload spin_loop;	      /* 4 instructions, of which 1 branches */
extern const struct workload branch_loop;     /* taken, untaken and unconditional branches */
extern const struct workload memory_loop;     /* 3 loads and 2 stores */
extern const struct workload cache_miss_loop; /* WORK_MISSES_CACHE */
extern const struct workload mispredict_loop; /* one branch that follows a random bit */

static inline bool workload_available(const struct workload *work)
{
	return !work->available || work->available();
}

static inline bool workload_holds(const struct workload *work, uint64_t pc)
{
	return pc >= (uintptr_t)work->begin && pc < (uintptr_t)work->end;
}
