/*
 * What a sample of the IBS model holds. The model decodes no code: within a workload it tags
 * either the first instruction or the branch that closes the loop.
 */
#include "drivers/model/x86_64/ibs/engine.h"
#include "drivers/model/x86_64/workload_code.h"
#include "lib/memory.h"

#define FETCH_LATENCY	     BITS(47, 32)
#define FETCH_COMPLETED	     BIT(50)
#define FETCH_PHYSICAL_VALID BIT(52)
#define TAG_TO_RETIRE	     BITS(31, 16)
#define BRANCH_TAKEN	     BIT(35)
#define BRANCH_RETIRED	     BIT(37)
#define RIP_INVALID	     BIT(38)
#define LOAD		     BIT(0)
#define LINEAR_VALID	     BIT(17)
#define PHYSICAL_VALID	     BIT(18)
#define ERRATUM_718_BITS     (BIT(3) | BIT(6) | BIT(19))

#define BAD_RIP_ONE_IN 16
#define GARBAGE	       UINT64_C(0x00005a5a5a5a5a5a)

MODEL_FAULT(ibs_zero_address_after_idle, "K5", "model.ibs.sample.addresses_after_idle",
	    "The first sample after idling has address 0");
MODEL_FAULT(ibs_stale_address, "K5", "model.ibs.sample.addresses",
	    "A sample has the address of the one before it");
MODEL_FAULT(ibs_address_off_by_one, "K5", "model.ibs.sample.addresses",
	    "One op address in 32 lies inside an instruction");
MODEL_FAULT(ibs_bad_rip_unmarked, "K5", "model.ibs.sample.invalid_rip",
	    "An invalid op address is not marked so");
MODEL_FAULT(ibs_wrong_branch_target, "K5", "model.ibs.sample.branches",
	    "The branch target is the branch's own address");
MODEL_FAULT(ibs_wrong_data_address, "K5", "model.ibs.sample.data_addresses",
	    "The address of a load is 8 too high");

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

	if (engine->has_idled &&
	    (erratum_1197 || engine_fault(engine, ibs_zero_address_after_idle)))
		address = 0;
	if (!engine_fault(engine, ibs_stale_address) || engine->samples % 2)
		engine->ibs->data[reg] = address;
}

static void record_fetch(struct ibs_engine *engine, uint64_t start, uint64_t noise)
{
	uint64_t *data = engine->ibs->data;

	store_address(engine, FETCH_LINEAR, start);
	data[FETCH_PHYSICAL] = start;
	data[FETCH_CONTROL] =
		FETCH_COMPLETED | FETCH_PHYSICAL_VALID | field_put(FETCH_LATENCY, noise);
	data[FETCH_EXTENDED] = noise + 1;
}

static void record_op(struct ibs_engine *engine, uint64_t start, uint64_t noise)
{
	struct model_ibs *ibs = engine->ibs;
	struct model_core *core = ibs->unit.core;
	const struct workload *work = engine->tagged_in;
	bool branches = work && fault_rarely(core, 2), loads = work && !branches && work->loads;
	uint64_t rip = branches ? closing_branch(ibs, work) : start;
	uint64_t *data = ibs->data;

	data[OP_DATA] =
		field_put(TAG_TO_RETIRE, noise) | (branches ? BRANCH_RETIRED | BRANCH_TAKEN : 0);
	data[OP_DATA2] = noise % 8;
	data[OP_DATA3] = loads ? LOAD | LINEAR_VALID | PHYSICAL_VALID : 0;
	if (ibs->x86->family == 0x15 && ibs->x86->model < 0x20)
		data[OP_DATA3] |= ERRATUM_718_BITS;
	data[OP_DATA4] = noise % 2;
	if (branches)
		data[BRANCH_TARGET] = fault_on(core, ibs_wrong_branch_target) ? rip : start;
	/* The start of some page, as the first load of a workload reads. */
	if (loads)
		data[DATA_LINEAR] = data[DATA_PHYSICAL] =
			ALIGN_UP((uintptr_t)ibs, PAGE_SIZE) +
			(fault_on(core, ibs_wrong_data_address) ? 8 : 0);

	if (fault_on(core, ibs_address_off_by_one) && fault_rarely(core, 32))
		rip++;
	if ((ibs->capabilities & HAS_RIP_INVALID) && fault_rarely(core, BAD_RIP_ONE_IN)) {
		rip = GARBAGE;
		if (!fault_on(core, ibs_bad_rip_unmarked))
			data[OP_DATA] |= RIP_INVALID;
	}
	store_address(engine, OP_RIP, rip);
}

void engine_record(struct ibs_engine *engine)
{
	const struct workload *work = engine->tagged_in;
	uint64_t start = work ? (uintptr_t)work->plain : (uintptr_t)engine_record;
	uint64_t noise = 4 + random_below(&engine->ibs->unit.core->random, 60);

	if (engine->n == ENGINE_FETCH)
		record_fetch(engine, start, noise);
	else
		record_op(engine, start, noise);
}
