/* drill=: a test that goes wrong on purpose, to show that the runner and the CI around it cope. */
#include "arch/cpu.h"
#include "lib/options.h"
#include "tests/support/sampling.h"

enum {
	DRILL_NONE,
	DRILL_FAIL,
	DRILL_EXCEPTION,
	DRILL_HANG,
	DRILL_STORM,
	DRILL_FREEZE,
	DRILL_EMPTY,
	DRILL_DEVIATE
};
static unsigned int drill;

OPTION(.name = "drill", .form = "none|fail|fault|hang|storm|freeze|empty|deviate",
       .parse = option_choice, .store = &drill,
       .help = "Make kernel.runner.drill go wrong in this way on the last CPU, to try the runner or "
	       "a CI job; fault raises a CPU exception, and freeze hangs with interrupts masked. Default: none");

static bool drill_asked_for(void)
{
	return drill != DRILL_NONE;
}

static unsigned int interrupt_again(void *context, const struct frame *frame, enum irq irq)
{
	(void)context;
	(void)frame;
	irq_send(cpu_current(), irq);
	return 1;
}

TEST(runner, drill, .rule = "A test ends by itself, having checked something",
     .ground = GROUND_GROSS, .pmus = "kernel", .wanted = drill_asked_for,
     .ignores_run_option = true)
{
	bool last = tc->rank + 1 == tc->ranks;

	if (last && drill == DRILL_EMPTY)
		return;
	if (drill == DRILL_DEVIATE) {
		prefer_equal(tc, "CPUs that drill= makes deviate", last, 0);
		return;
	}
	if (last && drill == DRILL_EXCEPTION)
		__builtin_trap();
	if (last && drill == DRILL_STORM) {
		override_irq_handler(tc, interrupt_again, NULL);
		irq_send(tc->cpu, IRQ_PMU);
	}
	if (last && drill == DRILL_FREEZE)
		irq_mask();
	while (last && drill != DRILL_FAIL)
		cpu_relax();
	expect_that(tc, "this CPU is not the one that drill= makes fail", !last);
}
