/* What the files of the IBS model share. AMD APM vol. 2, "Instruction-Based Sampling". */
#pragma once

#include "drivers/model/core/fault.h"
#include "drivers/model/x86_64/platform.h"

enum { ENGINE_FETCH, ENGINE_OP, ENGINES };

/* The data registers, by the low bits of their MSR numbers. */
enum {
	FETCH_CONTROL,
	FETCH_LINEAR,
	FETCH_PHYSICAL,
	OP_CONTROL,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	DATA_LINEAR,
	DATA_PHYSICAL,
	LVT_CONTROL,
	BRANCH_TARGET,
	FETCH_EXTENDED,
	OP_DATA4,
	IBS_REGISTERS
};

#define HAS_OP_COUNT	   BIT(3)
#define HAS_COUNT_CONTROL  BIT(4)
#define HAS_BRANCH_TARGET  BIT(5)
#define HAS_LONG_COUNT	   BIT(6)
#define HAS_RIP_INVALID	   BIT(7)
#define HAS_FETCH_EXTENDED BIT(9)
#define HAS_OP_DATA4	   BIT(10)
#define HAS_L3_FILTER	   BIT(11)

/* A control register, taken apart. Both numbers are in events. */
struct ibs_control {
	bool enabled, valid;
	bool mode; /* fetch: randomise; op: count ops */
	bool l3_misses_only;
	uint32_t maximum, count;
};

struct ibs_engine {
	struct model_ibs *ibs;
	unsigned int n;
	struct ibs_control control;
	bool tagged;			  /* the count has run out, and valid is still to come */
	const struct workload *tagged_in; /* NULL: in the code around a workload */
	uint64_t samples;

	/* For the faults. */
	bool has_idled, has_stopped, odd;
};

struct model_ibs {
	struct model_unit unit;
	struct model_x86 *x86;
	uint32_t capabilities;
	unsigned int victim; /* the engine that a fault would strike */
	struct ibs_engine engine[ENGINES];
	uint64_t data[IBS_REGISTERS];

	/* The closing branch of the workload that was sampled last. */
	const struct workload *known_work;
	uint64_t known_branch;
};

static inline bool engine_fault(const struct ibs_engine *engine, const char *fault)
{
	return fault_on(engine->ibs->unit.core, fault) && engine->n == engine->ibs->victim;
}

struct model_ibs *model_ibs_of(struct model_core *core);

uint64_t engine_horizon(struct ibs_engine *engine, const struct model_stretch *stretch,
			uint64_t limit);
void engine_retire(struct ibs_engine *engine, const struct model_stretch *stretch,
		   uint64_t instructions);
struct ibs_control engine_read(struct ibs_engine *engine);
void engine_write(struct ibs_engine *engine, struct ibs_control written);
/* Fills the data registers for what is tagged. */
void engine_record(struct ibs_engine *engine);
/* Signals the LVT entry, after the latency. */
void engine_interrupt(struct ibs_engine *engine);
