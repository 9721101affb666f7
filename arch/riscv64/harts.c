#include "arch/riscv64/harts.h"

#define LONGEST_SWEEP (64 * MIB)

struct harts firmware_harts;
struct cpu_place firmware_places[CPU_LIMIT];
static struct memory_range sweep;

void harts_note_memory(const struct boot_info *boot)
{
	for (unsigned int i = 0; i < boot->memory_ranges; i++)
		if (boot->memory[i].size > sweep.size)
			sweep = boot->memory[i];
}

static uint64_t extensions_of(struct bytes isa)
{
	/* In the order of enum hart_extension. */
	static const char *const names[] = { "sscofpmf", "smcntrpmf", "ssccfg", "h", "xandespmu" };
	uint64_t found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		found |= harts_isa_has(isa, names[i]) ? BIT(i) : 0;
	return found;
}

void harts_prepare(struct cpu_local *local, unsigned int cpu, struct hart_pages *pages)
{
	local->number = cpu;
	local->hart = machine.cpu[cpu].id;
	local->extensions = extensions_of(firmware_harts.isa[cpu]);
	local->deadline = UINT64_MAX;
	local->pages = pages;
	pages->scratch.sweep_base = ALIGN_UP(sweep.base, sizeof(uint64_t));
	pages->scratch.sweep_mask = low_bits(bit_length(MIN(sweep.size / 4, LONGEST_SWEEP / 2)));
}
