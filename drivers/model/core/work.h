/* Work as a model sees it: a run of instructions, with its events spread evenly over them. */
#pragma once

#include "arch/workload.h"

enum model_event {
	MODEL_NOTHING, /* never happens by itself: an unknown code, or one that a unit adds to */
	MODEL_INSTRUCTIONS,
	MODEL_BRANCHES,
	MODEL_CONDITIONAL_BRANCHES,
	MODEL_LOADS,
	MODEL_STORES,
	MODEL_LOADS_AND_STORES,
	MODEL_INTERCEPTS, /* instructions that may leave a guest */
	/* The rest come from a toy pipeline. They repeat, but are only plausible. */
	MODEL_CYCLES,
	MODEL_REFERENCE_CYCLES,
	MODEL_CACHE_REFERENCES,
	MODEL_CACHE_MISSES,
	MODEL_MISPREDICTS,
	MODEL_SLOTS,
	MODEL_FRONTEND_BOUND_SLOTS,
	MODEL_BACKEND_BOUND_SLOTS,
	MODEL_WASTED_SLOTS,
	MODEL_EVENT_COUNT
};

/* The events of one round: a whole number of loops, after which the pattern repeats. */
struct model_mix {
	uint32_t per_round[MODEL_EVENT_COUNT];
};

/* A run of instructions at one level, and how far it has come. It lives on its job's stack. */
struct model_stretch {
	const struct model_mix *mix;
	const struct workload *work; /* NULL for a register access or a window's overhead */
	enum level level;
	uint64_t done;	/* instructions so far */
	uint32_t phase; /* those of them that are in the current round */
};

/* No step of a stretch is longer, so that products of lengths and rates fit 64 bits. */
#define MODEL_LONGEST_STEP BIT(32)

void model_mix_of(struct model_mix *mix, const struct workload *work);

/* A register access, with the few instructions that lead to it. One round. */
extern const struct model_mix model_access_mix;
/* Instructions that take a cycle each, and cause nothing else. */
extern const struct model_mix model_plain_mix;

/* Events in the next `instructions` of the stretch, if a round has `rate` of them. */
static inline uint64_t model_events_in(const struct model_stretch *stretch, uint64_t rate,
				       uint64_t instructions)
{
	uint64_t round = stretch->mix->per_round[MODEL_INSTRUCTIONS];

	if (rate == round)
		return instructions;
	if (instructions == round)
		return rate;
	return (stretch->phase + instructions) * rate / round - stretch->phase * rate / round;
}

/* Instructions up to the one that causes the `events`-th event from now, or `limit` if less. */
uint64_t model_instructions_until(const struct model_stretch *stretch, uint64_t rate,
				  uint64_t events, uint64_t limit);

/* The rate of cycles that have at least `threshold` events, or fewer; or of their beginnings. */
uint64_t model_cycles_with(const struct model_mix *mix, enum model_event event,
			   unsigned int threshold, bool invert, bool edge);
