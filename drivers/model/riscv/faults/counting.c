/* Faults in what the hart counts, and in which modes. */
#include "drivers/model/riscv/faults/faults.h"

#define ALL_LEVELS	 (BIT(LEVEL_USER) | BIT(LEVEL_KERNEL) | BIT(HPM_LEVEL_MACHINE))
#define COUNTED_IN_SLEEP 1000000

static struct hpm *hpm_of(struct model_counters *counters)
{
	return container_of(counters, struct hpm, counters);
}

RISCV_FAULT(riscv_filters_ignored, "H1", "filter.modes", "Event counters ignore SINH and UINH");
RISCV_FAULT(riscv_fixed_filters_ignored, "H1", "filter.fixed", "cycle ignores its filters");
RISCV_FAULT(riscv_cache_filters_ignored, "H1", "filter.cache_event",
	    "A cache event ignores its filters");
RISCV_FAULT(riscv_full_filter_counts, "H1", "filter.all_modes",
	    "cycle counts in every mode when M, S and U are all excluded");
RISCV_FAULT(riscv_vsinh_excludes_host, "H1", "filter.guest_modes", "VSINH excludes S-mode");
RISCV_STRICT_FAULT(riscv_minh_ignored, "D11", "filter.machine_mode", "instret ignores MINH",
		   "the SBI's filters are hints");

static uint8_t faulty_levels(const struct hpm *hpm, unsigned int n, uint8_t levels)
{
	if ((hpm_fault(hpm, riscv_fixed_filters_ignored) && n == HPM_CYCLE) ||
	    (hpm_fault(hpm, riscv_cache_filters_ignored) && hpm_has_cache_event(hpm, n)) ||
	    (hpm_fault(hpm, riscv_full_filter_counts) && n == HPM_CYCLE && !levels))
		return ALL_LEVELS;
	if (hpm_fault(hpm, riscv_filters_ignored) && n >= HPM_FIRST_EVENT)
		return levels | BIT(LEVEL_USER) | BIT(LEVEL_KERNEL);
	if (hpm_fault(hpm, riscv_vsinh_excludes_host) && (hpm->event[n] & HPM_VSINH))
		return levels & ~BIT(LEVEL_KERNEL);
	if (hpm_fault(hpm, riscv_minh_ignored) && n == HPM_INSTRET)
		return levels | BIT(HPM_LEVEL_MACHINE);
	return levels;
}

RISCV_FAULT(riscv_cycle_dead, "A4", "counters.alive", "cycle never counts");
RISCV_FAULT(riscv_instret_counts_slots, "D1", "counters.instructions",
	    "instret counts issue slots");
RISCV_FAULT(riscv_old_event_stays, "C5", "counters.new_event",
	    "A counter that is given a cache event still counts instructions");
RISCV_FAULT(riscv_overflow_at_top_bit, "E2", "of.not_midway",
	    "A counter that has no filter overflows at a carry into its highest bit");

static struct model_setting faulty_setting_of(const struct hpm *hpm, unsigned int n)
{
	struct model_setting setting = hpm_setting_of(hpm, n);

	setting.levels = faulty_levels(hpm, n, setting.levels);
	if (hpm_fault(hpm, riscv_cycle_dead) && n == HPM_CYCLE)
		setting.event = MODEL_NOTHING;
	if (hpm_fault(hpm, riscv_instret_counts_slots) && n == HPM_INSTRET)
		setting.event = MODEL_SLOTS;
	if (hpm_fault(hpm, riscv_old_event_stays) && hpm_has_cache_event(hpm, n))
		setting.event = MODEL_INSTRUCTIONS;
	if (hpm_fault(hpm, riscv_overflow_at_top_bit) && hpm_is_unfiltered(hpm, n))
		setting.overflow_width = (uint8_t)(hpm_width(hpm, n) - 1);
	return setting;
}

RISCV_FAULT(riscv_one_counter_each_event, "D4", "counters.same_event",
	    "A second event counter with the same event stays still");
/* Only a RISC-V kernel has the workloads. */
RISCV_FAULT(riscv_trap_retires, "D10",
	    "retire.ecall" AND "retire.ebreak" AND "retire.illegal" AND "retire.instret",
	    "An instruction that traps is counted");

static uint64_t faulty_rate(struct model_counters *counters, unsigned int n,
			    const struct model_stream *stream)
{
	const struct hpm *hpm = hpm_of(counters);
	uint64_t rate = riscv_faults_of(hpm)->counters.rate(counters, n, stream);

	if (hpm_fault(hpm, riscv_one_counter_each_event))
		for_each_bit(other, counters->general & low_bits(n))
			if (!((hpm->event[other] ^ hpm->event[n]) & HPM_SELECTOR))
				return 0;
	if (hpm_fault(hpm, riscv_trap_retires) && stream->work &&
	    (stream->work->traits & WORK_TAKES_EXCEPTIONS) &&
	    counters->counter[n].setting.event == MODEL_INSTRUCTIONS)
		return rate + rate / stream->work->instructions;
	return rate;
}

RISCV_FAULT(riscv_excluded_mode_overflows, "E2", "of.filtered",
	    "Work in an excluded S-mode brings a counter's overflow nearer");

static uint64_t faulty_advance(struct model_counters *counters, const struct model_stream *stream,
			       uint64_t instructions)
{
	const struct hpm *hpm = hpm_of(counters);
	uint64_t wrapped = riscv_faults_of(hpm)->counters.advance(counters, stream, instructions);

	if (!hpm_fault(hpm, riscv_excluded_mode_overflows) || stream->level != LEVEL_KERNEL ||
	    !stream->work)
		return wrapped;
	for_each_bit(n, counters->running & ~counters->flags)
		if ((hpm->event[n] & HPM_SINH) &&
		    instructions > (~counters->counter[n].value & low_bits(hpm_width(hpm, n))))
			wrapped |= BIT(n);
	return wrapped;
}

RISCV_FAULT(riscv_sleep_retires, "D8", "counters.asleep", "instret counts during WFI");

static void count_in_sleep(struct model_counters *counters)
{
	model_counters_count(counters, HPM_INSTRET, LEVEL_KERNEL, COUNTED_IN_SLEEP);
}

RISCV_FAULT(riscv_cache_event_runs_on, "C1", "counters.cache_stops",
	    "mcountinhibit does not stop a cache event");

static void faulty_set_inhibits(struct hpm *hpm, uint64_t inhibits)
{
	hpm_set_inhibits(hpm, inhibits);
	for_each_bit(n, hpm->counters.general)
		if (hpm_has_cache_event(hpm, n))
			model_counters_set_gates(&hpm->counters, hpm->counters.gates | BIT(n));
}

void riscv_install_counting_faults(struct sbifw *firmware)
{
	struct hpm *hpm = &firmware->hpm;

	hpm->impl.setting_of = faulty_setting_of;
	hpm->counters.impl.rate = faulty_rate;
	hpm->counters.impl.advance = faulty_advance;
	if (hpm_fault(hpm, riscv_sleep_retires))
		hpm->counters.impl.halt = count_in_sleep;
	if (hpm_fault(hpm, riscv_cache_event_runs_on))
		hpm->impl.set_inhibits = faulty_set_inhibits;
}
