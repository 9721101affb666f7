#include "drivers/pmu/irq.h"

#include "arch/cpu.h"
#include "lib/memory.h"

static struct pmu_irq *per_cpu[CPU_LIMIT];
static void (*on_storm)(const struct frame *frame);

static void end_storm(struct pmu_irq *state, const struct frame *frame)
{
	state->intercept = NULL;
	state->limit = UINT64_MAX;
	for_each_sibling(pmu, state->first)
		pmu_route(pmu, DELIVER_NONE);
	on_storm(frame);
}

static unsigned int poll(struct pmu *first, const struct frame *frame, enum delivery delivery)
{
	unsigned int served = 0;

	for_each_sibling(pmu, first)
		if (pmu->delivery == delivery)
			served += pmu->driver->interrupt(pmu, frame);
	return served;
}

static void on_interrupt(const struct frame *frame, enum irq irq)
{
	bool nmi = irq == IRQ_NMI;
	struct pmu_irq *state = per_cpu[cpu_current()];
	unsigned int served;

	/* An NMI from elsewhere can reach a CPU that is still starting. */
	if (!state)
		return;
	if (++state->taken > state->limit) {
		end_storm(state, frame);
		return;
	}
	served = state->intercept ? state->intercept(state->context, frame, irq)
				  : poll(state->first, frame, nmi ? DELIVER_NMI : DELIVER_VECTOR);
	if (served) {
		state->served += served;
		state->credits[nmi] += served - 1;
		state->stats[nmi].claimed++;
	} else if (state->credits[nmi]) {
		state->credits[nmi]--;
		state->stats[nmi].late++;
	} else if (state->draining) {
		state->stats[nmi].late++;
	} else {
		state->stats[nmi].unknown++;
	}
}

void pmu_irq_init(void (*storm_hook)(const struct frame *frame))
{
	unsigned int cpu = cpu_current();
	struct pmu_irq *state = memory_alloc(sizeof(*state), 1, machine.cpu[cpu].domain);

	state->limit = UINT64_MAX;
	on_storm = storm_hook;
	__atomic_store_n(&per_cpu[cpu], state, __ATOMIC_RELEASE);
	irq_set_handler(IRQ_PMU, on_interrupt);
	irq_set_handler(IRQ_PMU_SECOND, on_interrupt);
	irq_set_handler(IRQ_NMI, on_interrupt);
}

volatile struct pmu_irq *pmu_irq_of(unsigned int cpu)
{
	return per_cpu[cpu];
}

void pmu_irq_attach(struct pmu *pmu, uint64_t limit)
{
	volatile struct pmu_irq *state = per_cpu[cpu_current()];

	state->intercept = NULL;
	state->first = pmu;
	state->taken = state->served = 0;
	state->limit = limit;
	state->stats[0] = state->stats[1] = (struct irq_stats){ 0 };
	pmu_irq_expire_credits();
	state->draining = false;
}

/* Atomic, since the handler changes the count too. */
void pmu_irq_add_credit(struct pmu *pmu)
{
	__atomic_fetch_add(&per_cpu[cpu_current()]->credits[pmu->delivery == DELIVER_NMI], 1,
			   __ATOMIC_SEQ_CST);
}

void pmu_irq_expire_credits(void)
{
	volatile struct pmu_irq *state = per_cpu[cpu_current()];

	state->credits[0] = state->credits[1] = 0;
}

void pmu_irq_warn(struct pmu *pmu, const char *warning)
{
	struct pmu_irq *state = per_cpu[cpu_current()];

	pmu_dump(pmu, pmu->present, &state->warning_dump);
	state->warning = warning;
}
