/*
 * The seam. All that a driver or a test learns from or does to a PMU passes here. Hardware is
 * one struct pmu_io, and each model another.
 */
#pragma once

#include "arch/workload.h"

/* A register's address includes its space, so one pair of calls reaches them all. */
typedef uint64_t reg_t;

enum space {
	SPACE_NONE, /* so that address 0 is no register */
	SPACE_MSR,
	SPACE_CPUID,
	SPACE_RDPMC,
	SPACE_APIC,
	SPACE_CONTROL,
	SPACE_PCI,
	SPACE_SYSREG,
	SPACE_LINE,
	SPACE_ITANIUM,
};

#define REG_SPACE BITS(63, 56)
#define REG_LEVEL BITS(53, 52) /* the enum level from which the access is made */
#define REG_FORCE BIT(51)      /* with KVM's forced-emulation prefix */
#define REG_INDEX BITS(47, 0)

#define REG(space, index)  (((reg_t)(space) << 56) | (reg_t)(index))
#define AT_LEVEL(level, r) ((r) | ((reg_t)(level) << 52))

/* x86 */
#define MSR(number)   REG(SPACE_MSR, (uint32_t)(number))
#define RDPMC(index)  REG(SPACE_RDPMC, (uint32_t)(index))
#define APIC(offset)  REG(SPACE_APIC, offset) /* the xAPIC offset, in either mode */
#define CR4	      REG(SPACE_CONTROL, 4)
#define CPUID_LEAF    BITS(31, 0)
#define CPUID_SUBLEAF BITS(39, 32)
#define CPUID_WORD    BITS(41, 40)
#define CPUID(leaf, sub, word) \
	REG(SPACE_CPUID, (uint32_t)(leaf) | (reg_t)(sub) << 32 | (reg_t)(word) << 40)
#define CPUID_EAX(leaf) CPUID(leaf, 0, 0)
#define CPUID_EBX(leaf) CPUID(leaf, 0, 1)
#define CPUID_ECX(leaf) CPUID(leaf, 0, 2)
#define CPUID_EDX(leaf) CPUID(leaf, 0, 3)
/* 32 bits of configuration space on bus 0, below offset 0x1000. */
#define PCI_CONFIG(device, function, offset) \
	REG(SPACE_PCI, (device) << 15 | (function) << 12 | (offset))

/* Arm. Hardware follows each write with an ISB. CurrentEL and the ID registers are here too. */
#define SYSREG(op0, op1, crn, crm, op2) \
	REG(SPACE_SYSREG, (op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

/* Interrupt lines, as this CPU sees them at the controller. */
#define LINE_REGISTER	    BITS(19, 16)
#define LINE_NUMBER	    BITS(15, 0)
#define LINE_OF_PMU	    REG(SPACE_LINE, 0x00000)	      /* what firmware names; 0: none */
#define LINE_COUNT	    REG(SPACE_LINE, 0x10000)	      /* one past the highest line */
#define LINE_ENABLED(line)  REG(SPACE_LINE, 0x20000 | (line)) /* 1: to this CPU, as IRQ_PMU */
#define LINES_PENDING(word) REG(SPACE_LINE, 0x30000 | (word)) /* lines 32 * word and up */
#define LINE_TAKEN	    REG(SPACE_LINE, 0x40000)	      /* of the latest IRQ_PMU */

/* A fault is a value. On Arm, TRAP_PROTECTION is a trapped access (class 0x18). */
enum trap { TRAP_NONE, TRAP_PROTECTION, TRAP_UNDEFINED };

/*
 * The one register write that starts counting, and the one that stops it. Hardware takes one
 * MSR for both; or PMCR_EL0 for both; or PMCNTENSET_EL0 and PMCNTENCLR_EL0.
 */
struct gate {
	reg_t open_reg, shut_reg;
	uint64_t open, shut;
};

struct pmu_io {
	/* A read that traps gives 0. A space or level that is not there is TRAP_UNDEFINED. */
	enum trap (*read)(struct pmu_io *io, reg_t reg, uint64_t *value);
	enum trap (*write)(struct pmu_io *io, reg_t reg, uint64_t value);
	/*
	 * Open, work, shut; only work if `gate` is NULL. On hardware a gated job at kernel level
	 * is one piece of assembly, so the compiler adds nothing. A model sees no other work.
	 */
	void (*window)(struct pmu_io *io, const struct gate *gate, const struct job *job);
	/* Open if there is a gate, and halt in the very next instruction; else as cpu_sleep(). */
	void (*halt)(struct pmu_io *io, const struct gate *gate);
	/* Drops whatever a case that was cut short left half done. May be NULL. */
	void (*recover)(struct pmu_io *io);
	uint64_t spaces; /* BIT(SPACE_...) for each that it has */
};

/* Of whichever CPU calls it. */
extern struct pmu_io hardware_io;

/* CPUID never traps. */
static inline uint64_t cpuid_read(struct pmu_io *io, reg_t reg)
{
	uint64_t value;

	io->read(io, reg, &value);
	return value;
}
