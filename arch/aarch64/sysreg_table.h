/* The stubs of sysreg_table.S: one read and one write for each register of the seam. */
#pragma once

#include "arch/pmu_io.h"

/* The exception handler sets these registers of a stub whose access trapped, and skips it. */
#define STUB_RESULT	0
#define STUB_VALUE_READ 3

#pragma GCC visibility push(hidden)
extern const char sysreg_stubs[], sysreg_stubs_end[];
/* The register of each stub from 1 on, less SYSREG_FIRST. */
extern const uint16_t sysreg_list[], sysreg_list_end[];
#pragma GCC visibility pop

/* Once, before the first access. */
void sysreg_table_init(void);
/* The two operations of hardware_io. They pass on all but plain system registers. */
enum trap sysreg_read(struct pmu_io *io, reg_t reg, uint64_t *value);
enum trap sysreg_write(struct pmu_io *io, reg_t reg, uint64_t value);
enum trap other_read(struct pmu_io *io, reg_t reg, uint64_t *value);
enum trap other_write(struct pmu_io *io, reg_t reg, uint64_t value);

/* SYSREG() of a register in the table is less than SYSREG_SPAN past SYSREG_FIRST. */
#define SYSREG_FIRST SYSREG(3, 0, 0, 0, 0)
#define SYSREG_SPAN  0x3000
