/* Implements the register interface, struct pmu_io, for every model. */
#include "arch/cpu.h"
#include "drivers/model/core/irq.h"

/*
 * The overhead of a job that is called, and so is not one piece of assembly with its enable and
 * disable: instructions at the job's privilege level, and in the kernel.
 */
#define JOB_LEVEL_ADDS 2
#define JOB_CALL_ADDS  6

/* A long job runs in slices with interrupts unmasked between them, so that it can be preempted. */
#define SHORTEST_SLICE UINT64_C(4096)
#define MOST_SLICES    8

_Static_assert(JOB_LEVEL_ADDS <= LEVEL_CHANGE_ADDS, "a level change adds too much");

static struct model_stepper *stepper_of(const struct model_access *access)
{
	struct model_stepper *stepper = access->core->irq->stepper;

	return stepper && stepper->stepping ? stepper : NULL;
}

/* The instructions before a register access retire under the old settings of the PMU. */
static void retire_lead_in(struct model_access *access, reg_t reg)
{
	struct model_stream stream = { .mix = &model_access_mix, .level = LEVEL_KERNEL };
	enum level level = (enum level)field_get(REG_LEVEL, reg);

	model_run(access, &stream, model_access_mix.per_block[MODEL_INSTRUCTIONS]);
	if (level != LEVEL_KERNEL)
		model_run_plain(access, level, JOB_LEVEL_ADDS);
}

/* Records the level and REG_FORCE in the core, and returns the address without them. */
static reg_t begin_access(struct model_core *core, reg_t reg)
{
	core->access_level = (enum level)field_get(REG_LEVEL, reg);
	core->access_forced = reg & REG_FORCE;
	return reg & (REG_SPACE | REG_INDEX);
}

static enum trap read_or_write(struct pmu_io *io, reg_t reg, uint64_t *value, bool writes)
{
	struct model_access access;
	struct model_stepper *stepper;
	enum model_answer answer;

	if (field_get(REG_SPACE, reg) == SPACE_MEMORY)
		return writes ? hardware_io.write(&hardware_io, reg, *value)
			      : hardware_io.read(&hardware_io, reg, value);
	model_enter(&access, io);
	stepper = stepper_of(&access);
	if (!stepper)
		retire_lead_in(&access, reg);
	if (writes)
		answer = model_ask_write(access.core->top, begin_access(access.core, reg), *value);
	else
		answer = model_ask_read(access.core->top, begin_access(access.core, reg), value);
	model_leave(&access);
	if (stepper)
		stepper->accessed(stepper, reg, *value, writes);
	return (enum trap)answer;
}

static enum trap io_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	return read_or_write(io, reg, value, false);
}

static enum trap io_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	return read_or_write(io, reg, &value, true);
}

static void write_gate(struct model_access *access, reg_t reg, uint64_t value)
{
	model_ask_write(access->core->top, begin_access(access->core, reg), value);
}

static void open_gate(struct model_access *access, const struct gate *gate)
{
	retire_lead_in(access, gate->open_reg);
	write_gate(access, gate->open_reg, gate->open);
}

static void run_loops(struct model_access *access, const struct job *job)
{
	struct model_mix mix;
	struct model_stream stream = { .mix = &mix, .work = job->work, .level = job->level };
	uint64_t total, slice;

	access->core->jobs++;
	model_mix_of(&mix, job->work);
	if (__builtin_mul_overflow(job->loops, job->work->instructions, &total))
		total = UINT64_MAX;
	slice = MIN(MAX(total / MOST_SLICES, SHORTEST_SLICE), MODEL_LONGEST_STEP);
	while (access->unmasked && total - stream.done > slice) {
		model_run(access, &stream, slice);
		model_take_interrupts(access, NULL);
	}
	model_run(access, &stream, total - stream.done);
}

static void io_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	struct model_access access;

	model_enter(&access, io);
	if (gate)
		open_gate(&access, gate);
	if (gate && job->level == LEVEL_KERNEL) {
		/* window_adds includes the write that starts the counter, but not the stop. */
		uint64_t first = MIN(job->work->window_adds, 1U);

		model_run_plain(&access, LEVEL_KERNEL, first);
		run_loops(&access, job);
		model_run_plain(&access, LEVEL_KERNEL, job->work->window_adds - first);
	} else {
		model_run_plain(&access, LEVEL_KERNEL, JOB_CALL_ADDS);
		run_loops(&access, job);
		model_run_plain(&access, job->level, JOB_LEVEL_ADDS);
		model_run_plain(&access, LEVEL_KERNEL, JOB_CALL_ADDS);
	}
	if (gate)
		write_gate(&access, gate->shut_reg, gate->shut);
	model_leave(&access);
}

/* No instructions retire in a halt, so the timers are run without waiting for them. */
static void wait_for_interrupt(struct model_core *core)
{
	while (core->timers && !model_has_interrupt(core))
		model_fire_timer(core);
}

const struct model_core_impl model_core_healthy = {
	.take_interrupts = model_take_interrupts,
	.wait_for_interrupt = wait_for_interrupt,
};

static void io_halt(struct pmu_io *io, const struct gate *gate)
{
	struct model_access access;
	unsigned int nmis;

	model_enter(&access, io);
	if (gate)
		open_gate(&access, gate);
	nmis = access.core->irq->nmis;
	model_run_plain(&access, LEVEL_KERNEL, gate ? 2 : 1);
	for (struct model_unit *unit = access.core->top; unit; unit = unit->below)
		if (unit->ops->halt)
			unit->ops->halt(unit);
	access.core->impl.wait_for_interrupt(access.core);
	model_leave(&access);
	/* A maskable interrupt now waits at the controller, and ends the sleep at once. */
	if (access.core->irq->nmis == nmis)
		cpu_sleep();
}

static void io_recover(struct pmu_io *io)
{
	model_irq_recover(model_core_of(io));
}

void model_io_init(struct pmu_io *io)
{
	io->read = io_read;
	io->write = io_write;
	io->window = io_window;
	io->halt = io_halt;
	io->recover = io_recover;
}

struct model_core *model_core_of(struct pmu_io *io)
{
	/* The tracer replaces every other operation while it runs. */
	if (io->recover != io_recover)
		return NULL;
	return container_of(io, struct model_family, io)->core[cpu_current()];
}
