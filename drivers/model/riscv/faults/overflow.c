/* Faults in when a counter overflows, and in what follows: OF and the interrupt request. */
#include "drivers/model/riscv/faults/faults.h"

RISCV_FAULT(riscv_near_wrap_stays, "E4", "period.longer",
	    "A counter that has no filter and is restarted overflows at its old, nearer wrap");
RISCV_FAULT(riscv_wrap_outlives_reset, "E4", "period.freed",
	    "A counter that has no filter overflows at the wrap of its previous user");
RISCV_FAULT(riscv_far_wrap_stays, "E4", "period.shorter",
	    "A counter that has no filter and is restarted waits for its old, further wrap");
RISCV_FAULT(riscv_counting_leaves_period, "E4", "period.after_counting",
	    "A counter that has no filter and ran from a low value misses its next wrap");

/* Whether the counter keeps the distance to its wrap that it had before a write. */
static bool keeps_period(const struct hpm *hpm, unsigned int n)
{
	uint64_t old = hpm->counters.counter[n].value;
	bool used = riscv_faults_of(hpm)->used & BIT(n);

	if (!hpm_is_unfiltered(hpm, n) || (hpm->counters.flags & BIT(n)))
		return false;
	if (hpm_is_near_wrap(hpm, n, old))
		return hpm_fault(hpm, used ? riscv_near_wrap_stays : riscv_wrap_outlives_reset);
	return used &&
	       hpm_fault(hpm, old >> (hpm_width(hpm, n) - 1) ? riscv_far_wrap_stays
							     : riscv_counting_leaves_period);
}

RISCV_FAULT(riscv_cycle_lacks_top_bit, "A3", "counters.width", "Bit 63 of cycle cannot be set");

static void faulty_write_counter(struct hpm *hpm, unsigned int n, uint64_t value)
{
	struct model_counter *counter = &hpm->counters.counter[n];
	struct riscv_faults *faults = riscv_faults_of(hpm);
	uint64_t old = counter->value;
	bool kept = keeps_period(hpm, n);

	if (hpm_fault(hpm, riscv_cycle_lacks_top_bit) && n == HPM_CYCLE)
		value &= ~BIT(63);
	if (faults->skewed & BIT(n))
		counter->skew = 0;
	faults->skewed = with_bit(faults->skewed, n, kept);
	faults->loses_wrap &= ~BIT(n);
	hpm_write_counter(hpm, n, value);
	if (kept)
		counter->skew = old - value;
}

RISCV_FAULT(riscv_unfiltered_wrap_lost, "E1", "of.set",
	    "A counter of cycles that has no filter never overflows");
RISCV_FAULT(all_riscv_cache_wrap_lost, "E1", "hazard.cache_wrap", "A cache event never overflows");
RISCV_FAULT(riscv_second_wrap_lost, "E1", "of.both_counters",
	    "A counter that has no filter does not overflow while another's OF is set");
RISCV_FAULT(riscv_fixed_wrap_interrupts, "E2", "of.fixed_counters",
	    "A wrap of cycle or instret requests the interrupt");

bool riscv_faulty_wrap(struct model_unit *unit, struct model_counters *counters, unsigned int n,
		       const struct workload *work)
{
	struct hpm *hpm = container_of(counters, struct hpm, counters);

	(void)unit;
	(void)work;
	if (hpm_fault(hpm, riscv_fixed_wrap_interrupts) && n < HPM_FIRST_EVENT)
		hpm_request_interrupt(hpm);
	if (hpm_fault(hpm, all_riscv_cache_wrap_lost))
		return hpm_has_cache_event(hpm, n);
	if (hpm_fault(hpm, riscv_unfiltered_wrap_lost))
		return hpm_is_unfiltered(hpm, n) &&
		       counters->counter[n].setting.event == MODEL_CYCLES;
	if (hpm_fault(hpm, riscv_second_wrap_lost))
		return hpm_is_unfiltered(hpm, n) && (counters->flags & counters->running & ~BIT(n));
	return riscv_faults_of(hpm)->loses_wrap & BIT(n);
}

RISCV_FAULT(riscv_wrap_sets_next_of, "E1", "of.own_bit",
	    "A wrap of counter 5 without a filter also sets the OF of counter 6");
RISCV_FAULT(riscv_wrap_sets_every_of, "E2", "of.other_counter",
	    "A wrap of a counter that has no filter sets the OF of all that run");
RISCV_FAULT(riscv_wrap_stops, "E5", "of.runs_on", "A counter that has no filter stops at its wrap");
RISCV_FAULT(riscv_of_does_not_mask, "F3", "delegation.flag_masks",
	    "A wrap with OF already set requests the interrupt");
RISCV_FAULT(riscv_request_needs_lcofie, "F1", "lcofi.requested",
	    "A counter that has no filter sets LCOFIP only while LCOFIE is set");

static void faulty_overflowed(struct hpm *hpm, unsigned int n)
{
	struct model_counters *counters = &hpm->counters;

	if (hpm_fault(hpm, riscv_of_does_not_mask))
		hpm->wrapped_again = 0;
	if (!hpm_is_unfiltered(hpm, n)) {
		hpm_overflowed(hpm, n);
		return;
	}
	if (hpm_fault(hpm, riscv_wrap_sets_next_of) && n == 5)
		hpm_set_of(hpm, n + 1, true);
	if (hpm_fault(hpm, riscv_wrap_sets_every_of))
		model_counters_set_flags(counters, counters->running & counters->general);
	if (hpm_fault(hpm, riscv_wrap_stops))
		counters->running &= ~BIT(n);
	if (hpm->lcofie || !hpm_fault(hpm, riscv_request_needs_lcofie))
		hpm_overflowed(hpm, n);
}

void riscv_install_overflow_faults(struct hpm *hpm)
{
	hpm->impl.write_counter = faulty_write_counter;
	hpm->impl.overflowed = faulty_overflowed;
}
