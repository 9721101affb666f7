/* The overflow handler of the x86 core PMUs. */
#include "drivers/pmu/irq.h"
#include "drivers/pmu/x86_64/counters.h"

#define PASS_LIMIT 100

static void serve(struct pmu *pmu, uint64_t counters, const struct frame *frame)
{
	const struct sample sample = { .frame = frame, .pc = frame->pc };

	for_each_bit(n, counters)
		if (!pmu_overflow(pmu, n, &sample))
			x86_throttle(pmu, n);
}

static void unmask(struct pmu *pmu)
{
	if (x86_of(pmu)->unmask_lvt)
		pmu_write(pmu, APIC_LVTPC, x86_of(pmu)->lvt);
}

static uint64_t read_status(struct pmu *pmu)
{
	return pmu_read(pmu, x86_of(pmu)->status) & (pmu->usable | x86_of(pmu)->status_extras);
}

/*
 * Intel's event lists, on CPU_CLK_UNHALTED.REF_TSC: after an overflow is served, the flag of that
 * counter may come back once more. It is then to be ignored, if the counter has not wrapped again.
 */
static uint64_t echoes_in(struct pmu *pmu, uint64_t status)
{
	struct x86_pmu *x86 = x86_of(pmu);
	uint64_t echoes = 0;

	for_each_bit(n, status & x86->may_echo) {
		if (pmu_read(pmu, x86->layout[n].count) & BIT(pmu->counter[n].width - 1)) {
			echoes |= BIT(n);
			pmu_irq_add_credit(pmu);
		}
	}
	x86->may_echo = (x86->may_echo | (status & pmu->sticky)) & ~echoes;
	return echoes;
}

/* Throttles the counters whose status bits stay set, or all of them if some other bit does. */
static void recover_from_stuck_status(struct pmu *pmu, uint64_t status)
{
	pmu_irq_warn(pmu, "the overflow handler's loop is stuck");
	x86_of(pmu)->times_stuck++;
	for_each_bit(n, status & pmu->usable ? status & pmu->usable : pmu->usable)
		x86_throttle(pmu, n);
	unmask(pmu);
}

/* Returns how many counters' bits it served, those of inactive counters too. */
static unsigned int serve_until_clear(struct pmu *pmu, const struct frame *frame)
{
	struct x86_pmu *x86 = x86_of(pmu);
	uint64_t status = read_status(pmu);
	unsigned int served = 0;

	/* A late interrupt masks LVTPC too. */
	if (!status && x86->unmask_lvt) {
		unmask(pmu);
		status = read_status(pmu);
	}
	for (unsigned int pass = 1; status; pass++) {
		/* Before serving, so that an overflow after the read is never erased. */
		pmu_write(pmu, x86->acknowledge, status);
		if (pass > PASS_LIMIT) {
			recover_from_stuck_status(pmu, status);
			break;
		}
		x86->passes++;
		x86->status_served |= status;
		status &= ~echoes_in(pmu, status);
		served += count_bits(status & pmu->usable);
		serve(pmu, status & pmu->usable & ~x86->throttled, frame);
		/*
		 * After the reloads, or Haswell sends stray NMIs. Before the next read, so that an
		 * overflow whose interrupt the mask has dropped shows in it.
		 */
		unmask(pmu);
		status = read_status(pmu);
	}
	return served;
}

static unsigned int serve_by_status(struct pmu *pmu, const struct frame *frame)
{
	struct x86_pmu *x86 = x86_of(pmu);
	uint64_t found = pmu_read(pmu, x86->control);
	unsigned int served;

	pmu_write(pmu, x86->control, found & ~pmu->usable);
	x86->resume = found;
	x86->paused = true;
	served = serve_until_clear(pmu, frame);
	x86->paused = false;
	/* Restore the value found on entry: the interrupted code may just have stopped counters. */
	pmu_write(pmu, x86->control, x86->resume);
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
		if (reg_field_is_on(pmu, x86_control_field(pmu, n, CONTROL_OWN_ENABLE)))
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
