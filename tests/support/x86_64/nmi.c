#include "tests/support/x86_64/nmi.h"

#include "tests/support/sampling.h"

void send_foreign_nmi(struct run *run)
{
	uint64_t taken = run->interrupts->taken;

	irq_send(run->cpu, IRQ_NMI);
	expect_that(run, "an NMI that this CPU sends itself arrives",
		    wait_for(run, &run->interrupts->taken, taken + 1));
}

struct timing {
	uint64_t latency, jitter;
};

static void give_back(struct run *run, void *context)
{
	const struct timing *timing = context;
	struct model_core *core = model_core_of(run->pmu->regs);

	core->latency = timing->latency;
	core->jitter = timing->jitter;
}

struct model_core *borrow_latency(struct run *run)
{
	struct model_core *core = model_core_of(run->pmu->regs);
	struct timing *timing = run_scratch(run, sizeof(*timing));

	*timing = (struct timing){ core->latency, core->jitter };
	run_defer(run, give_back, timing);
	core->jitter = 0;
	return core;
}
