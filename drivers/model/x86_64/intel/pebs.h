/* What the Intel model's PEBS shares with its faults. Intel SDM vol. 3B, "Debug Store". */
#pragma once

#include "drivers/model/x86_64/intel/layout.h"

#define SELECT_ADAPTIVE	      BIT(34)
#define FIXED_ADAPTIVE(n)     BIT(32 + 4 * (n))
#define PEBS_ENABLE	      MSR(0x3f1)
#define PEBS_GROUPS	      MSR(0x3f2)
#define GROUP_KINDS	      BITS(3, 0)
#define GROUP_BRANCHES	      BIT(3)
#define GROUP_BRANCHES_LESS_1 BITS(31, 24)
#define STORE_ADDRESS	      MSR(0x600)
#define MORE_FEATURES	      CPUID_EDX(1)
#define MORE_FEATURES_STORE   BIT(21)
#define CAPABLE_OF_FORMAT     BITS(11, 8)
#define CAPABLE_OF_ADAPTIVE   BIT(14)
#define HEADER_BYTES	      BITS(63, 48)
#define PRECISE_BRANCHES      0x04c4

/* Words of the debug store. */
enum { STORE_INDEX = 5, STORE_END, STORE_THRESHOLD, STORE_RELOAD };

/* Words of a record: from format 4, and before it. */
enum {
	WORD_HEADER,
	WORD_ADDRESS,
	WORD_COUNTERS,
	WORD_OLD_COUNTERS = 0x90 / 8,
	WORD_EXACT_ADDRESS = 0xb0 / 8
};

struct pebs;

/* The steps that faults/pebs.c can wrap. `n` is the counter that has overflowed. */
struct pebs_ops {
	/* The groups of an adaptive record, as in MSR_PEBS_DATA_CFG. */
	uint64_t (*groups_of)(const struct pebs *pebs, unsigned int n);
	void (*fill)(const struct pebs *pebs, uint64_t *record, uint64_t groups, unsigned int n);
	/* Appends a record if it fits, and requests a PMI at the buffer's threshold. */
	void (*write_record)(struct pebs *pebs, uint64_t *store, unsigned int n);
	void (*reload)(struct pebs *pebs, unsigned int n);
};

extern const struct pebs_ops model_intel_pebs_healthy;

struct pebs {
	struct model_unit unit;
	const struct pebs_ops *ops;
	struct model_intel *intel;
	unsigned int format;
	bool interrupts_late; /* it compares the index before it advances it */
	uint64_t capable;     /* the counters that support PEBS */
	uint64_t enabled, groups, store;
	const struct workload *work; /* of the overflow that is being served */
};

static inline size_t branches_in(uint64_t groups)
{
	return groups & GROUP_BRANCHES ? field_get(GROUP_BRANCHES_LESS_1, groups) + 1 : 0;
}

/* Returns NULL if this version of the PMU has no PEBS. */
struct pebs *model_intel_attach_pebs(struct model_intel *intel);
/* In bytes. */
size_t model_intel_pebs_record_size(const struct pebs *pebs, uint64_t groups);
uint64_t model_intel_pebs_reset_value(const struct pebs *pebs, unsigned int n);
