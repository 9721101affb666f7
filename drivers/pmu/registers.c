#include "drivers/pmu/pmu.h"

const char *const control_names[CONTROL_COUNT] = {
	[CONTROL_OWN_ENABLE] = "own enable",
	[CONTROL_GLOBAL_ENABLE] = "global enable",
	[CONTROL_MASTER_ENABLE] = "master enable",
	[CONTROL_KERNEL] = "kernel filter",
	[CONTROL_USER] = "user filter",
	[CONTROL_INTERRUPT] = "interrupt enable",
	[CONTROL_EVENT] = "event select",
	[CONTROL_FLAG] = "overflow flag",
	[CONTROL_USER_READ] = "user access",
};

/* Registers past the limit are left out of dumps and bit walks; their counters still work. */
void pmu_add_register(struct pmu *pmu, struct pmu_register described)
{
	if (pmu->register_count < REGISTER_LIMIT)
		pmu->described[pmu->register_count++] = described;
}

void pmu_add_shared(struct pmu *pmu, const char *name, reg_t reg, enum register_role role,
		    uint64_t writable)
{
	pmu_add_register(
		pmu, (struct pmu_register){ name, reg, writable, .role = role, .counter = SHARED });
}

void pmu_dump(struct pmu *pmu, uint64_t counters, struct register_dump *dump)
{
	dump->count = 0;
	for (unsigned int i = 0; i < pmu->register_count; i++) {
		const struct pmu_register *described = &pmu->described[i];

		if (described->counter != SHARED && !(counters & BIT(described->counter)))
			continue;
		dump->line[dump->count].described = described;
		dump->line[dump->count++].value = pmu_get(pmu, described->reg);
	}
}

bool knob_is_on(struct pmu *pmu, struct knob knob)
{
	return ((pmu_get(pmu, knob.reg) & knob.mask) != 0) != knob.inverted;
}

enum trap knob_put(struct pmu *pmu, struct knob knob, uint64_t bits)
{
	if (!knob.mask)
		return TRAP_UNDEFINED;
	return pmu_set(pmu, knob.reg, (pmu_get(pmu, knob.reg) & ~knob.mask) | (bits & knob.mask));
}

enum trap knob_turn(struct pmu *pmu, struct knob knob, bool on)
{
	bool ones = on != knob.inverted;
	reg_t way = ones ? knob.set : knob.clear;

	if (!knob.set && !knob.clear)
		return knob_put(pmu, knob, ones ? knob.mask : 0);
	return way ? pmu_set(pmu, way, knob.mask) : TRAP_UNDEFINED;
}

struct gate knob_gate(struct pmu *pmu, struct knob knob)
{
	uint64_t now = pmu_get(pmu, knob.reg);

	if (knob.set && knob.clear)
		return (struct gate){ knob.set, knob.clear, knob.mask, knob.mask };
	if (knob.inverted)
		return (struct gate){ knob.reg, knob.reg, now & ~knob.mask, now | knob.mask };
	return (struct gate){ knob.reg, knob.reg, now | knob.mask, now & ~knob.mask };
}

uint64_t alias_result(const struct alias *alias, unsigned int width, uint64_t written)
{
	uint64_t taken = low_bits(alias->write_bits);
	bool negative = alias->extends_sign && (written & (taken ^ (taken >> 1)));

	return ((written & taken) | (negative ? ~taken : 0)) & low_bits(width);
}
