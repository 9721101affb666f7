/* The tests of the overflow handler's loop that need a model: a stuck status, or stepping. */
#include "drivers/model/counters/counters.h"
#include "drivers/model/x86_64/stuck_status.h"
#include "drivers/model/x86_64/sweep.h"
#include "tests/support/steps.h"
#include "tests/x86_64/loop/fixture.h"

#define PASSES 100

static void unstick(struct test_case *tc, void *context)
{
	struct model_stuck_status *stuck = context;

	/* The test caused the warning on purpose, so keep it out of the report. */
	tc->interrupts->warning = NULL;
	stuck->status = stuck->acknowledge = stuck->reads = 0;
}

/*
 * Overflows the fixture's first counter, and makes its status bit read as set for the next `reads`
 * reads. Leaves both counters running.
 */
static struct model_stuck_status *stick(struct loop_fixture *fixture, struct test_case *tc,
					uint64_t reads)
{
	struct model_stuck_status *stuck = model_stuck_status_of(model_core_of(tc->pmu->io));

	loop_fixture_open(fixture, tc, false);
	loop_overflow_masked(&fixture->listener[0]);
	loop_listener_arm(&fixture->listener[1], IN_USER, LOOP_PERIOD);
	tc->pmu->driver->start(tc->pmu, fixture->both);
	tc->counter = fixture->listener[0].counter;
	case_defer(tc, unstick, stuck);
	stuck->status = fixture->x86->status;
	stuck->acknowledge = fixture->x86->acknowledge;
	stuck->bits = BIT(tc->counter);
	stuck->reads = reads;
	stuck->acknowledges = 0;
	return stuck;
}

static void expect_other_unharmed(struct loop_fixture *fixture)
{
	do_job(fixture->tc, USER_JOB(LOOP_PERIOD));
	wait_for_count(fixture->tc, &fixture->listener[1].samples, 1);
	expect_equal(fixture->tc, "samples of the other counter, which must keep running",
		     fixture->listener[1].samples, 1);
}

TEST(loop, hundred_passes, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F6",
     .ground = GROUND_GROSS,
     .rule = "The overflow handler serves a status bit that is set on 100 reads in a "
	     "row, without a warning")
{
	struct loop_fixture fixture;
	struct model_stuck_status *stuck = stick(&fixture, tc, PASSES);
	uint64_t times_stuck = fixture.x86->times_stuck;

	loop_run_handler(&fixture);
	expect_equal(tc, "times that the handler gave up after 100 passes",
		     fixture.x86->times_stuck - times_stuck, 0);
	expect_handler_run(&fixture, PASSES, PASSES);
	expect_equal(tc, "writes that clear the global status", stuck->acknowledges, PASSES);
	expect_equal(tc, "samples of the counter whose status bit is stuck",
		     fixture.listener[0].samples, PASSES);
	expect_that(tc, "the counter is still enabled", control_is_on(tc, CONTROL_OWN_ENABLE));
	expect_other_unharmed(&fixture);
}

static bool dump_has(const volatile struct register_dump *dump, reg_t reg)
{
	for (unsigned int i = 0; i < dump->count; i++)
		if (dump->line[i].desc->reg == reg)
			return true;
	return false;
}

static void expect_stuck_run(struct loop_fixture *fixture, struct model_stuck_status *stuck)
{
	struct test_case *tc = fixture->tc;
	uint64_t times_stuck = fixture->x86->times_stuck, reads;

	stuck->acknowledges = 0;
	tc->interrupts->warning = NULL;
	loop_run_handler(fixture);
	reads = stuck->reads;
	stuck->reads = 0;
	expect_handler_run(fixture, PASSES, PASSES);
	stuck->reads = reads;
	expect_equal(tc, "times that the handler gave up after 100 passes",
		     fixture->x86->times_stuck - times_stuck, 1);
	expect_equal(tc, "writes that clear the global status", stuck->acknowledges, PASSES + 1);
	expect_that(tc, "the handler has warned", tc->interrupts->warning);
	expect_that(tc, "the warning's register dump has the global status and control registers",
		    dump_has(&tc->interrupts->warning_dump, fixture->x86->status) &&
			    dump_has(&tc->interrupts->warning_dump, fixture->x86->control));
	expect_that(tc, "the stuck counter is disabled", !control_is_on(tc, CONTROL_OWN_ENABLE));
	expect_equal(tc, "samples of the counter whose status bit is stuck",
		     fixture->listener[0].samples, PASSES);
}

TEST(loop, hundred_and_one_passes, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F6",
     .ground = GROUND_GROSS,
     .rule = "If the global status is still set on pass 101, the overflow handler "
	     "clears it, warns, dumps the registers and recovers")
{
	struct loop_fixture fixture;

	expect_stuck_run(&fixture, stick(&fixture, tc, PASSES + 1));
	expect_other_unharmed(&fixture);
	expect_still_samples(&fixture.listener[0]);
}

TEST(loop, never_clears, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F6",
     .ground = GROUND_GROSS,
     .rule = "A status bit that never clears costs each NMI 100 "
	     "passes, and stops only its own counter")
{
	struct loop_fixture fixture;
	struct model_stuck_status *stuck = stick(&fixture, tc, STUCK_FOR_EVER);

	expect_stuck_run(&fixture, stuck);
	expect_stuck_run(&fixture, stuck);
	expect_other_unharmed(&fixture);
}

struct handler_sweep {
	struct model_sweep sweep;
	struct loop_fixture fixture;
	struct model_core *core;
	uint64_t latency; /* of the second overflow's NMI */
};

static void overflow_first(void *argument)
{
	struct handler_sweep *swept = argument;

	swept->core->latency = 0;
	model_counters_overflow(model_counters_of(swept->core), swept->fixture.listener[0].counter);
	do_job(swept->fixture.tc, KERNEL_JOB(1));
}

static void overflow_second(struct model_sweep *sweep, const struct sweep_boundary *boundary)
{
	struct handler_sweep *swept = container_of(sweep, struct handler_sweep, sweep);

	(void)boundary;
	swept->core->latency = swept->latency;
	model_counters_overflow(model_counters_of(swept->core), swept->fixture.listener[1].counter);
}

static bool sweep_once(struct handler_sweep *swept)
{
	struct loop_fixture *fixture = &swept->fixture;
	struct test_case *tc = fixture->tc;
	uint64_t control;

	case_detail(
		tc,
		"a second overflow at step %u of the handler, with its NMI %u instructions later",
		(unsigned int)swept->sweep.at, (unsigned int)swept->latency);
	for (unsigned int i = 0; i < 2; i++)
		loop_listener_arm(&fixture->listener[i], IN_USER, LOOP_PERIOD);
	tc->pmu->driver->start(tc->pmu, fixture->both);
	control = pmu_read(tc->pmu, fixture->x86->control);
	fixture->handler_runs = 1; /* the wrapper reads registers only in run 0 */
	pmu_irq_expire_credits();
	if (!model_sweep(tc->pmu->io, &swept->sweep, overflow_first, swept))
		return false;
	do_job(tc, KERNEL_JOB(swept->latency + 1));

	for (unsigned int i = 0; i < 2; i++)
		expect_equal(tc, "samples of each counter", fixture->listener[i].samples, 1);
	expect_equal(tc, "NMIs that no overflow explains", unknown_interrupts(tc), 0);
	expect_bits(tc, "the global control register after the handler",
		    pmu_read(tc->pmu, fixture->x86->control), control);
	expect_bits(tc, "overflow bits in the global status register after the handler",
		    overflow_flags(tc), 0);
	expect_bits(tc, "the mask bit of LVTPC after the handler",
		    pmu_read(tc->pmu, APIC_LVTPC) & LVT_MASKED, 0);
	return true;
}

TEST(loop, every_boundary, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F8 kind:F9",
     .ground = GROUND_GROSS,
     .rule = "An overflow at any step of the overflow handler is served once, whenever "
	     "its NMI arrives")
{
	static const unsigned int latencies[] = { 0, 1, 2, 3, 5, 8, 40, 1000 };
	struct handler_sweep swept = {
		.sweep = { .scope = SWEEP_HANDLERS,
			   .every_instruction = sweep_is_full(),
			   .land = overflow_second },
		.core = nmi_control_latency(tc),
	};
	uint64_t runs = 0;

	for (unsigned int way = 0; way < 2 * ARRAY_SIZE(latencies); way++) {
		loop_fixture_open(&swept.fixture, tc, way % 2);
		swept.latency = latencies[way / 2];
		case_extend(tc, 0);
		for (swept.sweep.at = 0; sweep_once(&swept); swept.sweep.at++)
			runs++;
	}
	note_measurement(tc, "boundaries in the handler", swept.sweep.at, "");
	expect_at_least(tc, "interleavings", runs, 1);
}
