/* The Itanium's registers, as contexts offer them, with the defaults of Linux's perfmon. */
#include "drivers/pmu/context_regs.h"
#include "drivers/pmu/itanium/itanium.h"

#define INSTRUCTION_CAPTURE BITS(1, 0) /* the PMDs that PMC10 fills */
#define DATA_CAPTURE	    (BITS(3, 2) | BIT(17))
#define BRANCH_TRACE	    BITS(16, 8)
#define TRACE_INDEX	    16
#define TRACE_INDEX_BITS    BITS(3, 0) /* on the first Itanium: the next entry, and "full" */

#define FIRST_OTHER_PMC 8
#define DEBUG_FILE_SIZE 8 /* of IBRs, and of DBRs */
#define IBR_ENABLES	BIT(63)
#define DBR_ENABLES	BITS(63, 62)

/* The bits that turn address ranges on and off. On the first Itanium: */
#define PMC11_NO_DATA_RANGE BIT(28)
#define PMC13_NO_CODE_RANGE BIT(0)
/* On Itanium 2, for each of four ranges: */
#define PMC13_DATA_RANGES   BITS(48, 45)
#define PMC13_UNCONSTRAINED 0x18181818
#define PMC14_UNCONSTRAINED 0x2492

struct other_control {
	uint64_t initial, writable, privileged, fills;
};

/* PMC8 and up. Nothing is known of the first Itanium's reserved bits, so they are not checked. */
static const struct other_control first_controls[] = {
	{ 0xf00000003ffffff8, UINT64_MAX, 0, 0 },
	{ 0xf00000003ffffff8, UINT64_MAX, 0, 0 },
	{ 0, UINT64_MAX, BIT(6), INSTRUCTION_CAPTURE },
	{ 0x10000000, UINT64_MAX, BIT(6), DATA_CAPTURE },
	{ 0, UINT64_MAX, BIT(6), BRANCH_TRACE },
	{ 0x3ffff00000001, UINT64_MAX, 0, 0 },
};

static const struct other_control second_controls[] = {
	{ 0xffffffff3fffffff, 0xffffffff3ffffffb, 0, 0 },
	{ 0xffffffff3ffffffc, 0xffffffff3ffffffb, 0, 0 },
	{ 0, 0xffff, BIT(4), INSTRUCTION_CAPTURE },
	{ 0, 0x30f01cf, BIT(6), DATA_CAPTURE },
	{ 0, 0xffff, BIT(6), BRANCH_TRACE },
	{ 0x2078fefefefe, 0x1e00018181818, 0, 0 },
	{ 0xdb60db60db60db6, 0x2492, 0, 0 },
	{ 0xfffffff0, 0xf, 0, 0 },
};

static enum context_error check_counter(const struct pmu *pmu, unsigned int n, uint64_t *value)
{
	*value &= itanium_event_bits(pmu) | PMC_LEVELS | PMC_INTERRUPT | PMC_PRIVILEGED;
	*value |= itanium_idle_control(pmu, n);
	if ((*value & PMC_EVENT) == pmu->code[EVENT_INSTRUCTIONS] &&
	    !(pmu->counter[n].events & BIT(EVENT_INSTRUCTIONS)))
		return CONTEXT_UNSUPPORTED;
	return CONTEXT_OK;
}

static struct register_rule control_rule(const struct pmu *pmu, unsigned int n)
{
	bool is_second = itanium_of(pmu)->is_second;
	const struct other_control *other = is_second ? second_controls : first_controls;
	size_t others = is_second ? ARRAY_SIZE(second_controls) : ARRAY_SIZE(first_controls);

	if (ITANIUM_COUNTERS & BIT(n))
		return (struct register_rule){ .kind = REGISTER_COUNTING,
					       .initial = itanium_idle_control(pmu, n),
					       .privileged = PMC_PRIVILEGED,
					       .interrupt = PMC_INTERRUPT,
					       .depends = BIT(n),
					       .check_write = check_counter };
	if (n < FIRST_OTHER_PMC)
		return (struct register_rule){ .kind = REGISTER_STATUS };
	if (n - FIRST_OTHER_PMC >= others)
		return (struct register_rule){ .kind = REGISTER_ABSENT };
	other += n - FIRST_OTHER_PMC;
	return (struct register_rule){ .kind = other->fills ? REGISTER_MONITOR
							    : REGISTER_CONFIGURATION,
				       .reg = PMC(n),
				       .initial = other->initial,
				       .reserved = ~other->writable,
				       .privileged = other->privileged,
				       .depends = other->fills };
}

static enum context_error check_trace_index(const struct pmu *pmu, unsigned int n, uint64_t *value)
{
	(void)n;
	if (!itanium_of(pmu)->is_second)
		*value &= TRACE_INDEX_BITS;
	return CONTEXT_OK;
}

static struct register_rule data_rule(const struct pmu *pmu, unsigned int n)
{
	static const uint64_t groups[] = { INSTRUCTION_CAPTURE, DATA_CAPTURE, BRANCH_TRACE };

	(void)pmu;
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (groups[i] & BIT(n))
			return (struct register_rule){
				.kind = REGISTER_BUFFER,
				.reg = PMD(n),
				.depends = groups[i],
				.check_read = n == TRACE_INDEX ? check_trace_index : NULL,
			};
	return (struct register_rule){ .kind = ITANIUM_COUNTERS & BIT(n) ? REGISTER_COUNTING
									 : REGISTER_ABSENT };
}

static struct event_spec decode(uint64_t control)
{
	return (struct event_spec){
		.id = EVENT_RAW,
		.code = control & (PMC_EVENT | PMC_UNIT_MASK | PMC_THRESHOLD | PMC_SET_MASK),
		.levels =
			(control & PMC_KERNEL ? IN_KERNEL : 0) | (control & PMC_USER ? IN_USER : 0),
		.interrupt = control & PMC_INTERRUPT,
	};
}

/* IBR0 to IBR7, then DBR0 to DBR7. The odd one of each pair has the enable bits. */
static struct register_rule debug_rule(unsigned int n)
{
	bool is_data = n >= DEBUG_FILE_SIZE;

	return (struct register_rule){ .kind = REGISTER_CONFIGURATION,
				       .reg = is_data ? DBR(n - DEBUG_FILE_SIZE) : IBR(n),
				       .reserved =
					       n % 2 ? (is_data ? DBR_ENABLES : IBR_ENABLES) : 0 };
}

/* Whether the value turns on an address range, which the debug registers hold. */
static bool uses_range(const struct pmu *pmu, unsigned int n, uint64_t value)
{
	if (!itanium_of(pmu)->is_second)
		return (n == 11 && !(value & PMC11_NO_DATA_RANGE)) ||
		       (n == 13 && !(value & PMC13_NO_CODE_RANGE));
	return (n == 13 && (value & PMC13_DATA_RANGES) && (~value & PMC13_UNCONSTRAINED)) ||
	       (n == 14 && (~value & PMC14_UNCONSTRAINED));
}

static const struct context_regs itanium_context_regs = {
	.driver = "itanium",
	.control = control_rule,
	.data = data_rule,
	.encode = itanium_encode,
	.decode = decode,
	.debug_count = 2 * DEBUG_FILE_SIZE,
	.debug = debug_rule,
	.needs_debug = uses_range,
};

REGISTER(context_reg_sets, &itanium_context_regs);
