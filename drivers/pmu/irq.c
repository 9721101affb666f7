#include "drivers/pmu/irq.h"

#include "arch/cpu.h"
#include "lib/memory.h"

static struct pmu_irq *per_cpu[CPU_LIMIT];
static void (*on_storm)(const struct frame *frame);

RARE static void end_storm(struct pmu_irq *books, const struct frame *frame)
{
	books->intercept = NULL;
	books->limit = UINT64_MAX;
	for_each_sibling(pmu, books->first)
		pmu_route(pmu, DELIVER_NONE);
	on_storm(frame);
}

ALWAYS_INLINE unsigned int poll(struct pmu *first, const struct frame *frame,
				enum delivery delivery)
{
	unsigned int served = 0;

	for_each_sibling(pmu, first)
		if (pmu->delivery == delivery)
			served += pmu->driver->interrupt(pmu, frame);
	return served;
}

ALWAYS_INLINE void dispatch(const struct frame *frame, enum irq irq, bool nmi)
{
	struct pmu_irq *books = per_cpu[cpu_current()];
	unsigned int served;

	/* An NMI from elsewhere can reach a CPU that is still starting. */
	if (!books)
		return;
	if (++books->taken > books->limit) {
		end_storm(books, frame);
		return;
	}
	served = books->intercept ? books->intercept(books->context, frame, irq)
				  : poll(books->first, frame, nmi ? DELIVER_NMI : DELIVER_VECTOR);
	if (served) {
		books->served += served;
		books->credits[nmi] += served - 1;
		books->stats[nmi].claimed++;
	} else if (books->credits[nmi]) {
		books->credits[nmi]--;
		books->stats[nmi].late++;
	} else if (books->draining) {
		books->stats[nmi].late++;
	} else {
		books->stats[nmi].unknown++;
	}
}

static void on_vector(const struct frame *frame, enum irq irq)
{
	dispatch(frame, irq, false);
}

static void on_nmi(const struct frame *frame, enum irq irq)
{
	dispatch(frame, irq, true);
}

void pmu_irq_init(void (*storm_hook)(const struct frame *frame))
{
	unsigned int cpu = cpu_current();
	struct pmu_irq *books = memory_alloc(sizeof(*books), 1, machine.cpu[cpu].domain);

	books->limit = UINT64_MAX;
	on_storm = storm_hook;
	__atomic_store_n(&per_cpu[cpu], books, __ATOMIC_RELEASE);
	irq_set_handler(IRQ_PMU, on_vector);
	irq_set_handler(IRQ_PMU_SECOND, on_vector);
	irq_set_handler(IRQ_NMI, on_nmi);
}

volatile struct pmu_irq *pmu_irq_of(unsigned int cpu)
{
	return per_cpu[cpu];
}

void pmu_irq_attach(struct pmu *pmu, uint64_t limit)
{
	volatile struct pmu_irq *books = per_cpu[cpu_current()];

	books->intercept = NULL;
	books->first = pmu;
	books->taken = books->served = 0;
	books->limit = limit;
	books->stats[0] = books->stats[1] = (struct irq_stats){ 0 };
	pmu_irq_expire_credits();
	books->draining = false;
}

/* Atomic, since the handler changes the count too. */
void pmu_irq_add_credit(struct pmu *pmu)
{
	__atomic_fetch_add(&per_cpu[cpu_current()]->credits[pmu->delivery == DELIVER_NMI], 1,
			   __ATOMIC_SEQ_CST);
}

void pmu_irq_expire_credits(void)
{
	volatile struct pmu_irq *books = per_cpu[cpu_current()];

	books->credits[0] = books->credits[1] = 0;
}

void pmu_irq_warn(struct pmu *pmu, const char *warning)
{
	struct pmu_irq *books = per_cpu[cpu_current()];

	pmu_dump(pmu, pmu->present, &books->warning_dump);
	books->warning = warning;
}
