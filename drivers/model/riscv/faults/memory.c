/* Faults of the snapshot page and of event information. */
#include <string.h>

#include "drivers/model/riscv/faults/faults.h"

#define SUPPORTED field_put(SBIFW_ENTRY_OUTPUT, 1)

RISCV_FAULT(riscv_shared_misaligned, "B5", "snapshot.alignment" AND "event_info.alignment",
	    "Shared memory need not be aligned");
RISCV_FAULT(riscv_shared_flags_ignored, "B5",
	    "snapshot.reserved_flags" AND "event_info.reserved_flags",
	    "The calls that share memory accept any flag");
RISCV_FAULT(riscv_shared_high_ignored, "B7", "snapshot.high_address" AND "event_info.high_address",
	    "The high half of a shared address is ignored");
RISCV_FAULT(all_riscv_shared_without_memory, "B7",
	    "hazard.snapshot_no_memory" AND "hazard.info_no_memory",
	    "An address above all memory can be shared");
RISCV_FAULT(all_riscv_shared_with_firmware, "B7",
	    "hazard.snapshot_forbidden" AND "hazard.info_forbidden",
	    "The firmware's own memory can be shared");

static enum sbifw_error share(struct sbifw *firmware, struct sbifw_call *call, uint64_t *flags,
			      uint64_t alignment)
{
	bool removes = call->shmem.low == UINT64_MAX;
	enum sbifw_error error;

	if (sbifw_fault(firmware, riscv_shared_misaligned) && !removes)
		call->shmem.low &= -alignment;
	if (sbifw_fault(firmware, riscv_shared_flags_ignored))
		*flags = 0;
	if (sbifw_fault(firmware, riscv_shared_high_ignored) && !removes)
		call->shmem.high = 0;
	error = sbifw_pmu_call(firmware, call);
	if (error == SBIFW_INVALID_ADDRESS && !call->shmem.high &&
	    sbifw_fault(firmware, call->shmem.low > sbifw_memory_address(firmware)
					  ? all_riscv_shared_without_memory
					  : all_riscv_shared_with_firmware))
		return SBIFW_SUCCESS;
	return error;
}

RISCV_FAULT(riscv_removal_refused, "B7", "snapshot.removed",
	    "Removing the snapshot page gives an error");
RISCV_FAULT(riscv_page_cannot_move, "B3", "snapshot.moved",
	    "A new snapshot page does not replace the old one");
RISCV_STRICT_FAULT(riscv_page_zeroed, "B2", "snapshot.set_untouched",
		   "Setting the snapshot page zeroes it", "the SBI's ban may begin after the call");

enum sbifw_error riscv_faulty_set_snapshot(struct sbifw *firmware, struct sbifw_call *call)
{
	uint64_t *old = firmware->snapshot;
	enum sbifw_error error = share(firmware, call, &call->shmem.flags, SBIFW_PAGE_SIZE);

	if (error)
		return error;
	if (!firmware->snapshot)
		return sbifw_fault(firmware, riscv_removal_refused) ? SBIFW_INVALID_PARAM : error;
	if (sbifw_fault(firmware, riscv_page_cannot_move) && old)
		firmware->snapshot = old;
	if (sbifw_fault(firmware, riscv_page_zeroed))
		memset(firmware->snapshot, 0, SBIFW_PAGE_SIZE);
	return SBIFW_SUCCESS;
}

RISCV_FAULT(riscv_saves_by_index, "B3", "snapshot.saves",
	    "A hardware counter is saved at its index, not relative to the base");
RISCV_FAULT(riscv_own_saved_as_0, "B3", "snapshot.saves_firmware",
	    "A firmware counter is saved as 0");
RISCV_FAULT(riscv_reset_before_save, "B8", "snapshot.with_reset",
	    "With RESET, a counter is saved as 0");
RISCV_FAULT(riscv_saved_count_late, "B3", "snapshot.same_as_read",
	    "A hardware counter's saved count is one too high");
RISCV_FAULT(riscv_saves_first_only, "B3", "snapshot.sets", "Only a set's first counter is saved");
RISCV_FAULT(riscv_save_zeroes_next, "B2", "snapshot.others_kept",
	    "A stop zeroes the value after the last of its set");

/* `old` is what the counter's place held before the stop. */
static void spoil_value(struct sbifw *firmware, const struct sbifw_call *call, unsigned int n,
			uint64_t old)
{
	uint64_t *values = firmware->snapshot + SBIFW_SNAPSHOT_VALUES;
	uint64_t *value = &values[firmware->index_of[n] - call->base], count = *value;
	bool own = n >= HPM_COUNTERS;

	if (sbifw_fault(firmware, riscv_saves_by_index) && !own) {
		*value = old;
		values[firmware->index_of[n]] = count;
	}
	if ((sbifw_fault(firmware, riscv_own_saved_as_0) && own) ||
	    (sbifw_fault(firmware, riscv_reset_before_save) && (call->flags & SBIFW_RESET)))
		*value = 0;
	if (sbifw_fault(firmware, riscv_saved_count_late) && !own)
		++*value;
	if (sbifw_fault(firmware, riscv_saves_first_only) && count_bits(call->mask) > 1)
		*value = old;
	if (sbifw_fault(firmware, riscv_save_zeroes_next))
		value[1] = 0;
}

RISCV_FAULT(riscv_bitmap_only_set, "E2", "snapshot.no_overflow",
	    "A stop clears no bit of the bitmap");
RISCV_FAULT(riscv_bitmap_by_index, "E1", "snapshot.overflow",
	    "The bitmap is not relative to the base");
RISCV_FAULT(riscv_reset_empties_bitmap, "E3", "snapshot.overflow_with_reset",
	    "With RESET, the bitmap shows no overflow");
RISCV_FAULT(riscv_bitmap_remembers, "E2", "snapshot.old_overflow",
	    "The bitmap shows each overflow since the counter was configured");

static void spoil_bitmap(struct sbifw *firmware, const struct sbifw_call *call, unsigned int n,
			 uint64_t old)
{
	uint64_t *bitmap = &firmware->snapshot[SBIFW_SNAPSHOT_BITMAP];
	uint64_t bit = BIT(firmware->index_of[n] - call->base);

	if (sbifw_fault(firmware, riscv_bitmap_remembers)) {
		*bitmap |= firmware->faults->once_overflowed & BIT(n) ? bit : 0;
		firmware->faults->once_overflowed |= *bitmap & bit ? BIT(n) : 0;
	}
	if (sbifw_fault(firmware, riscv_bitmap_only_set))
		*bitmap |= old;
	if (sbifw_fault(firmware, riscv_bitmap_by_index))
		*bitmap <<= call->base;
	if (sbifw_fault(firmware, riscv_reset_empties_bitmap) && (call->flags & SBIFW_RESET))
		*bitmap = 0;
}

RISCV_FAULT(riscv_any_stop_saves, "B2", "snapshot.untouched",
	    "A stop without TAKE_SNAPSHOT writes the page too");

/* The faults are in the set's last counter. */
static enum sbifw_error stop_with_page(struct sbifw *firmware, struct sbifw_call *call,
				       unsigned int n)
{
	const uint64_t *page = firmware->snapshot;
	uint64_t bitmap = page[SBIFW_SNAPSHOT_BITMAP];
	uint64_t value = page[SBIFW_SNAPSHOT_VALUES + firmware->index_of[n] - call->base];
	enum sbifw_error error;

	if (sbifw_fault(firmware, riscv_any_stop_saves))
		call->flags |= SBIFW_SNAPSHOT;
	error = sbifw_pmu_call(firmware, call);
	if (error || !(call->flags & SBIFW_SNAPSHOT))
		return error;
	spoil_value(firmware, call, n, value);
	spoil_bitmap(firmware, call, n, bitmap);
	return SBIFW_SUCCESS;
}

RISCV_FAULT(riscv_page_not_needed, "B7", "snapshot.no_page",
	    "Without a page, the snapshot flags are ignored");
RISCV_FAULT(riscv_own_not_loaded, "C6", "snapshot.loads",
	    "INIT_SNAPSHOT does not load a firmware counter");
RISCV_STRICT_FAULT(riscv_both_loads_accepted, "B5", "snapshot.both_flags",
		   "A start may have both SET_INIT_VALUE and INIT_SNAPSHOT",
		   "the SBI names no error for it");

enum sbifw_error riscv_faulty_snapshot(struct sbifw *firmware, struct sbifw_call *call,
				       uint64_t set)
{
	if (call->function == SBIFW_STOP && firmware->snapshot)
		return stop_with_page(firmware, call, bit_length(set | 1) - 1);
	if (!firmware->snapshot
		    ? sbifw_fault(firmware, riscv_page_not_needed)
		    : (sbifw_fault(firmware, riscv_own_not_loaded) && (set & SBIFW_OWN_COUNTERS)) ||
			      (sbifw_fault(firmware, riscv_both_loads_accepted) &&
			       (call->flags & SBIFW_SET_INIT_VALUE)))
		call->flags &= ~SBIFW_SNAPSHOT;
	return sbifw_pmu_call(firmware, call);
}

RISCV_FAULT(riscv_info_denies_general, "A6", "event_info.general",
	    "No general event is called supported");
RISCV_FAULT(riscv_info_denies_cache, "A6", "event_info.cache",
	    "No cache event is called supported");
RISCV_FAULT(riscv_info_denies_firmware, "A6", "event_info.firmware",
	    "No firmware event is called supported");
RISCV_FAULT(riscv_info_claims_raw, "A6", "event_info.raw", "Every raw event is called supported");
RISCV_FAULT(riscv_info_claims_event_0, "A4", "event_info.no_event", "Event 0 is called supported");
RISCV_FAULT(riscv_info_output_dirty, "B2", "event_info.entries",
	    "A reserved bit of the output word is set");

static uint64_t faulty_entry(const struct sbifw *firmware, uint64_t entry)
{
	uint64_t type = field_get(SBIFW_EVENT_TYPE, entry);

	if ((sbifw_fault(firmware, riscv_info_denies_general) && type == SBIFW_GENERAL) ||
	    (sbifw_fault(firmware, riscv_info_denies_cache) && type == SBIFW_CACHE) ||
	    (sbifw_fault(firmware, riscv_info_denies_firmware) && type == SBIFW_FIRMWARE))
		return entry & ~SUPPORTED;
	if ((sbifw_fault(firmware, riscv_info_claims_raw) && type == SBIFW_RAW) ||
	    (sbifw_fault(firmware, riscv_info_claims_event_0) && !entry))
		return entry | SUPPORTED;
	return sbifw_fault(firmware, riscv_info_output_dirty) ? entry | SUPPORTED << 1 : entry;
}

RISCV_FAULT(riscv_info_takes_reserved_bits, "B5", "event_info.reserved_bits",
	    "An entry with a reserved bit is no error");

enum sbifw_error riscv_faulty_event_info(struct sbifw *firmware, struct sbifw_call *call)
{
	enum sbifw_error error = share(firmware, call, &call->info.flags, SBIFW_ENTRY_SIZE);
	uint64_t *entry = sbifw_memory_at(firmware, call, call->info.entries, SBIFW_ENTRY_SIZE);

	if (sbifw_fault(firmware, riscv_info_takes_reserved_bits) && error == SBIFW_INVALID_PARAM &&
	    !call->info.flags && !(call->info.low % SBIFW_ENTRY_SIZE))
		return SBIFW_SUCCESS;
	for (uint64_t i = 0; !error && entry && i < call->info.entries; i++)
		entry[2 * i] = faulty_entry(firmware, entry[2 * i]);
	return error;
}
