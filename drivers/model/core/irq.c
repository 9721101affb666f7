/* Turns a core's interrupts into real ones, at the right moment and in the right place. */
#include "drivers/model/core/irq.h"

#include "arch/cpu.h"

/* How often to poll for an interrupt before concluding that the controller has lost it. */
#define POLL_LIMIT 1000000

static struct model_irq *states[CPU_LIMIT];
static unsigned int epoch; /* increases between tests */

static void call_handler(struct model_irq *state, const struct frame *frame, enum irq irq,
			 irq_handler *handler)
{
	if (handler && state->stepper)
		state->stepper->handle(state->stepper, frame, irq, handler);
	else if (handler)
		handler(frame, irq);
}

static void send_maskable(struct model_core *core)
{
	struct model_irq *state = core->irq;
	unsigned int pending = state->pending;

	state->pending = 0;
	if (core->line_has_risen && !state->line_sent_by && !state->in_irq) {
		state->line_sent_by = core;
		pending |= BIT(IRQ_PMU);
	}
	state->awaited |= pending;
	for_each_bit(irq, pending)
		irq_send(core->cpu, (enum irq)irq);
}

/* Sends an NMI to this CPU and waits for it, inside `job` unless that is NULL. */
static void await_nmi(struct model_irq *state, const struct job *job)
{
	unsigned int before = state->nmis;

	irq_send(cpu_current(), IRQ_NMI);
	for (unsigned int tries = 0; state->nmis == before && tries < POLL_LIMIT; tries++) {
		if (job)
			job_enter(job, false);
		else
			cpu_relax();
	}
}

static void take_nmi(struct model_irq *state, const struct frame *frame, irq_handler *handler)
{
	const struct job *job = state->nmi_job;

	state->nmis++;
	if (job) {
		/*
		 * An NMI cannot be masked, except by another. So we send the real one from inside
		 * this one, and it arrives just after the interrupt return that enters the job.
		 */
		state->nmi_job = NULL;
		await_nmi(state, job);
		return;
	}
	/* We block nested NMIs ourselves: the IRET after each single step unblocks the CPU. */
	if (state->busy || state->in_nmi) {
		state->nmi_held = true;
		return;
	}
	state->in_nmi = true;
	call_handler(state, frame, IRQ_NMI, handler);
	state->in_nmi = false;
	if (state->nmi_held && !state->delivering) {
		state->nmi_held = false;
		irq_send(cpu_current(), IRQ_NMI);
	}
}

static void take_maskable(struct model_irq *state, const struct frame *frame, enum irq irq,
			  irq_handler *handler)
{
	struct model_core *level = irq == IRQ_PMU ? state->line_sent_by : NULL;

	state->awaited &= ~BIT(irq);
	if (level) {
		state->line_sent_by = NULL;
		if (!level->line_has_risen)
			return;
	}
	state->irqs++;
	state->in_irq = true;
	call_handler(state, frame, irq, handler);
	state->in_irq = false;
	if (level)
		send_maskable(level);
}

static void wrap_handler(const struct frame *frame, enum irq irq, irq_handler *handler)
{
	struct model_irq *state = states[cpu_current()];

	if (state && irq == IRQ_NMI)
		take_nmi(state, frame, handler);
	else if (state)
		take_maskable(state, frame, irq, handler);
	else if (handler)
		handler(frame, irq);
}

void model_set_active(bool active)
{
	epoch++;
	irq_set_wrapper(active ? wrap_handler : NULL);
}

struct model_irq *model_irq_create(struct model_core *core)
{
	if (!states[core->cpu])
		states[core->cpu] = model_alloc(core, sizeof(struct model_irq));
	model_set_active(true);
	return states[core->cpu];
}

void model_irq_recover(struct model_core *core)
{
	struct model_irq *state = core->irq;

	/* Interrupts that were already sent to the controller will still arrive. */
	*state = (struct model_irq){ .awaited = state->awaited,
				     .line_sent_by = state->line_sent_by };
}

static void set_busy(struct model_irq *state, bool busy)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	state->busy = busy;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void find_core(struct model_access *access)
{
	access->core = access->family->core[cpu_current()];
}

static void deliver_nmi(struct model_irq *state, const struct job *job)
{
	state->nmi_held = false;
	state->delivering = true;
	state->nmi_job = job;
	await_nmi(state, NULL);
	state->delivering = false;
}

/* Unmasks interrupts once, and then again until those that the model sent have arrived. */
static void let_maskable_in(struct model_access *access, const struct job *job)
{
	for (unsigned int tries = 0; tries < POLL_LIMIT; tries++) {
		if (job && access->core->irq->awaited) {
			job_enter(job, true);
		} else {
			irq_restore(true);
			irq_mask();
		}
		find_core(access);
		if (!access->core->irq->awaited)
			return;
	}
	access->core->irq->awaited = 0;
}

static void deliver(struct model_access *access, const struct job *job)
{
	do {
		struct model_irq *state = access->core->irq;

		if (state->nmi_held && !state->in_nmi)
			deliver_nmi(state, job);
		send_maskable(access->core);
		if (access->unmasked)
			let_maskable_in(access, job);
	} while (model_has_interrupt(access->core));
}

void model_take_interrupts(struct model_access *access, const struct job *job)
{
	set_busy(access->core->irq, false);
	deliver(access, job);
	set_busy(access->core->irq, true);
}

/* A core's time stands still between tests, so run the timers that the last test left. */
static void expire_timers(struct model_core *core)
{
	core->epoch = epoch;
	for (unsigned int left = core->timers; left && core->timers; left--)
		model_fire_timer(core);
}

void model_enter(struct model_access *access, struct pmu_io *io)
{
	access->family = container_of(io, struct model_family, io);
	access->unmasked = irq_mask();
	find_core(access);
	set_busy(access->core->irq, true);
	if (access->core->epoch != epoch)
		expire_timers(access->core);
}

void model_leave(struct model_access *access)
{
	set_busy(access->core->irq, false);
	if (model_has_interrupt(access->core))
		deliver(access, NULL);
	if (access->unmasked)
		irq_restore(true);
}

void model_interrupt(struct model_core *core, enum irq irq)
{
	if (irq == IRQ_NMI)
		core->irq->nmi_held = true;
	else
		core->irq->pending |= BIT(irq);
}

static void line_rises(struct model_core *core, void *unused)
{
	(void)unused;
	core->line_has_risen = true;
}

void model_line_set(struct model_core *core, bool high)
{
	if (high == core->line_raised)
		return;
	core->line_raised = high;
	if (high) {
		model_after(core, model_latency(core), line_rises, NULL);
	} else {
		model_cancel(core, line_rises, NULL);
		core->line_has_risen = false;
	}
}

void model_line_set_now(struct model_core *core, bool high)
{
	core->line_raised = core->line_has_risen = high;
}
