/* Last branch records for the Intel and AMD models. */
#pragma once

#include "drivers/model/x86_64/platform.h"

#define LBR_DEPTH_LIMIT 32

struct lbr;
struct model_intel;

struct model_branch {
	uint64_t from, to;
};

struct lbr_design {
	uint8_t format, depth;
	bool is_stack, has_select; /* a stack keeps its newest entry at 0 */
	reg_t from, to;
};

/* The steps that faults.c can wrap. */
struct lbr_ops {
	bool (*is_enabled)(struct lbr *lbr);
	bool (*is_frozen)(const struct lbr *lbr);
	bool (*passes_filter)(const struct lbr *lbr, enum level level, bool conditional);
	void (*record)(struct lbr *lbr, struct model_branch branch);
	/* Records the branches among the next `instructions` of a workload. */
	void (*record_loops)(struct lbr *lbr, const struct model_stream *stream,
			     uint64_t instructions);
	uint64_t (*read_control)(const struct lbr *lbr);
};

extern const struct lbr_ops model_lbr_healthy;

struct lbr {
	struct model_unit unit;
	const struct lbr_ops *ops;
	const struct lbr_design *design;
	struct model_x86 *x86;
	struct model_intel *intel; /* NULL on AMD */
	uint64_t control;	   /* MSR_LBR_SELECT, IA32_LBR_CTL, or AMD's DEBUGCTL */
	unsigned int top;
	struct model_branch entry[LBR_DEPTH_LIMIT];
	struct lbr_history *history; /* private to faults.c */
};

/* Returns NULL if this version of the PMU has no LBR. */
struct lbr *model_lbr_attach_intel(struct model_intel *intel);
struct lbr *model_lbr_attach_amd(struct model_x86 *x86);
/* Age 0 is the newest. Returns zeros if `lbr` is NULL or has no such entry. */
struct model_branch model_lbr_entry(const struct lbr *lbr, unsigned int age);

/* In faults.c. `lbr` may be NULL. */
void model_lbr_add_faults(struct lbr *lbr);
