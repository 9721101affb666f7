/* Finding IBS, and its side of the PMU interface. */
#include "drivers/pmu/x86_64/ibs/ibs.h"

#include "drivers/pmu/irq.h"
#include "drivers/pmu/x86_64/amd.h"

#define LAST_EXTENDED_LEAF CPUID_EAX(0x80000000)
#define AMD_FEATURES_IBS   BIT(10)

#define FETCH_MIN_PERIOD 16
#define OP_MIN_PERIOD	 144 /* above the 7 random bits with which a count may start */

#define MANUAL(topic) ("AMD APM vol. 2, Instruction-Based Sampling" topic)

static const struct {
	const char *name;
	uint32_t capability;
} features[] = {
	{ "fetch", IBS_CAP_FETCH },
	{ "op", IBS_CAP_OP },
	{ "op-count", IBS_CAP_OP_COUNT },
	{ "count-ops", IBS_CAP_COUNT_OPS },
	{ "branch-target", IBS_CAP_BRANCH_TARGET },
	{ "long-period", IBS_CAP_LONG_PERIOD },
	{ "rip-invalid", IBS_CAP_RIP_INVALID },
	{ "fetch-extended", IBS_CAP_FETCH_EXTD },
	{ "op-data4", IBS_CAP_OP_DATA4 },
	{ "l3-filter", IBS_CAP_L3_FILTER },
};

static uint32_t read_capabilities(struct pmu *pmu)
{
	uint64_t word = 0;

	if (pmu_read(pmu, LAST_EXTENDED_LEAF) >= field_get(CPUID_LEAF, IBS_CAPABILITIES))
		word = pmu_read(pmu, IBS_CAPABILITIES);
	return word & IBS_CAP_FLAGS_VALID ? (uint32_t)word : IBS_CAP_FETCH | IBS_CAP_OP;
}

static void add_unit(struct pmu *pmu, struct ibs_unit layout, const char *name, uint64_t events,
		     uint64_t min_period)
{
	struct ibs_unit *unit = &ibs_of(pmu)->unit[layout.id];
	uint64_t max_period;

	*unit = layout;
	unit->pmu = pmu;
	unit->flags = &ibs_of(pmu)->flags[unit->id];
	ibs_list_record(unit, ibs_of(pmu)->capabilities);
	max_period = ibs_period_of(unit, UINT64_MAX);
	pmu->counter[unit->id] =
		(struct counter){ .events = events | BIT(EVENT_RAW),
				  .min_period = min_period,
				  .max_period = max_period,
				  .period_step = IBS_PERIOD_STEP,
				  .width = lowest_bit(max_period + IBS_PERIOD_STEP) };
	pmu->present |= BIT(unit->id);
	if (pmu_read(pmu, unit->control) & unit->enable)
		pmu->held |= BIT(unit->id);
	pmu_add_register(pmu, (struct reg_desc){ .name = name,
						 .reg = unit->control,
						 .writable = ibs_period_bits(unit, max_period) |
							     unit->options,
						 .role = ROLE_CONTROL,
						 .counter = (int8_t)unit->id });
}

static void add_units(struct pmu *pmu, uint32_t capabilities)
{
	bool filters = capabilities & IBS_CAP_L3_FILTER;
	struct ibs_unit fetch = {
		.id = IBS_FETCH,
		.control = IBS_FETCH_CTL,
		.enable = IBS_FETCH_EN,
		.valid = IBS_FETCH_VAL,
		.options = IBS_FETCH_RAND_EN | (filters ? IBS_FETCH_L3_MISS_ONLY : 0),
	};
	struct ibs_unit op = {
		.id = IBS_OP,
		.control = IBS_OP_CTL,
		.enable = IBS_OP_EN,
		.valid = IBS_OP_VAL,
		.options = (capabilities & IBS_CAP_COUNT_OPS ? IBS_OP_CNT_CTL : 0) |
			   (filters ? IBS_OP_L3_MISS_ONLY : 0),
	};

	if (capabilities & IBS_CAP_FETCH)
		add_unit(pmu, fetch, "IBS_FETCH_CTL", 0, FETCH_MIN_PERIOD);
	if (capabilities & IBS_CAP_OP)
		add_unit(pmu, op, "IBS_OP_CTL", BIT(EVENT_CYCLES), OP_MIN_PERIOD);
}

static const char *ibs_probe(struct pmu *pmu)
{
	struct ibs_pmu *ibs = ibs_of(pmu);

	x86_identify(pmu);
	if (ibs->x86.model.vendor != VENDOR_AMD)
		return "this is not an AMD CPU";
	if (!(pmu_read(pmu, AMD_FEATURES) & AMD_FEATURES_IBS))
		return pmu->in_guest ? "CPUID shows no IBS, which most hypervisors hide"
				     : "CPUID shows no IBS; firmware may have a setting for it";
	ibs->capabilities = read_capabilities(pmu);
	add_units(pmu, ibs->capabilities);
	if (!pmu->present)
		return "CPUID shows IBS with neither a fetch nor an op unit";

	pmu_add_shared(pmu, "IBS_CTL", IBS_CTL, ROLE_STATUS, 0);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		pmu_add_feature(pmu, features[i].name,
				(ibs->capabilities & features[i].capability) != 0);
	errata_apply(pmu, ibs->x86.model);
	return NULL;
}

static const char *ibs_claim(struct pmu *pmu)
{
	ibs_find_lvt(pmu);
	pmu->why_not = ibs_of(pmu)->lvt_problem;
	if (!pmu->why_not && pmu->held)
		pmu->why_not = "firmware holds an IBS unit, and with it the LVT entry";
	if (!pmu->why_not)
		pmu->caps |= CAN_NMI;
	return NULL;
}

static void ibs_arm(struct pmu *pmu, unsigned int n, uint64_t period)
{
	struct ibs_unit *unit = &ibs_of(pmu)->unit[n];

	unit->period = period ? period : pmu->counter[n].max_period;
	unit->left = (int64_t)unit->period;
	unit->counted = 0;
}

static void ibs_reset(struct pmu *pmu)
{
	struct ibs_pmu *ibs = ibs_of(pmu);

	ibs->protocol = &ibs_race_free_protocol;
	for_each_bit(n, pmu->present & ~pmu->held) {
		struct ibs_unit *unit = &ibs->unit[n];

		/* Whatever the flags say, it may be running. */
		ibs_set_flag(unit, IBS_STOPPING);
		if (pmu_read(pmu, unit->control) & unit->enable) {
			pmu_irq_add_credit(pmu);
			ibs_disable(unit, 0);
		}
		pmu_write(pmu, unit->control, 0);
		atomic_store(unit->flags, IBS_STOPPING);
		unit->full_records = unit->serving = unit->throttled = false;
		unit->config = unit->stops = unit->dropped = 0;
		ibs_arm(pmu, n, 0);
	}
}

static bool ibs_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	struct ibs_unit *unit = &ibs_of(pmu)->unit[n];
	uint64_t config = spec->id == EVENT_RAW ? spec->code : 0;

	if (!(pmu->counter[n].events & BIT(spec->id)) || (config & ~unit->options) ||
	    spec->levels != (IN_KERNEL | IN_USER))
		return false;
	unit->config = config;
	unit->throttled = false;
	return true;
}

static uint64_t ibs_read(struct pmu *pmu, unsigned int n)
{
	struct ibs_unit *unit = &ibs_of(pmu)->unit[n];
	uint64_t hw_periods, events;

	/* A sample between the two reads moves its events from the register to `counted`. */
	do {
		hw_periods = unit->hw_periods;
		events = unit->counted;
		if (ibs_has_flag(unit, IBS_STARTED))
			events += ibs_progress(unit, pmu_read(pmu, unit->control));
	} while (hw_periods != unit->hw_periods);
	return events;
}

static void ibs_start(struct pmu *pmu, uint64_t counters)
{
	struct ibs_pmu *ibs = ibs_of(pmu);

	for_each_bit(n, counters)
		if (!ibs_has_flag(&ibs->unit[n], IBS_STARTED) && !ibs->unit[n].throttled)
			ibs->protocol->start(&ibs->unit[n]);
}

static void ibs_stop(struct pmu *pmu, uint64_t counters)
{
	struct ibs_pmu *ibs = ibs_of(pmu);

	for_each_bit(n, counters)
		ibs->protocol->stop(&ibs->unit[n]);
}

static uint64_t ibs_overflowed(struct pmu *pmu)
{
	const struct ibs_unit *units = ibs_of(pmu)->unit;
	uint64_t valid = 0;

	for_each_bit(n, pmu->usable)
		if (pmu_read(pmu, units[n].control) & units[n].valid)
			valid |= BIT(n);
	return valid;
}

/* The valid bit is cleared only by starting the next hardware period, or by a stop. */
static void ibs_acknowledge(struct pmu *pmu, uint64_t counters)
{
	(void)pmu;
	(void)counters;
}

static unsigned int ibs_interrupt(struct pmu *pmu, const struct frame *frame)
{
	struct ibs_pmu *ibs = ibs_of(pmu);
	unsigned int served = 0;

	for_each_bit(n, pmu->usable)
		served += ibs->protocol->serve(&ibs->unit[n], frame);
	return served;
}

static const struct pmu_driver ibs_driver = {
	.name = "ibs",
	.space = SPACE_MSR,
	.caps = CAN_NMI,
	.features = "fetch,op,op-count,count-ops,branch-target,long-period,rip-invalid,"
		    "fetch-extended,op-data4,l3-filter",
	.state_size = sizeof(struct ibs_pmu),
	.manual = {
		[TOPIC_DISCOVERY] = "AMD APM vol. 3, CPUID Fn8000_001B",
		[TOPIC_REGISTERS] = MANUAL(": sampling registers"),
		[TOPIC_CONTROL] = MANUAL(": control registers"),
		[TOPIC_EVENTS] = MANUAL(": fetch and execution sampling"),
		[TOPIC_OVERFLOW] = MANUAL(": the valid bits"),
		[TOPIC_INTERRUPTS] = MANUAL(", and Extended Interrupt Local Vector Table"),
	},
	.probe = ibs_probe,
	.claim = ibs_claim,
	.reset = ibs_reset,
	.select = ibs_select,
	.arm = ibs_arm,
	.read = ibs_read,
	.start = ibs_start,
	.stop = ibs_stop,
	.overflowed = ibs_overflowed,
	.acknowledge = ibs_acknowledge,
	.route = ibs_route,
	.interrupt = ibs_interrupt,
};

REGISTER(pmu_drivers, &ibs_driver);
