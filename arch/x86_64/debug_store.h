/*
 * The memory that PEBS shares with the CPU (Intel SDM vol. 3B, "Debug Store (DS) Mechanism"), as
 * registers of SPACE_MEMORY. Their positions are offsets in the buffer, so no access can point the
 * CPU at other memory.
 */
#pragma once

#include "arch/pmu_io.h"

#define PEBS_BUFFER_SIZE (16 * KIB)
#define PEBS_GUARD_SIZE	 KIB
#define PEBS_RESET_COUNT 48

#define DS_PEBS_INDEX	    REG(SPACE_MEMORY, 0x28)
#define DS_PEBS_MAXIMUM	    REG(SPACE_MEMORY, 0x30)
#define DS_PEBS_THRESHOLD   REG(SPACE_MEMORY, 0x38)
#define DS_PEBS_RESET(slot) REG(SPACE_MEMORY, 0x40 + 8 * (slot))
#define PEBS_BUFFER(offset) REG(SPACE_MEMORY, 0x1000 + (offset)) /* 64 bits, read-only */

struct debug_store {
	uint64_t area[8 + PEBS_RESET_COUNT]; /* IA32_DS_AREA points here */
	/* The guards take what a faulty CPU writes outside the buffer. */
	uint8_t before[PEBS_GUARD_SIZE];
	_Alignas(64) uint8_t bytes[PEBS_BUFFER_SIZE + PEBS_GUARD_SIZE];
};

/* Makes it this CPU's, with a buffer that has no room. NULL takes it away. */
void debug_store_use(struct debug_store *store);
MUST_CHECK enum trap debug_store_access(reg_t reg, uint64_t *value, bool write);
