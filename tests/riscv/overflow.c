/* The overflow flag, OF, as scountovf shows it. */
#include "tests/support/riscv/wrap.h"

#define OF_TEST(id, ...) RISCV_TEST(of, id, .topic = TOPIC_OVERFLOW, __VA_ARGS__)

#define ROUNDS 4

OF_TEST(set, .rule = "A wrap sets the counter's OF bit", .ground = GROUND_MANUAL,
	.covers = "kind:E1", .after = "lcofi.enable,counters.alive,start.value")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		subject_configure(tc, s, 0);
		wrap_now(tc, s);
		wrap_expect_overflow(tc, s);
	}
}

OF_TEST(shown, .rule = "A guest sees its counters' overflows in scountovf", .ground = GROUND_NONE,
	.after = "of.set")
{
	if (!tc->pmu->in_guest)
		case_skip(tc, "only a hypervisor can hide them");
	for_each_subject(s, tc, wrap_subjects(tc)) {
		uint64_t flag = BIT(riscv_of(tc->pmu)->counter[s->n].number);

		subject_configure(tc, s, 0);
		wrap_now(tc, s);
		wrap_expect_overflow(tc, s);
		expect_bits(tc, "the counter's bit of scountovf",
			    pmu_read(tc->pmu, SCOUNTOVF) & flag, flag);
	}
}

OF_TEST(own_bit,
	.rule = "Each programmable counter's wrap sets its own bit of scountovf, and no other",
	.ground = GROUND_MANUAL, .covers = "kind:E1", .after = "of.set")
{
	const struct riscv *hart = riscv_of(tc->pmu);

	wrap_flagged_subjects(tc);
	for_each_bit(n, hart->programmable) {
		struct subject s = subject_on(tc, n);
		uint64_t flag = BIT(hart->counter[n].number), before;

		if (!s.event)
			continue;
		subject_begin(tc, &s);
		subject_configure(tc, &s, 0);
		before = pmu_read(tc->pmu, SCOUNTOVF);
		wrap_now(tc, &s);
		expect_bits(tc, "scountovf after the wrap", pmu_read(tc->pmu, SCOUNTOVF),
			    before | flag);
	}
}

static void expect_quiet_from(struct test_case *tc, const struct subject *s, uint64_t value)
{
	riscv_reset(tc->pmu);
	case_detail(tc, "counter %u with event %#lx, started at %#lx", s->n, s->event, value);
	subject_launch(tc, s, 0, value);
	wrap_work_past(tc, NEAR, LEVEL_KERNEL);
	wrap_expect_none(tc, s);
}

OF_TEST(not_from_zero, .rule = "A counter that is started at or near 0 does not overflow",
	.ground = GROUND_MANUAL, .covers = "kind:E2", .after = "lcofi.enable")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		expect_quiet_from(tc, s, 0);
		expect_quiet_from(tc, s, 1);
	}
}

OF_TEST(not_midway,
	.rule = "A carry into bit 32 or into the highest bit is no overflow, nor is a start there",
	.ground = GROUND_MANUAL, .covers = "kind:E2", .after = "of.not_from_zero")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		uint64_t top = subject_mask(tc, s) / 2 + 1;

		expect_quiet_from(tc, s, top - NEAR);
		expect_quiet_from(tc, s, top);
		expect_quiet_from(tc, s, top + top / 2);
		if (top > BIT(32))
			expect_quiet_from(tc, s, BIT(32) - NEAR);
	}
}

OF_TEST(runs_on, .rule = "After its wrap, a counter goes on from 0", .ground = GROUND_MANUAL,
	.covers = "kind:E5", .after = "of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		subject_configure(tc, s, 0);
		wrap_now(tc, s);
		wrap_expect_overflow(tc, s);
		do_job(tc, KERNEL_JOB(LONG_LOOPS));
		expect_between(tc, "the count after the wrap and a long loop", subject_read(tc, s),
			       LONG_LOOPS, subject_mark(tc, s, 1));
	}
}

OF_TEST(sticky, .rule = "OF stays set through more counting, the clearing of LCOFIP, and a stop",
	.ground = GROUND_MANUAL, .covers = "kind:E3", .after = "of.set")
{
	for_each_subject(s, tc, wrap_flagged_subjects(tc)) {
		subject_configure(tc, s, 0);
		wrap_now(tc, s);
		wrap_expect_overflow(tc, s);
		pmu_write(tc->pmu, CSR_CLEAR(SIP), LCOFI);
		subject_work(tc, s);
		subject_describe(tc, s, "after LCOFIP was cleared");
		wrap_expect_overflow(tc, s);
		subject_stop(tc, s);
		subject_describe(tc, s, "after the stop");
		wrap_expect_overflow(tc, s);
	}
}

static void acknowledge(struct test_case *tc, const struct subject *s)
{
	subject_stop(tc, s);
	wait_out_skid(tc);
	pmu_write(tc->pmu, CSR_CLEAR(SIP), LCOFI);
}

/* The SBI has no other way to clear OF, so without this a counter gives only one sample. */
OF_TEST(restart, .rule = "A start with a value clears OF, and the next wrap sets it again",
	.ground = GROUND_GROSS, .covers = "kind:F1", .after = "of.set")
{
	for_each_subject(s, tc, wrap_subjects(tc)) {
		subject_configure(tc, s, 0);
		for (unsigned int round = 1; round <= ROUNDS; round++) {
			uint64_t from = wrap_after(tc, s, subject_mark(tc, s, 1));

			case_detail(tc, "counter %u with event %#lx, in period %u", s->n, s->event,
				    round);
			wrap_now(tc, s);
			wrap_expect_overflow(tc, s);
			acknowledge(tc, s);
			if (round < ROUNDS)
				continue;
			subject_start(tc, s, from);
			wrap_expect_none(tc, s);
		}
	}
}

OF_TEST(restart_while_pending, .rule = "A start clears OF even while LCOFIP is set",
	.ground = GROUND_NONE, .after = "of.restart")
{
	for_each_subject(s, tc, wrap_flagged_subjects(tc)) {
		subject_configure(tc, s, 0);
		wrap_now(tc, s);
		subject_stop(tc, s);
		subject_start(tc, s, wrap_after(tc, s, subject_mark(tc, s, 1)));
		subject_describe(tc, s, "started again far from its wrap, with LCOFIP left set");
		wrap_expect_none(tc, s);
	}
}

OF_TEST(refused_start,
	.rule = "A start that gives ALREADY_STARTED does not set a running counter's OF",
	.ground = GROUND_GROSS, .covers = "kind:E2", .after = "start.twice,of.not_midway")
{
	for_each_subject(s, tc, wrap_flagged_subjects(tc)) {
		subject_launch(tc, s, 0, wrap_after(tc, s, subject_mark(tc, s, 1)));
		sbi_try(tc->pmu, SBI_START, s->n, 1, 0, 0);
		subject_describe(tc, s, "after a second start");
		wrap_expect_none(tc, s);
	}
}

OF_TEST(other_counter, .rule = "One counter's wrap does not set the OF of another that runs",
	.ground = GROUND_MANUAL, .covers = "kind:E2", .after = "of.set")
{
	struct subjects pair = wrap_flagged_subjects(tc);

	if (pair.count < 2)
		case_skip(tc, "needs two counters that overflow, with different events");
	for_each_subject(s, tc, pair) {
		const struct subject *other = &pair.item[s->n == pair.item[0].n];

		subject_launch(tc, other, 0, wrap_after(tc, other, subject_mark(tc, other, 1)));
		subject_configure(tc, s, 0);
		wrap_now(tc, s);
		subject_describe(tc, other, "far from its wrap while another counter wrapped");
		wrap_expect_none(tc, other);
	}
}

OF_TEST(both_counters, .rule = "A counter overflows although another did so shortly before",
	.ground = GROUND_MANUAL, .covers = "kind:E1", .after = "of.set")
{
	struct subjects pair = wrap_flagged_subjects(tc);

	if (pair.count < 2)
		case_skip(tc, "needs two counters that overflow, with different events");
	for_each_subject(s, tc, pair) {
		const struct subject *later = &pair.item[s->n == pair.item[0].n];

		subject_configure(tc, s, 0);
		subject_launch(tc, later, 0, wrap_after(tc, later, FAR));
		wrap_now(tc, s);
		wrap_work_past(tc, FAR, LEVEL_KERNEL);
		subject_describe(tc, later, "which wrapped after another");
		wrap_expect_overflow(tc, later);
	}
}

OF_TEST(filtered,
	.rule = "Work in an excluded mode neither brings a counter's overflow nor loses it",
	.ground = GROUND_MANUAL, .covers = "kind:E2 kind:H1",
	.after = "sample.interrupt,of.set,filter.modes,filter.fixed")
{
	wrap_need_sscofpmf(tc);
	subjects_need_filters(tc);
	for_each_subject(s, tc, wrap_subjects(tc)) {
		subject_launch(tc, s, CONFIG_MINH | CONFIG_SINH, wrap_after(tc, s, NEAR));
		wrap_work_past(tc, 4 * NEAR, LEVEL_KERNEL);
		subject_describe(tc, s, "for U-mode only, after work in S-mode");
		wrap_expect_none(tc, s);
		wrap_work_past(tc, NEAR, LEVEL_USER);
		subject_describe(tc, s, "for U-mode only, after work in S-mode and then in U-mode");
		wrap_expect_overflow(tc, s);
	}
}

OF_TEST(fixed_counters,
	.rule = "cycle and instret have no OF, and their wrap requests no interrupt",
	.ground = GROUND_MANUAL, .covers = "kind:E2", .manual = IN_ISA("Sscofpmf and Smcntrpmf"))
{
	wrap_need_sscofpmf(tc);
	for_each_subject(s, tc, subjects_need(tc, KIND_FIXED)) {
		const char *what = "sip.LCOFIP after the wrap";

		subject_configure(tc, s, 0);
		wrap_now(tc, s);
		wait_out_skid(tc);
		/* A hypervisor may put a programmable counter behind them. */
		if (tc->pmu->in_guest)
			prefer_bits(tc, what, pmu_read(tc->pmu, CSR(SIP)) & LCOFI, 0);
		else
			expect_bits(tc, what, pmu_read(tc->pmu, CSR(SIP)) & LCOFI, 0);
	}
}
