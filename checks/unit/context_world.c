#include "checks/unit/context_world.h"

#include <assert.h>
#include <string.h>

#include "arch/cpu.h"
#include "arch/timer.h"
#include "drivers/pmu/irq.h"

#define PLAIN(n) REG(SPACE_MSR, n)
#define DEBUG(n) REG(SPACE_CONTROL, n)

struct world_cpu world[WORLD_CPUS];
struct sessions world_sessions;
unsigned int world_here, world_nmi_in;

unsigned int cpu_current(void)
{
	return world_here;
}

bool irq_mask(void)
{
	return false;
}

void irq_restore(bool unmasked)
{
	(void)unmasked;
}

void irq_send(unsigned int cpu, enum irq irq)
{
	world[cpu].called |= irq == IRQ_CALL;
}

void world_answer_calls(void)
{
	unsigned int caller = world_here;

	for (world_here = 0; world_here < WORLD_CPUS; world_here++) {
		if (world[world_here].called) {
			world[world_here].called = false;
			context_answer();
		}
	}
	world_here = caller;
}

void cpu_sleep(void)
{
	assert(world[0].called || world[1].called || world[2].called);
	world_answer_calls();
}

uint64_t clock_ticks(void)
{
	static uint64_t ticks;

	return ++ticks;
}

void pmu_irq_add_credit(struct pmu *pmu)
{
	(void)pmu;
}

/* No CPU may touch another's PMU. */
static struct world_cpu *touch(struct pmu *pmu)
{
	assert(pmu == &world[world_here].pmu);
	world[world_here].accesses++;
	if (world_nmi_in && !--world_nmi_in)
		world_interrupt(1);
	return &world[world_here];
}

static bool fake_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	struct world_cpu *cpu = touch(pmu);

	assert(!(cpu->running & BIT(n)));
	cpu->spec[n] = *spec;
	cpu->throttled &= ~BIT(n);
	return true;
}

static void fake_arm(struct pmu *pmu, unsigned int n, uint64_t period)
{
	struct world_cpu *cpu = touch(pmu);

	assert(!(cpu->running & BIT(n)) && period <= pmu->counter[n].max_period);
	cpu->value[n] = cpu->preset[n] = -period & low_bits(WORLD_WIDTH);
}

static uint64_t fake_read(struct pmu *pmu, unsigned int n)
{
	struct world_cpu *cpu = touch(pmu);

	return (cpu->value[n] - cpu->preset[n]) & low_bits(WORLD_WIDTH);
}

static void fake_start(struct pmu *pmu, uint64_t counters)
{
	struct world_cpu *cpu = touch(pmu);

	cpu->running |= counters & ~cpu->throttled;
}

static void fake_stop(struct pmu *pmu, uint64_t counters)
{
	touch(pmu)->running &= ~counters;
}

static void fake_acknowledge(struct pmu *pmu, uint64_t counters)
{
	touch(pmu)->flags &= ~counters;
}

void world_count(enum event_id event, uint64_t events)
{
	struct world_cpu *cpu = &world[world_here];

	for_each_bit(n, cpu->running) {
		if (cpu->spec[n].id != event || !cpu->spec[n].levels)
			continue;
		cpu->value[n] += events;
		if (cpu->value[n] >> WORLD_WIDTH)
			cpu->flags |= BIT(n);
		cpu->value[n] &= low_bits(WORLD_WIDTH);
	}
}

void world_interrupt(uint64_t pc)
{
	struct world_cpu *cpu = &world[world_here];
	uint64_t due = cpu->flags;

	cpu->flags = 0;
	for_each_bit(n, due) {
		assert(cpu->spec[n].interrupt);
		if (!pmu_overflow(&cpu->pmu, n, &(struct sample){ .pc = pc })) {
			cpu->running &= ~BIT(n);
			cpu->throttled |= BIT(n);
		}
	}
}

static uint64_t *cell(struct pmu_io *io, reg_t reg)
{
	struct world_cpu *cpu = touch(&container_of(io, struct world_cpu, io)->pmu);

	return (field_get(REG_SPACE, reg) == SPACE_MSR ? cpu->plain : cpu->debug) +
	       (reg & REG_INDEX);
}

static enum trap read_plain(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	*value = *cell(io, reg);
	return TRAP_NONE;
}

static enum trap write_plain(struct pmu_io *io, reg_t reg, uint64_t value)
{
	*cell(io, reg) = value;
	return TRAP_NONE;
}

static struct register_rule control_rule(const struct pmu *pmu, unsigned int n)
{
	if (n == WORLD_STATUS)
		return (struct register_rule){ .kind = REGISTER_STATUS };
	if (n != WORLD_MONITOR)
		return context_regs_portable.control(pmu, n);
	return (struct register_rule){ REGISTER_MONITOR,   PLAIN(n),
				       MONITOR_INITIAL,	   MONITOR_RESERVED,
				       MONITOR_PRIVILEGED, .depends = WORLD_BUFFERS };
}

static enum context_error check_write(const struct pmu *pmu, unsigned int n, uint64_t *value)
{
	(void)pmu;
	(void)n;
	if (*value == REFUSED_WRITE)
		return CONTEXT_UNSUPPORTED;
	*value |= BIT(1);
	return CONTEXT_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static enum context_error check_read(const struct pmu *pmu, unsigned int n, uint64_t *value)
{
	(void)pmu;
	(void)n;
	return *value == REFUSED_READ ? CONTEXT_UNSUPPORTED : CONTEXT_OK;
}

static struct register_rule data_rule(const struct pmu *pmu, unsigned int n)
{
	if (!(WORLD_BUFFERS & BIT(n)))
		return context_regs_portable.data(pmu, n);
	return (struct register_rule){ REGISTER_BUFFER, PLAIN(n), .depends = WORLD_BUFFERS,
				       .check_write = n == 7 ? check_write : NULL,
				       .check_read = n == 7 ? check_read : NULL };
}

static struct register_rule debug_rule(unsigned int n)
{
	return (struct register_rule){ REGISTER_CONFIGURATION, DEBUG(n),
				       .reserved = DEBUG_RESERVED };
}

static bool needs_debug(const struct pmu *pmu, unsigned int n, uint64_t value)
{
	(void)pmu;
	return n == WORLD_MONITOR && (value & MONITOR_RANGE);
}

static struct context_regs regs;
REGISTER(context_reg_sets, &regs);

void world_reset(void)
{
	static const struct pmu_driver driver = { .name = "fake",
						  .select = fake_select,
						  .arm = fake_arm,
						  .read = fake_read,
						  .start = fake_start,
						  .stop = fake_stop,
						  .acknowledge = fake_acknowledge };

	regs = (struct context_regs){ "fake",
				      control_rule,
				      data_rule,
				      context_regs_portable.encode,
				      context_regs_portable.decode,
				      2,
				      debug_rule,
				      needs_debug };
	memset(world, 0, sizeof(world));
	atomic_store(&world_sessions.counts, 0);
	for (world_here = 0; world_here < WORLD_CPUS; world_here++) {
		struct world_cpu *cpu = &world[world_here];

		cpu->io = (struct pmu_io){ .read = read_plain, .write = write_plain };
		cpu->pmu = (struct pmu){ &driver, &cpu->io, .usable = WORLD_COUNTERS };
		cpu->plain[WORLD_MONITOR] = MONITOR_INITIAL;
		for_each_bit(n, WORLD_COUNTERS)
			cpu->pmu.counter[n] =
				(struct counter){ .events = BIT(EVENT_INSTRUCTIONS) |
							    (n == 40 ? 0 : BIT(EVENT_BRANCHES)),
						  .min_period = 1,
						  .max_period = low_bits(WORLD_WIDTH - 3),
						  .width = WORLD_WIDTH };
		context_cpu_open(&cpu->contexts, &cpu->pmu, &world_sessions);
	}
	world_here = world_nmi_in = 0;
}
