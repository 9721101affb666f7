/* The handler's status loop, in the cases that need a faulty or a stepped PMU. */
#include "drivers/pmu/model/bank.h"
#include "drivers/pmu/model/x86_64/stuck_status.h"
#include "drivers/pmu/model/x86_64/sweep.h"
#include "tests/loop/x86_64/rig.h"
#include "tests/support/steps.h"

#define PASSES 100

static void unstick(struct run *run, void *context)
{
	struct model_stuck_status *stuck = context;

	/* We have caused it, so it is no news for the report. */
	run->interrupts->warning = NULL;
	stuck->status = stuck->acknowledge = stuck->reads = 0;
}

/* Counter 0 of the rig overflows, and its bit shows on so many reads. Both counters are running. */
static struct model_stuck_status *stick(struct rig *rig, struct run *run, uint64_t reads)
{
	struct model_stuck_status *stuck = model_stuck_status_of(model_core_of(run->pmu->regs));

	rig_open(rig, run, false);
	overflow_unseen(&rig->tap[0]);
	tap_arm(&rig->tap[1], IN_USER, LOOP_PERIOD);
	run->pmu->driver->start(run->pmu, rig->both);
	run->counter = rig->tap[0].counter;
	run_defer(run, unstick, stuck);
	stuck->status = rig->x86->status;
	stuck->acknowledge = rig->x86->acknowledge;
	stuck->bits = BIT(run->counter);
	stuck->reads = reads;
	stuck->acknowledges = 0;
	return stuck;
}

static void expect_other_unharmed(struct rig *rig)
{
	do_job(rig->run, USER_JOB(LOOP_PERIOD));
	wait_for(rig->run, &rig->tap[1].samples, 1);
	expect_equal(rig->run, "samples of the other counter, which ran on", rig->tap[1].samples,
		     1);
}

TEST(loop, hundred_passes, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F6",
     .rule = "The handler serves 100 passes without a warning")
{
	struct rig rig;
	struct model_stuck_status *stuck = stick(&rig, run, PASSES);
	uint64_t times_stuck = rig.x86->times_stuck;

	provoke_handler(&rig);
	expect_equal(run, "times that the loop was stuck", rig.x86->times_stuck - times_stuck, 0);
	expect_handler_run(&rig, PASSES, PASSES);
	expect_equal(run, "acknowledges", stuck->acknowledges, PASSES);
	expect_equal(run, "samples", rig.tap[0].samples, PASSES);
	expect_that(run, "the counter is still enabled", is_on(run, CONTROL_OWN_ENABLE));
	expect_other_unharmed(&rig);
}

static bool dump_has(const volatile struct register_dump *dump, reg_t reg)
{
	for (unsigned int i = 0; i < dump->count; i++)
		if (dump->line[i].described->reg == reg)
			return true;
	return false;
}

static void expect_stuck_run(struct rig *rig, struct model_stuck_status *stuck)
{
	struct run *run = rig->run;
	uint64_t times_stuck = rig->x86->times_stuck, reads;

	stuck->acknowledges = 0;
	run->interrupts->warning = NULL;
	provoke_handler(rig);
	reads = stuck->reads;
	stuck->reads = 0;
	expect_handler_run(rig, PASSES, PASSES);
	stuck->reads = reads;
	expect_equal(run, "times that the loop was stuck", rig->x86->times_stuck - times_stuck, 1);
	expect_equal(run, "acknowledges", stuck->acknowledges, PASSES + 1);
	expect_that(run, "the handler has warned", run->interrupts->warning);
	expect_that(run, "its dump holds the global registers",
		    dump_has(&run->interrupts->warning_dump, rig->x86->status) &&
			    dump_has(&run->interrupts->warning_dump, rig->x86->control));
	expect_that(run, "the stuck counter is disabled", !is_on(run, CONTROL_OWN_ENABLE));
	expect_equal(run, "samples in all", rig->tap[0].samples, PASSES);
}

TEST(loop, hundred_and_one_passes, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F6",
     .rule = "On pass 101 the handler acknowledges, warns, dumps the registers and recovers")
{
	struct rig rig;

	expect_stuck_run(&rig, stick(&rig, run, PASSES + 1));
	expect_other_unharmed(&rig);
	expect_still_samples(&rig.tap[0]);
}

TEST(loop, never_clears, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F6",
     .rule = "A status bit that never clears costs each NMI 100 passes, and stops only its own counter")
{
	struct rig rig;
	struct model_stuck_status *stuck = stick(&rig, run, STUCK_FOR_EVER);

	expect_stuck_run(&rig, stuck);
	expect_stuck_run(&rig, stuck);
	expect_other_unharmed(&rig);
}

struct handler_sweep {
	struct model_sweep sweep;
	struct rig rig;
	struct model_core *core;
	uint64_t latency; /* of the second overflow's NMI */
};

static void overflow_first(void *argument)
{
	struct handler_sweep *swept = argument;

	swept->core->latency = 0;
	model_bank_overflow(model_bank_of(swept->core), swept->rig.tap[0].counter);
	do_job(swept->rig.run, KERNEL_JOB(1));
}

static void overflow_second(struct model_sweep *sweep, const struct sweep_boundary *boundary)
{
	struct handler_sweep *swept = container_of(sweep, struct handler_sweep, sweep);

	(void)boundary;
	swept->core->latency = swept->latency;
	model_bank_overflow(model_bank_of(swept->core), swept->rig.tap[1].counter);
}

static bool sweep_once(struct handler_sweep *swept)
{
	struct rig *rig = &swept->rig;
	struct run *run = rig->run;
	uint64_t control;

	detail(run, "an overflow at boundary %u of the handler, and its NMI %u later",
	       (unsigned int)swept->sweep.at, (unsigned int)swept->latency);
	for (unsigned int i = 0; i < 2; i++)
		tap_arm(&rig->tap[i], IN_USER, LOOP_PERIOD);
	run->pmu->driver->start(run->pmu, rig->both);
	control = pmu_get(run->pmu, rig->x86->control);
	rig->handler_runs = 1; /* so that the rig adds no register accesses of its own */
	dispatch_lapse_credits();
	if (!model_sweep(run->pmu->regs, &swept->sweep, overflow_first, swept))
		return false;
	do_job(run, KERNEL_JOB(swept->latency + 1));

	for (unsigned int i = 0; i < 2; i++)
		expect_equal(run, "samples of each counter", rig->tap[i].samples, 1);
	expect_equal(run, "unknown NMIs", unknown_interrupts(run), 0);
	expect_bits(run, "the global control", pmu_get(run->pmu, rig->x86->control), control);
	expect_bits(run, "the status", overflow_flags(run), 0);
	expect_bits(run, "LVTPC's mask", pmu_get(run->pmu, APIC_LVTPC) & LVT_MASKED, 0);
	return true;
}

TEST(loop, every_boundary, ON_MODEL_LOOP, .scope = SCOPE_IN_TURN, .covers = "kind:F8 kind:F9",
     .rule = "An overflow at any boundary of the handler is served once, whenever its NMI comes")
{
	static const unsigned int latencies[] = { 0, 1, 2, 3, 5, 8, 40, 1000 };
	struct handler_sweep swept = {
		.sweep = { .scope = SWEEP_HANDLERS,
			   .every_instruction = sweep_is_full(),
			   .land = overflow_second },
		.core = borrow_latency(run),
	};
	uint64_t runs = 0;

	for (unsigned int way = 0; way < 2 * ARRAY_SIZE(latencies); way++) {
		rig_open(&swept.rig, run, way % 2);
		swept.latency = latencies[way / 2];
		run_extend(run, 0);
		for (swept.sweep.at = 0; sweep_once(&swept); swept.sweep.at++)
			runs++;
	}
	measurement(run, "boundaries in the handler", swept.sweep.at, "");
	expect_at_least(run, "interleavings", runs, 1);
}
