/* The toy pipeline, which says what events a workload causes. */
#include "drivers/model/core/work.h"

#define LOOPS_IN_BLOCK	 16
#define PIPELINE_WIDTH	 4
#define RETIRED_AT_ONCE	 2 /* in a cycle that retires anything */
#define MISPREDICT_COST	 14
#define CACHE_MISS_COST	 60
#define SERIALISING_COST 30

const struct model_mix model_access_mix = { {
	[MODEL_INSTRUCTIONS] = 4,
	[MODEL_BRANCHES] = 1,
	[MODEL_INTERCEPTS] = 1,
	[MODEL_CYCLES] = 8,
	[MODEL_REFERENCE_CYCLES] = 6,
	[MODEL_SLOTS] = 32,
	[MODEL_FRONTEND_BOUND_SLOTS] = 8,
	[MODEL_BACKEND_BOUND_SLOTS] = 20,
} };

const struct model_mix model_plain_mix = { {
	[MODEL_INSTRUCTIONS] = 1,
	[MODEL_CYCLES] = 1,
	[MODEL_REFERENCE_CYCLES] = 1,
	[MODEL_SLOTS] = 4,
	[MODEL_FRONTEND_BOUND_SLOTS] = 1,
	[MODEL_BACKEND_BOUND_SLOTS] = 2,
} };

void model_mix_of(struct model_mix *mix, const struct workload *work)
{
	uint32_t instructions = LOOPS_IN_BLOCK * work->instructions;
	uint32_t misses = work->traits & WORK_MISSES_CACHE ? LOOPS_IN_BLOCK : 0;
	uint32_t mispredicts = work->traits & WORK_MISPREDICTS ? LOOPS_IN_BLOCK / 2 : 0;
	uint32_t stalls = work->intercepts +
			  !!(work->traits & (WORK_LOCKED | WORK_FAR | WORK_TAKES_EXCEPTIONS));
	/* Each loop has an idle cycle, so that a threshold always excludes some cycles. */
	uint32_t cycles = instructions / RETIRED_AT_ONCE + LOOPS_IN_BLOCK +
			  mispredicts * MISPREDICT_COST + misses * CACHE_MISS_COST +
			  stalls * LOOPS_IN_BLOCK * SERIALISING_COST;
	uint32_t wasted = mispredicts * MISPREDICT_COST * PIPELINE_WIDTH;
	uint32_t empty = cycles * PIPELINE_WIDTH - instructions - wasted;

	*mix = (struct model_mix){ {
		[MODEL_INSTRUCTIONS] = instructions,
		[MODEL_BRANCHES] = LOOPS_IN_BLOCK * work->branches,
		[MODEL_CONDITIONAL_BRANCHES] = LOOPS_IN_BLOCK * work->conditional_branches,
		[MODEL_LOADS] = LOOPS_IN_BLOCK * work->loads,
		[MODEL_STORES] = LOOPS_IN_BLOCK * work->stores,
		[MODEL_LOADS_AND_STORES] = LOOPS_IN_BLOCK * (work->loads + work->stores),
		[MODEL_INTERCEPTS] = LOOPS_IN_BLOCK * work->intercepts,
		[MODEL_CYCLES] = cycles,
		[MODEL_REFERENCE_CYCLES] = cycles * 3 / 4,
		[MODEL_CACHE_REFERENCES] = misses + misses / 4,
		[MODEL_CACHE_MISSES] = misses,
		[MODEL_MISPREDICTS] = mispredicts,
		[MODEL_SLOTS] = cycles * PIPELINE_WIDTH,
		[MODEL_FRONTEND_BOUND_SLOTS] = empty / 4,
		[MODEL_BACKEND_BOUND_SLOTS] = empty - empty / 4,
		[MODEL_WASTED_SLOTS] = wasted,
	} };
}

uint64_t model_instructions_until(const struct model_stream *stream, uint64_t rate, uint64_t events,
				  uint64_t limit)
{
	uint64_t block = stream->mix->per_block[MODEL_INSTRUCTIONS];

	if (!events || events > limit * rate || events > model_events_in(stream, rate, limit))
		return limit;
	events += stream->phase * rate / block;
	return DIVIDE_UP(events * block, rate) - stream->phase;
}

uint64_t model_cycles_with(const struct model_mix *mix, enum model_event event,
			   unsigned int threshold, bool invert, bool edge)
{
	uint64_t cycles = mix->per_block[MODEL_CYCLES];
	uint64_t events = mix->per_block[event];
	/* A cycle has either no event or this many. */
	uint64_t burst =
		MAX(DIVIDE_UP(events, cycles), event == MODEL_INSTRUCTIONS ? RETIRED_AT_ONCE : 1U);
	uint64_t busy = threshold <= burst ? DIVIDE_UP(events, burst) : 0;

	if (edge)
		return (MIN(busy, cycles - busy) + 1) / 2;
	return invert ? cycles - busy : busy;
}
