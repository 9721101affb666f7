/* The system registers that the kernel itself uses. Arm Architecture Reference Manual, DDI 0487. */
#pragma once

#include "lib/bits.h"

#define SYSREG_NAME(name) #name

#define read_sysreg(name)                                                            \
	({                                                                           \
		uint64_t sysreg_value;                                               \
		__asm__ volatile("mrs %0, " SYSREG_NAME(name) : "=r"(sysreg_value)); \
		sysreg_value;                                                        \
	})
#define write_sysreg(name, value) \
	__asm__ volatile("msr " SYSREG_NAME(name) ", %x0" : : "rZ"((uint64_t)(value)) : "memory")
#define instruction(text) __asm__ volatile(text : : : "memory")

/* With HCR_EL2.E2H, EL2 reaches EL1's registers only by these names. */
#define SCTLR_EL12 s3_5_c1_c0_0
#define CPACR_EL12 s3_5_c1_c0_2
#define TTBR0_EL12 s3_5_c2_c0_0
#define TCR_EL12   s3_5_c2_c0_2
#define SPSR_EL12  s3_5_c4_c0_0
#define ELR_EL12   s3_5_c4_c0_1
#define ESR_EL12   s3_5_c5_c2_0
#define FAR_EL12   s3_5_c6_c0_0
#define MAIR_EL12  s3_5_c10_c2_0
#define VBAR_EL12  s3_5_c12_c0_0

#define read_guest_sysreg(name) (el2_is_host() ? read_sysreg(name##_EL12) : read_sysreg(name##_EL1))
#define write_guest_sysreg(name, value)                   \
	do {                                              \
		if (el2_is_host())                        \
			write_sysreg(name##_EL12, value); \
		else                                      \
			write_sysreg(name##_EL1, value);  \
	} while (0)

#define CURRENT_EL_NUMBER BITS(3, 2)

#define PSTATE_MODE BITS(3, 0)
#define MODE_EL0    0x0
#define MODE_EL1    0x5
#define MODE_EL2    0x9
#define PSTATE_I    BIT(7)
#define PSTATE_DAIF BITS(9, 6)

#define HCR_IMO	 BIT(4)
#define HCR_TID2 BIT(17)
#define HCR_RW	 BIT(31)
#define HCR_E2H	 BIT(34)

#define MPIDR_AFF0     BITS(7, 0)
#define MPIDR_AFF1     BITS(15, 8)
#define MPIDR_AFF2     BITS(23, 16)
#define MPIDR_MT       BIT(24)
#define MPIDR_AFF3     BITS(39, 32)
#define MPIDR_AFFINITY (MPIDR_AFF3 | MPIDR_AFF2 | MPIDR_AFF1 | MPIDR_AFF0)

static inline unsigned int current_el(void)
{
	return field_get(CURRENT_EL_NUMBER, read_sysreg(currentel));
}

static inline bool at_el2(void)
{
	return current_el() == 2;
}

/* Call it at EL2 only. */
static inline bool el2_is_host(void)
{
	return read_sysreg(hcr_el2) & HCR_E2H;
}
