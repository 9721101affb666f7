/* The local count overflow interrupt: its latch in sip, and its enable in sie. */
#include "tests/support/riscv/wrap.h"

#define LCOFI_TEST(id, ...) RISCV_TEST(lcofi, id, .topic = TOPIC_INTERRUPTS, __VA_ARGS__)

static void expect_writable(struct test_case *tc, unsigned int csr)
{
	wrap_need_sscofpmf(tc);
	/* An earlier test's request may have come after the reset. */
	pmu_write(tc->pmu, CSR_CLEAR(SIP), LCOFI);
	pmu_write(tc->pmu, CSR_SET(csr), LCOFI);
	expect_bits(tc, "bit 13 after it was set", pmu_read(tc->pmu, CSR(csr)) & LCOFI, LCOFI);
	pmu_write(tc->pmu, CSR_CLEAR(csr), LCOFI);
	expect_bits(tc, "bit 13 after it was cleared", pmu_read(tc->pmu, CSR(csr)) & LCOFI, 0);
}

LCOFI_TEST(enable, .rule = "With Sscofpmf, sie.LCOFIE can be set and cleared",
	   .ground = GROUND_MANUAL, .covers = "kind:A5")
{
	expect_writable(tc, SIE);
}

LCOFI_TEST(pending, .rule = "With Sscofpmf, sip.LCOFIP can be set and cleared",
	   .ground = GROUND_MANUAL, .covers = "kind:A5", .after = "lcofi.enable")
{
	expect_writable(tc, SIP);
}

static void request(struct test_case *tc, const struct subject *s)
{
	subject_configure(tc, s, 0);
	wrap_now(tc, s);
	expect_bits(tc, "sip.LCOFIP after the wrap", wrap_wait_for(tc, CSR(SIP), LCOFI), LCOFI);
}

LCOFI_TEST(requested, .rule = "An overflow sets sip.LCOFIP, even while sie.LCOFIE is clear",
	   .ground = GROUND_MANUAL, .covers = "kind:F1", .after = "lcofi.enable,of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		request(tc, s);
		expect_equal(tc, "interrupts taken with LCOFIE clear", tc->interrupts->taken, 0);
	}
}

LCOFI_TEST(latched, .rule = "sip.LCOFIP stays set when the counter is stopped, started and freed",
	   .ground = GROUND_MANUAL, .covers = "kind:F8", .after = "lcofi.requested")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		request(tc, s);
		subject_stop(tc, s);
		subject_start(tc, s, wrap_after(tc, s, subject_mark(tc, s, 1)));
		sbi_release(tc->pmu, s->n);
		expect_bits(tc, "sip.LCOFIP, which was never cleared",
			    pmu_read(tc->pmu, CSR(SIP)) & LCOFI, LCOFI);
	}
}

LCOFI_TEST(cleared, .rule = "Once cleared, sip.LCOFIP stays clear although OF is still set",
	   .ground = GROUND_MANUAL, .covers = "kind:F6", .after = "lcofi.requested")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		request(tc, s);
		pmu_write(tc->pmu, CSR_CLEAR(SIP), LCOFI);
		wait_out_skid(tc);
		subject_stop(tc, s);
		expect_bits(tc, "sip.LCOFIP after more work and a stop",
			    pmu_read(tc->pmu, CSR(SIP)) & LCOFI, 0);
	}
}

static unsigned int clear_request(void *context, const struct frame *frame, enum irq irq)
{
	struct test_case *tc = context;

	(void)frame;
	(void)irq;
	pmu_write(tc->pmu, CSR_CLEAR(SIP), LCOFI);
	return 1;
}

LCOFI_TEST(taken, .rule = "A pending request interrupts once when sie.LCOFIE is set",
	   .ground = GROUND_MANUAL, .covers = "kind:F1 kind:F2", .needs = CAN_INTERRUPT,
	   .after = "lcofi.requested,lcofi.cleared")
{
	struct subject s = wrap_subjects(tc).item[0];

	subject_begin(tc, &s);
	override_irq_handler(tc, clear_request, tc);
	request(tc, &s);
	pmu_write(tc->pmu, CSR_SET(SIE), LCOFI);
	wait_for_count(tc, &tc->interrupts->served, 1);
	wait_out_skid(tc);
	expect_equal(tc, "interrupts taken", tc->interrupts->taken, 1);
}
