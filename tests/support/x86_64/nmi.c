#include "tests/support/x86_64/nmi.h"

#include "tests/support/sampling.h"

void nmi_send_to_self(struct test_case *tc)
{
	uint64_t taken = tc->interrupts->taken;

	irq_send(tc->cpu, IRQ_NMI);
	expect_that(tc, "an NMI that this CPU sends itself arrives",
		    wait_for_count(tc, &tc->interrupts->taken, taken + 1));
}

struct timing {
	uint64_t latency, jitter;
};

static void restore_timing(struct test_case *tc, void *context)
{
	const struct timing *timing = context;
	struct model_core *core = model_core_of(tc->pmu->io);

	core->latency = timing->latency;
	core->jitter = timing->jitter;
}

struct model_core *nmi_control_latency(struct test_case *tc)
{
	struct model_core *core = model_core_of(tc->pmu->io);
	struct timing *timing = case_scratch(tc, sizeof(*timing));

	*timing = (struct timing){ core->latency, core->jitter };
	case_defer(tc, restore_timing, timing);
	core->jitter = 0;
	return core;
}
