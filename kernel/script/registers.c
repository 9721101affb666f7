#include "kernel/script/registers.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/options.h"

#define for_each_register(each, pmu)                                                \
	for (size_t list = 0; list < ARRAY_SIZE((pmu)->registers); list++)          \
		for (const struct script_register *(each) = (pmu)->registers[list]; \
		     (each) && (each)->name; (each)++)

const struct script_pmu *script_pmu_named(const char *name)
{
	for_each_registered(pmu, script_pmus)
		if (!strcasecmp(pmu->name, name))
			return pmu;
	return NULL;
}

static uint64_t stride_of(const struct script_register *family)
{
	return MAX(family->stride, 1U);
}

static bool has_name(const struct script_register *family, const char *name, uint64_t *number)
{
	size_t prefix = strcspn(family->name, "%"), length = strlen(name), suffix;
	const char *rest;

	*number = 0;
	if (!family->name[prefix])
		return !strcasecmp(family->name, name);
	rest = strpbrk(family->name + prefix, "ux") + 1;
	suffix = strlen(rest);
	/* The number's own 0x is left to parse_number(). */
	if (rest[-1] == 'x')
		prefix -= strlen("0x");
	return length > prefix + suffix && !strncasecmp(family->name, name, prefix) &&
	       !strcasecmp(rest, name + length - suffix) &&
	       parse_number(name + prefix, length - prefix - suffix, number) &&
	       *number < family->count && !(*number % MAX(family->alignment, 1U));
}

const struct script_register *script_register_named(const struct script_pmu *pmu, const char *name,
						    reg_t *reg)
{
	uint64_t number;

	for_each_register(family, pmu) {
		if (has_name(family, name, &number)) {
			*reg = family->first + number * stride_of(family);
			return family;
		}
	}
	return NULL;
}

static uint64_t offset_in(const struct script_register *family, reg_t reg)
{
	return (reg & (REG_SPACE | REG_INDEX)) - family->first;
}

const struct script_register *script_register_at(const struct script_pmu *pmu, reg_t reg)
{
	for_each_register(family, pmu) {
		uint64_t offset = offset_in(family, reg);

		if (offset < MAX(family->count, 1U) * stride_of(family) &&
		    offset % stride_of(family) == 0)
			return family;
	}
	return NULL;
}

enum script_role script_role_of(const struct script_pmu *pmu, reg_t reg)
{
	const struct script_register *family = script_register_at(pmu, reg);

	for (const struct script_register *each = pmu->foreign; each && each->name; each++)
		if (each == family)
			return SCRIPT_FOREIGN;
	return family ? family->role : SCRIPT_DESCRIBED;
}

/* By its name, if one is given. */
static const struct workload *find_workload(const char *name, uint64_t address)
{
	const struct workload *const *const lists[][2] = {
		{ __start_workloads, __stop_workloads },
		{ __start_unlisted_workloads, __stop_unlisted_workloads },
	};

	for (size_t list = 0; list < ARRAY_SIZE(lists); list++)
		for (const struct workload *const *at = lists[list][0]; at != lists[list][1]; at++)
			if (name ? !strcasecmp((*at)->name, name) : workload_holds(*at, address))
				return *at;
	return NULL;
}

const struct workload *script_workload_named(const char *name)
{
	return find_workload(name, 0);
}

const struct workload *script_workload_at(uint64_t address)
{
	return find_workload(NULL, address & CODE_ADDRESS_BITS);
}

const char *script_trap_name(const struct script_pmu *pmu, unsigned int trap)
{
	if (trap == TRAP_PROTECTION || trap == TRAP_UNDEFINED)
		return trap == TRAP_PROTECTION ? "protection" : "undefined";
	return pmu && trap < SCRIPT_TRAP_LIMIT ? pmu->traps[trap] : NULL;
}

bool script_register_name(const struct script_pmu *pmu, reg_t reg, char *text, size_t size)
{
	const struct script_register *family = pmu ? script_register_at(pmu, reg) : NULL;
	uint64_t number;

	if (!family)
		return false;
	number = offset_in(family, reg) / stride_of(family);
	if (strstr(family->name, "%lx"))
		snprintf(text, size, family->name, number);
	else
		snprintf(text, size, family->name, (unsigned int)number);
	return true;
}

reg_t script_register_for(const struct script_pmu *pmu, struct pmu_io *io, reg_t reg)
{
	for_each_register(family, pmu)
		if (family->address && (family->first & REG_SPACE) == (reg & REG_SPACE) &&
		    family->address(io) == reg)
			return family->first;
	return reg;
}
