/* An x86 CPU whose registers are plain memory, and what a driver needs of the layers around it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "drivers/pmu/irq.h"
#include "lib/memory.h"

#define FAKE_REGISTERS 64
#define FAKE_ACCESSES  64

struct fake_word {
	reg_t reg;
	uint64_t value;
};

static struct {
	struct fake_word word[FAKE_REGISTERS];
	struct fake_word write[FAKE_ACCESSES]; /* the first since fake_forget() */
	reg_t unreadable, unwritable;	       /* these accesses raise #GP */
	unsigned int writes, msr_reads, credits;
	_Alignas(64) char memory[MIB];
	size_t memory_used;
} fake;

static uint64_t *fake_register(reg_t reg)
{
	struct fake_word *word = fake.word;

	for (; word->reg && word->reg != reg; word++)
		assert_true(word < &fake.word[FAKE_REGISTERS - 1]);
	word->reg = reg;
	return &word->value;
}

static enum trap fake_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	(void)io;
	fake.msr_reads += field_get(REG_SPACE, reg) == SPACE_MSR;
	*value = reg == fake.unreadable ? 0 : *fake_register(reg);
	return reg == fake.unreadable ? TRAP_PROTECTION : TRAP_NONE;
}

static enum trap fake_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	(void)io;
	if (reg == fake.unwritable)
		return TRAP_PROTECTION;
	if (fake.writes < FAKE_ACCESSES)
		fake.write[fake.writes++] = (struct fake_word){ reg, value };
	*fake_register(reg) = value;
	return TRAP_NONE;
}

static void fake_forget(void)
{
	fake.writes = fake.msr_reads = fake.credits = 0;
}

/* `signature` is CPUID leaf 1's EAX. */
static void fake_cpu(const char *vendor, uint32_t signature)
{
	memset(fake.word, 0, sizeof(fake.word));
	fake.unreadable = fake.unwritable = 0;
	fake_forget();
	memcpy(fake_register(CPUID_EBX(0)), vendor, 4);
	memcpy(fake_register(CPUID_EDX(0)), vendor + 4, 4);
	memcpy(fake_register(CPUID_ECX(0)), vendor + 8, 4);
	*fake_register(CPUID_EAX(1)) = signature;
}

/* With the one driver that is linked in. */
static struct pmu *fake_probe(const char **why_not)
{
	static struct pmu_io io = { .read = fake_read, .write = fake_write };

	assert_int_equal(registered_count(pmu_drivers), 1);
	return pmu_probe(__start_pmu_drivers[0], &io, why_not);
}

void *memory_alloc(size_t size, size_t align, uint32_t domain)
{
	void *block = fake.memory + fake.memory_used;

	(void)align;
	(void)domain;
	fake.memory_used += ALIGN_UP(size, 64);
	assert_true(fake.memory_used <= sizeof(fake.memory));
	return memset(block, 0, size);
}

unsigned int cpu_current(void)
{
	return 0;
}

void pmu_irq_add_credit(struct pmu *pmu)
{
	(void)pmu;
	fake.credits++;
}

void pmu_irq_warn(struct pmu *pmu, const char *warning)
{
	(void)pmu;
	fail_msg("%s", warning);
}
