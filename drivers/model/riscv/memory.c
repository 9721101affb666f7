/* The snapshot page and event information, which pass through memory that S-mode shares. */
#include "drivers/model/riscv/sbifw.h"

/* The model's own physical addresses. Each hart can write only its own memory. */
#define FIRST_MEMORY UINT64_C(0x90000000)

uint64_t sbifw_memory_address(const struct sbifw *firmware)
{
	return FIRST_MEMORY + (uint64_t)firmware->unit.core->cpu * 2 * SBI_MEMORY_SIZE;
}

uint64_t *sbifw_memory_at(struct sbifw *firmware, const struct sbifw_call *call, uint64_t count,
			  uint64_t size)
{
	uint64_t offset = call->shmem.low - sbifw_memory_address(firmware);

	if (call->shmem.high || offset >= SBI_MEMORY_SIZE ||
	    count > (SBI_MEMORY_SIZE - offset) / size)
		return NULL;
	return &firmware->memory[offset / sizeof(uint64_t)];
}

enum sbifw_error sbifw_set_snapshot(struct sbifw *firmware, struct sbifw_call *call)
{
	bool removes = call->shmem.low == UINT64_MAX && call->shmem.high == UINT64_MAX;
	uint64_t *page = sbifw_memory_at(firmware, call, 1, SBIFW_PAGE_SIZE);

	if (!sbifw_since(firmware, 2) || sbifw_trait(firmware, RISCV_NO_SNAPSHOT))
		return SBIFW_NOT_SUPPORTED;
	if (call->shmem.flags || (!removes && call->shmem.low % SBIFW_PAGE_SIZE))
		return SBIFW_INVALID_PARAM;
	if (!removes && !page)
		return SBIFW_INVALID_ADDRESS;
	firmware->snapshot = page;
	return SBIFW_SUCCESS;
}

void sbifw_load_snapshot(struct sbifw *firmware, uint64_t base, uint64_t set)
{
	const uint64_t *values = firmware->snapshot + SBIFW_SNAPSHOT_VALUES;

	for_each_bit(n, set)
		sbifw_write(firmware, n, values[firmware->index_of[n] - base]);
}

void sbifw_take_snapshot(struct sbifw *firmware, uint64_t base, uint64_t set)
{
	uint64_t *values = firmware->snapshot + SBIFW_SNAPSHOT_VALUES;
	uint64_t bitmap = 0;

	for_each_bit(n, set) {
		values[firmware->index_of[n] - base] = sbifw_read(firmware, n);
		if (hpm_has(&firmware->hpm, HART_HAS_SSCOFPMF) &&
		    (firmware->hpm.counters.flags & BIT(n)))
			bitmap |= BIT(firmware->index_of[n] - base);
	}
	firmware->snapshot[SBIFW_SNAPSHOT_BITMAP] = bitmap;
}

enum sbifw_error sbifw_event_info(struct sbifw *firmware, struct sbifw_call *call)
{
	uint64_t *entry = sbifw_memory_at(firmware, call, call->info.entries, SBIFW_ENTRY_SIZE);

	if (!sbifw_since(firmware, 3) || sbifw_trait(firmware, RISCV_NO_EVENT_INFO))
		return SBIFW_NOT_SUPPORTED;
	if (call->info.flags || call->info.low % SBIFW_ENTRY_SIZE)
		return SBIFW_INVALID_PARAM;
	if (!entry)
		return SBIFW_INVALID_ADDRESS;
	for (uint64_t i = 0; i < call->info.entries; i++, entry += 2) {
		uint64_t event_idx = field_get(SBIFW_ENTRY_EVENT, entry[0]);

		if (event_idx & ~SBIFW_EVENT_IDX)
			return SBIFW_INVALID_PARAM;
		entry[0] = event_idx | field_put(SBIFW_ENTRY_OUTPUT,
						 !!sbifw_able(firmware, event_idx, entry[1]));
	}
	return SBIFW_SUCCESS;
}
