#include <stdio.h>

#include "arch/riscv_io.h"
#include "drivers/pmu/pmu.h"
#include "lib/fatal.h"

const char *const reg_control_names[CONTROL_COUNT] = {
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

void pmu_add_register(struct pmu *pmu, struct reg_desc desc)
{
	if (pmu->register_count == REGISTER_LIMIT)
		fatal("a PMU driver describes more registers than REGISTER_LIMIT");
	pmu->desc[pmu->register_count++] = desc;
}

void pmu_add_shared(struct pmu *pmu, const char *name, reg_t reg, enum register_role role,
		    uint64_t writable)
{
	pmu_add_register(pmu,
			 (struct reg_desc){ name, reg, writable, .role = role, .counter = SHARED });
}

static void name_by_address(reg_t reg, char *text, size_t size)
{
	unsigned int index = (uint32_t)reg;

	switch (field_get(REG_SPACE, reg)) {
	case SPACE_MSR:
		snprintf(text, size, "MSR 0x%x", index);
		break;
	case SPACE_CPUID:
		snprintf(text, size, "CPUID leaf 0x%x", index);
		break;
	case SPACE_RDPMC:
		snprintf(text, size, "RDPMC 0x%x", index);
		break;
	case SPACE_APIC:
		snprintf(text, size, "APIC register 0x%x", index);
		break;
	case SPACE_CONTROL:
		snprintf(text, size, "CR%u", index);
		break;
	case SPACE_SYSREG:
		snprintf(text, size, "S%u_%u_C%u_C%u_%u",
			 (unsigned int)field_get(BITS(15, 14), reg),
			 (unsigned int)field_get(BITS(13, 11), reg),
			 (unsigned int)field_get(BITS(10, 7), reg),
			 (unsigned int)field_get(BITS(6, 3), reg),
			 (unsigned int)field_get(BITS(2, 0), reg));
		break;
	case SPACE_CSR:
		snprintf(text, size, "CSR 0x%x", (unsigned int)field_get(CSR_NUMBER, reg));
		break;
	case SPACE_SBI:
		snprintf(text, size, "SBI function %u of extension 0x%x",
			 (unsigned int)field_get(SBI_FUNCTION, reg),
			 (unsigned int)field_get(SBI_EXTENSION, reg));
		break;
	default:
		snprintf(text, size, "register 0x%llx", (unsigned long long)reg);
	}
}

const char *pmu_register_name(const struct pmu *pmu, reg_t reg, char *text, size_t size)
{
	reg &= REG_SPACE | REG_INDEX;
	for (unsigned int i = 0; pmu && i < pmu->register_count; i++) {
		if (pmu->desc[i].reg == reg) {
			snprintf(text, size, pmu->desc[i].name, pmu->desc[i].index);
			return text;
		}
	}
	name_by_address(reg, text, size);
	return text;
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

void reg_field_write(struct pmu *pmu, struct reg_field field, uint64_t bits)
{
	if (field.mask)
		pmu_modify(pmu, field.reg, field.mask, bits);
}

void reg_field_switch(struct pmu *pmu, struct reg_field field, bool on)
{
	bool ones = on != field.inverted;
	reg_t address = ones ? field.set : field.clear;

	if (!field.set && !field.clear)
		reg_field_write(pmu, field, ones ? field.mask : 0);
	else if (address)
		pmu_write(pmu, address, field.mask);
}

enum trap reg_field_try_write(struct pmu *pmu, struct reg_field field, uint64_t bits)
{
	uint64_t value;
	enum trap trap = field.mask ? pmu_try_read(pmu, field.reg, &value) : TRAP_UNDEFINED;

	if (trap != TRAP_NONE)
		return trap;
	return pmu_try_write(pmu, field.reg, (value & ~field.mask) | (bits & field.mask));
}

enum trap reg_field_try_switch(struct pmu *pmu, struct reg_field field, bool on)
{
	bool ones = on != field.inverted;
	reg_t address = ones ? field.set : field.clear;

	if (!field.set && !field.clear)
		return reg_field_try_write(pmu, field, ones ? field.mask : 0);
	return address ? pmu_try_write(pmu, address, field.mask) : TRAP_UNDEFINED;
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

uint64_t reg_alias_result(const struct alias *alias, unsigned int width, uint64_t written)
{
	uint64_t taken = low_bits(alias->write_bits);
	bool negative = alias->extends_sign && (written & (taken ^ (taken >> 1)));

	return ((written & taken) | (negative ? ~taken : 0)) & low_bits(width);
}
