/* AMD's HostOnly and GuestOnly event select bits. The test itself starts no guest. */
#include "tests/support/x86_64/steps.h"

#define AMD_FEATURES_SVM BIT(2)

static void switch_svm(struct test_case *tc, bool on)
{
	pmu_write(tc->pmu, EFER, (pmu_read(tc->pmu, EFER) & ~EFER_SVME) | (on ? EFER_SVME : 0));
}

static void leave_svm(struct test_case *tc, void *context)
{
	(void)context;
	switch_svm(tc, false);
}

static void expect_mode(struct test_case *tc, uint64_t bits, bool svm, struct range range)
{
	const struct job *job = USER_JOB(SHORT_LOOPS);

	case_detail(tc, "HostOnly=%u, GuestOnly=%u, EFER.SVME=%u", !!(bits & EVTSEL_HOST_ONLY),
		    !!(bits & EVTSEL_GUEST_ONLY), svm);
	if (!bits || (svm && (bits & EVTSEL_HOST_ONLY)))
		expect_count(tc, "events counted", x86_count_during(tc, job), range);
	else
		expect_equal(tc,
			     "events counted by a counter that HostOnly or GuestOnly "
			     "must keep from counting",
			     x86_count_during(tc, job), 0);
}

/* A hypervisor may drop a bit, which register.implied_bits reports. It must then have no effect. */
static uint64_t kept_bits(struct test_case *tc, reg_t select, uint64_t bits, struct range range)
{
	uint64_t plain = pmu_read(tc->pmu, select), kept = 0;

	for_each_bit(bit, bits) {
		case_detail(tc, "after a write that set bit %u of the event select", bit);
		if (x86_try_set_bits(tc, select, BIT(bit)))
			kept |= BIT(bit);
		else
			expect_count(tc, "events counted, with HostOnly and GuestOnly reading as 0",
				     x86_count_during(tc, USER_JOB(SHORT_LOOPS)), range);
		pmu_write(tc->pmu, select, plain);
	}
	if (!tc->pmu->in_guest)
		expect_bits(tc,
			    "HostOnly and GuestOnly (event select bits 41:40) after they were set",
			    kept, bits);
	return kept;
}

TEST(control, host_guest, .ground = GROUND_MANUAL,
     .rule = "Outside a guest, a counter with HostOnly or GuestOnly set counts only if "
	     "HostOnly and EFER.SVME are both set",
     .manual = "AMD APM vol. 2, Core Performance Event-Select Registers",
     .covers = "kind:C5 kind:H1 peer:R24 peer:R25 peer:R26", .pmus = "amd", .needs = CAN_STEP,
     .each_counter = true,
     .after = "register.ignored_select,control.new_filter,control.enables,control.truth_table")
{
	/* Each step changes one bit, and each change is made in both directions. */
	static const uint8_t modes[] = { 1, 3, 2, 0, 2, 3, 1, 0 };
	const uint64_t both = EVTSEL_HOST_ONLY | EVTSEL_GUEST_ONLY;
	reg_t select = x86_counter_registers(tc).select;
	struct range range = calibrate_job(tc, USER_JOB(SHORT_LOOPS));
	uint64_t kept;
	bool has_svm, svm = false;

	if (x86_of(tc->pmu)->model.family < 0x10)
		case_skip(tc, "HostOnly and GuestOnly need family 10h or later");
	start_counter(tc);
	kept = kept_bits(tc, select, both, range);
	if (!kept)
		case_skip(tc, "the hypervisor drops HostOnly and GuestOnly");

	/* If firmware has locked SVM off, setting EFER.SVME raises #GP. */
	has_svm = (x86_cpuid(tc->pmu, AMD_FEATURES) & AMD_FEATURES_SVM) &&
		  pmu_try_write(tc->pmu, EFER, pmu_read(tc->pmu, EFER) | EFER_SVME) == TRAP_NONE;
	if (has_svm) {
		case_defer(tc, leave_svm, NULL);
		switch_svm(tc, false);
	} else {
		note_fact(
			tc,
			"SVM is absent or locked, so only the rules for EFER.SVME clear were checked");
	}
	for (size_t step = 0; step < ARRAY_SIZE(modes); step++) {
		uint64_t bits = field_put(both, modes[step]) & kept;

		pmu_write(tc->pmu, select, (pmu_read(tc->pmu, select) & ~both) | bits);
		expect_mode(tc, bits, svm, range);
		/*
		 * Toggle SVME once more half-way, so that each mode is entered with it set and
		 * clear.
		 */
		for (unsigned int toggles = has_svm ? 2 + (step == 3) : 0; toggles; toggles--) {
			svm = !svm;
			switch_svm(tc, svm);
			expect_mode(tc, bits, svm, range);
		}
	}
}
