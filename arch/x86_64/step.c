#include "arch/x86_64/step.h"

#include "arch/cpu.h"
#include "arch/x86_64/trap.h"

struct stepper {
	step_hook *hook;
	void *context;
	bool stopped;
};

/* In step_entry.S. */
void step_body(void *argument, void (*body)(void *argument));
extern const char step_body_returned[], step_over[];

static struct stepper *innermost[CPU_LIMIT];

static bool take_step(struct trap_frame *trap)
{
	struct stepper *stepper = innermost[cpu_current()];
	enum step_action action = STEP_STOP;

	if (!stepper)
		return false;
	/* A POPF can bring the flag back after a stop. */
	if (!stepper->stopped)
		action = stepper->hook(stepper->context, trap->rip);
	if (action == STEP_STOP || trap->rip == (uintptr_t)step_body_returned) {
		stepper->stopped = true;
		trap->rflags &= ~(uint64_t)FLAGS_TRAP;
	} else if (action == STEP_OVER) {
		trap->r11 = trap->rip;
		trap->rip = (uintptr_t)step_over;
		trap->rflags &= ~(uint64_t)FLAGS_TRAP;
	}
	return true;
}

void step_call(step_hook *hook, void *context, void (*body)(void *argument), void *argument)
{
	struct stepper stepper = { .hook = hook, .context = context };
	struct stepper **slot = &innermost[cpu_current()];
	struct stepper *outer = *slot;

	trap_set_hook(VECTOR_DEBUG, take_step);
	*slot = &stepper;
	step_body(argument, body);
	*slot = outer;
}
