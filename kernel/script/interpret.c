#include "kernel/script/interpret.h"

#include "arch/timer.h"
#include "kernel/runner/target.h"

#define FIRST_WAIT   16	     /* loops */
#define LONGEST_WAIT 1000000 /* loops; KVM can hold an Arm interrupt until the host's next tick */
#define LAST_WAIT    (100 * MILLISECOND)
#define SLEEP_TIME   (2 * MILLISECOND)

struct interpreter {
	struct test_case *tc;
	const struct script *script;
	struct pmu_io *io;
	enum script_patience patience;
	volatile uint64_t value[SCRIPT_NAMES];
	uint64_t awaited;			  /* interrupts */
	const struct script_step *volatile route; /* the latest write to an LVT entry */
	volatile struct script_miss miss;
	void *facilities; /* from the PMU's open(), if the script needs any */
};

#define VALUE(interpreter, name) ((interpreter)->value[(name) - 'a'])

unsigned int script_counter_at(struct pmu *pmu, reg_t reg, struct alias *alias)
{
	const struct script_pmu *known = script_pmu_named(pmu->driver->name);
	struct alias list[ALIAS_LIMIT];

	if (known && known->counter_at) {
		if (alias)
			*alias = (struct alias){ .reg = reg };
		return known->counter_at(pmu, reg & (REG_SPACE | REG_INDEX));
	}
	for_each_bit(n, pmu->caps & CAN_STEP ? pmu->present : 0) {
		for (unsigned int i = pmu->driver->aliases(pmu, n, list); i--;) {
			if (list[i].reg != (reg & (REG_SPACE | REG_INDEX)))
				continue;
			if (alias)
				*alias = list[i];
			return n;
		}
	}
	return NO_COUNTER;
}

static void miss(struct interpreter *interpreter, const struct script_step *step, uint64_t observed)
{
	if (interpreter->miss.step)
		return;
	interpreter->miss.step = step;
	interpreter->miss.observed = observed;
}

static uint64_t value_to_write(struct pmu *pmu, const struct script_access *access)
{
	unsigned int n = access->negative ? script_counter_at(pmu, access->reg, NULL) : NO_COUNTER;

	return n == NO_COUNTER ? access->value : access->value & pmu->counter[n].mask;
}

/* A handler may make calls too, so none may come between the arguments and the call. */
static enum trap call(struct interpreter *interpreter, const struct script_access *access,
		      unsigned int count, uint64_t *value)
{
	const struct script_pmu *pmu = interpreter->script->pmu;
	struct pmu_io *io = interpreter->io;
	enum trap trap = TRAP_NONE;
	bool unmasked = irq_mask();

	for (unsigned int n = 0; n < count && trap == TRAP_NONE; n++)
		trap = io->write(io,
				 !n && access->arguments.first_points ? pmu->pointer
								      : pmu->first_argument + n,
				 access->arguments.value[n]);
	if (trap == TRAP_NONE)
		trap = io->read(io, access->reg, value);
	irq_restore(unmasked);
	return trap;
}

static void take_access(struct interpreter *interpreter, const struct script_step *step)
{
	const struct script_access *access = &step->access;
	const struct script_register *known =
		script_register_at(interpreter->script->pmu, access->reg);
	struct pmu_io *io = interpreter->io;
	reg_t reg = known->address ? known->address(io) : access->reg;
	uint64_t bits = known->bits ? known->bits : UINT64_MAX, value = 0;
	enum trap trap = TRAP_NONE;

	if (script_is_call(interpreter->script->pmu, reg))
		trap = call(interpreter, access, known->arguments, &value);
	else if (step->action == SCRIPT_READ || known->bits)
		trap = io->read(io, reg, &value);
	if (step->action == SCRIPT_WRITE && trap == TRAP_NONE) {
		if (field_get(REG_SPACE, reg) == SPACE_APIC)
			interpreter->route = step;
		trap = io->write(io, reg,
				 (value & ~bits) | value_to_write(interpreter->tc->pmu, access));
	}
	if (access->name)
		VALUE(interpreter, access->name) = value & bits;
	if (!(access->traps & BIT(trap)) &&
	    !(access->traps == SCRIPT_NO_TRAP &&
	      script_role_of(interpreter->script->pmu, reg) == SCRIPT_FOREIGN))
		miss(interpreter, step, trap);
}

static unsigned int on_interrupt(void *context, const struct frame *frame, enum irq irq)
{
	struct interpreter *interpreter = context;
	const struct script *script = interpreter->script;
	struct pmu *pmu = interpreter->tc->pmu;

	(void)frame, (void)irq;
	VALUE(interpreter, SCRIPT_INTERRUPTS)++;
	for (unsigned int i = 0; i < script->handler_length; i++)
		take_access(interpreter, &script->handler[i]);
	if (script->has_handler)
		return 1;
	pmu->driver->acknowledge(pmu, pmu->driver->overflowed(pmu));
	/* LVTPC may have masked itself. */
	if (interpreter->route)
		take_access(interpreter, interpreter->route);
	return 1;
}

static bool wait_is_over(void *context)
{
	struct interpreter *interpreter = context;

	return VALUE(interpreter, SCRIPT_INTERRUPTS) >= interpreter->awaited;
}

static void wait(struct interpreter *interpreter, uint64_t interrupts)
{
	bool fully = interpreter->patience == SCRIPT_WAIT_FULLY;
	uint64_t longest = fully ? LONGEST_WAIT
				 : case_skid_allowance(interpreter->tc) / spin_loop.instructions;

	interpreter->awaited = interrupts;
	for (uint64_t loops = FIRST_WAIT; !wait_is_over(interpreter) && loops < longest; loops *= 2)
		interpreter->io->window(interpreter->io, NULL,
					&(struct job){ &spin_loop, loops, LEVEL_KERNEL });
	if (fully)
		case_sleep(interpreter->tc, LAST_WAIT, wait_is_over, interpreter);
}

static void run(struct interpreter *interpreter, const struct job *job, const struct gate *gate)
{
	if (!workload_available(job->work))
		case_skip(interpreter->tc, "this CPU cannot run %s", job->work->name);
	interpreter->io->window(interpreter->io, gate->open_reg ? gate : NULL, job);
}

static void expect(struct interpreter *interpreter, const struct script_step *step)
{
	const struct script_expectation *expect = &step->expect;
	uint64_t value = VALUE(interpreter, expect->name) - expect->offset;

	if (expect->other)
		value -= VALUE(interpreter, expect->other);
	value &= expect->mask;
	if ((value < expect->least || value > expect->most) != expect->outside)
		miss(interpreter, step, value);
}

static void prepare(struct interpreter *interpreter)
{
	const struct script *script = interpreter->script;
	const unsigned int needs = script_needs(script);

	if (script->pmu->prepare)
		script->pmu->prepare(interpreter->tc->pmu);
	interpreter->facilities = needs ? script->pmu->open(interpreter->tc, needs) : NULL;
}

static void finish(struct interpreter *interpreter)
{
	if (interpreter->facilities)
		interpreter->script->pmu->close(interpreter->tc, interpreter->facilities);
	irq_restore(true);
}

/* An interrupt may still be on its way, and its handler may write registers. */
static void reset(struct interpreter *interpreter)
{
	struct test_case *tc = interpreter->tc;

	interpreter->route = NULL;
	for_each_sibling(pmu, tc->pmu)
		pmu_reset(pmu);
	case_drain(tc);
	for_each_sibling(pmu, tc->pmu)
		pmu_reset(pmu);
	finish(interpreter);
	prepare(interpreter);
	VALUE(interpreter, SCRIPT_INTERRUPTS) = 0;
}

static void take_step(struct interpreter *interpreter, const struct script_step *step)
{
	if (script_is_access(step))
		take_access(interpreter, step);
	else if (step->action == SCRIPT_RUN)
		run(interpreter, &step->run.job, &step->run.gate);
	else if (step->action == SCRIPT_SLEEP)
		case_sleep(interpreter->tc, SLEEP_TIME, NULL, NULL);
	else if (step->action == SCRIPT_WAIT)
		wait(interpreter, step->number);
	else if (step->action == SCRIPT_RECOUNT)
		VALUE(interpreter, SCRIPT_INTERRUPTS) = 0;
	else if (step->action == SCRIPT_MASK)
		irq_mask();
	else if (step->action == SCRIPT_UNMASK)
		irq_restore(true);
	else if (step->action == SCRIPT_RESET)
		reset(interpreter);
	else
		expect(interpreter, step);
}

static void take_steps(struct interpreter *interpreter)
{
	const struct script *script = interpreter->script;
	struct repetition {
		unsigned int start;
		uint64_t left;
	} open[SCRIPT_DEPTH_LIMIT + 1] = { 0 }, *innermost = open;

	for (unsigned int at = 0; at < script->length && !interpreter->miss.step; at++) {
		const struct script_step *step = &script->step[at];

		if (step->action == SCRIPT_REPEAT) {
			*++innermost = (struct repetition){ at, step->number };
		} else if (step->action != SCRIPT_END) {
			take_step(interpreter, step);
		} else if (--innermost->left) {
			/* Each repetition may take as long, and as many interrupts, as a case. */
			case_extend(interpreter->tc, 0);
			at = innermost->start;
		} else {
			innermost--;
		}
	}
}

struct script_miss script_interpret(struct test_case *tc, const struct script *script,
				    enum script_patience patience)
{
	struct interpreter interpreter = {
		.tc = tc, .script = script, .io = targets_io_of(tc->pmu), .patience = patience
	};

	prepare(&interpreter);
	tc->interrupts->context = &interpreter;
	tc->interrupts->intercept = on_interrupt;
	take_steps(&interpreter);
	/* With the handler gone, nothing would lower an interrupt line. */
	pmu_route(tc->pmu, DELIVER_NONE);
	tc->interrupts->draining = true;
	tc->interrupts->intercept = NULL;
	finish(&interpreter);
	return (struct script_miss){ interpreter.miss.step, interpreter.miss.observed };
}
