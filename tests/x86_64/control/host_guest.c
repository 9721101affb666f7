/* AMD's host-only and guest-only bits, seen from outside any guest of ours. */
#include "tests/support/x86_64/steps.h"

#define AMD_FEATURES_SVM BIT(2)
#define EFER		 MSR(0xc0000080)
#define EFER_SVME	 BIT(12)

static bool switch_svm(struct test_case *tc, bool on)
{
	return reg_field_switch(tc->pmu, (struct reg_field){ .reg = EFER, .mask = EFER_SVME },
				on) == TRAP_NONE;
}

static void leave_svm(struct test_case *tc, void *context)
{
	(void)context;
	switch_svm(tc, false);
}

static void expect_mode(struct test_case *tc, uint64_t bits, bool svm, struct range range)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);

	detail(tc, "host-only %u, guest-only %u, EFER.SVME %u", !!(bits & EVTSEL_HOST_ONLY),
	       !!(bits & EVTSEL_GUEST_ONLY), svm);
	if (!bits || (svm && (bits & EVTSEL_HOST_ONLY)))
		expect_count(tc, "events counted", gain_over(tc, job), range);
	else
		expect_equal(tc, "events counted by a counter that is filtered out",
			     gain_over(tc, job), 0);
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
	struct reg_field field = { .reg = counter_registers(tc).select, .mask = both };
	struct range range = calibrate_job(tc, USER_JOB(SHORT_LOOPS));
	bool accepted, has_svm, svm = false;

	if (x86_of(tc->pmu)->model.family < 0x10)
		skip(tc, "the host and guest bits come with family 10h");
	accepted = accepts_bits(tc, field.reg, both);
	if (!accepted && tc->pmu->in_guest)
		skip(tc, "the hypervisor drops the host and guest bits, as KVM is known to");
	expect_that(tc, "the host and guest bits read back", accepted);

	case_defer(tc, leave_svm, NULL);
	has_svm = (x86_cpuid(tc->pmu, AMD_FEATURES) & AMD_FEATURES_SVM) && switch_svm(tc, true);
	switch_svm(tc, false);
	if (!has_svm)
		fact(tc,
		     "SVM is absent or locked, so only the rules for EFER.SVME clear were checked");
	start_counter(tc);
	for (size_t step = 0; step < ARRAY_SIZE(modes); step++) {
		uint64_t bits = field_put(both, modes[step]);

		expect_trap(tc, "a write of the host and guest bits",
			    reg_field_write(tc->pmu, field, bits), TRAP_NONE);
		expect_mode(tc, bits, svm, range);
		/* The two halves of the list meet each mode with SVM going on, and going off. */
		for (unsigned int turns = has_svm ? 2 + (step == 3) : 0; turns; turns--) {
			svm = !svm;
			switch_svm(tc, svm);
			expect_mode(tc, bits, svm, range);
		}
	}
}
