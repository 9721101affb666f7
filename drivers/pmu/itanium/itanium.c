/*
 * The Itanium driver. A counter has no enable bit, and freezing destroys the overflow bits. So
 * psr.up stays set and psr.pp clear, and a counter is stopped by making it a privileged monitor.
 */
#include "drivers/pmu/itanium/itanium.h"

#define MANUAL	    "Intel Itanium Architecture SDM vol. 2, Performance Monitoring: "
#define EVENT(code) field_put(PMC_EVENT, code)
#define ITANIUM_CAPS                                                                        \
	(CAN_COUNT | CAN_GATE | CAN_COUNT_EXACTLY | CAN_FILTER | CAN_FLAG | CAN_INTERRUPT | \
	 CAN_STEP)

uint64_t itanium_event_bits(const struct pmu *pmu)
{
	return (itanium_of(pmu)->is_second ? PMC_EVENT : PMC_EVENT_OF_FIRST) | PMC_UNIT_MASK |
	       PMC_THRESHOLD | PMC_SET_MASK;
}

uint64_t itanium_idle_control(const struct pmu *pmu, unsigned int n)
{
	return n == 4 && itanium_of(pmu)->is_second ? PMC4_POWER : 0;
}

uint64_t itanium_encode(const struct pmu *pmu, const struct event_spec *spec)
{
	return (spec->id == EVENT_RAW ? spec->code : pmu->code[spec->id]) |
	       (spec->levels & IN_KERNEL ? PMC_KERNEL : 0) |
	       (spec->levels & IN_USER ? PMC_USER : 0);
}

static void add_counter(struct pmu *pmu, unsigned int n, unsigned int width)
{
	/* The first Itanium retires more instructions in a cycle than PMD6 and PMD7 can add. */
	bool counts_instructions = itanium_of(pmu)->is_second || n <= 5;

	pmu->counter[n] = (struct counter){
		.events = BIT(EVENT_CYCLES) | BIT(EVENT_BRANCHES) | BIT(EVENT_RAW) |
			  (counts_instructions ? BIT(EVENT_INSTRUCTIONS) : 0),
		.min_period = 1,
		.max_period = low_bits(width - 1),
		.period_step = 1,
		.width = width,
	};
	pmu_add_register(pmu, (struct reg_desc){ "PMC%u", PMC(n),
						 PMC_LEVELS | PMC_INTERRUPT | PMC_PRIVILEGED |
							 itanium_event_bits(pmu),
						 .role = ROLE_CONTROL, .counter = (int8_t)n,
						 .index = (uint8_t)n });
	pmu_add_register(pmu,
			 (struct reg_desc){ "PMD%u", PMD(n), low_bits(width), .role = ROLE_COUNT,
					    .counter = (int8_t)n, .index = (uint8_t)n });
}

static const char *itanium_probe(struct pmu *pmu)
{
	uint64_t family = field_get(VERSION_FAMILY, pmu_read(pmu, CPUID_VERSION));
	bool is_second = family == FAMILY_ITANIUM2;
	unsigned int width = is_second ? 47 : 32;

	if (family != FAMILY_ITANIUM && !is_second)
		return "the CPU is neither an Itanium nor an Itanium 2";
	itanium_of(pmu)->is_second = is_second;
	pmu->caps = ITANIUM_CAPS;
	pmu->present = ITANIUM_COUNTERS;
	pmu->code[EVENT_CYCLES] = EVENT(0x12);
	pmu->code[EVENT_INSTRUCTIONS] = EVENT(0x08);
	pmu->code[EVENT_BRANCHES] = EVENT(is_second ? 0x5b : 0x10);
	for_each_bit(n, pmu->present)
		add_counter(pmu, n, width);
	pmu_add_shared(pmu, "PMC0", PMC(0), ROLE_STATUS, 0);
	pmu_add_shared(pmu, "PSR", PSR, ROLE_CONTROL, PSR_UP);
	pmu_add_shared(pmu, "PMV", PMV, ROLE_ROUTE, 0);
	pmu_add_feature(pmu, "version", is_second ? 2 : 1);
	pmu_add_feature(pmu, "counters", count_bits(pmu->present));
	pmu_add_feature(pmu, "width", width);
	pmu_add_feature(pmu, "overflow_freezes", 1);
	return NULL;
}

static void itanium_reset(struct pmu *pmu)
{
	pmu_modify(pmu, PSR, PSR_UP | PSR_PP, 0);
	for_each_bit(n, pmu->usable) {
		pmu_write(pmu, PMC(n), itanium_idle_control(pmu, n) | PMC_PRIVILEGED);
		pmu_write(pmu, PMD(n), 0);
	}
	pmu_write(pmu, PMC(0), 0);
	pmu_modify(pmu, PSR, PSR_UP, PSR_UP);
	itanium_of(pmu)->throttled = 0;
}

static bool itanium_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	if (n >= COUNTER_LIMIT || !(pmu->counter[n].events & BIT(spec->id)) ||
	    (spec->id == EVENT_RAW && (spec->code & ~itanium_event_bits(pmu))))
		return false;
	pmu_write(pmu, PMC(n),
		  itanium_idle_control(pmu, n) | PMC_PRIVILEGED | itanium_encode(pmu, spec) |
			  (spec->interrupt ? PMC_INTERRUPT : 0));
	itanium_of(pmu)->throttled &= ~BIT(n);
	return true;
}

static void itanium_arm(struct pmu *pmu, unsigned int n, uint64_t period)
{
	pmu->counter[n].preset = -period & pmu->counter[n].mask;
	pmu_write(pmu, PMD(n), pmu->counter[n].preset);
}

/* The bits above the width may read as ones. */
static uint64_t itanium_read(struct pmu *pmu, unsigned int n)
{
	return (pmu_read(pmu, PMD(n)) - pmu->counter[n].preset) & pmu->counter[n].mask;
}

static struct reg_field itanium_control_field(struct pmu *pmu, unsigned int n, enum control control)
{
	switch (control) {
	case CONTROL_OWN_ENABLE:
		return (struct reg_field){ .reg = PMC(n),
					   .mask = PMC_PRIVILEGED,
					   .inverted = true };
	case CONTROL_MASTER_ENABLE:
		return (struct reg_field){ .reg = PSR, .mask = PSR_UP };
	case CONTROL_KERNEL:
		return (struct reg_field){ .reg = PMC(n), .mask = PMC_KERNEL };
	case CONTROL_USER:
		return (struct reg_field){ .reg = PMC(n), .mask = PMC_USER };
	case CONTROL_INTERRUPT:
		return (struct reg_field){ .reg = PMC(n), .mask = PMC_INTERRUPT };
	case CONTROL_EVENT:
		return (struct reg_field){ .reg = PMC(n), .mask = itanium_event_bits(pmu) };
	case CONTROL_FLAG:
		return (struct reg_field){ .reg = PMC(0), .mask = BIT(n) };
	default:
		return (struct reg_field){ 0 };
	}
}

/* Masked, so that a handler's throttle does not fall between the read and the write. */
static void switch_counters(struct pmu *pmu, uint64_t counters, bool on)
{
	bool unmasked = irq_mask();

	for_each_bit(n, counters & pmu->usable & (on ? ~itanium_of(pmu)->throttled : UINT64_MAX))
		reg_field_switch(pmu, itanium_control_field(pmu, n, CONTROL_OWN_ENABLE), on);
	irq_restore(unmasked);
}

static void itanium_start(struct pmu *pmu, uint64_t counters)
{
	switch_counters(pmu, counters, true);
}

static void itanium_stop(struct pmu *pmu, uint64_t counters)
{
	switch_counters(pmu, counters, false);
}

static struct gate itanium_gate(struct pmu *pmu, uint64_t counters)
{
	reg_t reg = PMC(lowest_bit(counters));
	uint64_t control = pmu_read(pmu, reg);

	return (struct gate){ reg, reg, control & ~PMC_PRIVILEGED, control | PMC_PRIVILEGED };
}

static uint64_t itanium_overflowed(struct pmu *pmu)
{
	return pmu_read(pmu, PMC(0)) & pmu->usable;
}

/* A freeze stays for as long as a counter that can have caused it is still unserved. */
static void itanium_acknowledge(struct pmu *pmu, uint64_t counters)
{
	uint64_t status = pmu_read(pmu, PMC(0)) & ~counters;
	bool frozen = false;

	for_each_bit(n, status & pmu->usable)
		frozen |= (pmu_read(pmu, PMC(n)) & PMC_INTERRUPT) != 0;
	pmu_write(pmu, PMC(0), frozen ? status : status & ~PMC0_FREEZE);
}

static bool itanium_route(struct pmu *pmu, enum delivery delivery)
{
	if (delivery == DELIVER_NMI)
		return false;
	return pmu_try_write(pmu, PMV, VECTOR_PMU | (delivery == DELIVER_NONE ? PMV_MASKED : 0)) ==
	       TRAP_NONE;
}

static unsigned int itanium_interrupt(struct pmu *pmu, const struct frame *frame)
{
	const struct sample sample = { .frame = frame, .pc = frame->pc };
	uint64_t psr = pmu_read(pmu, PSR), due;

	/* PMC0.fr is not enough: a listener may clear it, and a late interrupt finds it clear. */
	pmu_write(pmu, PSR, psr & ~PSR_UP);
	due = itanium_overflowed(pmu);
	pmu_write(pmu, PMC(0), 0);
	for_each_bit(n, due) {
		if (!pmu_overflow(pmu, n, &sample)) {
			itanium_stop(pmu, BIT(n));
			itanium_of(pmu)->throttled |= BIT(n);
		}
	}
	pmu_write(pmu, PSR, psr);
	return count_bits(due);
}

static unsigned int itanium_aliases(struct pmu *pmu, unsigned int n, struct alias list[ALIAS_LIMIT])
{
	list[0] = (struct alias){ .name = "PMD",
				  .reg = PMD(n),
				  .write_bits = pmu->counter[n].width,
				  .has_junk_above = true };
	return 1;
}

static const struct pmu_driver itanium_driver = {
	.name = "itanium",
	.space = SPACE_ITANIUM,
	.caps = ITANIUM_CAPS,
	.features = "version,counters,width,overflow_freezes",
	.state_size = sizeof(struct itanium),
	.manual = {
		/* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
		[TOPIC_DISCOVERY] = MANUAL "generic performance counter registers",
		[TOPIC_REGISTERS] = MANUAL "generic performance counter registers",
		[TOPIC_CONTROL] = MANUAL "user and privileged monitors",
		[TOPIC_EVENTS] = MANUAL "performance monitor events",
		[TOPIC_OVERFLOW] = MANUAL "overflow status registers",
		[TOPIC_INTERRUPTS] = MANUAL "overflow status registers",
		[TOPIC_PRIVILEGE] = MANUAL "privilege level mask",
	},
	.probe = itanium_probe,
	.reset = itanium_reset,
	.select = itanium_select,
	.arm = itanium_arm,
	.read = itanium_read,
	.start = itanium_start,
	.stop = itanium_stop,
	.gate = itanium_gate,
	.overflowed = itanium_overflowed,
	.acknowledge = itanium_acknowledge,
	.route = itanium_route,
	.interrupt = itanium_interrupt,
	.field = itanium_control_field,
	.aliases = itanium_aliases,
};

REGISTER(pmu_drivers, &itanium_driver);
