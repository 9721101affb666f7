#include "drivers/pmu/soft/soft.h"

#include "arch/cpu.h"
#include "lib/memory.h"
#include "lib/options.h"

struct soft_counter {
	struct event_spec spec;
	uint64_t events, period;
};

/* Only its own CPU changes it, with interrupts masked. */
struct soft {
	uint64_t running, overflowed, throttled;
	struct soft_counter counter[SOFT_COUNTERS];
};

struct soft_table soft_events;
struct soft_hook soft_hook;

static struct pmu *pmus[CPU_LIMIT];
static uint64_t table_size = 16;

OPTION(.name = "softevents", .form = "N", .parse = option_number, .store = &table_size, .least = 1,
       .most = SOFT_TABLE_LIMIT,
       .help = "Slots in the table of software events, from 1 to 4096; by default 16");

static struct soft *soft_of(struct pmu *pmu)
{
	return pmu->state;
}

/* Looks events up by code, so that a deregistered event is not mistaken for its slot's next. */
static void switch_counters(struct pmu *pmu, uint64_t counters, bool on)
{
	struct soft *soft = soft_of(pmu);
	bool unmasked = irq_mask();

	counters &= on ? pmu->usable & ~soft->running & ~soft->throttled : soft->running;
	soft->running ^= counters;
	for_each_bit(n, counters) {
		struct soft_event *event = soft_acquire(&soft_events, soft->counter[n].spec.code);

		if (!event)
			continue;
		if (on)
			atomic_fetch_add(&event->running, 1);
		else
			atomic_fetch_sub(&event->running, 1);
		soft_release(&soft_events);
	}
	irq_restore(unmasked);
}

static void soft_start(struct pmu *pmu, uint64_t counters)
{
	switch_counters(pmu, counters, true);
}

static void soft_stop(struct pmu *pmu, uint64_t counters)
{
	switch_counters(pmu, counters, false);
}

static void deliver(struct pmu *pmu, uint64_t due, const struct frame *frame)
{
	const struct sample sample = { .frame = frame, .pc = frame->pc, .exact = true };
	struct soft *soft = soft_of(pmu);

	for_each_bit(n, due) {
		/* An earlier listener may have served this one too. */
		if (!(soft->overflowed & BIT(n)))
			continue;
		soft->overflowed &= ~BIT(n);
		if (!pmu_overflow(pmu, n, &sample)) {
			soft_stop(pmu, BIT(n));
			soft->throttled |= BIT(n);
		}
	}
}

static void count_event(void *argument, const struct frame *frame)
{
	uint64_t code = atomic_load(&((struct soft_event *)argument)->code);
	struct pmu *pmu = pmus[cpu_current()];
	uint64_t due = 0;

	if (!pmu || !code)
		return;
	for_each_bit(n, soft_of(pmu)->running) {
		struct soft_counter *counter = &soft_of(pmu)->counter[n];

		if (counter->spec.code != code ||
		    !(counter->spec.levels & (frame->user ? IN_USER : IN_KERNEL)) ||
		    ++counter->events != counter->period)
			continue;
		soft_of(pmu)->overflowed |= BIT(n);
		if (counter->spec.interrupt)
			due |= BIT(n);
	}
	if (due)
		deliver(pmu, due, frame);
}

__attribute__((noinline)) void soft_event_count(struct soft_event *event, const struct frame *frame)
{
	const struct frame site = { .pc = (uintptr_t)__builtin_return_address(0) };

	soft_hook_call(&soft_hook, event, frame ? frame : &site);
}

static const char *soft_probe(struct pmu *pmu)
{
	if (!soft_events.slot) {
		soft_events.slot =
			memory_alloc(table_size * sizeof(struct soft_slot), 1, ANY_DOMAIN);
		soft_events.size = (unsigned int)table_size;
		soft_hook_install(&soft_hook, count_event);
	}
	pmu->present = low_bits(SOFT_COUNTERS);
	for_each_bit(n, pmu->present)
		pmu->counter[n] = (struct counter){ .events = BIT(EVENT_RAW),
						    .min_period = 1,
						    .max_period = INT64_MAX,
						    .period_step = 1,
						    .width = 64 };
	pmu_add_feature(pmu, "softevents", table_size);
	pmus[cpu_current()] = pmu;
	return NULL;
}

static void soft_reset(struct pmu *pmu)
{
	soft_stop(pmu, pmu->present);
	*soft_of(pmu) = (struct soft){ 0 };
}

static bool soft_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	if (n >= SOFT_COUNTERS || spec->id != EVENT_RAW)
		return false;
	if (spec->levels) {
		if (!soft_acquire(&soft_events, spec->code))
			return false;
		soft_release(&soft_events);
	}
	soft_stop(pmu, BIT(n));
	soft_of(pmu)->counter[n].spec = *spec;
	soft_of(pmu)->throttled &= ~BIT(n);
	return true;
}

static void soft_arm(struct pmu *pmu, unsigned int n, uint64_t period)
{
	soft_of(pmu)->counter[n].events = 0;
	soft_of(pmu)->counter[n].period = period;
}

static uint64_t soft_read(struct pmu *pmu, unsigned int n)
{
	return soft_of(pmu)->counter[n].events;
}

static uint64_t soft_overflowed(struct pmu *pmu)
{
	return soft_of(pmu)->overflowed;
}

static void soft_acknowledge(struct pmu *pmu, uint64_t counters)
{
	soft_of(pmu)->overflowed &= ~counters;
}

/*
 * It has no capability, since no workload causes its events; and no interrupt, since raising an
 * event calls the listeners directly.
 */
const struct pmu_driver soft_driver = {
	.name = "soft",
	.space = SPACE_NONE,
	.features = "softevents",
	.state_size = sizeof(struct soft),
	.probe = soft_probe,
	.reset = soft_reset,
	.select = soft_select,
	.arm = soft_arm,
	.read = soft_read,
	.start = soft_start,
	.stop = soft_stop,
	.overflowed = soft_overflowed,
	.acknowledge = soft_acknowledge,
};

REGISTER(pmu_drivers, &soft_driver);
