/* Faults of sbi_pmu_counter_config_matching(). */
#include "drivers/model/riscv/faults/faults.h"

#define EVENT(type, code) (field_put(SBIFW_EVENT_TYPE, type) | (code))
#define CPU_CYCLES	  1
#define HINTS_S_AND_U	  BITS(6, 5)

RISCV_FAULT(riscv_timer_on_hardware, "D2", "config.right_kind",
	    "A hardware counter is given out for a firmware event");
RISCV_FAULT(riscv_event_0_accepted, "A4", "config.no_event", "Event 0 gets a counter");
RISCV_FAULT(riscv_reserved_event_accepted, "A4", "config.unknown_firmware_event",
	    "The first reserved firmware event gets a counter");
RISCV_FAULT(riscv_cycles_leave_set, "A2", "config.in_set",
	    "Cycles get counter 0 where no counter of the set fits");
RISCV_FAULT(riscv_running_given_out, "C4", "config.running",
	    "cycle and instret are given out while they run");
RISCV_FAULT(riscv_running_own_given_out, "C4", "config.running_firmware",
	    "A firmware counter is given out while it runs");
RISCV_FAULT(riscv_search_stops_early, "A2", "config.searches",
	    "The search ends at the first counter that is started");
RISCV_FAULT(riscv_skip_match_takes_last, "A2", "config.skip_match",
	    "SKIP_MATCH takes the last counter that fits");
RISCV_FAULT(riscv_skip_match_needs_event, "A2", "config.skip_match_unused",
	    "SKIP_MATCH takes only a counter that has an event");
RISCV_STRICT_FAULT(riscv_instret_refused, "A2", "sbi.fixed_events", "instret is never given out",
		   "no counter is promised for any event");

static uint64_t faulty_candidates(const struct sbifw *firmware, const struct sbifw_call *call,
				  uint64_t set)
{
	uint64_t found = sbifw_candidates(firmware, call, set);
	uint64_t able = set & sbifw_able(firmware, call->event_idx, call->event_data);
	uint64_t general = set & firmware->hpm.counters.general, own = set & SBIFW_OWN_COUNTERS;
	bool skips = call->flags & SBIFW_SKIP_MATCH;

	if ((sbifw_fault(firmware, riscv_timer_on_hardware) && !found &&
	     call->event_idx == EVENT(SBIFW_FIRMWARE, SBIFW_SET_TIMER)) ||
	    (sbifw_fault(firmware, riscv_event_0_accepted) && !call->event_idx))
		return general;
	if (sbifw_fault(firmware, riscv_reserved_event_accepted) &&
	    call->event_idx == EVENT(SBIFW_FIRMWARE, SBIFW_EVENTS))
		return own;
	if (sbifw_fault(firmware, riscv_cycles_leave_set) && !able && call->event_idx == CPU_CYCLES)
		return BIT(HPM_CYCLE);
	if (sbifw_fault(firmware, riscv_running_given_out))
		return found | (able & low_bits(HPM_FIRST_EVENT));
	if (sbifw_fault(firmware, riscv_running_own_given_out) && !found)
		return able & own;
	if (sbifw_fault(firmware, riscv_search_stops_early))
		return found & able & -able;
	if (sbifw_fault(firmware, riscv_skip_match_takes_last) && skips && able)
		return BIT(bit_length(able) - 1);
	if (sbifw_fault(firmware, riscv_skip_match_needs_event) && skips)
		return found & firmware->configured;
	if (sbifw_fault(firmware, riscv_instret_refused))
		return found & ~BIT(HPM_INSTRET);
	return found & ~firmware->faults->not_freed;
}

RISCV_FAULT(riscv_clear_ignored, "B8", "config.clear_value",
	    "CLEAR_VALUE is ignored for general events");
RISCV_FAULT(riscv_cache_clear_ignored, "B8", "config.clear_value_cache",
	    "CLEAR_VALUE is ignored for cache events");
RISCV_FAULT(riscv_own_clear_ignored, "B8", "config.clear_value_firmware",
	    "CLEAR_VALUE is ignored for firmware events");
RISCV_FAULT(riscv_auto_start_ignored, "C2", "config.auto_start",
	    "AUTO_START is ignored for general events");
RISCV_FAULT(riscv_cache_auto_start_ignored, "C2", "config.auto_start_cache",
	    "AUTO_START is ignored for cache events");
RISCV_FAULT(riscv_own_auto_start_ignored, "C2", "config.auto_start_firmware",
	    "AUTO_START is ignored for firmware events");
RISCV_FAULT(riscv_clear_starts, "C1", "config.stays_stopped",
	    "CLEAR_VALUE also starts a firmware counter");
RISCV_FAULT(riscv_auto_start_clears, "C3", "config.keeps_value", "AUTO_START zeroes the counter");

static uint64_t faulty_flags(const struct sbifw *firmware, uint64_t flags, uint64_t type)
{
	static const struct {
		const char *fault;
		uint8_t type, flag;
	} ignored[] = {
		{ riscv_clear_ignored, SBIFW_GENERAL, SBIFW_CLEAR_VALUE },
		{ riscv_cache_clear_ignored, SBIFW_CACHE, SBIFW_CLEAR_VALUE },
		{ riscv_own_clear_ignored, SBIFW_FIRMWARE, SBIFW_CLEAR_VALUE },
		{ riscv_auto_start_ignored, SBIFW_GENERAL, SBIFW_AUTO_START },
		{ riscv_cache_auto_start_ignored, SBIFW_CACHE, SBIFW_AUTO_START },
		{ riscv_own_auto_start_ignored, SBIFW_FIRMWARE, SBIFW_AUTO_START },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		if (sbifw_fault(firmware, ignored[i].fault) && type == ignored[i].type)
			flags &= ~(uint64_t)ignored[i].flag;
	if (sbifw_fault(firmware, riscv_clear_starts) && type == SBIFW_FIRMWARE &&
	    (flags & SBIFW_CLEAR_VALUE))
		flags |= SBIFW_AUTO_START;
	if (sbifw_fault(firmware, riscv_auto_start_clears) && (flags & SBIFW_AUTO_START))
		flags |= SBIFW_CLEAR_VALUE;
	return flags;
}

RISCV_FAULT(riscv_event_code_cut, "A4", "config.unknown_event",
	    "Only 8 bits of a general event's code are looked at");
RISCV_STRICT_FAULT(riscv_event_idx_cut, "B5", "config.wide_event",
		   "Bits above the 20 of event_idx are ignored", "the SBI names no error for them");
RISCV_FAULT(riscv_skip_match_keeps_event, "C5", "config.skip_match_event",
	    "With SKIP_MATCH, a firmware counter keeps its old event");
RISCV_FAULT(riscv_filters_remembered, "H1", "filter.forgotten",
	    "Without hints, cycle keeps earlier ones that excluded both S and U");

static void distort(struct sbifw *firmware, struct sbifw_call *call, unsigned int first)
{
	uint64_t type = field_get(SBIFW_EVENT_TYPE, call->event_idx);
	uint64_t hints = call->flags & SBIFW_FILTER_HINTS;

	call->flags = faulty_flags(firmware, call->flags, type);
	if (sbifw_fault(firmware, riscv_event_code_cut) && type == SBIFW_GENERAL)
		call->event_idx &= ~BITS(15, 8);
	if (sbifw_fault(firmware, riscv_event_idx_cut))
		call->event_idx &= SBIFW_EVENT_IDX;
	if (sbifw_fault(firmware, riscv_skip_match_keeps_event) &&
	    (call->flags & SBIFW_SKIP_MATCH) && first < SBIFW_LIMIT &&
	    (firmware->configured & SBIFW_OWN_COUNTERS & BIT(first)))
		call->event_idx = EVENT(SBIFW_FIRMWARE, firmware->own_event[first]);
	if (!sbifw_fault(firmware, riscv_filters_remembered) || first != HPM_CYCLE)
		return;
	if (!hints && firmware->faults->cycle_hints == HINTS_S_AND_U)
		call->flags |= HINTS_S_AND_U;
	firmware->faults->cycle_hints = hints;
}

RISCV_FAULT(riscv_result_lacks_base, "A2", "config.base",
	    "If bit 0 of the mask is clear, the index is returned without the base");

enum sbifw_error riscv_faulty_config(struct sbifw *firmware, struct sbifw_call *call, uint64_t set)
{
	struct riscv_faults *faults = firmware->faults;
	enum sbifw_error error;

	distort(firmware, call, lowest_bit(set));
	error = sbifw_pmu_call(firmware, call);
	if (error) {
		faults->not_freed = 0;
		return error;
	}

	unsigned int n = sbifw_counter_at(firmware, call->value);

	faults->used &= ~BIT(n);
	faults->once_overflowed &= ~BIT(n);
	faults->auto_started = with_bit(faults->auto_started, n, call->flags & SBIFW_AUTO_START);
	if (sbifw_fault(firmware, riscv_result_lacks_base) && !(call->mask & 1))
		call->value -= call->base;
	return SBIFW_SUCCESS;
}

void riscv_install_config_faults(struct sbifw *firmware)
{
	firmware->impl.candidates = faulty_candidates;
}
