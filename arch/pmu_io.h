/*
 * The register interface. Everything that a driver or a test reads from or does to a PMU goes
 * through it. The hardware is one struct pmu_io, and each model is another.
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
	SPACE_CSR, /* these three are in riscv_io.h */
	SPACE_SBI,
	SPACE_HART,
	SPACE_MEMORY, /* shared with the PMU, and real under a model too; see debug_store.h */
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
#define LINE_OF_PMU	    REG(SPACE_LINE, 0x00000)	      /* from firmware; 0: none */
#define LINE_COUNT	    REG(SPACE_LINE, 0x10000)	      /* one past the highest line */
#define LINE_ENABLED(line)  REG(SPACE_LINE, 0x20000 | (line)) /* 1: to this CPU, as IRQ_PMU */
#define LINES_PENDING(word) REG(SPACE_LINE, 0x30000 | (word)) /* lines 32 * word and up */
#define LINE_TAKEN	    REG(SPACE_LINE, 0x40000)	      /* of the latest IRQ_PMU */
#define LINE_IS_EDGE	    REG(SPACE_LINE, 0x50000)	      /* of LINE_OF_PMU, from firmware */
#define LINE_TARGET(line)   REG(SPACE_LINE, 0x60000 | (line)) /* write 1: to this CPU, disabled */
#define LINE_LATCH(line)    REG(SPACE_LINE, 0x70000 | (line)) /* write: whether an edge is pending */

/*
 * The result of an access. TRAP_PROTECTION is #GP on x86, and a trapped MRS or MSR (ESR class 0x18)
 * on Arm. TRAP_UNDEFINED is #UD, or an undefined instruction.
 *
 * A call to SBI firmware that fails gives TRAP_SBI() of its negative error code, which callers
 * handle like any other trap. Success is TRAP_NONE.
 */
enum trap { TRAP_NONE, TRAP_PROTECTION, TRAP_UNDEFINED, TRAP_SBI_FIRST = 16, TRAP_SBI_LAST = 31 };

#define TRAP_SBI(error) ((enum trap)(TRAP_SBI_FIRST - (error)))

/*
 * A gate is the one register write that starts counting (opens it), and the one that stops it
 * (shuts it). On x86 both must go to one MSR. On Arm only PMCR_EL0, or PMCNTENSET_EL0 with
 * PMCNTENCLR_EL0, is written from the workload's own assembly.
 */
struct gate {
	reg_t open_reg, shut_reg;
	uint64_t open, shut;
};

struct pmu_io {
	/*
	 * The caller must check the result. A read that traps stores 0. An address in a space, or
	 * at a level, that this interface lacks gives TRAP_UNDEFINED.
	 */
	MUST_CHECK enum trap (*read)(struct pmu_io *io, reg_t reg, uint64_t *value);
	MUST_CHECK enum trap (*write)(struct pmu_io *io, reg_t reg, uint64_t value);
	/*
	 * Opens the gate, runs the job and shuts the gate; `gate` may be NULL. On hardware, a gated
	 * job at kernel level is one piece of assembly, so the compiler adds nothing to the count,
	 * and a gate write that traps goes to the exception hook. A model counts only the work that
	 * is run through this call.
	 */
	void (*window)(struct pmu_io *io, const struct gate *gate, const struct job *job);
	/* Like cpu_sleep(), but opens the gate, if there is one, just before it halts. */
	void (*halt)(struct pmu_io *io, const struct gate *gate);
	/* Discards the state that an aborted test case left half changed. May be NULL. */
	void (*recover)(struct pmu_io *io);
	uint64_t spaces; /* BIT(SPACE_...) for each that it has */
};

/* Reaches the registers of the CPU that calls it. */
extern struct pmu_io hardware_io;

/* CPUID never traps. An interface that has no CPUID space gives 0. */
static inline uint64_t cpuid_read(struct pmu_io *io, reg_t reg)
{
	uint64_t value;

	return io->read(io, reg, &value) == TRAP_NONE ? value : 0;
}
