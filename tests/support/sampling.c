#include "tests/support/sampling.h"

#include "arch/timer.h"

#define FIRST_WAIT   16	     /* loops */
#define LONGEST_WAIT 1000000 /* loops; KVM can hold an Arm interrupt until the host's next tick */

void open_event(struct run *run, struct event *event, unsigned int levels)
{
	if (!event_open(event, run->pmu, run->counter,
			(struct event_spec){ run->event, .levels = levels }))
		skip(run, "the counter cannot sample %s at those levels", event_names[run->event]);
}

void listen_with(struct run *run, struct listener *listener)
{
	run->pmu->counter[run->counter].listener = listener;
}

void arm_once(struct run *run, unsigned int levels, uint64_t period)
{
	struct pmu *pmu = run->pmu;
	const struct event_spec spec = { run->event, .levels = levels, .interrupt = true };

	listen_with(run, NULL);
	if (!pmu->driver->select(pmu, run->counter, &spec))
		skip(run, "the counter cannot sample %s at those levels", event_names[run->event]);
	arm_counter(run, period);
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

bool wait_for(struct run *run, const volatile uint64_t *count, uint64_t wanted)
{
	struct goal goal = { count, wanted };
	uint64_t waited = 0;

	for (uint64_t loops = FIRST_WAIT; !reached(&goal) && waited < LONGEST_WAIT; loops *= 2) {
		do_job(run, KERNEL_JOB(loops));
		waited += loops;
	}
	/* In slices: an interrupt that fails to wake the CPU is another test's business. */
	for (unsigned int slice = 0; !reached(&goal) && slice < 20; slice++)
		run_sleep(run, 50 * MILLISECOND, reached, &goal);
	if (reached(&goal))
		run->pmu->longest_skid =
			MAX(run->pmu->longest_skid, waited * spin_loop.instructions);
	return reached(&goal);
}

void settle(struct run *run)
{
	do_job(run, KERNEL_JOB(skid_allowance(run) / spin_loop.instructions));
}

uint64_t unknown_interrupts(const struct run *run)
{
	return run->interrupts->tally[0].unknown + run->interrupts->tally[1].unknown;
}

void intercept(struct run *run,
	       unsigned int (*handler)(void *context, const struct frame *frame, enum irq irq),
	       void *context)
{
	run->interrupts->intercept = NULL;
	run->interrupts->context = context;
	run->interrupts->intercept = handler;
}

unsigned int only_claim(void *context, const struct frame *frame, enum irq irq)
{
	(void)context, (void)frame, (void)irq;
	return 1;
}

static bool catch_overflow(struct listener *listener, const struct sample *sample)
{
	struct catcher *catcher = container_of(listener, struct catcher, listener);
	struct pmu *pmu = catcher->pmu;

	catcher->counted = pmu->driver->read(pmu, catcher->counter);
	catcher->pc = sample->pc;
	catcher->user = sample->frame->user;
	pmu->driver->arm(pmu, catcher->counter, pmu->counter[catcher->counter].max_period);
	catcher->overflows++;
	return true;
}

void catcher_listen(struct run *run, struct catcher *catcher)
{
	catcher->listener.overflow = catch_overflow;
	catcher->pmu = run->pmu;
	catcher->counter = run->counter;
	listen_with(run, &catcher->listener);
}

void arm_caught(struct run *run, struct catcher *catcher, unsigned int levels, uint64_t period)
{
	arm_once(run, levels, period);
	catcher_listen(run, catcher);
}

void expect_caught(struct run *run, struct catcher *catcher, uint64_t overflows)
{
	wait_for(run, &catcher->overflows, overflows);
	expect_equal(run, "overflows that an interrupt delivered", catcher->overflows, overflows);
}

void expect_books_balance(struct run *run, uint64_t overflows)
{
	settle(run);
	expect_at_most(run, "interrupts, beside the overflows", run->interrupts->taken, overflows);
	expect_equal(run, "interrupts that no overflow explains", unknown_interrupts(run), 0);
}

void expect_event_balances(struct run *run, struct event *event)
{
	struct pmu *pmu = event->pmu;
	uint64_t overflows = event->overflows;

	if (pmu->driver->read(pmu, event->counter) > event->armed) {
		wait_for(run, &event->overflows, overflows + 1);
		expect_that(run, "the last overflow brings its interrupt",
			    event->overflows > overflows);
	}
	expect_equal(run, "interrupts that came before their period was over", event->early, 0);
}
