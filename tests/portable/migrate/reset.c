/*
 * A reset takes two boots. The first leaves every counter running and asks for the reset, before
 * any test; the second learns from the host that it is the second, and makes the report.
 */
#include "kernel/cpus.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/target.h"
#include "tests/portable/migrate/host.h"
#include "tests/support/reg_descs.h"
#include "tests/support/steps.h"

static bool was_reset;

static void leave_running(struct pmu *pmu)
{
	uint64_t armed = 0;

	for_each_bit(n, pmu->usable) {
		const struct counter *counter = &pmu->counter[n];
		struct event_spec spec = { .id = lowest_bit(counter->events),
					   .levels = IN_KERNEL | IN_USER,
					   .interrupt = true };

		if (spec.id >= EVENT_RAW || !pmu->driver->select(pmu, n, &spec))
			continue;
		pmu->driver->arm(pmu, n, counter->max_period);
		armed |= BIT(n);
	}
	pmu->driver->start(pmu, armed);
}

static void leave_all_running(void *context)
{
	(void)context;
	for (const struct target *target = targets; target < targets + target_count; target++)
		if (target->kind == TARGET_NATIVE && cpuset_has(&target->cpus, cpu_current()))
			leave_running(target->pmu[cpu_current()]);
}

static void reset_once(void)
{
	struct cpuset lost = { 0 };

	if (!migrate_reset_wanted())
		return;

	enum answer answer = migrate_ask_host(NULL, "was-reset");

	was_reset = answer == ANSWER_YES;
	if (answer != ANSWER_NO)
		return;
	cpus_run_in_turn(&cpus_tested, leave_all_running, NULL, &lost);
	migrate_ask_host(NULL, "reset");
}

OBSERVER(.header = reset_once);

/* A control that the counter does not have is taken as on. */
static bool was_on_at_entry(struct test_case *tc, enum control control)
{
	struct reg_field field = control_field(tc, control);
	const struct reg_desc *desc = field.mask ? reg_desc_at(tc, field.reg) : NULL;

	return !desc || !!(desc->entry & field.mask) != field.inverted;
}

TEST(migrate, reset, .rule = "A reset stops every counter that was running",
     .ground = GROUND_MANUAL, .topic = TOPIC_REGISTERS, .covers = "kind:J2", .needs = CAN_STEP,
     .wanted = migrate_reset_wanted)
{
	if (!was_reset)
		case_skip(tc, "the host did not reset the machine; use pmutest run --migrate");

	/* Check every counter: one that survived the reset looks as if firmware held it. */
	for_each_bit(n, tc->pmu->present) {
		tc->counter = n;

		bool running =
			was_on_at_entry(tc, CONTROL_KERNEL) || was_on_at_entry(tc, CONTROL_USER);

		for_each_bit(control, ENABLE_CONTROLS)
			running = running && was_on_at_entry(tc, control);
		expect_that(tc, "the counter is stopped after the reset", !running);
	}
}
