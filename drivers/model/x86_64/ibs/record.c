/*
 * What a sample of the IBS model holds. The model decodes no code: within a workload it tags
 * either the first instruction or the branch that closes the loop.
 */
#include "drivers/model/x86_64/ibs/engine.h"
#include "drivers/model/x86_64/workload_code.h"
#include "lib/memory.h"

#define BAD_RIP_ONE_IN 16
#define GARBAGE	       UINT64_C(0x00005a5a5a5a5a5a)

static uint64_t closing_branch(struct model_ibs *ibs, const struct workload *work)
{
	if (ibs->known_work != work) {
		ibs->known_work = work;
		ibs->known_branch = model_closing_branch(work);
	}
	return ibs->known_branch;
}

static void store_address(struct ibs_engine *engine, unsigned int reg, uint64_t address)
{
	const struct model_ibs *ibs = engine->ibs;
	bool erratum_1197 =
		engine->n == ENGINE_FETCH && ibs->x86->family == 0x19 && ibs->x86->model < 0x10;

	engine->ibs->data[reg] = erratum_1197 && engine->has_idled ? 0 : address;
}

static bool tagged_has(const struct ibs_engine *engine, unsigned int trait)
{
	return engine->tagged_in && (engine->tagged_in->traits & trait);
}

static void record_fetch(struct ibs_engine *engine, uint64_t start, uint64_t noise)
{
	uint64_t *data = engine->ibs->data;

	store_address(engine, FETCH_LINEAR, start);
	data[FETCH_PHYSICAL] = start;
	data[FETCH_CONTROL] =
		FETCH_COMPLETED | FETCH_PHYSICAL_VALID | field_put(FETCH_LATENCY, noise);
	data[FETCH_EXTENDED] = 0;
	if (tagged_has(engine, WORK_MISSES_CACHE)) {
		data[FETCH_CONTROL] |= FETCH_TLB_MISS;
		data[FETCH_EXTENDED] = noise + 1;
	}
}

static void record_op(struct ibs_engine *engine, uint64_t start, uint64_t noise)
{
	struct model_ibs *ibs = engine->ibs;
	struct model_core *core = ibs->unit.core;
	const struct workload *work = engine->tagged_in;
	bool branches = work && random_below(&core->random, 2) == 0,
	     loads = work && !branches && work->loads;
	uint64_t rip = branches ? closing_branch(ibs, work) : start;
	uint64_t *data = ibs->data;

	data[OP_DATA] =
		field_put(TAG_TO_RETIRE, noise) | (branches ? BRANCH_RETIRED | BRANCH_TAKEN : 0);
	data[OP_DATA2] = noise % 8;
	data[OP_DATA3] = loads ? LOAD | LINEAR_VALID | PHYSICAL_VALID : 0;
	if (branches && tagged_has(engine, WORK_MISPREDICTS))
		data[OP_DATA] |= BRANCH_MISPREDICTED;
	if (loads && tagged_has(engine, WORK_MISSES_CACHE))
		data[OP_DATA3] |=
			DATA_TLB_MISS | DATA_CACHE_MISS | field_put(DATA_MISS_LATENCY, noise);
	if (ibs->x86->family == 0x15 && ibs->x86->model < 0x20)
		data[OP_DATA3] |= ERRATUM_718_BITS;
	data[OP_DATA4] = noise % 2;
	if (branches)
		data[BRANCH_TARGET] = start;
	/* A workload's first load reads the start of a page. Any page will do here. */
	if (loads)
		data[DATA_LINEAR] = data[DATA_PHYSICAL] = ALIGN_UP((uintptr_t)ibs, PAGE_SIZE);

	if ((ibs->capabilities & HAS_RIP_INVALID) &&
	    random_below(&core->random, BAD_RIP_ONE_IN) == 0) {
		rip = GARBAGE;
		data[OP_DATA] |= RIP_INVALID;
	}
	store_address(engine, OP_RIP, rip);
}

void model_ibs_record(struct ibs_engine *engine)
{
	const struct workload *work = engine->tagged_in;
	uint64_t start = work ? (uintptr_t)work->plain : (uintptr_t)model_ibs_record;
	uint64_t noise = 4 + random_below(&engine->ibs->unit.core->random, 60);

	if (engine->n == ENGINE_FETCH)
		record_fetch(engine, start, noise);
	else
		record_op(engine, start, noise);
}
