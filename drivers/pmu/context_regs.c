#include "drivers/pmu/context_regs.h"

#include <string.h>

_Static_assert(EVENT_COUNT <= 16, "the events no longer fit their field");

static uint64_t portable_encode(const struct pmu *pmu, const struct event_spec *spec)
{
	(void)pmu;
	return field_put(PORTABLE_CODE, spec->code) | field_put(PORTABLE_EVENT, spec->id) |
	       field_put(PORTABLE_LEVELS, spec->levels);
}

static struct event_spec portable_decode(uint64_t control)
{
	return (struct event_spec){ .id = (enum event_id)field_get(PORTABLE_EVENT, control),
				    .code = field_get(PORTABLE_CODE, control),
				    .levels = (unsigned int)field_get(PORTABLE_LEVELS, control),
				    .interrupt = control & PORTABLE_INTERRUPT };
}

static enum context_error check_event(const struct pmu *pmu, unsigned int n, uint64_t *control)
{
	struct event_spec spec = portable_decode(*control);

	if (spec.id >= EVENT_COUNT)
		return CONTEXT_INVALID;
	if (spec.levels && !(pmu->counter[n].events & BIT(spec.id)))
		return CONTEXT_UNSUPPORTED;
	if (spec.id != EVENT_RAW)
		*control &= ~PORTABLE_CODE;
	return CONTEXT_OK;
}

static struct register_rule portable_control(const struct pmu *pmu, unsigned int n)
{
	if (!(pmu->usable & BIT(n)))
		return (struct register_rule){ .kind = REGISTER_ABSENT };
	return (struct register_rule){ .kind = REGISTER_COUNTING,
				       .reserved = PORTABLE_RESERVED,
				       .privileged = PORTABLE_PRIVILEGED,
				       .interrupt = PORTABLE_INTERRUPT,
				       .depends = BIT(n),
				       .check_write = check_event };
}

static struct register_rule portable_data(const struct pmu *pmu, unsigned int n)
{
	return (struct register_rule){ .kind = pmu->usable & BIT(n) ? REGISTER_COUNTING
								    : REGISTER_ABSENT };
}

const struct context_regs context_regs_portable = {
	.control = portable_control,
	.data = portable_data,
	.encode = portable_encode,
	.decode = portable_decode,
};

const struct context_regs *context_regs_of(const struct pmu *pmu)
{
	for_each_registered(regs, context_reg_sets)
		if (!strcmp(regs->driver, pmu->driver->name))
			return regs;
	return &context_regs_portable;
}
