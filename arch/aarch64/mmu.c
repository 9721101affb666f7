#include "arch/aarch64/mmu.h"

#include "arch/aarch64/sysreg.h"
#include "arch/aarch64/take_over.h"
#include "arch/cpu.h"
#include "lib/memory.h"

#define ADDRESS_BITS  48
#define PAGE_BITS     12
#define TABLE_BITS    9
#define TOP_BITS      39 /* an entry of the top table cannot be a block */
#define TABLE_ENTRIES 512

#define ENTRY_VALID	BIT(0)
#define ENTRY_NOT_BLOCK BIT(1)
#define ENTRY_ATTRIBUTE BITS(4, 2)
#define ENTRY_EL0	BIT(6)
#define ENTRY_READ_ONLY BIT(7)
#define ENTRY_SHARED	BITS(9, 8)
#define ENTRY_ACCESSED	BIT(10)
#define ENTRY_ADDRESS	BITS(47, 12)
#define ENTRY_XN	BIT(54)
/*
 * Every page is open to EL0, which makes one entry valid in both translation regimes. In EL2's,
 * AP[1] (ENTRY_EL0) is RES1. In EL1's, a page that EL0 may write cannot be executed at EL1, so code
 * is mapped read-only.
 */
#define ENTRY_COMMON (ENTRY_VALID | ENTRY_EL0 | ENTRY_SHARED | ENTRY_ACCESSED)

enum attribute { WRITE_BACK, DEVICE, UNCACHED };

#define MAIR_VALUE 0x4400ff /* a byte for each attribute */

#define TCR_T0SZ	 BITS(5, 0)
#define TCR_CACHED_WALKS (BIT(8) | BIT(10) | BITS(13, 12))
#define TCR_EL1_NO_TTBR1 (BIT(23) | BIT(31) | BIT(20)) /* EPD1, and a legal TG1 and T1SZ */
#define TCR_EL1_IPS	 BITS(34, 32)
#define TCR_EL2_PS	 BITS(18, 16)
#define TCR_EL2_RES1	 (BIT(31) | BIT(23))

#define SCTLR_MMU_AND_CACHES (BIT(0) | BIT(2) | BIT(12))
#define SCTLR_EL1_UCT	     BIT(15)
#define SCTLR_EL1_NO_TRAPS   (BIT(14) | BIT(16) | BIT(18) | BIT(26)) /* DZE, nTWI, nTWE, UCI */
#define SCTLR_EL1_RES1	     0x30d00800
#define SCTLR_EL2_RES1	     0x30c50830

#define MMFR0_PARANGE	 BITS(3, 0)
#define PARANGE_48_BITS	 5
#define ID_AA64MMFR4_EL1 s3_0_c0_c7_4
#define MMFR4_NO_E2H0	 BIT(27)
#define CTR_DMINLINE	 BITS(19, 16)

struct translation kernel_translation, el1_translation;
static uint64_t *root;

void cache_flush(const volatile void *start, size_t size)
{
	uintptr_t line = sizeof(uint32_t) << field_get(CTR_DMINLINE, read_sysreg(ctr_el0));

	instruction("dsb sy");
	for (uintptr_t at = (uintptr_t)start & -line; at < (uintptr_t)start + size; at += line)
		__asm__ volatile("dc civac, %0" : : "r"(at) : "memory");
	instruction("dsb sy");
}

static uint64_t *new_table(void)
{
	uint64_t *table = memory_alloc(PAGE_SIZE, PAGE_SIZE, ANY_DOMAIN);

	/* Stores bypass the cache while the MMU is off, so it must hold no stale lines. */
	cache_flush(table, PAGE_SIZE);
	return table;
}

/* Each entry of `table` covers 2^bits bytes. Only invalid entries change, so no TLB is stale. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each of the four levels */
static void fill(uint64_t *table, unsigned int bits, uint64_t start, uint64_t end, uint64_t flags)
{
	for (uint64_t next; start < end; start = next) {
		uint64_t *entry = &table[(start >> bits) % TABLE_ENTRIES];

		next = MIN(end, (start | low_bits(bits)) + 1);
		if (!*entry && bits == PAGE_BITS)
			*entry = start | flags | ENTRY_NOT_BLOCK;
		else if (!*entry && bits < TOP_BITS && next - start == BIT(bits))
			*entry = start | flags;
		else if (!*entry)
			*entry = (uintptr_t)new_table() | ENTRY_VALID | ENTRY_NOT_BLOCK;

		if (bits > PAGE_BITS && (*entry & ENTRY_NOT_BLOCK))
			fill((uint64_t *)(*entry & ENTRY_ADDRESS), bits - TABLE_BITS, start, next,
			     flags);
	}
}

static void *map(uint64_t base, uint64_t size, enum attribute attribute, uint64_t access)
{
	if (!size || base >= BIT(ADDRESS_BITS) || size > BIT(ADDRESS_BITS) - base)
		return NULL;
	fill(root, TOP_BITS, base & ENTRY_ADDRESS, ALIGN_UP(base + size, PAGE_SIZE),
	     ENTRY_COMMON | field_put(ENTRY_ATTRIBUTE, attribute) | access);
	instruction("dsb ish; isb");
	return (void *)base;
}

const void *mmu_map_memory(uint64_t base, size_t size)
{
	return map(base, size, WRITE_BACK, ENTRY_XN);
}

volatile void *device_map(uint64_t base, uint64_t size, enum mapping mapping)
{
	return map(base, size, mapping == MAP_DEVICE ? DEVICE : UNCACHED, ENTRY_XN);
}

void mmu_init(void)
{
	root = new_table();
	map((uintptr_t)_start, image_data - _start, WRITE_BACK, ENTRY_READ_ONLY);
	mmu_map_memory((uintptr_t)image_data, image_end - image_data);
}

/* E2H stays as the loader left it, since some CPUs cannot clear it. */
static bool needs_e2h(void)
{
	return el2_is_host() || (read_sysreg(ID_AA64MMFR4_EL1) & MMFR4_NO_E2H0);
}

void mmu_enable(void)
{
	uint64_t range = field_get(MMFR0_PARANGE, read_sysreg(id_aa64mmfr0_el1));
	uint64_t tcr = field_put(TCR_T0SZ, 64 - ADDRESS_BITS) | TCR_CACHED_WALKS;

	range = MIN(range, PARANGE_48_BITS);
	el1_translation = (struct translation){
		.mair = MAIR_VALUE,
		.tcr = tcr | TCR_EL1_NO_TTBR1 | field_put(TCR_EL1_IPS, range),
		.ttbr0 = (uintptr_t)root,
		.sctlr = SCTLR_EL1_RES1 | SCTLR_EL1_NO_TRAPS | SCTLR_MMU_AND_CACHES,
	};
	kernel_translation = el1_translation;
	/* A read of CTR_EL0 must trap straight to the kernel: see level_leave. */
	if (at_el2()) {
		el1_translation.sctlr |= SCTLR_EL1_UCT;
		kernel_translation.hcr = HCR_RW | HCR_IMO | HCR_TID2;
		if (needs_e2h()) {
			kernel_translation.hcr |= HCR_E2H;
		} else {
			kernel_translation.tcr = tcr | TCR_EL2_RES1 | field_put(TCR_EL2_PS, range);
			kernel_translation.sctlr = SCTLR_EL2_RES1 | SCTLR_MMU_AND_CACHES;
		}
	}
	cache_flush(_start, image_end - _start);
	translation_load(&kernel_translation);
}

void translation_save(struct translation *translation)
{
	if (at_el2())
		*translation = (struct translation){ read_sysreg(mair_el2), read_sysreg(tcr_el2),
						     read_sysreg(ttbr0_el2), read_sysreg(sctlr_el2),
						     read_sysreg(hcr_el2) };
	else
		*translation =
			(struct translation){ read_sysreg(mair_el1), read_sysreg(tcr_el1),
					      read_sysreg(ttbr0_el1), read_sysreg(sctlr_el1), 0 };
}
