/* Faults of sbi_pmu_counter_start() and sbi_pmu_counter_stop(). */
#include "drivers/model/riscv/faults/faults.h"

static void leave_out(const struct sbifw *firmware, struct sbifw_call *call, uint64_t counters)
{
	for_each_bit(n, counters)
		call->mask &= ~BIT(firmware->index_of[n] - call->base);
}

/* Of a set that is not empty. */
static unsigned int first_of(uint64_t set)
{
	return lowest_bit(set) % SBIFW_LIMIT;
}

static bool is_mixed(uint64_t set)
{
	return (set & SBIFW_OWN_COUNTERS) && (set & ~SBIFW_OWN_COUNTERS);
}

RISCV_FAULT(riscv_reload_ignored, "C6", "start.value",
	    "cycle takes a value only at the first start after it is configured");
RISCV_FAULT(riscv_own_reload_ignored, "C6", "start.value_firmware",
	    "A firmware counter takes a value only at the first start after it is configured");
RISCV_FAULT(riscv_old_count_returns, "C6", "start.forgets_count",
	    "A restart adds what instret counted before to the new value");
RISCV_FAULT(riscv_resume_zeroes, "C3", "start.resumes", "A start without a value zeroes instret");
RISCV_FAULT(riscv_last_own_narrow, "A3", "firmware.width", "The last firmware counter has 32 bits");
RISCV_FAULT(riscv_own_values_shared, "B2", "firmware.own_value",
	    "A start loads every firmware counter of the same event");

static void distort_value(struct sbifw *firmware, struct sbifw_call *call, unsigned int n)
{
	struct riscv_faults *faults = firmware->faults;
	uint64_t value = call->initial_value;
	bool again = faults->used & BIT(n), own = n >= HPM_COUNTERS;

	if (!(call->flags & SBIFW_SET_INIT_VALUE)) {
		if (sbifw_fault(firmware, riscv_resume_zeroes) && n == HPM_INSTRET)
			sbifw_write(firmware, n, 0);
		return;
	}
	if (again && ((sbifw_fault(firmware, riscv_reload_ignored) && n == HPM_CYCLE) ||
		      (sbifw_fault(firmware, riscv_own_reload_ignored) && own)))
		call->flags &= ~SBIFW_SET_INIT_VALUE;
	if (sbifw_fault(firmware, riscv_old_count_returns) && n == HPM_INSTRET) {
		call->initial_value += again ? sbifw_read(firmware, n) - faults->loaded : 0;
		faults->loaded = value;
	}
	if (sbifw_fault(firmware, riscv_last_own_narrow) && own && firmware->present >> n == 1)
		call->initial_value &= UINT32_MAX;
	if (sbifw_fault(firmware, riscv_own_values_shared) && own)
		for_each_bit(other, firmware->configured & SBIFW_OWN_COUNTERS)
			if (firmware->own_event[other] == firmware->own_event[n])
				sbifw_write(firmware, other, value);
}

RISCV_FAULT(riscv_second_start_succeeds, "C2", "start.twice",
	    "Starting a hardware counter that runs succeeds");
RISCV_FAULT(riscv_own_second_start_succeeds, "C2", "start.twice_firmware",
	    "Starting a firmware counter that runs succeeds");
RISCV_STRICT_FAULT(riscv_refused_start_loads, "C3", "start.refused_value",
		   "A start that is refused loads its value",
		   "the SBI does not say what a failed call does");
RISCV_FAULT(riscv_refused_start_sets_of, "E2", "of.refused_start",
	    "A start that is refused sets OF");

static enum sbifw_error refuse_start(struct sbifw *firmware, const struct sbifw_call *call,
				     unsigned int n)
{
	if (sbifw_fault(firmware, riscv_refused_start_loads) &&
	    (call->flags & SBIFW_SET_INIT_VALUE))
		sbifw_write(firmware, n, call->initial_value);
	if (sbifw_fault(firmware, riscv_refused_start_sets_of) && n < HPM_COUNTERS)
		hpm_set_of(&firmware->hpm, n, true);
	return sbifw_fault(firmware, n < HPM_COUNTERS ? riscv_second_start_succeeds
						      : riscv_own_second_start_succeeds)
		       ? SBIFW_SUCCESS
		       : SBIFW_ALREADY_STARTED;
}

RISCV_FAULT(riscv_start_at_0_overflows, "E2", "of.not_from_zero",
	    "A counter that has no filter overflows when it is started at 0");
RISCV_FAULT(riscv_start_keeps_of, "F1", "of.restart",
	    "A start does not clear the OF of a counter that has no filter");
RISCV_FAULT(riscv_resume_loses_wrap, "E4", "period.resumed",
	    "A counter that is started without a value does not overflow");

static void after_start(struct sbifw *firmware, const struct sbifw_call *call, unsigned int n,
			bool had_of)
{
	struct hpm *hpm = &firmware->hpm;
	bool loads = call->flags & SBIFW_SET_INIT_VALUE;

	if (!hpm_is_unfiltered(hpm, n))
		return;
	if (hpm_fault(hpm, riscv_start_at_0_overflows) && loads && !call->initial_value)
		model_counters_overflow(&hpm->counters, n);
	if (hpm_fault(hpm, riscv_start_keeps_of) && had_of)
		hpm_set_of(hpm, n, true);
	if (hpm_fault(hpm, riscv_resume_loses_wrap) && !loads)
		firmware->faults->loses_wrap |= BIT(n);
}

RISCV_FAULT(riscv_mixed_set_halved, "C4", "start.sets" AND "stop.sets",
	    "Without flags, a set that has hardware counters leaves its firmware counters alone");
RISCV_FAULT(riscv_error_needs_whole_set, "C4", "start.partly_started" AND "stop.partly_stopped",
	    "A start or stop fails only if it fails for every counter of the set");

/* `refused` are the counters that are already as the call would leave them. */
static void distort_set(const struct sbifw *firmware, struct sbifw_call *call, uint64_t set,
			uint64_t refused)
{
	if (sbifw_fault(firmware, riscv_mixed_set_halved) && is_mixed(set) && !call->flags)
		leave_out(firmware, call, set & SBIFW_OWN_COUNTERS);
	if (sbifw_fault(firmware, riscv_error_needs_whole_set) && refused != set)
		leave_out(firmware, call, refused);
}

enum sbifw_error riscv_faulty_start(struct sbifw *firmware, struct sbifw_call *call, uint64_t set)
{
	uint64_t refused = set & sbifw_started(firmware), flags = firmware->hpm.counters.flags;
	unsigned int n = first_of(set);
	enum sbifw_error error;

	distort_set(firmware, call, set, refused);
	if (!refused)
		distort_value(firmware, call, n);
	error = riscv_faulty_snapshot(firmware, call, set);
	if (error == SBIFW_ALREADY_STARTED && refused == set)
		return refuse_start(firmware, call, n);
	if (error)
		return error;
	firmware->faults->used |= set;
	after_start(firmware, call, n, flags & BIT(n));
	return SBIFW_SUCCESS;
}

RISCV_FAULT(riscv_instret_runs_on, "C1", "stop.holds",
	    "After a stop, instret counts on until it is read or started");
RISCV_FAULT(riscv_stopped_wrap_interrupts, "E4", "period.stopped",
	    "A counter that has no filter and is stopped near its wrap still interrupts");
RISCV_FAULT(riscv_stop_renews_request, "F6", "lcofi.cleared",
	    "Stopping a counter that has no filter sets LCOFIP again if its OF is set");
RISCV_FAULT(riscv_reset_clears_lcofip, "F8", "lcofi.latched",
	    "Freeing a counter that has no filter clears LCOFIP");

static uint64_t read_and_stop(struct model_counters *counters, unsigned int n)
{
	struct hpm *hpm = container_of(counters, struct hpm, counters);

	hpm_set_inhibits(hpm, hpm->mcountinhibit);
	return riscv_faults_of(hpm)->counters.read(counters, n);
}

static void after_stop(struct hpm *hpm, unsigned int n, bool resets, bool was_unfiltered)
{
	if (hpm_fault(hpm, riscv_instret_runs_on) && n == HPM_INSTRET && !resets) {
		model_counters_set_gates(&hpm->counters, hpm->counters.gates | BIT(n));
		hpm->counters.impl.read = read_and_stop;
	}
	if (!was_unfiltered)
		return;
	if ((hpm_fault(hpm, riscv_stopped_wrap_interrupts) && !resets &&
	     hpm_is_near_wrap(hpm, n, hpm->counters.counter[n].value)) ||
	    (hpm_fault(hpm, riscv_stop_renews_request) && (hpm->counters.flags & BIT(n))))
		hpm->lcofip = true;
	if (hpm_fault(hpm, riscv_reset_clears_lcofip) && resets)
		hpm->lcofip = false;
	hpm_update_line(hpm);
}

RISCV_FAULT(riscv_second_stop_succeeds, "C2", "stop.twice",
	    "Stopping a stopped hardware counter succeeds");
RISCV_FAULT(riscv_own_second_stop_succeeds, "C2", "stop.twice_firmware",
	    "Stopping a stopped firmware counter succeeds");
RISCV_FAULT(riscv_auto_start_forgotten, "C2", "config.auto_start_state",
	    "After AUTO_START a counter counts, but a stop says that it is stopped");
RISCV_FAULT(riscv_reset_reports_stopped, "C2", "stop.reset",
	    "A stop with RESET alone says that a running counter was stopped");
RISCV_FAULT(riscv_reset_frees_first, "B8", "stop.reset_set",
	    "Of a set that is reset, only the first counter is free at once");
RISCV_FAULT(riscv_stopped_freed_late, "B8", "stop.reset_stopped",
	    "instret is not free at once if it is reset after it was stopped");

enum sbifw_error riscv_faulty_stop(struct sbifw *firmware, struct sbifw_call *call, uint64_t set)
{
	struct riscv_faults *faults = firmware->faults;
	uint64_t refused = set & ~sbifw_started(firmware);
	unsigned int n = first_of(set);
	bool resets = call->flags & SBIFW_RESET, unfiltered = hpm_is_unfiltered(&firmware->hpm, n);
	enum sbifw_error error;

	distort_set(firmware, call, set, refused);
	error = riscv_faulty_snapshot(firmware, call, set);
	if (sbifw_fault(firmware, riscv_reset_frees_first) && resets)
		faults->not_freed = set & ~BIT(n) & ~firmware->configured;
	if (sbifw_fault(firmware, riscv_stopped_freed_late) && resets)
		faults->not_freed = refused & faults->used & BIT(HPM_INSTRET);
	if (error == SBIFW_ALREADY_STOPPED && refused == set &&
	    sbifw_fault(firmware, n < HPM_COUNTERS ? riscv_second_stop_succeeds
						   : riscv_own_second_stop_succeeds))
		return SBIFW_SUCCESS;
	if (error)
		return error;
	after_stop(&firmware->hpm, n, resets, unfiltered);
	if ((sbifw_fault(firmware, riscv_auto_start_forgotten) && (set & faults->auto_started)) ||
	    (sbifw_fault(firmware, riscv_reset_reports_stopped) && call->flags == SBIFW_RESET))
		return SBIFW_ALREADY_STOPPED;
	return SBIFW_SUCCESS;
}
