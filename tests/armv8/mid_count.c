/*
 * One register step on a counter that counts the kernel, and so is moving at that very moment.
 * An emulator that works counts out lazily must catch up before each such step.
 */
#include "tests/support/armv8/steps.h"

#define PAUSE_TIMES 8 /* as long as the work on either side of it */
#define PRESET	    0x10000000

/* Flipping the bits, or writing them to `reg` and then to `undo`. */
struct step {
	const char *name;
	reg_t reg, undo;
	uint64_t bits;
	bool pauses; /* the counter stands still, or nearly, until it is undone */
};

static void take(struct test_case *tc, const struct step *step, bool undoing)
{
	if (step->undo)
		pmu_write(tc->pmu, undoing ? step->undo : step->reg, step->bits);
	else
		flip_bits(tc, step->reg, step->bits);
}

/* Nothing reads the counter on the way. */
static uint64_t count_across(struct test_case *tc, const struct step *step)
{
	/* A step takes few instructions, but may take hundreds of cycles. */
	const uint64_t loops = is_retired_event(tc) ? SHORT_LOOPS : 6 * SHORT_LOOPS;

	put_count(tc, tc->counter, PRESET);
	do_job(tc, KERNEL_JOB(loops));
	if (step) {
		take(tc, step, false);
		do_job(tc, KERNEL_JOB(PAUSE_TIMES * loops));
		take(tc, step, true);
	}
	do_job(tc, KERNEL_JOB(loops));
	return get_count(tc, tc->counter) - PRESET;
}

/* Cycles are held to a number only where they repeat exactly, before the step and after it. */
static void expect_step(struct test_case *tc, const struct step *step)
{
	uint64_t ends = count_across(tc, NULL), count = count_across(tc, step);
	uint64_t whole = step->pauses ? ends : ends + ends * PAUSE_TIMES / 2;

	detail(tc, "across a change of %s, and back", step->name);
	expect_between(tc, "events gained", count, 1, INT64_MAX);
	if (is_retired_event(tc) ||
	    (count_across(tc, NULL) == ends && count_across(tc, step) == count))
		expect_between(tc, "events gained", count, whole - ends / 4, whole + ends / 4);
}

static void start_in_kernel(struct test_case *tc)
{
	need_whole_pmu(tc);
	select_event(tc, IN_KERNEL);
	start_counter(tc);
}

ARMV8_TEST(count, kernel_pause,
	   .rule = "A counter that counts the kernel stops at the step that disables, filters or "
		   "deselects it, and goes on from there at the step that undoes it",
	   .topic = TOPIC_CONTROL, .covers = "kind:C1 kind:C3 kind:C5", .each_counter = true,
	   .after = "control.enables,control.new_*,control.write_running")
{
	const unsigned int n = tc->counter;
	const struct reg_field kernel = control_field(tc, CONTROL_KERNEL);
	const struct step steps[] = {
		{ "PMCR.E", PMCR_EL0, 0, PMCR_E, true },
		{ "its own enable", PMCNTENCLR_EL0, PMCNTENSET_EL0, BIT(n), true },
		{ "its filter", kernel.reg, 0, kernel.mask, true },
		{ "its filter through PMSELR", PMXEVTYPER_EL0, 0, kernel.mask, true },
	};

	start_in_kernel(tc);
	pmu_write(tc->pmu, PMSELR_EL0, n);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		expect_step(tc, &steps[i]);
	if (n != CYCLE_COUNTER) {
		expect_step(tc, &(struct step){ "its event to SW_INCR", PMEVTYPER_EL0(n), 0,
						tc->pmu->code[tc->event], true });
	} else if (armv8_of(tc->pmu)->has_aarch32) {
		put_bits(tc, PMCR_EL0, PMCR_LC, 0);
		expect_step(tc, &(struct step){ "PMCR.D", PMCR_EL0, 0, PMCR_D, true });
	}
}

ARMV8_TEST(count, kernel_undisturbed,
	   .rule = "A counter that counts the kernel loses and gains nothing by a step that is not "
		   "about it",
	   .topic = TOPIC_CONTROL, .covers = "kind:C3 kind:C4", .each_counter = true,
	   .after = "count.kernel_pause,control.others,width.mode_change")
{
	const unsigned int n = tc->counter;
	const uint64_t others = tc->counters & ~BIT(n);
	const struct step steps[] = {
		{ "nothing in PMCR", PMCR_EL0, 0, 0, false },
		{ "PMCR.LC and LP", PMCR_EL0, 0, width_modes(tc), false },
		{ "its filter for EL0", PMEVTYPER_EL0(n), 0, PMEVTYPER_U, false },
		{ "its own enable, from set to set", PMCNTENSET_EL0, PMCNTENSET_EL0, BIT(n),
		  false },
		{ "the others' enables", PMCNTENSET_EL0, PMCNTENCLR_EL0, others, false },
		{ "its interrupt enable", PMINTENSET_EL1, PMINTENCLR_EL1, BIT(n), false },
		{ "its flag", PMOVSSET_EL0, PMOVSCLR_EL0, BIT(n), false },
		{ "PMUSERENR", PMUSERENR_EL0, 0, PMUSERENR_ALL, false },
		{ "the others' reset bit", PMCR_EL0, 0, n == CYCLE_COUNTER ? PMCR_P : PMCR_C,
		  false },
	};

	start_in_kernel(tc);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		expect_step(tc, &steps[i]);
}

EL2_TEST(kernel_pause,
	 .rule = "A counter that counts EL2 stops at the write to MDCR_EL2 that disables it, and "
		 "goes on from there at the one that undoes it",
	 .covers = "kind:H4 kind:C3", EACH_EVENT_COUNTER, .after = "count.kernel_pause,el2.enable")
{
	const unsigned int n = tc->counter;

	start_in_kernel(tc);
	if (armv8_of(tc->pmu)->revision >= 1)
		expect_step(tc, &(struct step){ "HPMD", MDCR_EL2, 0, MDCR_HPMD, true });
	/* Counter 0 cannot be EL2's without FEAT_HPMN0. */
	expect_step(tc, &(struct step){ "HPMN", MDCR_EL2, 0,
					armv8_of(tc->pmu)->event_counters ^ MAX(n, 1U), n > 0 });
	put_bits(tc, MDCR_EL2, MDCR_HPMN | MDCR_HPME, MAX(n, 1U) | MDCR_HPME);
	expect_step(tc, &(struct step){ "HPME", MDCR_EL2, 0, MDCR_HPME, n > 0 });
}
