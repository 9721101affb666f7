/* The functions of the SBI PMU extension, with their flags and errors. */
#include "drivers/model/riscv/sbifw.h"

/* Only version 3.0 made a reserved flag an error. */
static bool has_reserved(const struct sbifw *firmware, uint64_t flags, uint64_t defined)
{
	return sbifw_since(firmware, 3) && (flags & ~defined);
}

static enum sbifw_error get_info(struct sbifw *firmware, struct sbifw_call *call)
{
	unsigned int n = sbifw_counter_at(firmware, call->index);

	if (n == SBIFW_NO_COUNTER)
		return SBIFW_INVALID_PARAM;
	if (n >= HPM_COUNTERS)
		call->value = SBIFW_INFO_FIRMWARE;
	else
		call->value = field_put(SBIFW_INFO_CSR, HPM_COUNTER_CSRS + n) |
			      field_put(SBIFW_INFO_WIDTH, hpm_width(&firmware->hpm, n) - 1);
	return SBIFW_SUCCESS;
}

uint64_t sbifw_candidates(const struct sbifw *firmware, const struct sbifw_call *call, uint64_t set)
{
	uint64_t able = sbifw_able(firmware, call->event_idx, call->event_data);

	if (call->flags & SBIFW_SKIP_MATCH)
		return set & -set & able;
	if (sbifw_trait(firmware, RISCV_KEEPS_CONFIGURED))
		set &= ~firmware->configured;
	return set & able & ~sbifw_started(firmware);
}

static enum sbifw_error config_matching(struct sbifw *firmware, struct sbifw_call *call)
{
	uint64_t set;

	if (!sbifw_set_of(firmware, call, &set) ||
	    has_reserved(firmware, call->flags, SBIFW_CONFIG_FLAGS))
		return SBIFW_INVALID_PARAM;
	set = firmware->impl.candidates(firmware, call, set);
	if (!set)
		return SBIFW_NOT_SUPPORTED;
	while (sbifw_trait(firmware, RISCV_PICKS_LAST) && count_bits(set) > 1)
		set &= set - 1;

	unsigned int n = lowest_bit(set);

	sbifw_configure(firmware, n, call);
	if (call->flags & SBIFW_CLEAR_VALUE)
		sbifw_write(firmware, n, 0);
	if (call->flags & SBIFW_AUTO_START)
		sbifw_start(firmware, set & -set);
	call->value = firmware->index_of[n];
	return SBIFW_SUCCESS;
}

static bool uses_snapshot(const struct sbifw *firmware, const struct sbifw_call *call)
{
	return sbifw_since(firmware, 2) && (call->flags & SBIFW_SNAPSHOT);
}

/* The errors that a start and a stop share. */
static enum sbifw_error check_set(const struct sbifw *firmware, const struct sbifw_call *call,
				  uint64_t *set)
{
	if (!sbifw_set_of(firmware, call, set) ||
	    has_reserved(firmware, call->flags, SBIFW_START_FLAGS))
		return SBIFW_INVALID_PARAM;
	return uses_snapshot(firmware, call) && !firmware->snapshot ? SBIFW_NO_SHMEM
								    : SBIFW_SUCCESS;
}

static enum sbifw_error start(struct sbifw *firmware, struct sbifw_call *call)
{
	uint64_t set, started = sbifw_started(firmware);
	enum sbifw_error error = check_set(firmware, call, &set);

	if (error)
		return error;
	if (uses_snapshot(firmware, call) && (call->flags & SBIFW_SET_INIT_VALUE))
		return SBIFW_INVALID_PARAM;
	if ((set & ~started & ~firmware->configured) &&
	    !sbifw_trait(firmware, RISCV_STARTS_UNCONFIGURED))
		return SBIFW_INVALID_PARAM;
	if (set & started)
		error = SBIFW_ALREADY_STARTED;
	if (error && !sbifw_trait(firmware, RISCV_PARTIAL_SETS))
		return error;
	set &= ~started;
	if (uses_snapshot(firmware, call))
		sbifw_load_snapshot(firmware, call->base, set);
	if (call->flags & SBIFW_SET_INIT_VALUE)
		for_each_bit(n, set)
			sbifw_write(firmware, n, call->initial_value);
	sbifw_start(firmware, set);
	return error;
}

/* A stopped counter is reset despite the error. The specification is silent; Linux needs it. */
static enum sbifw_error stop(struct sbifw *firmware, struct sbifw_call *call)
{
	uint64_t set;
	enum sbifw_error error = check_set(firmware, call, &set);

	if (error)
		return error;
	if (set & ~sbifw_started(firmware))
		error = SBIFW_ALREADY_STOPPED;
	if (!error || sbifw_trait(firmware, RISCV_PARTIAL_SETS)) {
		sbifw_stop(firmware, set);
		if (uses_snapshot(firmware, call))
			sbifw_take_snapshot(firmware, call->base, set);
	}
	if (call->flags & SBIFW_RESET)
		sbifw_release(firmware, set & ~sbifw_started(firmware));
	return error;
}

static enum sbifw_error fw_read(struct sbifw *firmware, struct sbifw_call *call)
{
	unsigned int n = sbifw_counter_at(firmware, call->index);

	if (call->function == SBIFW_FW_READ_HI && !sbifw_since(firmware, 2))
		return SBIFW_NOT_SUPPORTED;
	if (n < HPM_COUNTERS || n == SBIFW_NO_COUNTER)
		return SBIFW_INVALID_PARAM;
	call->value = call->function == SBIFW_FW_READ ? sbifw_read(firmware, n) : 0;
	return SBIFW_SUCCESS;
}

enum sbifw_error sbifw_pmu_call(struct sbifw *firmware, struct sbifw_call *call)
{
	switch (call->function) {
	case SBIFW_NUM_COUNTERS:
		call->value = firmware->indexes;
		return SBIFW_SUCCESS;
	case SBIFW_COUNTER_GET_INFO:
		return get_info(firmware, call);
	case SBIFW_CONFIG_MATCHING:
		return config_matching(firmware, call);
	case SBIFW_START:
		return start(firmware, call);
	case SBIFW_STOP:
		return stop(firmware, call);
	case SBIFW_FW_READ:
	case SBIFW_FW_READ_HI:
		return fw_read(firmware, call);
	case SBIFW_SNAPSHOT_SET_SHMEM:
		return sbifw_set_snapshot(firmware, call);
	case SBIFW_EVENT_GET_INFO:
		return sbifw_event_info(firmware, call);
	default:
		return SBIFW_NOT_SUPPORTED;
	}
}
