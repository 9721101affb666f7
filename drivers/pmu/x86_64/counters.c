#include "drivers/pmu/x86_64/counters.h"

/* Linux loads no period below 2: some CPUs raise no interrupt for a preset of -1. */
#define LEAST_PERIOD 2

struct x86_counter x86_general_counter(reg_t select, reg_t count, uint64_t event)
{
	return (struct x86_counter){
		.select = select,
		.count = count,
		.enable = EVTSEL_EN,
		.user = EVTSEL_USR,
		.kernel = EVTSEL_OS,
		.interrupt = EVTSEL_INT,
		.event = event,
		.field = UINT64_MAX,
	};
}

/* A fixed counter has no enable but its two filters. */
static uint64_t running_bits(const struct x86_counter *counter)
{
	return counter->enable ? counter->enable : counter->user | counter->kernel;
}

void x86_add_counter(struct pmu *pmu, unsigned int n, struct x86_counter layout, unsigned int width,
		     unsigned int write_bits)
{
	x86_of(pmu)->layout[n] = layout;
	pmu->present |= BIT(n);
	if (pmu_read(pmu, layout.select) & running_bits(&layout))
		pmu->held |= BIT(n);
	pmu->counter[n] = (struct counter){
		.width = width,
		.min_period = LEAST_PERIOD,
		.max_period = low_bits(write_bits) / 2,
		.period_step = 1,
	};
}

void x86_finish_probe(struct pmu *pmu)
{
	struct x86_pmu *x86 = x86_of(pmu);

	pmu->caps |= X86_CAPS;
	if (!x86->control)
		pmu->caps &= ~(CAN_GATE_MANY | CAN_FLAG);
	pmu_add_shared(pmu, "LVTPC", APIC_LVTPC, ROLE_ROUTE, 0);
	errata_apply(pmu, x86->model);
}

static void put_select(struct pmu *pmu, const struct x86_counter *counter, uint64_t bits)
{
	if (counter->field == UINT64_MAX)
		pmu_write(pmu, counter->select, bits);
	else
		pmu_modify(pmu, counter->select, counter->field, bits);
}

void x86_reset(struct pmu *pmu)
{
	struct x86_pmu *x86 = x86_of(pmu);

	x86->paused = false;
	x86->armed = x86->throttled = x86->may_echo = 0;
	x86->programmed = x86->status_caused = x86->status_served = 0;
	if (x86->control && pmu->held)
		pmu_modify(pmu, x86->control, ~pmu->held, 0);
	else if (x86->control)
		pmu_write(pmu, x86->control, 0);
	for_each_bit(n, pmu->usable) {
		const struct x86_counter *counter = &x86->layout[n];

		put_select(pmu, counter, 0);
		pmu_write(pmu, counter->count, 0);
	}
	if (x86->status) {
		uint64_t others = pmu_read(pmu, x86->status) & ~pmu->present;

		pmu_write(pmu, x86->acknowledge, pmu->usable);
		/* Clearing an unknown status bit may raise #GP. Then clear only the known ones. */
		if (others && pmu_try_write(pmu, x86->acknowledge, others) != TRAP_NONE)
			pmu_write(pmu, x86->acknowledge, others & x86->status_extras);
	}
	pmu_modify(pmu, CR4, CR4_PCE, 0);
}

bool x86_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	struct x86_pmu *x86 = x86_of(pmu);

	if (n >= X86_COUNTER_LIMIT)
		return false;

	const struct x86_counter *counter = &x86->layout[n];
	uint64_t raw_bits =
		counter->event ? counter->event | EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK : 0;
	uint64_t bits = spec->id == EVENT_RAW ? spec->code : pmu->code[spec->id] & counter->event;

	if (!(pmu->counter[n].events & BIT(spec->id)) || (bits & ~raw_bits))
		return false;
	if (spec->levels & IN_USER)
		bits |= counter->user;
	if (spec->levels & IN_KERNEL)
		bits |= counter->kernel;
	if (spec->interrupt)
		bits |= counter->interrupt;
	/* Where there is a global control, that alone starts and stops the counter. */
	if (x86->control)
		bits |= counter->enable;
	x86->throttled &= ~BIT(n);
	x86->programmed |= BIT(n);
	put_select(pmu, counter, bits);
	return true;
}

void x86_arm(struct pmu *pmu, unsigned int n, uint64_t period)
{
	struct x86_pmu *x86 = x86_of(pmu);
	struct counter *counter = &pmu->counter[n];

	/* Without a status register, a handler must not judge a counter that is half armed. */
	if (!x86->status)
		__atomic_fetch_and(&x86->armed, ~BIT(n), __ATOMIC_SEQ_CST);
	x86->programmed |= BIT(n);
	counter->preset = -period & counter->mask;
	pmu_write(pmu, x86->layout[n].count, counter->preset);
	if (!x86->status && period)
		__atomic_fetch_or(&x86->armed, BIT(n), __ATOMIC_SEQ_CST);
}

uint64_t x86_read(struct pmu *pmu, unsigned int n)
{
	const struct counter *counter = &pmu->counter[n];
	uint64_t value = pmu_read(pmu, x86_of(pmu)->layout[n].count);

	return (value - counter->preset) & counter->mask;
}

static void switch_counters(struct pmu *pmu, uint64_t counters, bool on)
{
	struct x86_pmu *x86 = x86_of(pmu);

	counters &= pmu->usable;
	if (x86->paused) {
		x86->resume = on ? x86->resume | counters : x86->resume & ~counters;
	} else if (x86->control) {
		reg_field_switch(pmu, (struct reg_field){ .reg = x86->control, .mask = counters },
				 on);
	} else {
		for_each_bit(n, counters)
			reg_field_switch(pmu, x86_control_field(pmu, n, CONTROL_OWN_ENABLE), on);
	}
}

void x86_start(struct pmu *pmu, uint64_t counters)
{
	switch_counters(pmu, counters, true);
}

void x86_stop(struct pmu *pmu, uint64_t counters)
{
	switch_counters(pmu, counters, false);
}

void x86_throttle(struct pmu *pmu, unsigned int n)
{
	const struct x86_counter *counter = &x86_of(pmu)->layout[n];

	x86_of(pmu)->throttled |= BIT(n);
	reg_field_switch(
		pmu, (struct reg_field){ .reg = counter->select, .mask = running_bits(counter) },
		false);
}

struct gate x86_gate(struct pmu *pmu, uint64_t counters)
{
	struct x86_pmu *x86 = x86_of(pmu);
	struct reg_field field =
		x86->control ? (struct reg_field){ .reg = x86->control, .mask = counters }
			     : x86_control_field(pmu, lowest_bit(counters), CONTROL_OWN_ENABLE);

	return reg_field_gate(pmu, field);
}

uint64_t x86_overflowed(struct pmu *pmu)
{
	struct x86_pmu *x86 = x86_of(pmu);
	uint64_t due = 0;

	if (x86->status)
		return pmu_read(pmu, x86->status) & pmu->usable;
	/* A counter that was loaded negative has wrapped once its top bit is clear. */
	for_each_bit(n, x86->armed) {
		const struct x86_counter *counter = &x86->layout[n];

		if ((pmu_read(pmu, counter->select) & counter->interrupt) &&
		    !(pmu_read(pmu, counter->count) & BIT(pmu->counter[n].width - 1)))
			due |= BIT(n);
	}
	return due;
}

void x86_acknowledge(struct pmu *pmu, uint64_t counters)
{
	if (x86_of(pmu)->status)
		pmu_write(pmu, x86_of(pmu)->acknowledge, counters);
}

/* A test may write a counter's registers itself, so they are looked at too. */
static bool is_untouched(struct pmu *pmu, unsigned int n)
{
	const struct x86_counter *counter = &x86_of(pmu)->layout[n];
	uint64_t select, count;

	return pmu_try_read(pmu, counter->select, &select) == TRAP_NONE &&
	       !(select & counter->field) &&
	       pmu_try_read(pmu, counter->count, &count) == TRAP_NONE && !count;
}

struct stray_status x86_stray_status(struct pmu *pmu)
{
	const struct x86_pmu *x86 = x86_of(pmu);
	uint64_t stray;

	if (!x86->status || pmu_try_read(pmu, x86->status, &stray) != TRAP_NONE)
		return (struct stray_status){ 0 };
	stray = (stray | x86->status_served) & ~(pmu->held | x86->programmed | x86->status_caused);
	for_each_bit(n, stray & pmu->present)
		if (!is_untouched(pmu, n))
			stray &= ~BIT(n);
	return (struct stray_status){ stray, stray & x86->status_legal };
}

bool x86_route(struct pmu *pmu, enum delivery delivery)
{
	static const uint64_t entries[] = {
		[DELIVER_NONE] = LVT_MASKED | VECTOR_PMU,
		[DELIVER_VECTOR] = VECTOR_PMU,
		[DELIVER_NMI] = LVT_MODE_NMI,
	};

	x86_of(pmu)->lvt = entries[delivery];
	return pmu_try_write(pmu, APIC_LVTPC, entries[delivery]) == TRAP_NONE;
}

struct reg_field x86_control_field(struct pmu *pmu, unsigned int n, enum control control)
{
	struct x86_pmu *x86 = x86_of(pmu);
	const struct x86_counter *counter = &x86->layout[n];

	switch (control) {
	case CONTROL_OWN_ENABLE:
		return (struct reg_field){ .reg = counter->select, .mask = counter->enable };
	case CONTROL_GLOBAL_ENABLE:
		return (struct reg_field){ .reg = x86->control, .mask = x86->control ? BIT(n) : 0 };
	case CONTROL_KERNEL:
		return (struct reg_field){ .reg = counter->select, .mask = counter->kernel };
	case CONTROL_USER:
		return (struct reg_field){ .reg = counter->select, .mask = counter->user };
	case CONTROL_INTERRUPT:
		return (struct reg_field){ .reg = counter->select, .mask = counter->interrupt };
	case CONTROL_EVENT:
		return (struct reg_field){ .reg = counter->select, .mask = counter->event };
	case CONTROL_FLAG:
		return (struct reg_field){ .reg = x86->status,
					   .mask = x86->status ? BIT(n) : 0,
					   .set = x86->set_status,
					   .clear = x86->acknowledge };
	case CONTROL_USER_READ:
		return (struct reg_field){ .reg = CR4, .mask = CR4_PCE };
	default:
		return (struct reg_field){ 0 };
	}
}
