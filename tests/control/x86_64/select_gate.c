/* The measuring window, opened and shut by a counter's own control. */
#include "tests/support/x86_64/steps.h"

#define TRIES 5

TEST(control, select_gate,
     .rule = "A window that a counter's own control opens and shuts is as exact as the global one",
     .topic = TOPIC_CONTROL, .covers = "kind:D1 kind:C1 peer:C3", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_GATE_MANY,
     .each_counter_of = BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES))
{
	const struct job *job = KERNEL_JOB(SHORT_LOOPS);
	struct x86_counter counter = counter_registers(run);
	struct gate gate = { .open_reg = counter.select, .shut_reg = counter.select };
	uint64_t global, least = UINT64_MAX, truth = SHORT_LOOPS * events_per_loop(run, &spin_loop);

	select_event(run, IN_KERNEL);
	global = least_count(run, job);
	gate.open = must_read(run, counter.select);
	gate.shut = gate.open & ~(counter.enable ? counter.enable : counter.kernel);
	must_write(run, counter.select, gate.shut);
	start_counter(run);
	for (unsigned int try = 0; try < TRIES; try++) {
		uint64_t count;

		write_value(run, 0);
		run->pmu->regs->window(run->pmu->regs, &gate, job);
		count = read_value(run);
		least = MIN(least, count);
	}
	/* Where the global window may itself read high, only the loop is certain. */
	expect_count(run, "events in the window", least,
		     (struct span){ count_noise(run, truth) ? truth : global, global });
}
