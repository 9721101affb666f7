#include "drivers/model/x86_64/sweep.h"

#include <string.h>

#include "arch/x86_64/step.h"
#include "drivers/model/core/irq.h"
#include "lib/fatal.h"
#include "lib/options.h"

static unsigned int thoroughness;

OPTION(.name = "sweep", .form = "quick|full", .parse = option_choice, .store = &thoroughness,
       .help = "Race tests inject events after each register access and driver state change "
	       "(quick), or after every instruction (full); by default quick");

bool sweep_is_full(void)
{
	return thoroughness != 0;
}

/* One call that is being swept: the body, or a handler that interrupts it. They nest. */
struct section {
	struct sweep_boundary next;
	uint8_t watched[SWEEP_WATCH_LIMIT]; /* as it was at the last boundary */
};

struct sweep_run {
	struct model_stepper stepper;
	struct model_sweep *sweep;
	struct pmu_io *io;
	struct model_core *core;
	struct section *section;
	bool steps; /* single-steps by RFLAGS.TF */
	bool over;  /* boundary `at` has passed, and no interrupt is on its way */
};

struct handler_call {
	irq_handler *handler;
	const struct frame *frame;
	enum irq irq;
};

static struct sweep_run *run_of(struct model_stepper *stepper)
{
	return container_of(stepper, struct sweep_run, stepper);
}

static void retire_instructions(struct sweep_run *run, uint64_t instructions)
{
	struct model_access access;

	model_enter(&access, run->io);
	model_run_plain(&access, LEVEL_KERNEL, instructions);
	model_leave(&access);
}

static void remember_watched(struct sweep_run *run)
{
	if (run->sweep->watch_size)
		memcpy(run->section->watched, run->sweep->watch, run->sweep->watch_size);
}

/* This runs at every step, and memcmp() is slow since it compares byte by byte. */
static bool watched_changed(const struct sweep_run *run)
{
	const uint8_t *now = run->sweep->watch, *then = run->section->watched;
	size_t left = run->sweep->watch_size;

	for (; left >= sizeof(uint64_t); left -= sizeof(uint64_t)) {
		uint64_t a, b;

		__builtin_memcpy(&a, now + left - sizeof(a), sizeof(a));
		__builtin_memcpy(&b, then + left - sizeof(b), sizeof(b));
		if (a != b)
			return true;
	}
	return left && memcmp(now, then, left) != 0;
}

static void pass_boundary(struct sweep_run *run, uint64_t pc)
{
	struct model_sweep *sweep = run->sweep;
	struct sweep_boundary boundary = run->section->next;

	boundary.number = sweep->boundaries++;
	boundary.pc = pc;
	run->section->next = (struct sweep_boundary){ .cause = SWEEP_INSTRUCTION,
						      .in_handler = boundary.in_handler };
	run->stepper.stepping = false;
	if (sweep->each)
		sweep->each(sweep, &boundary);
	if (!sweep->timeless)
		retire_instructions(run, 1);
	if (boundary.number == sweep->at && sweep->land) {
		sweep->land(sweep, &boundary);
		retire_instructions(run, 0);
	}
	remember_watched(run);
	if (!sweep->each && sweep->boundaries > sweep->at && !run->core->timers)
		run->over = true;
	run->stepper.stepping = !run->over;
}

static void accessed(struct model_stepper *stepper, reg_t reg, uint64_t value, bool wrote)
{
	struct sweep_run *run = run_of(stepper);
	struct sweep_boundary *next = &run->section->next;

	next->cause = wrote ? SWEEP_WRITE : SWEEP_READ;
	next->reg = reg;
	next->value = value;
	if (!run->steps && !run->over)
		pass_boundary(run, 0);
}

static bool enters_model(const struct pmu_io *io, uint64_t pc)
{
	return pc == (uintptr_t)io->read || pc == (uintptr_t)io->write ||
	       pc == (uintptr_t)io->window || pc == (uintptr_t)io->halt;
}

static enum step_action step(void *context, uint64_t pc)
{
	struct sweep_run *run = context;
	struct sweep_boundary *next = &run->section->next;

	if (next->cause == SWEEP_INSTRUCTION && watched_changed(run))
		next->cause = SWEEP_CHANGE;
	if (!run->over && (next->cause != SWEEP_INSTRUCTION || run->sweep->every_instruction))
		pass_boundary(run, pc);
	if (run->over) {
		run->stepper.stepping = false;
		return STEP_STOP;
	}
	return enters_model(run->io, pc) ? STEP_OVER : STEP_INTO;
}

static void run_section(struct sweep_run *run, enum sweep_scope scope, void (*body)(void *argument),
			void *argument)
{
	struct section section;
	struct section *outer = run->section;
	bool was_stepping = run->stepper.stepping;

	section.next = (struct sweep_boundary){ .in_handler = scope == SWEEP_HANDLERS };
	run->section = &section;
	run->stepper.stepping = (run->sweep->scope & scope) && !run->over;
	if (run->stepper.stepping && run->steps) {
		step_call(step, run, body, argument);
	} else {
		if (run->stepper.stepping)
			pass_boundary(run, 0);
		body(argument);
	}
	run->section = outer;
	run->stepper.stepping = was_stepping && !run->over;
}

static void call_handler(void *argument)
{
	const struct handler_call *call = argument;

	call->handler(call->frame, call->irq);
}

static void handle(struct model_stepper *stepper, const struct frame *frame, enum irq irq,
		   irq_handler *handler)
{
	struct handler_call call = { handler, frame, irq };

	run_section(run_of(stepper), SWEEP_HANDLERS, call_handler, &call);
}

bool model_sweep(struct pmu_io *io, struct model_sweep *sweep, void (*body)(void *argument),
		 void *argument)
{
	struct sweep_run run = {
		.stepper = { .accessed = accessed, .handle = handle },
		.sweep = sweep,
		.io = io,
		.core = model_core_of(io),
		.steps = sweep->every_instruction || sweep->watch_size,
	};

	if (!run.core || run.core->irq->stepper || sweep->watch_size > SWEEP_WATCH_LIMIT)
		fatal("a sweep needs a model, no other sweep, and at most 128 watched bytes");
	sweep->boundaries = 0;
	run.core->irq->stepper = &run.stepper;
	run_section(&run, SWEEP_BODY, body, argument);
	run.core->irq->stepper = NULL;
	return sweep->boundaries > sweep->at;
}
