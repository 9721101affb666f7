/* Intel architectural performance monitoring, from version 1. */
#include "drivers/pmu/x86_64/intel/intel.h"

#define FEATURES_DEBUG_STORE   BIT(21) /* leaf 1 EDX */
#define FEATURES_HYBRID	       BIT(15) /* leaf 7 EDX */
#define FEATURES_ARCH_LBR      BIT(19) /* leaf 7 EDX */
#define PERFMON_LEAF_HAS_MASKS BIT(1)  /* leaf 0x23 EAX */

/* Counters below these keep their original MSR addresses in every version. */
#define CLASSIC_GENERAL 8
#define CLASSIC_FIXED	4
/* Past these counters, the original address ranges run into other MSRs. */
#define GENERAL_BEFORE_V6 BITS(9, 0)
#define FIXED_IN_CONTROL  BITS(7, 0)

#define WRITABLE_SELECT                                                                    \
	(EVTSEL_EVENT | EVTSEL_UMASK | EVTSEL_USR | EVTSEL_OS | EVTSEL_EDGE | EVTSEL_INT | \
	 EVTSEL_EN | EVTSEL_INV | EVTSEL_CMASK)

static bool at_v6_address(struct pmu *pmu, unsigned int n)
{
	return intel_of(pmu)->version >= 6 &&
	       (n < FIRST_FIXED ? n >= CLASSIC_GENERAL : n >= FIRST_FIXED + CLASSIC_FIXED);
}

static bool has_full_width(struct pmu *pmu)
{
	return intel_of(pmu)->capabilities & CAPABILITIES_FW_WRITE;
}

static struct x86_counter counter_layout(struct pmu *pmu, unsigned int n)
{
	unsigned int fixed = n - FIRST_FIXED;

	if (n < FIRST_FIXED && at_v6_address(pmu, n))
		return x86_general_counter(IA32_PMC_GP_CFG_A(n), IA32_PMC_GP_CTR(n),
					   EVTSEL_EVENT | EVTSEL_UMASK);
	if (n < FIRST_FIXED)
		return x86_general_counter(IA32_PERFEVTSEL(n),
					   has_full_width(pmu) ? IA32_A_PMC(n) : IA32_PMC(n),
					   EVTSEL_EVENT | EVTSEL_UMASK);
	return (struct x86_counter){
		.select = IA32_FIXED_CTR_CTRL,
		.count = at_v6_address(pmu, n) ? IA32_PMC_FX_CTR(fixed) : IA32_FIXED_CTR(fixed),
		.user = FIXED_CTRL_USR(fixed),
		.kernel = FIXED_CTRL_OS(fixed),
		.interrupt = FIXED_CTRL_PMI(fixed),
		.field = FIXED_CTRL_FIELD(fixed) | FIXED_CTRL_ADAPTIVE(fixed),
	};
}

/* Whether a write to that address takes only 32 bits. Zhaoxin takes all of them. */
static bool extends_sign(struct pmu *pmu, unsigned int n, reg_t count)
{
	return n < FIRST_FIXED && count == IA32_PMC(n) &&
	       x86_of(pmu)->model.vendor != VENDOR_ZHAOXIN;
}

static unsigned int aliases(struct pmu *pmu, unsigned int n, struct alias list[ALIAS_LIMIT])
{
	unsigned int width = pmu->counter[n].width, count = 0;
	reg_t own = x86_of(pmu)->layout[n].count;
	bool fixed = n >= FIRST_FIXED;

	if (!extends_sign(pmu, n, own))
		list[count++] = (struct alias){ fixed		     ? "IA32_FIXED_CTR"
						: own == IA32_PMC(n) ? "IA32_PMC"
								     : "IA32_A_PMC",
						own, .write_bits = width };
	if (!at_v6_address(pmu, n) && extends_sign(pmu, n, IA32_PMC(n)))
		list[count++] = (struct alias){ "IA32_PMC", IA32_PMC(n), .write_bits = 32,
						.extends_sign = true };
	list[count++] = (struct alias){ "RDPMC", RDPMC(fixed ? RDPMC_FIXED + n - FIRST_FIXED : n),
					.for_user = true };
	return count;
}

/* The counters that Linux's driver adds to those of CPUID. A hypervisor's CPUID is believed. */
static uint64_t hidden_counters(struct pmu *pmu, uint64_t listed)
{
	static const struct model_range alder_and_raptor_lake[] = {
		{ 6, 0x97, 0x97 }, { 6, 0x9a, 0x9a }, { 6, 0xb7, 0xb7 },
		{ 6, 0xba, 0xba }, { 6, 0xbf, 0xbf },
	};
	const struct cpu_model *model = &x86_of(pmu)->model;
	unsigned int version = intel_of(pmu)->version;
	uint64_t hidden = 0;

	if (pmu->in_guest || model->vendor != VENDOR_INTEL || version < 2)
		return 0;
	/* Early Core 2 lists no fixed counter, and the first Atom one. */
	if (version < 5 && model->family == 6)
		hidden = field_put(FIXED_COUNTERS, 0x7);
	/* Beside small cores, a big one lists only what they have too. */
	if (cpu_model_in(alder_and_raptor_lake, ARRAY_SIZE(alder_and_raptor_lake), *model) &&
	    (x86_cpuid(pmu, CPUID_EDX(7)) & FEATURES_HYBRID) &&
	    field_get(CORE_TYPE, x86_cpuid(pmu, CORE_ID)) == CORE_TYPE_BIG)
		hidden = low_bits(CLASSIC_GENERAL) |
			 field_put(FIXED_COUNTERS, low_bits(CLASSIC_FIXED));
	for_each_bit(n, hidden & ~listed)
		if (!pmu_can_read(pmu, counter_layout(pmu, n).count))
			hidden &= ~BIT(n);
	return hidden & ~listed;
}

static uint64_t listed_counters(struct pmu *pmu)
{
	unsigned int version = intel_of(pmu)->version;
	uint64_t general = low_bits(field_get(PERFMON_ID_COUNTERS, pmu_read(pmu, PERFMON_ID)));
	uint64_t fixed = 0;

	if (version >= 2)
		fixed = low_bits(field_get(PERFMON_FIXED_COUNTERS, pmu_read(pmu, PERFMON_FIXED)));
	if (version >= 5)
		fixed |= pmu_read(pmu, PERFMON_FIXED_MASK);
	if (intel_perfmon_subleaves(pmu) & PERFMON_LEAF_HAS_MASKS) {
		general = pmu_read(pmu, CPUID(0x23, 1, 0));
		fixed = pmu_read(pmu, CPUID(0x23, 1, 1));
	}
	general &= version >= 6 ? GENERAL_COUNTERS : GENERAL_BEFORE_V6;
	return general | field_put(FIXED_COUNTERS, fixed & FIXED_IN_CONTROL);
}

static void describe_registers(struct pmu *pmu)
{
	uint64_t fixed_bits = 0;

	for_each_bit(n, field_get(FIXED_COUNTERS, pmu->present & ~pmu->held))
		fixed_bits |= FIXED_CTRL_OS(n) | FIXED_CTRL_USR(n) | FIXED_CTRL_PMI(n);
	if (intel_of(pmu)->version >= 2) {
		pmu_add_shared(pmu, "IA32_PERF_GLOBAL_CTRL", IA32_PERF_GLOBAL_CTRL, ROLE_CONTROL,
			       pmu->present & ~pmu->held);
		pmu_add_shared(pmu, "IA32_PERF_GLOBAL_STATUS", IA32_PERF_GLOBAL_STATUS, ROLE_STATUS,
			       0);
	}
	if (pmu->present & FIXED_COUNTERS)
		pmu_add_shared(pmu, "IA32_FIXED_CTR_CTRL", IA32_FIXED_CTR_CTRL, ROLE_CONTROL,
			       fixed_bits);
	if (intel_of(pmu)->capabilities)
		pmu_add_shared(pmu, "IA32_PERF_CAPABILITIES", IA32_PERF_CAPABILITIES, ROLE_IDENTITY,
			       0);
	if (intel_of(pmu)->has_debugctl)
		pmu_add_shared(pmu, "IA32_DEBUGCTL", IA32_DEBUGCTL, ROLE_CONTROL, 0);
	for_each_bit(n, pmu->present) {
		struct x86_counter counter = x86_of(pmu)->layout[n];

		if (n < FIRST_FIXED)
			pmu_add_register(pmu, (struct reg_desc){ "IA32_PERFEVTSEL%u",
								 counter.select, WRITABLE_SELECT,
								 .counter = n, .index = n });
		pmu_add_register(
			pmu, (struct reg_desc){ n < FIRST_FIXED ? "IA32_PMC%u" : "IA32_FIXED_CTR%u",
						counter.count, .role = ROLE_COUNT, .counter = n,
						.index = n % FIRST_FIXED });
	}
}

static bool find_pebs(struct pmu *pmu)
{
	struct intel_pmu *intel = intel_of(pmu);
	uint64_t format = field_get(CAPABILITIES_PEBS_FORMAT, intel->capabilities);

	if (intel->version < 2 || format == ARCHITECTURAL_PEBS ||
	    !(pmu_read(pmu, CPUID_EDX(1)) & FEATURES_DEBUG_STORE) ||
	    (pmu_read(pmu, IA32_MISC_ENABLE) & MISC_ENABLE_PEBS_UNAVAILABLE))
		return false;
	intel->bare_debug_store = !format && !pmu_can_read(pmu, IA32_PEBS_ENABLE);
	return !intel->bare_debug_store;
}

static void add_features(struct pmu *pmu)
{
	const struct intel_pmu *intel = intel_of(pmu);
	uint64_t general = pmu->present & GENERAL_COUNTERS, fixed = pmu->present & FIXED_COUNTERS;
	uint64_t leaf_7 = x86_cpuid(pmu, CPUID_EDX(7));

	pmu_add_feature(pmu, "version", intel->version);
	pmu_add_feature(pmu, "counters", count_bits(general));
	pmu_add_feature(pmu, "width", general ? pmu->counter[lowest_bit(general)].width : 0);
	pmu_add_feature(pmu, "fixed", count_bits(fixed));
	pmu_add_feature(pmu, "fixed_width", fixed ? pmu->counter[lowest_bit(fixed)].width : 0);
	pmu_add_feature(pmu, "global", intel->version >= 2);
	pmu_add_feature(pmu, "full_width", has_full_width(pmu));
	pmu_add_feature(pmu, "hybrid", !!(leaf_7 & FEATURES_HYBRID));
	pmu_add_feature(pmu, "pebs", find_pebs(pmu));
	pmu_add_feature(pmu, "lbr",
			(intel->capabilities & CAPABILITIES_LBR_FORMAT) ||
				(leaf_7 & FEATURES_ARCH_LBR));
	pmu_add_feature(pmu, "arch_lbr", !!(leaf_7 & FEATURES_ARCH_LBR));
}

/* Clamps an impossible width to 32 to 64 bits. The tests then report the mismatch. */
static unsigned int width_in(uint64_t field, uint64_t word)
{
	return MIN(MAX(field_get(field, word), 32U), 64U);
}

static void add_counter(struct pmu *pmu, unsigned int n)
{
	struct x86_counter layout = counter_layout(pmu, n);
	uint64_t fixed = pmu_read(pmu, PERFMON_FIXED);
	unsigned int width = width_in(PERFMON_ID_WIDTH, pmu_read(pmu, PERFMON_ID));

	/* A CPU that lists no fixed counter gives no width for them either. */
	if (n >= FIRST_FIXED && (fixed || !intel_of(pmu)->hidden))
		width = width_in(PERFMON_FIXED_WIDTH, fixed);
	x86_add_counter(pmu, n, layout, width, extends_sign(pmu, n, layout.count) ? 32 : width);
}

static const char *probe(struct pmu *pmu)
{
	struct intel_pmu *intel = intel_of(pmu);
	struct x86_pmu *x86 = &intel->x86;
	uint64_t listed;

	x86_identify(pmu);
	if (x86->model.vendor == VENDOR_AMD)
		return "this is an AMD CPU";
	intel->version = field_get(PERFMON_ID_VERSION, x86_cpuid(pmu, PERFMON_ID));
	if (!intel->version)
		return "CPUID leaf 0xA gives no version of architectural performance monitoring";
	if (x86->model.vendor == VENDOR_ZHAOXIN && x86->model.family < 7)
		return "VIA's Nano and Zhaoxin's ZX-C fill in CPUID leaf 0xA, and do not follow it";
	if (pmu_read(pmu, CPUID_ECX(1)) & FEATURES_PDCM)
		intel->capabilities = pmu_read(pmu, IA32_PERF_CAPABILITIES);
	intel->has_debugctl = pmu_can_read(pmu, IA32_DEBUGCTL);

	x86->unmask_lvt = true;
	if (intel->version >= 2) {
		x86->control = IA32_PERF_GLOBAL_CTRL;
		x86->status = IA32_PERF_GLOBAL_STATUS;
		x86->acknowledge = IA32_PERF_GLOBAL_OVF_CTRL;
		x86->status_extras = STATUS_COND_CHGD | STATUS_OVF_BUF;
	}
	if (intel->version >= 3)
		pmu->sticky = BIT(FIXED_REFERENCE);
	if (intel->version >= 4) {
		x86->set_status = IA32_PERF_GLOBAL_STATUS_SET;
		x86->status_extras |= STATUS_CTR_FRZ | STATUS_LBR_FRZ;
	}
	listed = listed_counters(pmu);
	intel->hidden = hidden_counters(pmu, listed);
	for_each_bit(n, listed | intel->hidden)
		add_counter(pmu, n);
	intel_offer_events(pmu);
	describe_registers(pmu);
	add_features(pmu);
	/* Firmware that uses the core's counters may use the uncore's too. */
	x86->status_legal = STATUS_COND_CHGD | (pmu->held ? STATUS_OVF_UNCORE : 0);
	pmu->caps = CAN_COUNT_EXACTLY;
	x86_finish_probe(pmu);
	return NULL;
}

/* The remedy that Linux applies: three particular events, enabled for a moment. */
static void wake_nehalem_counters(struct pmu *pmu)
{
	static const uint8_t events[] = { 0xb5, 0xd2, 0xb1, 0xb1 };
	const uint64_t counters = low_bits(ARRAY_SIZE(events));

	if (!x86_of(pmu)->control || (pmu->usable & counters) != counters)
		return;
	for_each_bit(n, counters)
		pmu_write(pmu, IA32_PERFEVTSEL(n), events[n] | EVTSEL_USR | EVTSEL_OS | EVTSEL_EN);
	x86_start(pmu, counters);
}

/* Keeps SMM out of the counts, unless firmware is counting too or a hypervisor refuses the bit. */
static void reset_debugctl(struct pmu *pmu)
{
	bool freeze = (intel_of(pmu)->capabilities & CAPABILITIES_SMM_FREEZE) && !pmu->held;

	if (!freeze || pmu_try_write(pmu, IA32_DEBUGCTL, DEBUGCTL_FREEZE_WHILE_SMM) != TRAP_NONE)
		pmu_write(pmu, IA32_DEBUGCTL, 0);
}

static void reset(struct pmu *pmu)
{
	if (pmu_feature(pmu, "pebs"))
		pmu_write(pmu, IA32_PEBS_ENABLE, 0);
	if (pmu_feature(pmu, "arch_lbr"))
		pmu_write(pmu, IA32_LBR_CTL, 0);
	if (intel_of(pmu)->has_debugctl)
		reset_debugctl(pmu);
	if (has_erratum(pmu, ERRATUM_NEHALEM_FIRST_COUNT))
		wake_nehalem_counters(pmu);
	x86_reset(pmu);
}

static bool disturbances(struct pmu *pmu, uint64_t *count)
{
	return pmu_try_read(pmu, MSR_SMI_COUNT, count) == TRAP_NONE;
}

/*
 * MSR_OFFCORE_RSP_0 and 1, MSR_OMR_0 to 3, MSR_PEBS_LD_LAT_THRESHOLD and MSR_PEBS_FRONTEND, as
 * Intel's event files and Linux's msr-index.h give them.
 */
static reg_t extra_register(uint32_t address)
{
	static const uint16_t known[] = { 0x1a6, 0x1a7, 0x3e0, 0x3e1, 0x3e2, 0x3e3, 0x3f6, 0x3f7 };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (address == known[i])
			return MSR(address);
	return 0;
}

static const struct pmu_driver intel_driver = {
	.name = "intel",
	.caps = X86_CAPS | CAN_COUNT_EXACTLY,
	.features = "version,counters,width,fixed,fixed_width,global,full_width,hybrid,pebs,lbr,"
		    "arch_lbr",
	.state_size = sizeof(struct intel_pmu),
	.manual = {
		[TOPIC_DISCOVERY] = "Intel SDM vol. 2A, CPUID, leaf 0AH",
		[TOPIC_REGISTERS] = "Intel SDM vol. 3B, Architectural Performance Monitoring",
		[TOPIC_CONTROL] = "Intel SDM vol. 3B, Architectural Performance Monitoring",
		[TOPIC_EVENTS] = "Intel SDM vol. 3B, Pre-defined Architectural Performance Events",
		[TOPIC_OVERFLOW] = "Intel SDM vol. 3B, Architectural Performance Monitoring Version 2",
		[TOPIC_INTERRUPTS] = "Intel SDM vol. 3A, Local Vector Table",
		[TOPIC_PRIVILEGE] = "Intel SDM vol. 3B, Architectural Performance Monitoring; RDPMC",
	},
	.probe = probe,
	.reset = reset,
	.disturbances = disturbances,
	.extra_register = extra_register,
	.aliases = aliases,
	X86_OPERATIONS,
};

REGISTER(pmu_drivers, &intel_driver);
