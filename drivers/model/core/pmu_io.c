/* The operations of struct pmu_io, on a model. */
#include "arch/cpu.h"
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"

/* Instructions around a job that is not one piece of assembly: at its own level, and ours. */
#define JOB_LEVEL_ADDS 2
#define JOB_CALL_ADDS  6

/* Other interrupts get in between slices, so that a thread can be switched in mid-job. */
#define SHORTEST_SLICE UINT64_C(4096)
#define MOST_SLICES    8

_Static_assert(JOB_LEVEL_ADDS <= LEVEL_CHANGE_ADDS, "a level change adds too much");

static struct model_stepper *stepper_of(const struct model_visit *visit)
{
	struct model_stepper *stepper = visit->core->host->stepper;

	return stepper && stepper->pacing ? stepper : NULL;
}

/* The instructions that lead to an access retire first, under the settings that it may change. */
static void approach(struct model_visit *visit, reg_t reg)
{
	struct model_stretch stretch = { .mix = &model_access_mix, .level = LEVEL_KERNEL };
	enum level level = (enum level)field_get(REG_LEVEL, reg);

	model_run(visit, &stretch, model_access_mix.per_round[MODEL_INSTRUCTIONS]);
	if (level != LEVEL_KERNEL)
		model_run_plain(visit, level, JOB_LEVEL_ADDS);
}

/* Notes how the access is made, and returns the bare register. */
static reg_t begin_access(struct model_core *core, reg_t reg)
{
	core->access_level = (enum level)field_get(REG_LEVEL, reg);
	core->access_forced = reg & REG_FORCE;
	return reg & (REG_SPACE | REG_INDEX);
}

static enum trap access(struct pmu_io *io, reg_t reg, uint64_t *value, bool writes)
{
	struct model_visit visit;
	struct model_stepper *stepper;
	enum model_answer answer;

	model_enter(&visit, io);
	stepper = stepper_of(&visit);
	if (!stepper)
		approach(&visit, reg);
	if (writes)
		answer = model_ask_write(visit.core->top, begin_access(visit.core, reg), *value);
	else
		answer = model_ask_read(visit.core->top, begin_access(visit.core, reg), value);
	model_leave(&visit);
	if (stepper)
		stepper->accessed(stepper, reg, *value, writes);
	return (enum trap)answer;
}

static enum trap seam_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	return access(io, reg, value, false);
}

static enum trap seam_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	return access(io, reg, &value, true);
}

static void write_gate(struct model_visit *visit, reg_t reg, uint64_t value)
{
	model_ask_write(visit->core->top, begin_access(visit->core, reg), value);
}

static void open_gate(struct model_visit *visit, const struct gate *gate)
{
	approach(visit, gate->open_reg);
	write_gate(visit, gate->open_reg, gate->open);
}

static void run_loops(struct model_visit *visit, const struct job *job)
{
	struct model_mix mix;
	struct model_stretch stretch = { .mix = &mix, .work = job->work, .level = job->level };
	uint64_t total, slice;

	visit->core->jobs++;
	model_mix_of(&mix, job->work);
	if (__builtin_mul_overflow(job->loops, job->work->instructions, &total))
		total = UINT64_MAX;
	slice = MIN(MAX(total / MOST_SLICES, SHORTEST_SLICE), MODEL_LONGEST_STEP);
	while (visit->unmasked && total - stretch.done > slice) {
		model_run(visit, &stretch, slice);
		model_take_interrupts(visit, NULL);
	}
	model_run(visit, &stretch, total - stretch.done);
}

static void seam_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	struct model_visit visit;

	model_enter(&visit, io);
	if (gate)
		open_gate(&visit, gate);
	if (gate && job->level == LEVEL_KERNEL) {
		/* The write that starts a counter is among them; the one that stops it is not. */
		uint64_t first = MIN(job->work->window_adds, 1U);

		model_run_plain(&visit, LEVEL_KERNEL, first);
		run_loops(&visit, job);
		model_run_plain(&visit, LEVEL_KERNEL, job->work->window_adds - first);
	} else {
		model_run_plain(&visit, LEVEL_KERNEL, JOB_CALL_ADDS);
		run_loops(&visit, job);
		model_run_plain(&visit, job->level, JOB_LEVEL_ADDS);
		model_run_plain(&visit, LEVEL_KERNEL, JOB_CALL_ADDS);
	}
	if (gate)
		write_gate(&visit, gate->shut_reg, gate->shut);
	model_leave(&visit);
}

MODEL_FAULT(halt_holds_interrupt, "F5", "model.intel.sample.wakes",
	    "An interrupt on its way does not wake a halted CPU");

/* So that an interrupt is still on its way when a test halts. */
static void lengthen_latency(struct model_core *core)
{
	if (fault_on(core, halt_holds_interrupt))
		core->latency += 100;
}

MODEL_EXTENSION(intel, lengthen_latency);

static void seam_halt(struct pmu_io *io, const struct gate *gate)
{
	struct model_visit visit;
	unsigned int nmis;

	model_enter(&visit, io);
	if (gate)
		open_gate(&visit, gate);
	nmis = visit.core->host->nmis;
	model_run_plain(&visit, LEVEL_KERNEL, gate ? 2 : 1);
	for (struct model_unit *unit = visit.core->top; unit; unit = unit->below)
		if (unit->ops->halt)
			unit->ops->halt(unit);
	while (visit.core->timers && !model_has_interrupt(visit.core) &&
	       !fault_on(visit.core, halt_holds_interrupt))
		model_fire_timer(visit.core);
	model_leave(&visit);
	/* A maskable interrupt now waits at the controller, and ends the sleep at once. */
	if (visit.core->host->nmis == nmis)
		cpu_sleep();
}

static void seam_recover(struct pmu_io *io)
{
	model_host_recover(model_core_of(io));
}

void model_seam_init(struct pmu_io *io)
{
	io->read = seam_read;
	io->write = seam_write;
	io->window = seam_window;
	io->halt = seam_halt;
	io->recover = seam_recover;
}

bool model_is_seam(const struct pmu_io *io)
{
	return io->read == seam_read;
}
