/* Smcdeleg and Ssccfg: S-mode programs delegated counters itself, through siselect and sireg. */
#include "tests/support/riscv/wrap.h"

#define SSCCFG_TEST(id, ...)                                 \
	RISCV_TEST(delegation, id, .topic = TOPIC_REGISTERS, \
		   .manual = IN_ISA("Smcdeleg and Ssccfg, counter delegation"), __VA_ARGS__)
#define DELEGATION_TEST(id, ...) SSCCFG_TEST(id, .feature = "delegation", __VA_ARGS__)

#define INHIBIT_CSR (SCOUNTINHIBIT & CSR_NUMBER)
#define SIREG3	    CSR(0x153)
#define SIREG4	    CSR(0x155)
#define SIREG5	    CSR(0x156)
#define SIREG6	    CSR(0x157)
#define CALLS	    50

static uint64_t bit_of(const struct test_case *tc, const struct subject *s)
{
	return BIT(riscv_of(tc->pmu)->counter[s->n].number);
}

static void select_counter(struct test_case *tc, unsigned int number)
{
	pmu_write(tc->pmu, SISELECT, SELECT_COUNTER(number));
}

/* The firmware chooses the event's code, which is the platform's own. */
static void take_over(struct test_case *tc, const struct subject *s, uint64_t flags)
{
	subject_configure(tc, s, flags);
	select_counter(tc, lowest_bit(bit_of(tc, s)));
	if (!pmu_can_read(tc->pmu, SIREG))
		case_skip(tc, "the firmware does not delegate counter %u", s->n);
}

static void set_running(struct test_case *tc, const struct subject *s, bool running)
{
	pmu_write(tc->pmu, running ? CSR_CLEAR(INHIBIT_CSR) : CSR_SET(INHIBIT_CSR), bit_of(tc, s));
}

static bool has_extension(const struct test_case *tc, uint64_t extension)
{
	return riscv_of(tc->pmu)->extensions & extension;
}

/* Those whose sireg2 has filter bits. */
static struct subjects filtering_subjects(struct test_case *tc)
{
	unsigned int kinds = (has_extension(tc, HART_HAS_SSCOFPMF) ? KIND_PROGRAMMABLE : 0) |
			     (has_extension(tc, HART_HAS_SMCNTRPMF) ? KIND_FIXED : 0);

	if (!kinds)
		case_skip(tc, "needs Sscofpmf or Smcntrpmf");
	return subjects_need(tc, kinds);
}

static void expect_illegal(struct test_case *tc, const char *name, reg_t reg)
{
	uint64_t value;

	case_detail(tc, "%s, with siselect %#lx", name, pmu_read(tc->pmu, SISELECT));
	expect_trap(tc, "the result of the read", pmu_try_read(tc->pmu, reg, &value),
		    reg & REG_LEVEL ? TRAP_PROTECTION : TRAP_UNDEFINED);
}

DELEGATION_TEST(count, .rule = "sireg reads and writes the selected counter",
		.ground = GROUND_MANUAL, .covers = "kind:B3")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE)) {
		uint64_t value = subject_mark(tc, s, 1) + 1 + s->n;

		take_over(tc, s, 0);
		pmu_write(tc->pmu, SIREG, value);
		expect_bits(tc, "the stopped counter, after a write to sireg", subject_read(tc, s),
			    value);
		subject_start(tc, s, subject_mark(tc, s, 2));
		subject_expect_mark(tc, s, "sireg, after a start with a value",
				    pmu_read(tc->pmu, SIREG), 2);
	}
}

DELEGATION_TEST(inhibit, .rule = "A counter runs just while its bit of scountinhibit is clear",
		.ground = GROUND_MANUAL, .covers = "kind:C1", .after = "delegation.count")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_HARDWARE)) {
		uint64_t count;

		take_over(tc, s, 0);
		expect_bits(tc, "the bit of a counter that the firmware has stopped",
			    pmu_read(tc->pmu, SCOUNTINHIBIT) & bit_of(tc, s), bit_of(tc, s));
		pmu_write(tc->pmu, SIREG, 0);
		set_running(tc, s, true);
		subject_work(tc, s);
		set_running(tc, s, false);
		count = pmu_read(tc->pmu, SIREG);
		expect_at_least(tc, "events counted with the bit clear", count, 1);
		subject_work(tc, s);
		expect_equal(tc, "the count after work with the bit set", pmu_read(tc->pmu, SIREG),
			     count);
	}
}

DELEGATION_TEST(
	inhibit_bits,
	.rule = "Bits of scountinhibit for time, and for counters that are not delegated, are 0",
	.ground = GROUND_MANUAL, .covers = "kind:B9")
{
	uint64_t delegated = 0, before = pmu_read(tc->pmu, SCOUNTINHIBIT), after;

	for_each_bit(number, BITS(HPM_COUNTERS - 1, 0) & ~BIT(TIME)) {
		select_counter(tc, number);
		delegated = with_bit(delegated, number, pmu_can_read(tc->pmu, SIREG));
	}
	pmu_write(tc->pmu, SCOUNTINHIBIT, UINT64_MAX);
	after = pmu_read(tc->pmu, SCOUNTINHIBIT);
	pmu_write(tc->pmu, SCOUNTINHIBIT, before);
	expect_bits(tc, "those bits, after a write of all ones", after & ~delegated, 0);
}

DELEGATION_TEST(
	illegal,
	.rule = "sireg3 to sireg6 are illegal for a counter, and so is every sireg for time",
	.ground = GROUND_MANUAL, .covers = "kind:B7")
{
	for_each_bit(number, BIT(CYCLE) | BIT(FIRST_PROGRAMMABLE)) {
		select_counter(tc, number);
		expect_illegal(tc, "sireg3", SIREG3);
		expect_illegal(tc, "sireg4", SIREG4);
		expect_illegal(tc, "sireg5", SIREG5);
		expect_illegal(tc, "sireg6", SIREG6);
	}
	select_counter(tc, TIME);
	expect_illegal(tc, "sireg", SIREG);
	expect_illegal(tc, "sireg2", SIREG2);
	if (has_extension(tc, HART_HAS_SMCNTRPMF))
		return;
	select_counter(tc, CYCLE);
	expect_illegal(tc, "sireg2 without Smcntrpmf", SIREG2);
}

DELEGATION_TEST(user_mode, .rule = "U-mode cannot reach scountinhibit or sireg",
		.ground = GROUND_MANUAL, .covers = "kind:H3")
{
	pmu_write(tc->pmu, SCOUNTEREN, BITS(HPM_COUNTERS - 1, 0));
	select_counter(tc, CYCLE);
	expect_illegal(tc, "scountinhibit from U-mode", AT_LEVEL(LEVEL_USER, SCOUNTINHIBIT));
	expect_illegal(tc, "sireg from U-mode", AT_LEVEL(LEVEL_USER, SIREG));
}

SSCCFG_TEST(switched_off, .rule = "Where scountinhibit is illegal, so is a counter's sireg",
	    .ground = GROUND_MANUAL, .covers = "kind:H3", .feature = "ssccfg")
{
	if (pmu_feature(tc->pmu, "delegation"))
		case_skip(tc, "the firmware has switched delegation on");
	if (pmu_try_write(tc->pmu, SISELECT, SELECT_COUNTER(CYCLE)) != TRAP_NONE)
		case_skip(tc, "siselect is closed to S-mode");
	expect_illegal(tc, "sireg", SIREG);
}

DELEGATION_TEST(set_and_clear,
		.rule = "CSRRS and CSRRC change single bits through sireg and sireg2",
		.ground = GROUND_MANUAL, .covers = "kind:B9", .after = "delegation.count")
{
	for_each_subject(s, tc, filtering_subjects(tc)) {
		take_over(tc, s, CONFIG_UINH);
		pmu_write(tc->pmu, SIREG, BIT(4));
		expect_trap(tc, "the result of CSRRS on sireg",
			    pmu_try_write(tc->pmu, CSR_SET(SIREG & CSR_NUMBER), BIT(5)), TRAP_NONE);
		expect_bits(tc, "the count", pmu_read(tc->pmu, SIREG), BITS(5, 4));

		uint64_t event = pmu_read(tc->pmu, SIREG2);

		expect_trap(tc, "the result of CSRRC on sireg2",
			    pmu_try_write(tc->pmu, CSR_CLEAR(SIREG2 & CSR_NUMBER), HPMEVENT_UINH),
			    TRAP_NONE);
		expect_bits(tc, "sireg2", pmu_read(tc->pmu, SIREG2), event & ~HPMEVENT_UINH);
	}
}

DELEGATION_TEST(filter_bits, .rule = "sireg2 reads and writes SINH and UINH, and MINH reads as 0",
		.ground = GROUND_MANUAL, .covers = "kind:B1")
{
	const uint64_t filters = HPMEVENT_MINH | HPMEVENT_SINH | HPMEVENT_UINH;

	for_each_subject(s, tc, filtering_subjects(tc)) {
		take_over(tc, s, CONFIG_MINH);
		for_each_bit(bit, filters) {
			pmu_modify(tc->pmu, SIREG2, filters, BIT(bit));
			expect_bits(tc, "MINH, SINH and UINH, after a write of one of them",
				    pmu_read(tc->pmu, SIREG2) & filters, BIT(bit) & ~HPMEVENT_MINH);
		}
	}
}

DELEGATION_TEST(fixed_has_no_flag, .rule = "Bit 63 of cyclecfg and instretcfg is read-only 0",
		.ground = GROUND_MANUAL, .covers = "kind:B5")
{
	if (!has_extension(tc, HART_HAS_SMCNTRPMF))
		case_skip(tc, "the firmware's tables list no Smcntrpmf");
	for_each_subject(s, tc, subjects_need(tc, KIND_FIXED)) {
		uint64_t seen;

		take_over(tc, s, 0);
		pmu_write(tc->pmu, SIREG2, HPMEVENT_OF);
		seen = pmu_read(tc->pmu, SIREG2);
		pmu_write(tc->pmu, SIREG2, 0);
		expect_bits(tc, "bit 63 after it was set", seen & HPMEVENT_OF, 0);
	}
}

static uint64_t count_calls(struct test_case *tc, const struct subject *s)
{
	pmu_write(tc->pmu, SIREG, 0);
	set_running(tc, s, true);
	for (unsigned int i = 0; i < CALLS; i++)
		pmu_read(tc->pmu, SBI_NUM_COUNTERS);
	set_running(tc, s, false);
	return pmu_read(tc->pmu, SIREG);
}

DELEGATION_TEST(keeps_minh, .rule = "Neither a read nor a write of sireg2 clears MINH",
		.ground = GROUND_MANUAL, .covers = "kind:H1", .after = "delegation.inhibit")
{
	for_each_subject(s, tc, filtering_subjects(tc)) {
		if (s->event == SBI_CYCLES)
			continue;
		take_over(tc, s, CONFIG_MINH | CONFIG_SINH);
		if (count_calls(tc, s) > CALLS / 2)
			case_skip(tc, "the firmware does not leave its own work out");
		pmu_write(tc->pmu, SIREG2, pmu_read(tc->pmu, SIREG2));
		expect_at_most(tc, "events counted in 50 SBI calls, after sireg2 was written back",
			       count_calls(tc, s), CALLS / 2);
	}
}

/* Counts a loop before the change and one after it, of which only the first may show. */
static void expect_silenced(struct test_case *tc, const struct subject *s, uint64_t mask,
			    uint64_t bits)
{
	uint64_t mark = subject_mark(tc, s, 1), before;

	take_over(tc, s, 0);
	subject_start(tc, s, mark);
	subject_work(tc, s);
	before = subject_read(tc, s);
	pmu_modify(tc->pmu, SIREG2, mask, bits);
	do_job(tc, KERNEL_JOB(LONG_LOOPS));
	expect_between(tc, "the count after the change and a long loop", subject_read(tc, s),
		       before, before + LONG_LOOPS / 2);
}

DELEGATION_TEST(new_filter,
		.rule = "Setting SINH on a running counter keeps its count, and acts at once",
		.ground = GROUND_MANUAL, .covers = "kind:C5",
		.after = "delegation.filter_bits,filter.fixed,filter.modes")
{
	for_each_subject(s, tc, filtering_subjects(tc))
		expect_silenced(tc, s, HPMEVENT_SINH, HPMEVENT_SINH);
}

DELEGATION_TEST(no_event,
		.rule = "A running counter whose event becomes 0 keeps its count, and stays still",
		.ground = GROUND_MANUAL, .covers = "kind:C5",
		.after = "delegation.new_event,delegation.count")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_PROGRAMMABLE))
		expect_silenced(tc, s, UINT64_MAX, 0);
}

DELEGATION_TEST(new_event,
		.rule = "A counter whose event is changed through sireg2 drops the old one",
		.ground = GROUND_MANUAL, .covers = "kind:C5", .after = "delegation.count")
{
	for_each_subject(s, tc, subjects_need(tc, KIND_PROGRAMMABLE)) {
		take_over(tc, s, 0);
		/* The other bits stay, so that the register is not 0 as a whole. */
		pmu_modify(tc->pmu, SIREG2, HPMEVENT_CODE, 0);
		pmu_write(tc->pmu, SIREG, 0);
		set_running(tc, s, true);
		subject_work(tc, s);
		expect_equal(tc, "events counted after the event's code became 0",
			     subject_read(tc, s), 0);
	}
}

static void arm(struct test_case *tc, const struct subject *s, uint64_t flag, uint64_t value)
{
	pmu_modify(tc->pmu, SIREG2, HPMEVENT_OF, flag);
	pmu_write(tc->pmu, SIREG, value);
	set_running(tc, s, true);
}

DELEGATION_TEST(flag, .rule = "OF can be written through sireg2, and scountovf shows it",
		.ground = GROUND_MANUAL, .covers = "kind:B3")
{
	for_each_subject(s, tc, wrap_flagged_subjects(tc)) {
		take_over(tc, s, 0);
		for (unsigned int step = 0; step < 3; step++) {
			pmu_modify(tc->pmu, SIREG2, HPMEVENT_OF, step % 2 ? HPMEVENT_OF : 0);
			expect_bits(tc, "the counter's bit of scountovf, after a write of OF",
				    pmu_read(tc->pmu, SCOUNTOVF) & bit_of(tc, s),
				    step % 2 ? bit_of(tc, s) : 0);
		}
	}
}

DELEGATION_TEST(overflow, .rule = "A counter that S-mode re-arms while it runs overflows each time",
		.ground = GROUND_MANUAL, .covers = "kind:E1",
		.after = "delegation.flag,of.set,of.runs_on")
{
	for_each_subject(s, tc, wrap_flagged_subjects(tc)) {
		take_over(tc, s, 0);
		for (unsigned int round = 0; round < 2; round++) {
			arm(tc, s, 0, wrap_after(tc, s, NEAR));
			wrap_work_past(tc, NEAR, LEVEL_KERNEL);
			expect_bits(tc, "OF in sireg2 after the wrap",
				    pmu_read(tc->pmu, SIREG2) & HPMEVENT_OF, HPMEVENT_OF);
		}
	}
}

DELEGATION_TEST(flag_masks, .rule = "A wrap with OF already set requests no interrupt",
		.ground = GROUND_MANUAL, .covers = "kind:F3", .after = "delegation.flag")
{
	for_each_subject(s, tc, wrap_flagged_subjects(tc)) {
		take_over(tc, s, 0);
		arm(tc, s, HPMEVENT_OF, wrap_after(tc, s, NEAR));
		wrap_work_past(tc, NEAR, LEVEL_KERNEL);
		wait_out_skid(tc);
		expect_bits(tc, "sip.LCOFIP after the wrap", pmu_read(tc->pmu, CSR(SIP)) & LCOFI,
			    0);
	}
}

DELEGATION_TEST(write_is_silent, .rule = "No write to a counter causes an overflow",
		.ground = GROUND_MANUAL, .covers = "kind:E2",
		.after = "delegation.flag,period.freed")
{
	for_each_subject(s, tc, wrap_flagged_subjects(tc)) {
		take_over(tc, s, 0);
		pmu_modify(tc->pmu, SIREG2, HPMEVENT_OF, 0);
		pmu_write(tc->pmu, SIREG, subject_mask(tc, s));
		arm(tc, s, 0, 0);
		pmu_write(tc->pmu, SIREG, wrap_after(tc, s, subject_mark(tc, s, 1)));
		pmu_write(tc->pmu, SIREG, 0);
		subject_work(tc, s);
		wrap_expect_none(tc, s);
	}
}
