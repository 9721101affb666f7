/* AMD's host-only and guest-only bits, seen from outside any guest of ours. */
#include "tests/support/x86_64/steps.h"

#define AMD_FEATURES_SVM BIT(2)
#define EFER		 MSR(0xc0000080)
#define EFER_SVME	 BIT(12)

static bool switch_svm(struct run *run, bool on)
{
	return knob_turn(run->pmu, (struct knob){ .reg = EFER, .mask = EFER_SVME }, on) ==
	       TRAP_NONE;
}

static void leave_svm(struct run *run, void *context)
{
	(void)context;
	switch_svm(run, false);
}

static void expect_mode(struct run *run, uint64_t bits, bool svm, struct span span)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);

	detail(run, "host-only %u, guest-only %u, EFER.SVME %u", !!(bits & EVTSEL_HOST_ONLY),
	       !!(bits & EVTSEL_GUEST_ONLY), svm);
	if (!bits || (svm && (bits & EVTSEL_HOST_ONLY)))
		expect_count(run, "events counted", gain_over(run, job), span);
	else
		expect_equal(run, "events counted by a counter that is filtered out",
			     gain_over(run, job), 0);
}

TEST(control, host_guest,
     .rule = "Outside a guest, a counter with a host or guest bit counts only with the host bit "
	     "and SVM on",
     .manual = "AMD APM vol. 2, Core Performance Event-Select Registers",
     .covers = "kind:C5 kind:H1 peer:R24 peer:R25 peer:R26", .pmus = "amd", .needs = CAN_STEP,
     .each_counter = true,
     .after = "register.ignored_select,control.new_filter,control.enables,control.truth_table")
{
	/* Each step changes one bit, and each change is made in both directions. */
	static const uint8_t modes[] = { 1, 3, 2, 0, 2, 3, 1, 0 };
	const uint64_t both = EVTSEL_HOST_ONLY | EVTSEL_GUEST_ONLY;
	struct knob knob = { .reg = counter_registers(run).select, .mask = both };
	struct span span = calibrate_job(run, USER_JOB(SHORT_LOOPS));
	bool accepted, has_svm, svm = false;

	if (x86_of(run->pmu)->model.family < 0x10)
		skip(run, "the host and guest bits come with family 10h");
	accepted = accepts_bits(run, knob.reg, both);
	if (!accepted && run->pmu->in_guest)
		skip(run, "the hypervisor drops the host and guest bits, as KVM is known to");
	expect_that(run, "the host and guest bits read back", accepted);

	run_defer(run, leave_svm, NULL);
	has_svm = (x86_cpuid(run->pmu, AMD_FEATURES) & AMD_FEATURES_SVM) && switch_svm(run, true);
	switch_svm(run, false);
	if (!has_svm)
		fact(run,
		     "SVM is absent or locked, so only the rules for EFER.SVME clear were checked");
	start_counter(run);
	for (size_t step = 0; step < ARRAY_SIZE(modes); step++) {
		uint64_t bits = field_put(both, modes[step]);

		expect_trap(run, "a write of the host and guest bits",
			    knob_put(run->pmu, knob, bits), TRAP_NONE);
		expect_mode(run, bits, svm, span);
		/* The two halves of the list meet each mode with SVM going on, and going off. */
		for (unsigned int turns = has_svm ? 2 + (step == 3) : 0; turns; turns--) {
			svm = !svm;
			switch_svm(run, svm);
			expect_mode(run, bits, svm, span);
		}
	}
}
