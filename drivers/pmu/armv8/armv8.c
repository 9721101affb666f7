/* The PMUv3 driver. PMCR.E stays set, so that one write starts or stops any set of counters. */
#include "drivers/pmu/armv8/armv8.h"

#define MDCR_PMU_BITS                                                                       \
	(MDCR_HPMN | MDCR_TPMCR | MDCR_TPM | MDCR_HPME | MDCR_HPMD | MDCR_HCCD | MDCR_HLP | \
	 MDCR_HPMFZO | MDCR_PMEE)
#define MANUAL "Arm ARM (DDI 0487), The Performance Monitors Extension: "

bool armv8_has_counters(const struct pmu *pmu, uint64_t counters)
{
	return !(counters & ~pmu->usable);
}

/* The PMCR bits that set the widths of firmware's counters keep firmware's values. */
static void keep_held_widths(struct pmu *pmu)
{
	struct armv8 *arm = armv8_of(pmu);
	uint64_t entry = pmu_read(pmu, PMCR_EL0), held_events = pmu->held & ~BIT(CYCLE_COUNTER);
	uint64_t mdcr = arm->at_el2 ? pmu_read(pmu, MDCR_EL2) : MDCR_HPMN;
	uint64_t kept = (pmu->held & BIT(CYCLE_COUNTER) ? PMCR_LC | PMCR_D : 0) |
			(held_events ? PMCR_LP : 0);

	/* reset() moves the counters of EL2 below HPMN, where PMCR.LP takes over from HLP. */
	if (held_events >> (mdcr & MDCR_HPMN))
		entry = (entry & ~PMCR_LP) | (mdcr & MDCR_HLP ? PMCR_LP : 0);
	arm->pmcr = (arm->pmcr & ~kept) | (entry & kept);
	if (arm->revision >= 5 && !(arm->pmcr & PMCR_LP)) {
		/* They hold 64 bits and overflow at 32, which fits no single width. */
		pmu->caps &= ~(uint64_t)(CAN_FLAG | CAN_INTERRUPT);
		pmu->why_not = "firmware holds an event counter, with PMCR.LP clear";
	}
}

static const char *armv8_claim(struct pmu *pmu)
{
	struct armv8 *arm = armv8_of(pmu);

	arm->pmcr = PMCR_E | PMCR_LC | (arm->revision >= 5 ? PMCR_LP : 0);
	/* A line that the GIC lacks cannot be targeted, and route.named_line reports that. */
	if (arm->line && pmu_try_write(pmu, LINE_TARGET(arm->line), 1) != TRAP_NONE)
		arm->line_is_edge = false;
	if (pmu->held)
		keep_held_widths(pmu);
	else
		armv8_find_workarounds(pmu);
	if (!arm->line && pmu->usable && (pmu->caps & CAN_FLAG))
		armv8_adopt_moving_line(pmu);
	armv8_withdraw_overcounted(pmu);
	return NULL;
}

static void armv8_reset(struct pmu *pmu)
{
	struct armv8 *arm = armv8_of(pmu);

	/* Every test case ends here, so no stray flag goes unseen. */
	if (arm->was_reset)
		arm->stray_flags |=
			pmu_read(pmu, PMOVSSET_EL0) & ~pmu->present & ~BIT(INSTRUCTION_COUNTER);
	arm->was_reset = true;
	pmu_write(pmu, PMCNTENCLR_EL0, ~pmu->held);
	pmu_write(pmu, PMINTENCLR_EL1, ~pmu->held);
	pmu_write(pmu, PMOVSCLR_EL0, ~pmu->held);
	pmu_write(pmu, PMUSERENR_EL0, 0);
	pmu_write(pmu, PMSELR_EL0, 0);
	/* By plain writes: PMCR.P and PMCR.C would hit held counters, and are under test. */
	for_each_bit(n, pmu->present & ~pmu->held) {
		pmu_write(pmu, PMEVTYPER_EL0(n), 0);
		pmu_write(pmu, armv8_count_register(n), 0);
		pmu->counter[n].preset = 0;
	}
	pmu_write(pmu, PMCR_EL0, arm->pmcr);
	/* After PMCR.E is set, so that a held counter above HPMN runs on. */
	if (arm->at_el2)
		pmu_modify(pmu, MDCR_EL2, MDCR_PMU_BITS, arm->event_counters);
	armv8_resample_edge(pmu);
	arm->throttled = 0;
	arm->line_may_linger = false;
}

static bool armv8_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	if (n > CYCLE_COUNTER || !armv8_has_counters(pmu, BIT(n)) ||
	    !(pmu->counter[n].events & BIT(spec->id)))
		return false;

	uint64_t code = spec->id == EVENT_RAW ? spec->code : pmu->code[spec->id];

	if (code & ~armv8_event_field(pmu))
		return false;
	pmu_write(pmu, PMCNTENCLR_EL0, BIT(n));
	/* The line is a level, so a flag that the last user left would raise it at once. */
	if (spec->interrupt)
		pmu_write(pmu, PMOVSCLR_EL0, BIT(n));
	pmu_write(pmu, spec->interrupt ? PMINTENSET_EL1 : PMINTENCLR_EL1, BIT(n));
	pmu_write(pmu, PMEVTYPER_EL0(n),
		  armv8_filter(pmu, spec->levels) | (n == CYCLE_COUNTER ? 0 : code));
	armv8_of(pmu)->throttled &= ~BIT(n);
	return true;
}

static void armv8_arm(struct pmu *pmu, unsigned int n, uint64_t period)
{
	struct counter *counter = &pmu->counter[n];

	counter->preset = -period & counter->mask;
	pmu_write(pmu, armv8_count_register(n), counter->preset);
}

static uint64_t armv8_read(struct pmu *pmu, unsigned int n)
{
	uint64_t preset = pmu->counter[n].preset, mask = pmu->counter[n].mask;

	return (pmu_read(pmu, armv8_count_register(n)) - preset) & mask;
}

bool armv8_read_counters(struct pmu *pmu, uint64_t counters, uint64_t *values)
{
	if (!armv8_has_counters(pmu, counters))
		return false;
	for_each_bit(n, counters)
		*values++ = pmu_read(pmu, armv8_count_register(n));
	return true;
}

static void armv8_start(struct pmu *pmu, uint64_t counters)
{
	if (armv8_has_counters(pmu, counters))
		pmu_write(pmu, PMCNTENSET_EL0, counters & ~armv8_of(pmu)->throttled);
}

static void armv8_stop(struct pmu *pmu, uint64_t counters)
{
	if (armv8_has_counters(pmu, counters))
		pmu_write(pmu, PMCNTENCLR_EL0, counters);
}

static struct gate armv8_gate(struct pmu *pmu, uint64_t counters)
{
	return (struct gate){ .open_reg = PMCNTENSET_EL0,
			      .open = counters & ~armv8_of(pmu)->throttled,
			      .shut_reg = PMCNTENCLR_EL0,
			      .shut = counters };
}

static uint64_t armv8_overflowed(struct pmu *pmu)
{
	return pmu_read(pmu, PMOVSSET_EL0) & ~pmu->held;
}

static void armv8_acknowledge(struct pmu *pmu, uint64_t counters)
{
	armv8_of(pmu)->line_may_linger = true;
	pmu_write(pmu, PMOVSCLR_EL0, counters & ~pmu->held);
	armv8_resample_edge(pmu);
}

static bool armv8_route(struct pmu *pmu, enum delivery delivery)
{
	unsigned int line = armv8_of(pmu)->line;

	if (!line || delivery == DELIVER_NMI)
		return delivery == DELIVER_NONE;
	return pmu_try_write(pmu, LINE_ENABLED(line), delivery == DELIVER_VECTOR) == TRAP_NONE;
}

void armv8_allow_user_reads(struct pmu *pmu, uint64_t in_use)
{
	for_each_bit(n, pmu->usable & ~in_use)
		armv8_arm(pmu, n, 0);
	pmu_write(pmu, PMUSERENR_EL0, PMUSERENR_ER | PMUSERENR_CR);
}

void armv8_deny_user_reads(struct pmu *pmu)
{
	pmu_write(pmu, PMUSERENR_EL0, 0);
}

static struct reg_field set_and_clear(reg_t set, reg_t clear, unsigned int n)
{
	return (struct reg_field){ .reg = set, .mask = BIT(n), .set = set, .clear = clear };
}

static struct reg_field armv8_control_field(struct pmu *pmu, unsigned int n, enum control control)
{
	const reg_t type = PMEVTYPER_EL0(n);
	bool cycles = n == CYCLE_COUNTER;

	switch (control) {
	case CONTROL_GLOBAL_ENABLE:
		return set_and_clear(PMCNTENSET_EL0, PMCNTENCLR_EL0, n);
	case CONTROL_MASTER_ENABLE:
		return (struct reg_field){ .reg = PMCR_EL0, .mask = pmu->held ? 0 : PMCR_E };
	case CONTROL_KERNEL:
		if (armv8_of(pmu)->at_el2)
			return (struct reg_field){ .reg = type, .mask = PMEVTYPER_NSH };
		return (struct reg_field){ .reg = type, .mask = PMEVTYPER_P, .inverted = true };
	case CONTROL_USER:
		return (struct reg_field){ .reg = type, .mask = PMEVTYPER_U, .inverted = true };
	case CONTROL_INTERRUPT:
		return set_and_clear(PMINTENSET_EL1, PMINTENCLR_EL1, n);
	case CONTROL_EVENT:
		return (struct reg_field){ .reg = type,
					   .mask = cycles ? 0 : armv8_event_field(pmu) };
	case CONTROL_FLAG:
		return set_and_clear(PMOVSSET_EL0, PMOVSCLR_EL0, n);
	case CONTROL_USER_READ:
		return (struct reg_field){ .reg = PMUSERENR_EL0,
					   .mask = cycles ? PMUSERENR_CR : PMUSERENR_ER };
	default:
		return (struct reg_field){ 0 };
	}
}

/* PMXEVCNTR_EL0 is left out: it is a counter's address only while PMSELR_EL0 says so. */
static unsigned int armv8_aliases(struct pmu *pmu, unsigned int n, struct alias list[ALIAS_LIMIT])
{
	list[0] = (struct alias){ .name = n == CYCLE_COUNTER ? "PMCCNTR_EL0" : "PMEVCNTR_EL0",
				  .reg = armv8_count_register(n),
				  .write_bits = pmu->counter[n].width,
				  .for_user = true };
	return 1;
}

static const struct pmu_driver armv8_driver = {
	.name = "armv8",
	.space = SPACE_SYSREG,
	.caps = CAN_COUNT | CAN_GATE | CAN_GATE_MANY | CAN_COUNT_EXACTLY | CAN_FILTER | CAN_FLAG |
		CAN_INTERRUPT | CAN_READ_IN_USER | CAN_STEP,
	.features = "version,revision,counters,width,fixed,instructions,chain,freeze,el2,interrupt",
	.state_size = sizeof(struct armv8),
	.manual = {
		/* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): MANUAL is a prefix */
		[TOPIC_DISCOVERY] = MANUAL "PMCR_EL0, PMCEID0_EL0 and required events",
		[TOPIC_REGISTERS] = MANUAL "register descriptions",
		[TOPIC_CONTROL] = MANUAL "enabling counters",
		[TOPIC_EVENTS] = MANUAL "common events (it allows a reasonable inaccuracy, so an "
					"inexact count breaks an expectation, not a rule)",
		[TOPIC_OVERFLOW] = MANUAL "behavior on overflow",
		[TOPIC_INTERRUPTS] = MANUAL "overflow interrupt requests",
		[TOPIC_PRIVILEGE] = MANUAL "event filtering and counter access",
	},
	.probe = armv8_probe,
	.claim = armv8_claim,
	.reset = armv8_reset,
	.select = armv8_select,
	.arm = armv8_arm,
	.read = armv8_read,
	.start = armv8_start,
	.stop = armv8_stop,
	.gate = armv8_gate,
	.overflowed = armv8_overflowed,
	.acknowledge = armv8_acknowledge,
	.route = armv8_route,
	.interrupt = armv8_interrupt,
	.field = armv8_control_field,
	.aliases = armv8_aliases,
};

REGISTER(pmu_drivers, &armv8_driver);
