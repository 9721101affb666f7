/*
 * One register write while the counter counts the kernel, and so is moving at that very moment. An
 * emulator that computes counts lazily must bring them up to date before each such write.
 */
#include "tests/support/armv8/steps.h"

#define PAUSE_TIMES 8 /* as long as the work on either side of it */
#define PRESET	    0x10000000

/*
 * A change: `bits` are written to `reg` and later to `undo`, or toggled in `reg` if there is no
 * `undo`.
 */
struct step {
	const char *name;
	reg_t reg, undo;
	uint64_t bits;
	bool pauses; /* the counter stands still, or nearly, until it is undone */
};

static void apply_step(struct test_case *tc, const struct step *step, bool undoing)
{
	if (step->undo)
		pmu_write(tc->pmu, undoing ? step->undo : step->reg, step->bits);
	else
		armv8_flip_bits(tc, step->reg, step->bits);
}

/* The counter is read only at the end, since a read would bring an emulator up to date. */
static uint64_t count_across(struct test_case *tc, const struct step *step)
{
	/* A step takes few instructions, but may take hundreds of cycles. */
	const uint64_t loops = is_retired_event(tc) ? SHORT_LOOPS : 6 * SHORT_LOOPS;
	/* The accesses are counted too, so they go straight to the register. */
	const reg_t count_reg = armv8_count_register(tc->counter);

	pmu_write(tc->pmu, count_reg, PRESET);
	do_job(tc, KERNEL_JOB(loops));
	if (step) {
		apply_step(tc, step, false);
		do_job(tc, KERNEL_JOB(PAUSE_TIMES * loops));
		apply_step(tc, step, true);
	}
	do_job(tc, KERNEL_JOB(loops));
	return pmu_read(tc->pmu, count_reg) - PRESET;
}

/*
 * Cycles are compared with an expected count only if they repeat exactly, with and without the
 * change.
 */
static void expect_step(struct test_case *tc, const struct step *step)
{
	uint64_t ends = count_across(tc, NULL), count = count_across(tc, step);
	uint64_t whole = step->pauses ? ends : ends + ends * PAUSE_TIMES / 2;

	case_detail(tc, "a change of %s, a long loop, and the change undone", step->name);
	expect_between(tc, "events across the change", count, 1, INT64_MAX);
	if (is_retired_event(tc) ||
	    (count_across(tc, NULL) == ends && count_across(tc, step) == count))
		expect_between(tc,
			       "events across the change, against those of the loops that must "
			       "be counted",
			       count, whole - ends / 4, whole + ends / 4);
}

static void start_in_kernel(struct test_case *tc)
{
	need_whole_pmu(tc);
	select_event(tc, IN_KERNEL);
	start_counter(tc);
}

ARMV8_TEST(
	count, kernel_pause,
	.rule = "A counter that counts the kernel stops at the write that disables it, "
		"filters the kernel out or changes its event, and resumes from that value "
		"at the write that undoes this",
	.topic = TOPIC_CONTROL, .ground = GROUND_MANUAL, .covers = "kind:C1 kind:C3 kind:C5",
	.each_counter = true,
	.after =
		"control.enables,control.new_*,control.write_running,cycles.divider,pmselr.running")
{
	const unsigned int n = tc->counter;
	const struct reg_field kernel = control_field(tc, CONTROL_KERNEL);
	const struct step steps[] = {
		{ "PMCR.E", PMCR_EL0, 0, PMCR_E, true },
		{ "the counter's PMCNTENSET bit", PMCNTENCLR_EL0, PMCNTENSET_EL0, BIT(n), true },
		{ "the counter's kernel filter", kernel.reg, 0, kernel.mask, true },
		{ "the counter's kernel filter, through PMSELR", PMXEVTYPER_EL0, 0, kernel.mask,
		  true },
	};

	start_in_kernel(tc);
	pmu_write(tc->pmu, PMSELR_EL0, n);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		expect_step(tc, &steps[i]);
	if (n != CYCLE_COUNTER) {
		expect_step(tc, &(struct step){ "the counter's event to SW_INCR", PMEVTYPER_EL0(n),
						0, tc->pmu->code[tc->event], true });
	} else if (armv8_of(tc->pmu)->has_aarch32) {
		armv8_write_bits(tc, PMCR_EL0, PMCR_LC, 0);
		expect_step(tc, &(struct step){ "PMCR.D", PMCR_EL0, 0, PMCR_D, true });
	}
}

ARMV8_TEST(count, kernel_undisturbed,
	   .rule = "A counter that counts the kernel neither loses nor gains events when an "
		   "unrelated PMU bit is written",
	   .topic = TOPIC_CONTROL, .ground = GROUND_MANUAL, .covers = "kind:C3 kind:C4",
	   .each_counter = true, .after = "count.kernel_pause,control.others,width.mode_change")
{
	const unsigned int n = tc->counter;
	const uint64_t others = tc->counters & ~BIT(n);
	const struct step steps[] = {
		{ "no bit (PMCR is rewritten with its own value)", PMCR_EL0, 0, 0, false },
		{ "PMCR.LC and LP", PMCR_EL0, 0, armv8_width_modes(tc), false },
		{ "the counter's EL0 filter", PMEVTYPER_EL0(n), 0, PMEVTYPER_U, false },
		{ "no bit (the counter's PMCNTENSET bit is set again)", PMCNTENSET_EL0,
		  PMCNTENSET_EL0, BIT(n), false },
		{ "the other counters' PMCNTENSET bits", PMCNTENSET_EL0, PMCNTENCLR_EL0, others,
		  false },
		{ "the counter's PMINTENSET bit", PMINTENSET_EL1, PMINTENCLR_EL1, BIT(n), false },
		{ "the counter's PMOVSSET bit", PMOVSSET_EL0, PMOVSCLR_EL0, BIT(n), false },
		{ "PMUSERENR", PMUSERENR_EL0, 0, PMUSERENR_ALL, false },
		{ "PMCR.P or PMCR.C, whichever does not reset this counter", PMCR_EL0, 0,
		  n == CYCLE_COUNTER ? PMCR_P : PMCR_C, false },
	};

	start_in_kernel(tc);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		expect_step(tc, &steps[i]);
}

EL2_TEST(kernel_pause,
	 .rule = "A counter that counts EL2 stops at the write to MDCR_EL2 that disables it, and "
		 "goes on from there at the one that undoes it",
	 .ground = GROUND_MANUAL, .covers = "kind:H4 kind:C3", EACH_EVENT_COUNTER,
	 .after = "count.kernel_pause,el2.enable")
{
	const unsigned int n = tc->counter;

	start_in_kernel(tc);
	if (armv8_of(tc->pmu)->revision >= 1)
		expect_step(tc, &(struct step){ "MDCR_EL2.HPMD", MDCR_EL2, 0, MDCR_HPMD, true });
	/* Counter 0 cannot be EL2's without FEAT_HPMN0. */
	expect_step(tc, &(struct step){ "MDCR_EL2.HPMN", MDCR_EL2, 0,
					armv8_of(tc->pmu)->event_counters ^ MAX(n, 1U), n > 0 });
	armv8_write_bits(tc, MDCR_EL2, MDCR_HPMN | MDCR_HPME, MAX(n, 1U) | MDCR_HPME);
	expect_step(tc, &(struct step){ "MDCR_EL2.HPME", MDCR_EL2, 0, MDCR_HPME, n > 0 });
}
