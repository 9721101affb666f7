/* What the files of the IBS model share. AMD APM vol. 2, "Instruction-Based Sampling". */
#pragma once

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

#define FIRST_MSR MSR(0xc0011030)

/* IBS_CTL. */
#define OFFSET	     BITS(3, 0)
#define OFFSET_VALID BIT(8)

/* Fields of a sample: in IBS_FETCH_CTL, IBS_OP_DATA and IBS_OP_DATA3. */
#define FETCH_LATENCY	     BITS(47, 32)
#define FETCH_COMPLETED	     BIT(50)
#define FETCH_PHYSICAL_VALID BIT(52)
#define FETCH_TLB_MISS	     BIT(55)
#define TAG_TO_RETIRE	     BITS(31, 16)
#define BRANCH_TAKEN	     BIT(35)
#define BRANCH_MISPREDICTED  BIT(36)
#define BRANCH_RETIRED	     BIT(37)
#define RIP_INVALID	     BIT(38)
#define LOAD		     BIT(0)
#define DATA_TLB_MISS	     BIT(2)
#define DATA_CACHE_MISS	     BIT(7)
#define DATA_MISS_LATENCY    BITS(47, 32)
#define LINEAR_VALID	     BIT(17)
#define PHYSICAL_VALID	     BIT(18)
#define ERRATUM_718_BITS     (BIT(3) | BIT(6) | BIT(19))

#define REPEAT_DELAY 300 /* instructions */

/* CPUID Fn8000_001B EAX. */
#define HAS_FETCH	   BIT(1)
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

struct ibs_engine;

/* The steps of an engine that faults.c can wrap. */
struct ibs_engine_ops {
	struct ibs_control (*read)(struct ibs_engine *engine);
	void (*write)(struct ibs_engine *engine, struct ibs_control written);
	bool (*is_counting)(const struct ibs_engine *engine);
	/* Events until the count reaches the maximum; at least 1. */
	uint64_t (*events_to_go)(const struct ibs_engine *engine);
	void (*count)(struct ibs_engine *engine, uint64_t events, const struct workload *work);
	/* The count has reached the maximum. */
	void (*tag)(struct ibs_engine *engine, const struct workload *work);
	/* The tagged fetch or op has ended: records it, sets the valid bit, and interrupts. */
	void (*complete)(struct ibs_engine *engine);
	void (*record)(struct ibs_engine *engine);
	/* Signals the LVT entry, which delivers after the interrupt latency. */
	void (*interrupt)(struct ibs_engine *engine);
};

extern const struct ibs_engine_ops model_ibs_healthy;

/* One of the two IBS units, fetch and op. It is called an engine to tell it from model_unit. */
struct ibs_engine {
	const struct ibs_engine_ops *ops;
	struct model_ibs *ibs;
	unsigned int n;
	struct ibs_control control;
	bool tagged;			  /* a fetch or op is tagged, and has not ended */
	const struct workload *tagged_in; /* NULL: in the code around a workload */
	uint64_t samples;
	bool has_idled; /* the CPU has halted in this period, which matters to erratum 1197 */
	struct ibs_history *history; /* private to faults.c */
};

struct model_ibs {
	struct model_unit unit;
	struct model_x86 *x86;
	uint32_t capabilities;
	struct ibs_engine engine[ENGINES];
	uint64_t data[IBS_REGISTERS];

	/* The closing branch of the workload that was sampled last. */
	const struct workload *known_work;
	uint64_t known_branch;
};

/* These two serve the operations of struct model_unit_ops that have the same names. */
uint64_t model_ibs_max_step(struct ibs_engine *engine, const struct model_stream *stream,
			    uint64_t limit);
void model_ibs_retire(struct ibs_engine *engine, const struct model_stream *stream,
		      uint64_t instructions);
/* Takes a sample now. Returns false if the engine is not counting. */
bool model_ibs_force_sample(struct ibs_engine *engine);
/* The count with which a new period begins. */
uint32_t model_ibs_random_start(struct ibs_engine *engine);
/* The extended LVT entry that IBS_CTL names, or NULL. */
struct model_lvt *model_ibs_lvt(struct model_ibs *ibs);
/* Signals the LVT entry `times` more, REPEAT_DELAY instructions apart. */
void model_ibs_interrupt_again(struct ibs_engine *engine, unsigned int times);
/* Fills the data registers for the tagged fetch or op. */
void model_ibs_record(struct ibs_engine *engine);

/* In faults.c. Call it last. */
void model_ibs_add_faults(struct model_ibs *ibs);
