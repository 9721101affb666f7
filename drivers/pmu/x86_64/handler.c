/* The overflow handler of the x86 core PMUs. */
#include "drivers/pmu/dispatch.h"
#include "drivers/pmu/x86_64/counters.h"

#define PASS_LIMIT 100

static void serve(struct pmu *pmu, uint64_t counters, const struct frame *frame)
{
	const struct sample sample = { .frame = frame, .pc = frame->pc };

	for_each_bit(n, counters)
		if (!pmu_overflow(pmu, n, &sample))
			x86_silence(pmu, n);
}

static void unmask(struct pmu *pmu)
{
	if (x86_of(pmu)->unmask_lvt)
		pmu_set(pmu, APIC_LVTPC, x86_of(pmu)->lvt);
}

static void recover_from_stuck_status(struct pmu *pmu)
{
	dispatch_warn(pmu, "the overflow handler's loop is stuck");
	x86_of(pmu)->times_stuck++;
	x86_reset(pmu);
}

static unsigned int serve_by_status(struct pmu *pmu, const struct frame *frame)
{
	struct x86_pmu *x86 = x86_of(pmu);
	uint64_t found = pmu_get(pmu, x86->control), status;
	unsigned int served = 0;

	pmu_set(pmu, x86->control, found & ~pmu->usable);
	x86->resume = found;
	x86->paused = true;
	for (unsigned int pass = 1;
	     (status = pmu_get(pmu, x86->status) & (pmu->usable | x86->status_extras)); pass++) {
		/* Before serving, so that an overflow after the read is never erased. */
		pmu_set(pmu, x86->acknowledge, status);
		if (pass > PASS_LIMIT) {
			recover_from_stuck_status(pmu);
			break;
		}
		x86->passes++;
		served += count_bits(status & pmu->usable);
		serve(pmu, status & pmu->usable, frame);
	}
	x86->paused = false;
	/* After the reloads (Haswell sends stray NMIs otherwise), and before anything can wrap. */
	unmask(pmu);
	pmu_set(pmu, x86->control, x86->resume);
	return served;
}

static unsigned int serve_by_sign(struct pmu *pmu, const struct frame *frame)
{
	struct x86_pmu *x86 = x86_of(pmu);
	uint64_t due, running = 0;

	/* First: the other counters run on, and a masked entry would drop their interrupts. */
	unmask(pmu);
	due = x86_overflowed(pmu);
	x86->armed &= ~due;
	for_each_bit(n, due)
		if (knob_is_on(pmu, x86_knob(pmu, n, CONTROL_OWN_ENABLE)))
			running |= BIT(n);
	x86_stop(pmu, running);
	for_each_bit(n, due)
		if (!pmu_overflow(pmu, n, &(struct sample){ .frame = frame, .pc = frame->pc }))
			running &= ~BIT(n);
	/* Only those found running: the write that stops a counter can itself wrap it. */
	x86_start(pmu, running);
	return count_bits(due);
}

unsigned int x86_interrupt(struct pmu *pmu, const struct frame *frame)
{
	return x86_of(pmu)->status ? serve_by_status(pmu, frame) : serve_by_sign(pmu, frame);
}
