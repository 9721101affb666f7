/* Privileged instructions that catch no exception. Drivers and tests use struct pmu_io instead. */
#pragma once

#include "lib/bits.h"

#define MSR_APIC_BASE 0x1b
#define MSR_PAT	      0x277
#define MSR_GS_BASE   0xc0000101

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

struct __attribute__((packed)) table_pointer {
	uint16_t limit;
	uint64_t base;
};

static inline struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
	struct cpuid out;

	asm volatile("cpuid"
		     : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
		     : "a"(leaf), "c"(subleaf));
	return out;
}

/* Zeros for a leaf past the end of its range, where a CPU would give another leaf's words. */
static inline struct cpuid cpuid_if_present(uint32_t leaf, uint32_t subleaf)
{
	if (cpuid(leaf & BIT(31), 0).eax < leaf)
		return (struct cpuid){ 0 };
	return cpuid(leaf, subleaf);
}

static inline bool under_hypervisor(void)
{
	return cpuid(1, 0).ecx & BIT(31);
}

static inline uint64_t msr_read(uint32_t msr)
{
	uint32_t low, high;

	asm volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	return (uint64_t)high << 32 | low;
}

static inline void msr_write(uint32_t msr, uint64_t value)
{
	asm volatile("wrmsr" ::"c"(msr), "a"((uint32_t)value), "d"(value >> 32) : "memory");
}

#define CONTROL_REGISTER(name)                                            \
	static inline uint64_t name##_read(void)                          \
	{                                                                 \
		uint64_t value;                                           \
		asm volatile("mov %%" #name ", %0" : "=r"(value));        \
		return value;                                             \
	}                                                                 \
	static inline void name##_write(uint64_t value)                   \
	{                                                                 \
		asm volatile("mov %0, %%" #name ::"r"(value) : "memory"); \
	}

CONTROL_REGISTER(cr0)
CONTROL_REGISTER(cr2)
CONTROL_REGISTER(cr3)
CONTROL_REGISTER(cr4)

static inline uint64_t flags_read(void)
{
	return __builtin_ia32_readeflags_u64();
}

static inline uint16_t port_read16(uint16_t port)
{
	uint16_t value;

	asm volatile("inw %1, %0" : "=a"(value) : "Nd"(port));
	return value;
}

static inline uint32_t port_read32(uint16_t port)
{
	uint32_t value;

	asm volatile("inl %1, %0" : "=a"(value) : "Nd"(port));
	return value;
}

static inline void port_write16(uint16_t port, uint16_t value)
{
	asm volatile("outw %0, %1" ::"a"(value), "Nd"(port));
}

static inline void port_write32(uint16_t port, uint32_t value)
{
	asm volatile("outl %0, %1" ::"a"(value), "Nd"(port));
}
