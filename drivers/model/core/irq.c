/* Turns a core's interrupts into real ones, at the right moment and in the right place. */
#include "drivers/model/core/irq.h"

#include "arch/cpu.h"

/* Tries before an interrupt that the controller never brings is given up. */
#define PATIENCE 1000000

static struct model_host *hosts[CPU_LIMIT];
static unsigned int pauses; /* between tests, so far */

static void call_handler(struct model_host *host, const struct frame *frame, enum irq irq,
			 irq_handler *handler)
{
	if (handler && host->stepper)
		host->stepper->handle(host->stepper, frame, irq, handler);
	else if (handler)
		handler(frame, irq);
}

static void send_maskable(struct model_core *core)
{
	struct model_host *host = core->host;
	unsigned int pending = host->pending;

	host->pending = 0;
	if (core->line_has_risen && !host->line_sent_by && !host->in_irq) {
		host->line_sent_by = core;
		pending |= BIT(IRQ_PMU);
	}
	host->awaited |= pending;
	for_each_bit(irq, pending)
		irq_send(core->cpu, (enum irq)irq);
}

/* Sends an NMI to this CPU and waits for it, inside `job` unless that is NULL. */
static void await_nmi(struct model_host *host, const struct job *job)
{
	unsigned int before = host->nmis;

	irq_send(cpu_current(), IRQ_NMI);
	for (unsigned int tries = 0; host->nmis == before && tries < PATIENCE; tries++) {
		if (job)
			job_enter(job, false);
		else
			cpu_relax();
	}
}

static void take_nmi(struct model_host *host, const struct frame *frame, irq_handler *handler)
{
	const struct job *job = host->nmi_job;

	host->nmis++;
	if (job) {
		/* Only an NMI can hold another back, until the return that enters the job. */
		host->nmi_job = NULL;
		await_nmi(host, job);
		return;
	}
	/* The CPU's own blocking does not last: the return from each single step ends it. */
	if (host->busy || host->in_nmi) {
		host->nmi_held = true;
		return;
	}
	host->in_nmi = true;
	call_handler(host, frame, IRQ_NMI, handler);
	host->in_nmi = false;
	if (host->nmi_held && !host->delivering) {
		host->nmi_held = false;
		irq_send(cpu_current(), IRQ_NMI);
	}
}

static void take_maskable(struct model_host *host, const struct frame *frame, enum irq irq,
			  irq_handler *handler)
{
	struct model_core *level = irq == IRQ_PMU ? host->line_sent_by : NULL;

	host->awaited &= ~BIT(irq);
	if (level) {
		host->line_sent_by = NULL;
		if (!level->line_has_risen)
			return;
	}
	host->in_irq = true;
	call_handler(host, frame, irq, handler);
	host->in_irq = false;
	if (level)
		send_maskable(level);
}

static void wrap_handler(const struct frame *frame, enum irq irq, irq_handler *handler)
{
	struct model_host *host = hosts[cpu_current()];

	if (host && irq == IRQ_NMI)
		take_nmi(host, frame, handler);
	else if (host)
		take_maskable(host, frame, irq, handler);
	else if (handler)
		handler(frame, irq);
}

void model_set_active(bool active)
{
	pauses++;
	irq_set_wrapper(active ? wrap_handler : NULL);
}

struct model_host *model_host_create(struct model_core *core)
{
	if (!hosts[core->cpu])
		hosts[core->cpu] = model_alloc(core, sizeof(struct model_host));
	model_set_active(true);
	return hosts[core->cpu];
}

void model_host_recover(struct model_core *core)
{
	struct model_host *host = core->host;

	/* What the controller already holds will still come. */
	*host = (struct model_host){ .awaited = host->awaited, .line_sent_by = host->line_sent_by };
}

static void set_busy(struct model_host *host, bool busy)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	host->busy = busy;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void find_core(struct model_visit *visit)
{
	visit->core = visit->family->core[cpu_current()];
}

static void deliver_nmi(struct model_host *host, const struct job *job)
{
	host->nmi_held = false;
	host->delivering = true;
	host->nmi_job = job;
	await_nmi(host, NULL);
	host->delivering = false;
}

/* Unmasks for a moment, and for longer if one of ours is on its way. */
static void let_maskable_in(struct model_visit *visit, const struct job *job)
{
	for (unsigned int tries = 0; tries < PATIENCE; tries++) {
		if (job && visit->core->host->awaited) {
			job_enter(job, true);
		} else {
			irq_restore(true);
			irq_mask();
		}
		find_core(visit);
		if (!visit->core->host->awaited)
			return;
	}
	visit->core->host->awaited = 0;
}

static void deliver(struct model_visit *visit, const struct job *job)
{
	do {
		struct model_host *host = visit->core->host;

		if (host->nmi_held && !host->in_nmi)
			deliver_nmi(host, job);
		send_maskable(visit->core);
		if (visit->unmasked)
			let_maskable_in(visit, job);
	} while (model_has_interrupt(visit->core));
}

void model_take_interrupts(struct model_visit *visit, const struct job *job)
{
	set_busy(visit->core->host, false);
	deliver(visit, job);
	set_busy(visit->core->host, true);
}

/* Far more than any latency has passed since the last test, though the core saw none of it. */
static void catch_up(struct model_core *core)
{
	core->pauses = pauses;
	for (unsigned int left = core->timers; left && core->timers; left--)
		model_fire_timer(core);
}

void model_enter(struct model_visit *visit, struct pmu_io *io)
{
	visit->family = container_of(io, struct model_family, io);
	visit->unmasked = irq_mask();
	find_core(visit);
	set_busy(visit->core->host, true);
	if (visit->core->pauses != pauses)
		catch_up(visit->core);
}

void model_leave(struct model_visit *visit)
{
	set_busy(visit->core->host, false);
	if (model_has_interrupt(visit->core))
		deliver(visit, NULL);
	if (visit->unmasked)
		irq_restore(true);
}

void model_interrupt(struct model_core *core, enum irq irq)
{
	if (irq == IRQ_NMI)
		core->host->nmi_held = true;
	else
		core->host->pending |= BIT(irq);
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
