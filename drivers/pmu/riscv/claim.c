/*
 * No register says which events a counter takes, or whether the firmware passes filters on. So the
 * driver tries them, and offers the portable tests one group of counters that can all do the same.
 * The tests in tests/riscv/ reach every counter, and report what is worked around here.
 */
#include "drivers/pmu/riscv/riscv.h"

#define TRIAL_LOOPS   1000
#define TRIAL_PERIOD  100
#define LONGEST_TRIAL 100000 /* loops */
#define FILTER_CAPS   (CAN_FILTER | CAN_COUNT_EXACTLY)

static const uint8_t general_events[EVENT_COUNT] = {
	[EVENT_INSTRUCTIONS] = SBI_INSTRUCTIONS,
	[EVENT_BRANCHES] = SBI_BRANCHES,
	[EVENT_CYCLES] = SBI_CYCLES,
	[EVENT_REFERENCE_CYCLES] = SBI_REFERENCE_CYCLES,
	[EVENT_BRANCH_MISSES] = SBI_BRANCH_MISSES,
	[EVENT_CACHE_REFERENCES] = SBI_CACHE_REFERENCES,
	[EVENT_CACHE_MISSES] = SBI_CACHE_MISSES,
};

static void find_events(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);

	/* Firmware may hand over cycle and instret running, and configures only a stopped counter.
	 */
	for_each_bit(n, hart->hardware & ~hart->programmable)
		sbi_release(pmu, n);
	for (unsigned int id = 0; id < EVENT_COUNT; id++) {
		pmu->code[id] = general_events[id];
		for_each_bit(n, general_events[id] ? hart->hardware : 0) {
			if (sbi_bind(pmu, n, 0, general_events[id], 0)) {
				hart->counter[n].takes |= BIT(id);
				sbi_release(pmu, n);
			}
		}
	}
	pmu->code[EVENT_CONDITIONAL_BRANCHES] = SBI_BRANCHES;
}

static uint64_t taking(const struct pmu *pmu, uint64_t counters, uint64_t events)
{
	for_each_bit(n, counters)
		if (!(riscv_of(pmu)->counter[n].takes & events))
			counters &= ~BIT(n);
	return counters;
}

static uint64_t steadiest_code(const struct pmu *pmu, unsigned int n)
{
	return pmu->code[lowest_bit(riscv_of(pmu)->counter[n].takes)];
}

static bool launch(struct pmu *pmu, unsigned int n, uint64_t event, uint64_t flags, uint64_t value)
{
	return sbi_bind(pmu, n, flags | CONFIG_MINH, event, 0) &&
	       sbi_try(pmu, SBI_START, n, 1, START_SET_VALUE, value).error == SBI_SUCCESS;
}

/* Leaves the counter running. 0 if it cannot be started or read. */
static uint64_t count(struct pmu *pmu, unsigned int n, uint64_t event, uint64_t flags,
		      struct job job)
{
	uint64_t value;

	if (!launch(pmu, n, event, flags, 0))
		return 0;
	pmu->io->window(pmu->io, NULL, &job);
	return pmu_try_read(pmu, riscv_csr_of(pmu, n), &value) == TRAP_NONE ? value : 0;
}

static uint64_t count_alone(struct pmu *pmu, unsigned int n, uint64_t event, uint64_t flags,
			    struct job job)
{
	uint64_t value = count(pmu, n, event, flags, job);

	sbi_release(pmu, n);
	return value;
}

/* The SBI does not say whether a jump is a branch, and harts differ. */
static void classify_branches(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);
	uint64_t counters = taking(pmu, hart->hardware, BIT(EVENT_BRANCHES)), counts[2];

	if (!counters)
		return;
	for (unsigned int i = 0; i < 2; i++)
		counts[i] = count_alone(
			pmu, lowest_bit(counters), SBI_BRANCHES, 0,
			(struct job){ &branch_loop, 1 + i * 4 * TRIAL_LOOPS, LEVEL_KERNEL });
	if (counts[1] - counts[0] >
	    2 * TRIAL_LOOPS * (branch_loop.branches + branch_loop.conditional_branches))
		return;
	for_each_bit(n, counters)
		hart->counter[n].takes ^= BIT(EVENT_BRANCHES) | BIT(EVENT_CONDITIONAL_BRANCHES);
}

/* A counter that counts nothing at all is no reason to leave out the tests that would say so. */
static bool filters_work(struct pmu *pmu, unsigned int n)
{
	struct job job = { &spin_loop, TRIAL_LOOPS, LEVEL_KERNEL };

	return !count_alone(pmu, n, steadiest_code(pmu, n), CONFIG_SINH, job);
}

static bool overflow_shows(struct pmu *pmu, unsigned int n)
{
	uint64_t flags = 0, bit = BIT(riscv_of(pmu)->counter[n].number);
	bool started =
		launch(pmu, n, steadiest_code(pmu, n), 0, -TRIAL_PERIOD & pmu->counter[n].mask);

	for (uint64_t loops = TRIAL_LOOPS; started && loops <= LONGEST_TRIAL; loops *= 10) {
		pmu->io->window(pmu->io, NULL, &(struct job){ &spin_loop, loops, LEVEL_KERNEL });
		if (pmu_try_read(pmu, SCOUNTOVF, &flags) != TRAP_NONE || (flags & bit))
			break;
	}
	sbi_release(pmu, n);
	pmu_write(pmu, CSR_CLEAR(SIP), LCOFI);
	return flags & bit;
}

static bool lcofie_exists(struct pmu *pmu)
{
	bool unmasked = irq_mask(), exists;

	pmu_write(pmu, CSR_SET(SIE), LCOFI);
	exists = pmu_read(pmu, CSR(SIE)) & LCOFI;
	pmu_write(pmu, CSR_CLEAR(SIE), LCOFI);
	irq_restore(unmasked);
	return exists;
}

/*
 * The real cycle and instret never overflow, and filter only with Smcntrpmf. If they filter without
 * it, a hypervisor has put programmable counters behind them, and those interrupt.
 */
static uint64_t capabilities_of(struct pmu *pmu, uint64_t group)
{
	const struct riscv *hart = riscv_of(pmu);
	unsigned int n = lowest_bit(group);
	uint64_t caps = group && filters_work(pmu, n) ? FILTER_CAPS : 0;

	if (!group || !(hart->extensions & HART_HAS_SSCOFPMF))
		return caps;
	/* Without LCOFIE, LCOFIP cannot be cleared, and until it is OpenSBI does not clear OF. */
	if (hart->programmable & BIT(n))
		return caps | CAN_INTERRUPT |
		       (lcofie_exists(pmu) && overflow_shows(pmu, n) ? CAN_FLAG : 0);
	return caps && !(hart->extensions & HART_HAS_SMCNTRPMF) ? caps | CAN_INTERRUPT : caps;
}

static void choose_group(struct pmu *pmu)
{
	const struct riscv *hart = riscv_of(pmu);
	uint64_t programmable = taking(pmu, hart->programmable, STEADY_EVENTS), covered = 0;

	for_each_bit(n, programmable)
		covered |= hart->counter[n].takes;

	uint64_t fixed =
		taking(pmu, hart->hardware & ~hart->programmable, STEADY_EVENTS & ~covered);
	uint64_t own = capabilities_of(pmu, programmable), others = capabilities_of(pmu, fixed);

	/* Fixed counters join the programmable ones unless that would cost filters or sampling. */
	if (own & ~others & ~CAN_FLAG)
		fixed = 0;
	pmu->present = programmable | fixed;
	pmu->caps = !fixed ? own : !programmable ? others : own & others;
	for_each_bit(n, pmu->present)
		pmu->counter[n].events =
			hart->counter[n].takes | (programmable & BIT(n) ? BIT(EVENT_RAW) : 0);
}

static bool second_counter_counts(struct pmu *pmu)
{
	const struct job job = { &spin_loop, TRIAL_LOOPS, LEVEL_KERNEL };
	unsigned int first = lowest_bit(pmu->present & riscv_of(pmu)->programmable);

	if (first == COUNTER_LIMIT)
		return true;

	uint64_t event = pmu->counter[first].events & -pmu->counter[first].events;
	unsigned int id = lowest_bit(event);
	unsigned int second = lowest_bit(taking(pmu, pmu->present & ~low_bits(first + 1), event));
	bool counts;

	if (second == COUNTER_LIMIT || !count_alone(pmu, second, pmu->code[id], 0, job))
		return true;
	counts = !count(pmu, first, pmu->code[id], 0, job) ||
		 count(pmu, second, pmu->code[id], 0, job);
	sbi_release(pmu, second);
	sbi_release(pmu, first);
	return counts;
}

static void give_each_event_one_counter(struct pmu *pmu)
{
	uint64_t given = 0;

	for_each_bit(n, pmu->present) {
		uint64_t steady = pmu->counter[n].events & STEADY_EVENTS & ~given;

		if (!steady) {
			pmu->present &= ~BIT(n);
			continue;
		}
		pmu->counter[n].events &= ~given & ~(STEADY_EVENTS & ~BIT(lowest_bit(steady)));
		given |= pmu->counter[n].events;
	}
}

static void add_workaround(struct pmu *pmu, const char *text, const char *shown_by)
{
	pmu_add_workaround(pmu, (struct workaround){ text, shown_by, .helped = true });
}

static void work_around_faults(struct pmu *pmu)
{
	const struct riscv *hart = riscv_of(pmu);

	if (!second_counter_counts(pmu)) {
		give_each_event_one_counter(pmu);
		add_workaround(pmu, "giving each event to one counter only", "counters.same_event");
	}
	if (!(hart->extensions & HART_HAS_SSCOFPMF))
		return;
	if (!(pmu->caps & CAN_INTERRUPT)) {
		pmu->why_not = "the firmware offers no counter that can overflow for cycles, "
			       "instructions or branches; see the device tree's riscv,pmu node";
	} else if (!lcofie_exists(pmu)) {
		pmu->caps &= ~(uint64_t)CAN_INTERRUPT;
		pmu->why_not = "sie.LCOFIE cannot be set";
		add_workaround(pmu, "doing without overflow flags and interrupts", "lcofi.enable");
	}
	/* That is legal, since the SBI takes them as hints, so it needs no workaround. */
	if (!pmu->why_not && !(pmu->caps & CAN_FILTER))
		pmu->why_not = "the hart or the firmware ignores the mode filters";
}

static void describe_counter(struct pmu *pmu, unsigned int n)
{
	/* The driver made these up, so they had no value at entry. */
	struct reg_desc desc = { .name = "counter%u",
				 .reg = RISCV_COUNT(n),
				 .role = ROLE_COUNT,
				 .counter = (int8_t)n,
				 .index = n,
				 .entry_unknown = true };

	pmu_add_register(pmu, desc);
	desc.name = "counter%u_settings";
	desc.reg = RISCV_CONTROL(n);
	desc.role = ROLE_CONTROL;
	pmu_add_register(pmu, desc);
}

/* Without filters, the calls that load a stopped counter would make it count. */
static void offer_registers(struct pmu *pmu)
{
	uint64_t readable = 0;

	for_each_bit(n, pmu->present) {
		readable |= BIT(riscv_of(pmu)->counter[n].number);
		describe_counter(pmu, n);
	}
	if (pmu->caps & CAN_FLAG)
		pmu_add_shared(pmu, "overflows", RISCV_OVERFLOWS, ROLE_STATUS, 0);
	pmu_write(pmu, SCOUNTEREN, readable);
	if (!readable || pmu_read(pmu, SCOUNTEREN) != readable)
		return;
	pmu->desc[0].writable = readable;
	pmu->caps |= CAN_READ_IN_USER | (pmu->caps & CAN_FILTER ? CAN_STEP : 0);
}

static void find_optional_calls(struct pmu *pmu)
{
	pmu_add_feature(pmu, "snapshot",
			riscv_sbi_since(pmu, 2) &&
				sbi_try(pmu, SBI_SET_SNAPSHOT, SBI_ADDRESS_OF(0), 0, 0).error !=
					SBI_ERR_NOT_SUPPORTED);
	pmu_write(pmu, SBI_MEMORY(0), SBI_CYCLES);
	pmu_write(pmu, SBI_MEMORY(8), 0);
	pmu_add_feature(pmu, "event_info",
			riscv_sbi_since(pmu, 3) &&
				sbi_try(pmu, SBI_EVENT_INFO, SBI_ADDRESS_OF(0), 0, 1, 0).error !=
					SBI_ERR_NOT_SUPPORTED);
}

const char *riscv_claim(struct pmu *pmu)
{
	find_events(pmu);
	classify_branches(pmu);
	choose_group(pmu);
	if (pmu->present)
		pmu->caps |= CAN_COUNT;
	work_around_faults(pmu);
	pmu->usable = pmu->present;
	offer_registers(pmu);
	find_optional_calls(pmu);
	pmu_add_feature(pmu, "instructions", !!pmu_counters_of(pmu, EVENT_INSTRUCTIONS));
	pmu_add_feature(pmu, "filters", !!(pmu->caps & CAN_FILTER));
	pmu_add_feature(pmu, "interrupt", !!(pmu->caps & CAN_INTERRUPT));
	return NULL;
}
