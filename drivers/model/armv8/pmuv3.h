/* A PMUv3 and its line to the interrupt controller. The layout is spelt out here, not shared. */
#pragma once

#include "arch/pmu_io.h"
#include "drivers/model/counters/counters.h"

#define V3_CYCLES 31 /* the cycle counter's number */

/* Each register of the PMU. A count or a type also has a counter's number. */
enum v3_register {
	V3_NO_REGISTER,
	V3_CONTROL,
	V3_ENABLE_SET,
	V3_ENABLE_CLEAR,
	V3_INTERRUPT_SET,
	V3_INTERRUPT_CLEAR,
	V3_FLAG_SET,
	V3_FLAG_CLEAR,
	V3_INCREMENT,
	V3_SELECT,
	V3_EVENTS_LOW,
	V3_EVENTS_HIGH,
	V3_USER_ENABLE,
	V3_MACHINE_ID,
	V3_HYPERVISOR,
	V3_COUNT,
	V3_TYPE,
};

/* clang-format off */
#define V3_CONTROL_ENABLE	0x001
#define V3_CONTROL_ZERO_EVENTS	0x002
#define V3_CONTROL_ZERO_CYCLES	0x004
#define V3_CONTROL_DIVIDE	0x008
#define V3_CONTROL_EXPORT	0x010
#define V3_CONTROL_PROHIBIT	0x020
#define V3_CONTROL_LONG_CYCLES	0x040
#define V3_CONTROL_LONG_EVENTS	0x080
#define V3_CONTROL_FREEZE	0x200
#define V3_CONTROL_NUMBER	0xf800

#define V3_TYPE_NOT_EL1		0x80000000
#define V3_TYPE_NOT_EL0		0x40000000
#define V3_TYPE_EL2		0x08000000
#define V3_TYPE_EVENT		0x0000ffff
#define V3_TYPE_SHORT_EVENT	0x000003ff /* before PMUv3p1 */

#define V3_USER_ALL		0x1
#define V3_USER_INCREMENTS	0x2
#define V3_USER_READS_CYCLES	0x4
#define V3_USER_READS_EVENTS	0x8
#define V3_USER_BITS		0xf

#define V3_HYPERVISOR_SPLIT	0x1f
#define V3_HYPERVISOR_TRAP_PMCR	0x20
#define V3_HYPERVISOR_TRAP_ALL	0x40
#define V3_HYPERVISOR_ENABLE	0x80
#define V3_HYPERVISOR_NO_EVENTS	0x00020000
#define V3_HYPERVISOR_NO_CYCLES	0x00800000
#define V3_HYPERVISOR_LONG	0x04000000
/* clang-format on */

/* Common event numbers. */
enum {
	V3_SW_INCR = 0x00,
	V3_L1D_CACHE_REFILL = 0x03,
	V3_L1D_CACHE = 0x04,
	V3_LD_RETIRED = 0x06,
	V3_ST_RETIRED = 0x07,
	V3_INST_RETIRED = 0x08,
	V3_EXC_TAKEN = 0x09,
	V3_BR_IMMED_RETIRED = 0x0d,
	V3_BR_MIS_PRED = 0x10,
	V3_CPU_CYCLES = 0x11,
	V3_MEM_ACCESS = 0x13,
	V3_L1D_CACHE_WB = 0x15,
	V3_CHAIN = 0x1e,
	V3_BR_RETIRED = 0x21,
	V3_STALL_FRONTEND = 0x23,
	V3_STALL_BACKEND = 0x24,
};

/* Values of ID_AA64DFR0_EL1.PMUVer. */
enum v3_version { V3_P0 = 1, V3_P1 = 4, V3_P4, V3_P5, V3_P7 };

struct v3_access {
	enum v3_register name;
	unsigned int counter;
	bool selected; /* through PMSELR */
	bool writes;
	enum level level;
};

struct pmuv3 {
	struct model_unit unit;
	struct model_bank bank;

	enum v3_version version;
	unsigned int counters; /* event counters */
	bool has_el2;
	uint64_t events; /* BIT(number) for each common event */

	uint64_t control, hypervisor, enables, interrupts, user_enable, select;
	uint64_t type[V3_CYCLES + 1];
	uint64_t frozen; /* counters */

	unsigned int named_line, real_line, enabled_line;
	bool line_is_high;
};

static inline bool v3_fault(const struct pmuv3 *pmu, const char *fault)
{
	return fault_on(pmu->unit.core, fault);
}

/* The counters from HPMN up. */
static inline uint64_t v3_hypervisors_counters(const struct pmuv3 *pmu)
{
	return pmu->bank.general & ~low_bits(pmu->hypervisor & V3_HYPERVISOR_SPLIT);
}

/* identity.c: what this core has, by the shapes and faults chosen, and its ID registers. */
void v3_choose_identity(struct pmuv3 *pmu);
uint64_t v3_listed_events(const struct pmuv3 *pmu);
void v3_set_entry_state(struct pmuv3 *pmu);
enum model_answer v3_identity_access(struct pmuv3 *pmu, reg_t reg, uint64_t *value, bool writes);

/* access.c: which register an address is, and whether the access may go ahead. */
struct v3_access v3_decode(const struct pmuv3 *pmu, reg_t reg, bool writes);
enum model_answer v3_permit(const struct pmuv3 *pmu, const struct v3_access *access);

/* registers.c */
uint64_t v3_read(struct pmuv3 *pmu, const struct v3_access *access);
void v3_write(struct pmuv3 *pmu, const struct v3_access *access, uint64_t value);

/* counting.c: tells the bank what the registers now mean. */
void v3_configure(struct pmuv3 *pmu, uint64_t counters);
void v3_update_master(struct pmuv3 *pmu);
void v3_update_freeze(struct pmuv3 *pmu);
void v3_increment(struct pmuv3 *pmu, uint64_t counters, enum level level);
void v3_carry(struct pmuv3 *pmu, unsigned int n);

/* line.c */
void v3_choose_line(struct pmuv3 *pmu);
void v3_update_line(struct pmuv3 *pmu);
/* 0 without a fault. */
uint64_t v3_foreign_flags(const struct pmuv3 *pmu);
enum model_answer v3_line_read(struct pmuv3 *pmu, reg_t reg, uint64_t *value);
enum model_answer v3_line_write(struct pmuv3 *pmu, reg_t reg, uint64_t value);
