#include "arch/x86_64/debug_store.h"

#include "arch/x86_64/local.h"

#define DS_PEBS_BASE REG(SPACE_MEMORY, 0x20)

static volatile uint64_t *word_of(struct debug_store *store, reg_t reg)
{
	if (reg >= PEBS_BUFFER(0))
		return (uint64_t *)(store->bytes + (reg - PEBS_BUFFER(0)));
	return &store->area[(reg & REG_INDEX) / sizeof(uint64_t)];
}

void debug_store_use(struct debug_store *store)
{
	this_cpu()->debug_store = store;
	for (reg_t reg = DS_PEBS_BASE; store && reg <= DS_PEBS_THRESHOLD; reg += sizeof(uint64_t))
		*word_of(store, reg) = (uintptr_t)store->bytes;
}

enum trap debug_store_access(reg_t reg, uint64_t *value, bool write)
{
	struct debug_store *store = this_cpu()->debug_store;
	bool is_position = reg >= DS_PEBS_INDEX && reg <= DS_PEBS_THRESHOLD;
	bool in_area = reg >= DS_PEBS_INDEX && reg < DS_PEBS_RESET(PEBS_RESET_COUNT);
	bool in_buffer = reg >= PEBS_BUFFER(0) && reg < PEBS_BUFFER(PEBS_BUFFER_SIZE);
	uint64_t base;

	if (!store || reg % sizeof(uint64_t) || !(in_area || (in_buffer && !write)))
		return TRAP_UNDEFINED;
	if (write && is_position && *value > PEBS_BUFFER_SIZE)
		return TRAP_PROTECTION;
	base = is_position ? (uintptr_t)store->bytes : 0;
	if (write)
		*word_of(store, reg) = base + *value;
	else
		*value = *word_of(store, reg) - base;
	return TRAP_NONE;
}
