/* Moving a context's state into the registers and out again. */
#include "drivers/pmu/irq.h"
#include "kernel/perfmon/internal.h"

static void halt(struct context_cpu *cpu)
{
	if (cpu->running)
		cpu->pmu->driver->stop(cpu->pmu, cpu->running);
	cpu->running = 0;
}

static reg_t data_address(const struct context_cpu *cpu, unsigned int n)
{
	return cpu->offered->data(cpu->pmu, n).reg;
}

uint64_t context_value(struct context_cpu *cpu, const struct context *context, unsigned int n)
{
	if (cpu->owner == context && (cpu->plain_data & BIT(n)))
		return pmu_read(cpu->pmu, data_address(cpu, n));
	/* The events since arm() include a wrap whose interrupt is still to come. */
	if (cpu->owner == context && (cpu->loaded & ~cpu->stale & BIT(n)))
		return context->data[n].value + cpu->pmu->driver->read(cpu->pmu, n);
	return context->data[n].value;
}

void context_set_value(struct context_cpu *cpu, struct context *context, unsigned int n,
		       uint64_t value)
{
	context->data[n].value = value;
	context->unserved &= ~BIT(n);
	if (cpu->owner != context)
		return;
	if (cpu->plain_data & BIT(n))
		pmu_write(cpu->pmu, data_address(cpu, n), value);
	cpu->stale |= cpu->loaded & BIT(n);
}

void context_collect(struct context_cpu *cpu, uint64_t wanted, uint64_t interrupting)
{
	struct context *context = cpu->owner;
	struct pmu *pmu = cpu->pmu;

	halt(cpu);
	for_each_bit(n, cpu->loaded & ~cpu->stale) {
		uint64_t events = pmu->driver->read(pmu, n);
		uint64_t value = context->data[n].value + events;
		bool wrapped = events >= cpu->hw_period[n];

		/* A hardware period is at least min_period, so the 64-bit value can wrap first. */
		if (value < events)
			context->unserved |= BIT(n);
		else if (!wrapped && !((wanted | interrupting) & BIT(n)))
			continue;
		if (wrapped && interrupting)
			context->hw_periods++;
		if (wrapped && !(interrupting & BIT(n))) {
			pmu_irq_add_credit(pmu);
			pmu->driver->acknowledge(pmu, BIT(n));
		}
		context->data[n].value = value;
		cpu->stale |= BIT(n);
	}
}

/* Leaves a stopped counter with no filter, no interrupt and nothing to read. */
static void clear_counters(struct context_cpu *cpu, uint64_t counters)
{
	for_each_bit(n, counters) {
		struct event_spec off = cpu->offered->decode(cpu->owner->control[n]);

		off.levels = 0;
		off.interrupt = false;
		cpu->pmu->driver->select(cpu->pmu, n, &off);
		cpu->pmu->driver->arm(cpu->pmu, n, 0);
	}
	cpu->loaded &= ~counters;
	cpu->stale &= ~counters;
}

static void claim_counters(struct context_cpu *cpu, uint64_t counters)
{
	cpu->owner->refused |= counters & ~cpu->counters;
	counters &= cpu->counters;
	cpu->loaded |= counters;
	cpu->stale |= counters;
	atomic_fetch_or(&cpu->unselected, counters);
}

void context_set_control(struct context_cpu *cpu, struct context *context, unsigned int n,
			 uint64_t value)
{
	bool counts = (cpu->counters & BIT(n)) && cpu->offered->decode(value).levels;

	if (cpu->owner == context && (cpu->loaded & BIT(n))) {
		context_collect(cpu, BIT(n), 0);
		if (!counts)
			clear_counters(cpu, BIT(n));
	}
	context->control[n] = value;
	context->selected = with_bit(context->selected, n, counts);
	if (cpu->owner == context && counts)
		claim_counters(cpu, BIT(n));
	if (cpu->owner == context && (cpu->plain_controls & BIT(n)))
		pmu_write(cpu->pmu, cpu->offered->control(cpu->pmu, n).reg, value);
}

/* The hardware holds the low bits, so a wrap of all 64 is a wrap of the hardware too. */
static uint64_t hw_period_for(const struct context *context, const struct counter *counter,
			      uint64_t value)
{
	unsigned int bits = bit_length(counter->max_period / 2);
	uint64_t step = MAX(counter->period_step, 1);
	uint64_t hw_period;

	if (context->settings.hardware_bits)
		bits = MIN(bits, context->settings.hardware_bits);
	hw_period = MAX(BIT(bits) - (value & low_bits(bits)), counter->min_period);
	return ALIGN_UP(hw_period, step);
}

bool context_is_frozen(const struct context *context)
{
	return atomic_load(&context->freeze) & FREEZE_FROZEN;
}

static bool owner_counts(const struct context_cpu *cpu)
{
	const struct context *context = cpu->owner;

	if (!context || !context->started || context_is_frozen(context))
		return false;
	if (context->settings.cpu_wide)
		return cpu->task || !context->settings.without_idle;
	return cpu->task == context->task;
}

void context_reconcile(struct context_cpu *cpu)
{
	uint64_t unselected = atomic_exchange(&cpu->unselected, 0) & cpu->loaded;
	struct context *context = cpu->owner;
	struct pmu *pmu = cpu->pmu;
	bool counts = owner_counts(cpu);

	if (!counts || unselected || cpu->stale)
		halt(cpu);
	for_each_bit(n, unselected) {
		struct event_spec spec = cpu->offered->decode(context->control[n]);

		if (!pmu->driver->select(pmu, n, &spec)) {
			context->refused |= BIT(n);
			context_collect(cpu, BIT(n), 0);
			clear_counters(cpu, BIT(n));
		}
	}
	for_each_bit(n, cpu->stale) {
		cpu->hw_period[n] =
			hw_period_for(context, &pmu->counter[n], context->data[n].value);
		pmu->driver->arm(pmu, n, cpu->hw_period[n]);
	}
	cpu->stale = 0;
	if (counts && cpu->loaded && !cpu->running) {
		cpu->running = cpu->loaded;
		pmu->driver->start(pmu, cpu->running);
	}
}

void context_load_debug(struct context_cpu *cpu)
{
	for (unsigned int n = 0; n < cpu->offered->debug_count; n++)
		pmu_write(cpu->pmu, cpu->offered->debug(n).reg,
			  cpu->owner ? cpu->owner->debug[n] : 0);
}

/* `kept` are the counters that the next owner is about to overwrite. */
static void unload(struct context_cpu *cpu, uint64_t kept)
{
	struct context *context = cpu->owner;
	uint32_t waiter;

	if (!context)
		return;
	context_collect(cpu, UINT64_MAX, 0);
	for_each_bit(n, cpu->plain_data & context->used)
		context->data[n].value = context_value(cpu, context, n);
	clear_counters(cpu, cpu->loaded & ~kept);
	cpu->loaded = cpu->stale = 0;
	cpu->owner = NULL;
	if (context->uses_debug)
		context_load_debug(cpu);

	waiter = (uint32_t)field_get(PLACE_WAITER, atomic_exchange(&context->place, 0));
	if (waiter) {
		cpu->handovers++;
		irq_send(waiter - 1, IRQ_WAKE);
	}
}

/* All of them, used or not, so that no stale filter applies and no data leaks. */
static void load_plain_registers(struct context_cpu *cpu)
{
	const struct context *context = cpu->owner;

	for_each_bit(n, cpu->plain_controls) {
		struct register_rule rule = cpu->offered->control(cpu->pmu, n);

		pmu_write(cpu->pmu, rule.reg, context ? context->control[n] : rule.initial);
	}
	for_each_bit(n, cpu->plain_data)
		pmu_write(cpu->pmu, data_address(cpu, n), context ? context->data[n].value : 0);
}

void context_save(struct context_cpu *cpu)
{
	if (!cpu->owner)
		return;
	unload(cpu, 0);
	load_plain_registers(cpu);
}

void context_load_registers(struct context_cpu *cpu, struct context *context)
{
	unload(cpu, context->selected);
	cpu->owner = context;
	cpu->loads++;
	atomic_store(&context->place, cpu->number + 1);
	load_plain_registers(cpu);
	if (context->uses_debug)
		context_load_debug(cpu);
	claim_counters(cpu, context->selected);
}
