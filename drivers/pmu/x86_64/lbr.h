/* Last branch records: Intel's two designs, and AMD's single pair. */
#pragma once

#include "drivers/pmu/pmu.h"

#define MSR_LBR_SELECT	   MSR(0x1c8)
#define MSR_LASTBRANCH_TOS MSR(0x1c9)
#define RING_FROM	   MSR(0x680)
#define RING_TO		   MSR(0x6c0)
#define OLD_RING_FROM	   MSR(0x40)
#define OLD_RING_TO	   MSR(0x60)
#define RING_DEPTH_LIMIT   32

#define IA32_LBR_DEPTH MSR(0x14cf)
#define IA32_LBR_FROM  MSR(0x1500)
#define IA32_LBR_TO    MSR(0x1600)

#define LAST_BRANCH_FROM_IP MSR(0x1db)
#define LAST_BRANCH_TO_IP   MSR(0x1dc)

#define LBR_DEPTH_LIMIT 64
/* No CPU has this MSR. If it can be read, reading another MSR does not show that it exists. */
#define NO_SUCH_MSR MSR(0x7ab5e47)

enum lbr_design { LBR_RING, LBR_ARCHITECTURAL, LBR_SINGLE };

struct lbr {
	struct pmu *pmu;
	enum lbr_design design;
	unsigned int depth;
	reg_t from, to;		 /* of entry 0 */
	reg_t top;		 /* the index of the newest entry; 0: that is always entry 0 */
	reg_t filter;		 /* 0: it records every branch */
	struct reg_field enable; /* a freeze may turn it off */
};

struct branch {
	uint64_t from, to;
};

/* Writes no register. Returns NULL, or why there is no LBR. */
const char *lbr_probe(struct lbr *lbr, struct pmu *pmu);
/* Stops it and empties it, as far as it can be written. */
void lbr_empty(const struct lbr *lbr);
/* The same. With a filter, it will record only the relative and conditional jumps of ring 3. */
void lbr_prepare(const struct lbr *lbr);
void lbr_reset(const struct lbr *lbr);
/* The writes that start and stop it. */
struct gate lbr_gate(const struct lbr *lbr);
/* Age 0 is the newest. Flags are taken off the addresses. */
struct branch lbr_read(const struct lbr *lbr, unsigned int age);
