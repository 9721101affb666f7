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
void pmu_add_register(struct pmu *pmu, struct reg_desc desc)
{
	if (pmu->register_count < REGISTER_LIMIT)
		pmu->desc[pmu->register_count++] = desc;
}

void pmu_add_shared(struct pmu *pmu, const char *name, reg_t reg, enum register_role role,
		    uint64_t writable)
{
	pmu_add_register(pmu,
			 (struct reg_desc){ name, reg, writable, .role = role, .counter = SHARED });
}

void pmu_dump(struct pmu *pmu, uint64_t counters, struct register_dump *dump)
{
	dump->count = 0;
	for (unsigned int i = 0; i < pmu->register_count; i++) {
		const struct reg_desc *desc = &pmu->desc[i];

		if (desc->counter != SHARED && !(counters & BIT(desc->counter)))
			continue;
		/* A register that traps has no value to show. */
		dump->line[dump->count].desc = desc;
		if (pmu_try_read(pmu, desc->reg, &dump->line[dump->count].value) == TRAP_NONE)
			dump->count++;
	}
}

bool reg_field_is_on(struct pmu *pmu, struct reg_field field)
{
	return ((pmu_read(pmu, field.reg) & field.mask) != 0) != field.inverted;
}

enum trap reg_field_write(struct pmu *pmu, struct reg_field field, uint64_t bits)
{
	if (!field.mask)
		return TRAP_UNDEFINED;
	return pmu_try_write(pmu, field.reg,
			     (pmu_read(pmu, field.reg) & ~field.mask) | (bits & field.mask));
}

enum trap reg_field_switch(struct pmu *pmu, struct reg_field field, bool on)
{
	bool ones = on != field.inverted;
	reg_t way = ones ? field.set : field.clear;

	if (!field.set && !field.clear)
		return reg_field_write(pmu, field, ones ? field.mask : 0);
	return way ? pmu_try_write(pmu, way, field.mask) : TRAP_UNDEFINED;
}

struct gate reg_field_gate(struct pmu *pmu, struct reg_field field)
{
	uint64_t now = pmu_read(pmu, field.reg);

	if (field.set && field.clear)
		return (struct gate){ field.set, field.clear, field.mask, field.mask };
	if (field.inverted)
		return (struct gate){ field.reg, field.reg, now & ~field.mask, now | field.mask };
	return (struct gate){ field.reg, field.reg, now | field.mask, now & ~field.mask };
}

uint64_t alias_result(const struct alias *alias, unsigned int width, uint64_t written)
{
	uint64_t taken = low_bits(alias->write_bits);
	bool negative = alias->extends_sign && (written & (taken ^ (taken >> 1)));

	return ((written & taken) | (negative ? ~taken : 0)) & low_bits(width);
}
