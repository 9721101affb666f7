#include "tests/support/sampling.h"

#include "arch/timer.h"

#define FIRST_WAIT 16 /* loops */
#define SLICE	   (25 * MILLISECOND)

void open_event_or_skip(struct test_case *tc, struct event *event, unsigned int levels)
{
	if (!event_open(event, tc->pmu, tc->counter,
			(struct event_spec){ tc->event, .levels = levels }))
		case_skip(tc, "the counter cannot interrupt on %s at the privilege levels needed",
			  event_names[tc->event]);
}

void set_counter_listener(struct test_case *tc, struct listener *listener)
{
	tc->pmu->counter[tc->counter].listener = listener;
}

void arm_with_interrupt(struct test_case *tc, unsigned int levels, uint64_t period)
{
	struct pmu *pmu = tc->pmu;
	const struct event_spec spec = { tc->event, .levels = levels, .interrupt = true };

	set_counter_listener(tc, NULL);
	if (!pmu->driver->select(pmu, tc->counter, &spec))
		case_skip(tc, "the counter cannot interrupt on %s at the privilege levels needed",
			  event_names[tc->event]);
	arm_counter(tc, period);
}

struct goal {
	const volatile uint64_t *count;
	uint64_t wanted;
};

static bool reached(void *context)
{
	const struct goal *goal = context;

	return *goal->count >= goal->wanted;
}

uint64_t loops_until_lost(const struct test_case *tc)
{
	uint64_t instructions = SKID_LIMIT * case_patience(tc) / SECOND;

	return MAX(instructions, 2 * edge_skid_allowance(tc)) / spin_loop.instructions;
}

bool wait_for_count(struct test_case *tc, const volatile uint64_t *count, uint64_t wanted)
{
	struct goal goal = { count, wanted };
	/* The waits double, so the last one ends short of the limit. */
	uint64_t waited = 0, longest = loops_until_lost(tc) / 2;

	if (!reached(&goal))
		case_wait_begins(tc);
	for (uint64_t loops = FIRST_WAIT; !reached(&goal) && waited < longest; loops *= 2) {
		do_job(tc, KERNEL_JOB(loops));
		waited += loops;
	}
	/* An interrupt that comes only in a sleep says nothing of how long to work for one. */
	if (reached(&goal))
		tc->pmu->longest_skid = MAX(tc->pmu->longest_skid, waited * spin_loop.instructions);
	/* Sleep in slices, in case the interrupt fails to wake the CPU. sample.wakes tests that. */
	for (uint64_t slept = 0; !reached(&goal) && slept < case_patience(tc); slept += SLICE)
		case_sleep(tc, SLICE, reached, &goal);
	case_wait_ended(tc, reached(&goal));
	return reached(&goal);
}

void wait_out_skid(struct test_case *tc)
{
	do_job(tc, KERNEL_JOB(edge_skid_allowance(tc) / spin_loop.instructions));
}

uint64_t interrupts_taken(const struct test_case *tc)
{
	return tc->interrupts->stats[0].claimed + tc->interrupts->stats[1].claimed +
	       unknown_interrupts(tc);
}

uint64_t unknown_interrupts(const struct test_case *tc)
{
	return tc->interrupts->stats[0].unknown + tc->interrupts->stats[1].unknown;
}

void override_irq_handler(struct test_case *tc,
			  unsigned int (*handler)(void *context, const struct frame *frame,
						  enum irq irq),
			  void *context)
{
	tc->interrupts->intercept = NULL;
	tc->interrupts->context = context;
	tc->interrupts->intercept = handler;
}

unsigned int claim_without_handling(void *context, const struct frame *frame, enum irq irq)
{
	(void)context, (void)frame, (void)irq;
	return 1;
}

static bool record_overflow(struct listener *base, const struct sample *sample)
{
	struct recording_listener *listener = container_of(base, struct recording_listener, base);
	struct pmu *pmu = listener->pmu;

	listener->counted = pmu->driver->read(pmu, listener->counter);
	listener->pc = sample->pc;
	listener->user = sample->frame->user;
	pmu->driver->arm(pmu, listener->counter, pmu->counter[listener->counter].max_period);
	listener->overflows++;
	return true;
}

void record_overflows(struct test_case *tc, struct recording_listener *listener)
{
	listener->base.overflow = record_overflow;
	listener->pmu = tc->pmu;
	listener->counter = tc->counter;
	set_counter_listener(tc, &listener->base);
}

void arm_and_record(struct test_case *tc, struct recording_listener *listener, unsigned int levels,
		    uint64_t period)
{
	arm_with_interrupt(tc, levels, period);
	record_overflows(tc, listener);
}

void expect_recorded_overflows(struct test_case *tc, struct recording_listener *listener,
			       uint64_t overflows)
{
	wait_for_count(tc, &listener->overflows, overflows);
	expect_equal(tc, "overflow interrupts delivered for this counter", listener->overflows,
		     overflows);
}

void expect_no_extra_interrupts(struct test_case *tc, uint64_t overflows)
{
	wait_out_skid(tc);
	expect_at_most(tc, "PMU interrupts taken, against the number of overflows",
		       interrupts_taken(tc), overflows);
	expect_equal(tc, "PMU interrupts that found no counter overflowed", unknown_interrupts(tc),
		     0);
}

void expect_overflows_on_time(struct test_case *tc, struct event *event)
{
	struct pmu *pmu = event->pmu;
	uint64_t overflows = event->overflows;

	if (pmu->driver->read(pmu, event->counter) > event->armed) {
		wait_for_count(tc, &event->overflows, overflows + 1);
		expect_that(tc, "the last overflow's interrupt arrives",
			    event->overflows > overflows);
	}
	expect_equal(tc, "interrupts that came before their period was over", event->early, 0);
}
