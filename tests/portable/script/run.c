/* Runs the attached script as a test. */
#include <string.h>

#include "kernel/script/attached.h"
#include "kernel/script/format.h"
#include "kernel/script/interpret.h"

static bool script_is_attached(void)
{
	return script_attached();
}

static bool writes_to(const struct script_step *step, reg_t reg)
{
	if (step->action == SCRIPT_RUN)
		return step->run.gate.open_reg == reg;
	return step->action == SCRIPT_WRITE && (step->access.reg & (REG_SPACE | REG_INDEX)) == reg;
}

static void spare_held_counters(struct test_case *tc, const struct script *script)
{
	for (unsigned int i = 0; i < tc->pmu->register_count; i++) {
		const struct reg_desc *desc = &tc->pmu->desc[i];

		if (desc->counter == SHARED || !(tc->pmu->held & BIT(desc->counter)))
			continue;
		for (const struct script_step *step = script->step;
		     step < script->step + script->length; step++)
			if (writes_to(step, desc->reg))
				case_skip(
					tc,
					"line %u writes counter %u, which firmware holds (see held=)",
					step->line, (unsigned int)desc->counter);
	}
}

static void report_miss(struct test_case *tc, struct script_miss miss)
{
	const struct script_step *step = miss.step;
	const struct script_expectation *expect = &step->expect;

	case_detail(tc, "line %u of the script", step->line);
	if (script_is_access(step) && step->access.traps == SCRIPT_ANY_TRAP)
		expect_that(tc, "the access traps", miss.observed != TRAP_NONE);
	else if (script_is_access(step))
		expect_trap(tc, "the access", miss.observed, lowest_bit(step->access.traps));
	else if (expect->work)
		expect_that(tc,
			    expect->outside ? "the address is outside the workload"
					    : "the address is in the workload",
			    workload_holds(expect->work, miss.observed) != expect->outside);
	else if (expect->outside)
		expect_that(tc, "the value differs from the script's",
			    miss.observed != expect->least);
	else if (expect->least == expect->most && script_expects_bits(expect))
		expect_bits(tc, "the value", miss.observed, expect->least);
	else
		expect_between(tc, expect->name == SCRIPT_INTERRUPTS ? "interrupts" : "the value",
			       miss.observed, expect->least, expect->most);
}

TEST(script, run, .rule = "Each step of the attached script goes as the script says",
     .ground = GROUND_PEER, .peer = "the script's author", .wanted = script_is_attached)
{
	const struct script *script = script_attached();
	struct script_miss miss;

	if (strcmp(script->pmu->name, tc->pmu->driver->name) != 0)
		case_skip(tc, "the script is for %s", script->pmu->name);
	spare_held_counters(tc, script);
	miss = script_interpret(tc, script, SCRIPT_WAIT_FULLY);
	if (miss.step)
		report_miss(tc, miss);
	expect_that(tc, "every step goes as the script says", !miss.step);
}
