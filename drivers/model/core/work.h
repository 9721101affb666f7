/* A workload as a model sees it: a stream of instructions with evenly spread events. */
#pragma once

#include "arch/workload.h"

enum model_event {
	MODEL_NOTHING, /* an unknown event, or one that only model_counters_count() counts */
	MODEL_INSTRUCTIONS,
	MODEL_BRANCHES,
	MODEL_CONDITIONAL_BRANCHES,
	MODEL_LOADS,
	MODEL_STORES,
	MODEL_LOADS_AND_STORES,
	MODEL_INTERCEPTS, /* instructions that may cause a VM exit */
	/* The rest come from a toy pipeline. They are repeatable, but match no real CPU. */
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

/* The events of one block. A block is a whole number of loops, after which the pattern repeats. */
struct model_mix {
	uint32_t per_block[MODEL_EVENT_COUNT];
};

/* Instructions that run at one privilege level, and how many of them have retired. */
struct model_stream {
	const struct model_mix *mix;
	const struct workload *work; /* NULL for a register access or a window's overhead */
	enum level level;
	uint64_t done;	/* instructions so far */
	uint32_t phase; /* those of them that are in the current block */
};

/* No step of a stream is longer, so that products of lengths and rates fit 64 bits. */
#define MODEL_LONGEST_STEP BIT(32)

void model_mix_of(struct model_mix *mix, const struct workload *work);

/* A register access, with the few instructions that lead to it. It is one block. */
extern const struct model_mix model_access_mix;
/* Instructions that take a cycle each, and cause nothing else. */
extern const struct model_mix model_plain_mix;

/* Events in the next `instructions` of the stream, if a block has `rate` of them. */
static inline uint64_t model_events_in(const struct model_stream *stream, uint64_t rate,
				       uint64_t instructions)
{
	uint64_t block = stream->mix->per_block[MODEL_INSTRUCTIONS];

	if (rate == block)
		return instructions;
	if (instructions == block)
		return rate;
	return (stream->phase + instructions) * rate / block - stream->phase * rate / block;
}

/* Instructions up to the one that causes the `events`-th event from now, or `limit` if less. */
uint64_t model_instructions_until(const struct model_stream *stream, uint64_t rate, uint64_t events,
				  uint64_t limit);

/*
 * How many cycles of a block have at least `threshold` events; with `invert`, how many have fewer;
 * with `edge`, how often the condition becomes true.
 */
uint64_t model_cycles_with(const struct model_mix *mix, enum model_event event,
			   unsigned int threshold, bool invert, bool edge);
