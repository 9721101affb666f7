#include "drivers/pmu/pmu.h"

#include <string.h>

#include "arch/cpu.h"
#include "lib/fatal.h"
#include "lib/memory.h"
#include "lib/options.h"

const char *const event_names[EVENT_COUNT] = {
	[EVENT_INSTRUCTIONS] = "instructions",
	[EVENT_BRANCHES] = "branches",
	[EVENT_CONDITIONAL_BRANCHES] = "conditional branches",
	[EVENT_CYCLES] = "cycles",
	[EVENT_REFERENCE_CYCLES] = "reference cycles",
	[EVENT_SLOTS] = "slots",
	[EVENT_LOADS] = "loads",
	[EVENT_STORES] = "stores",
	[EVENT_BRANCH_MISSES] = "branch misses",
	[EVENT_CACHE_REFERENCES] = "cache references",
	[EVENT_CACHE_MISSES] = "cache misses",
	[EVENT_RAW] = "raw",
};

enum { HELD_LEAVE, HELD_TAKE };
static unsigned int held_policy;

OPTION(.name = "held", .form = "leave|take", .parse = option_choice, .store = &held_policy,
       .help = "Whether to leave or take the counters that firmware has left running. "
	       "Default: leave");

/* Memory is never freed, so the struct pmu of a failed probe is kept for the CPU's next probe. */
static struct pmu *spare[CPU_LIMIT];

struct pmu *pmu_probe(const struct pmu_driver *driver, struct pmu_io *io, const char **why_not)
{
	unsigned int cpu = cpu_current();
	uint32_t domain = machine.cpu[cpu].domain;
	struct pmu *pmu = spare[cpu] ? spare[cpu] : memory_alloc(sizeof(*pmu), 1, domain);

	spare[cpu] = memset(pmu, 0, sizeof(*pmu));
	pmu->driver = driver;
	pmu->io = pmu->direct_io = io;
	pmu->sibling = pmu;
	pmu->state = memory_alloc(driver->state_size, 1, domain);
	*why_not = driver->probe(pmu);
	if (*why_not)
		return NULL;
	for_each_bit(n, pmu->present)
		pmu->counter[n].mask = low_bits(pmu->counter[n].width);
	for (struct reg_desc *desc = pmu->desc; desc < pmu->desc + pmu->register_count; desc++)
		desc->entry_unknown = !pmu_read_into(pmu, desc->reg, &desc->entry);
	if (held_policy == HELD_TAKE)
		pmu->held = 0;
	pmu->usable = pmu->present & ~pmu->held;
	*why_not = driver->claim ? driver->claim(pmu) : NULL;
	if (*why_not)
		return NULL;
	spare[cpu] = NULL;
	pmu_reset(pmu);
	return pmu;
}

bool pmu_route(struct pmu *pmu, enum delivery delivery)
{
	bool routed;

	/* The handler in irq.c must poll this PMU for as long as its interrupt can come. */
	if (delivery != DELIVER_NONE)
		pmu->delivery = delivery;
	routed = pmu->driver->route && pmu->driver->route(pmu, delivery);
	pmu->delivery = routed ? delivery : DELIVER_NONE;
	return routed;
}

void pmu_reset(struct pmu *pmu)
{
	pmu->resetting = true;
	pmu_route(pmu, DELIVER_NONE);
	for_each_bit(n, pmu->present) {
		pmu->counter[n].listener = NULL;
		pmu->counter[n].preset = 0;
	}
	pmu->driver->reset(pmu);
	pmu->resetting = false;
}

void pmu_restore(struct pmu *pmu)
{
	static const enum register_role order[] = { ROLE_COUNT, ROLE_CONTROL, ROLE_SET_ONLY,
						    ROLE_ROUTE };

	pmu_reset(pmu);
	for (size_t step = 0; step < ARRAY_SIZE(order); step++) {
		for (unsigned int i = 0; i < pmu->register_count; i++) {
			const struct reg_desc *desc = &pmu->desc[i];

			if (desc->role == order[step] && !desc->entry_unknown &&
			    (desc->counter == SHARED || (pmu->usable & BIT(desc->counter))))
				pmu_write(pmu, desc->reg, desc->entry);
		}
	}
}

struct pmu *pmu_sibling(struct pmu *pmu, const char *name)
{
	for_each_sibling(other, pmu)
		if (!strcmp(other->driver->name, name))
			return other;
	return NULL;
}

uint64_t pmu_counters_of(const struct pmu *pmu, enum event_id event)
{
	uint64_t counters = 0;

	for_each_bit(n, pmu->usable)
		if (pmu->counter[n].events & BIT(event))
			counters |= BIT(n);
	return counters;
}

void pmu_add_feature(struct pmu *pmu, const char *name, uint64_t value)
{
	if (!value)
		return;
	if (pmu->feature_count == FEATURE_LIMIT)
		fatal("a PMU driver lists more features than FEATURE_LIMIT");
	pmu->feature[pmu->feature_count++] = (struct feature){ name, value };
}

void pmu_add_workaround(struct pmu *pmu, struct workaround workaround)
{
	if (pmu->workaround_count == WORKAROUND_LIMIT)
		fatal("a PMU driver lists more workarounds than WORKAROUND_LIMIT");
	pmu->workaround[pmu->workaround_count++] = workaround;
}

uint64_t pmu_feature(const struct pmu *pmu, const char *name)
{
	for (unsigned int i = 0; i < pmu->feature_count; i++)
		if (!strcmp(pmu->feature[i].name, name))
			return pmu->feature[i].value;
	return 0;
}
