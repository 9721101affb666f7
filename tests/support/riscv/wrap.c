#include "tests/support/riscv/wrap.h"

#include "arch/timer.h"

#define FIRST_WAIT   256 /* loops */
#define LONGEST_WAIT 20000000
#define SLICE	     (25 * MILLISECOND)

/* hcounteren may hide every counter from a guest. */
static bool flags_are_hidden(const struct test_case *tc)
{
	return tc->pmu->in_guest && !(tc->pmu->caps & CAN_FLAG);
}

void wrap_need_sscofpmf(struct test_case *tc)
{
	if (!(riscv_of(tc->pmu)->extensions & HART_HAS_SSCOFPMF))
		case_skip(tc, "%s", tc->pmu->why_not);
}

struct subjects wrap_subjects(struct test_case *tc)
{
	bool guest_samples = tc->pmu->in_guest && (tc->pmu->caps & CAN_INTERRUPT);

	wrap_need_sscofpmf(tc);
	return subjects_need(tc,
			     guest_samples && !(tc->pmu->present & riscv_of(tc->pmu)->programmable)
				     ? KIND_FIXED
				     : KIND_PROGRAMMABLE);
}

struct subjects wrap_flagged_subjects(struct test_case *tc)
{
	struct subjects list = wrap_subjects(tc);

	if (flags_are_hidden(tc))
		case_skip(tc, "the hypervisor does not show overflows in scountovf");
	return list;
}

uint64_t wrap_after(const struct test_case *tc, const struct subject *s, uint64_t events)
{
	return -events & subject_mask(tc, s);
}

/* Each iteration has a branch, and depends on the one before. */
void wrap_work_past(struct test_case *tc, uint64_t events, enum level level)
{
	do_job(tc, JOB(spin_loop, events + SHORT_LOOPS, level));
}

void wrap_now(struct test_case *tc, const struct subject *s)
{
	subject_start(tc, s, wrap_after(tc, s, NEAR));
	wrap_work_past(tc, NEAR, LEVEL_KERNEL);
}

uint64_t wrap_wait_for(struct test_case *tc, reg_t reg, uint64_t bits)
{
	uint64_t seen = pmu_read(tc->pmu, reg) & bits;

	for (uint64_t loops = FIRST_WAIT; !seen && loops < LONGEST_WAIT; loops *= 4) {
		do_job(tc, KERNEL_JOB(loops));
		seen = pmu_read(tc->pmu, reg) & bits;
	}
	/* Only the request may take its time. OF is set by the wrap itself. */
	if (reg == SCOUNTOVF)
		return seen;
	for (uint64_t slept = 0; !seen && slept < case_patience(tc); slept += SLICE) {
		case_sleep(tc, SLICE, NULL, NULL);
		seen = pmu_read(tc->pmu, reg) & bits;
	}
	case_wait_ended(tc, seen);
	return seen;
}

static uint64_t flag_of(const struct test_case *tc, const struct subject *s)
{
	return BIT(riscv_of(tc->pmu)->counter[s->n].number);
}

void wrap_expect_overflow(struct test_case *tc, const struct subject *s)
{
	uint64_t flag = flag_of(tc, s);

	if (flags_are_hidden(tc))
		expect_bits(tc, "sip.LCOFIP after the wrap", wrap_wait_for(tc, CSR(SIP), LCOFI),
			    LCOFI);
	else
		expect_bits(tc, "the counter's bit of scountovf after the wrap",
			    pmu_read(tc->pmu, SCOUNTOVF) & flag, flag);
}

void wrap_expect_none(struct test_case *tc, const struct subject *s)
{
	if (flags_are_hidden(tc))
		expect_bits(tc, "sip.LCOFIP without a wrap", pmu_read(tc->pmu, CSR(SIP)) & LCOFI,
			    0);
	else
		expect_bits(tc, "the counter's bit of scountovf without a wrap",
			    pmu_read(tc->pmu, SCOUNTOVF) & flag_of(tc, s), 0);
}

void wrap_need_unwrapped(struct test_case *tc, const struct subject *s, uint64_t from)
{
	if (subject_read(tc, s) < from)
		case_skip(tc, "counter %u wrapped before the test was ready for it", s->n);
}
