/* Intel SDM vol. 2A, "CPUID", and vol. 3A, "Local Vector Table"; AMD APM vol. 2, "APIC". */
#include "drivers/model/x86_64/platform.h"

#include <string.h>

#include "drivers/model/core/fault.h"
#include "lib/fatal.h"

#define SIGNATURE		  CPUID_EAX(1)
#define SIGNATURE_STEPPING	  BITS(3, 0)
#define SIGNATURE_MODEL		  BITS(7, 4)
#define SIGNATURE_FAMILY	  BITS(11, 8)
#define SIGNATURE_EXTENDED_MODEL  BITS(19, 16)
#define SIGNATURE_EXTENDED_FAMILY BITS(27, 20)
#define FEATURES		  CPUID_EDX(1)
#define FEATURES_TSC_MSR_APIC	  (BIT(4) | BIT(5) | BIT(9))
#define FIRST_EXTENDED_LEAF	  0x80000000

#define TIME_STAMP_COUNTER MSR(0x10)
#define SMI_COUNT	   MSR(0x34)
#define MICROCODE	   MSR(0x8b)
#define EFER		   MSR(0xc0000080)
#define EFER_LONG_MODE	   (BIT(8) | BIT(10))
#define CR4_PAE		   BIT(5)
#define CR4_PCE		   BIT(8)
#define RDPMC_FIXED	   BIT(30)
#define RDPMC_FAST	   BIT(31)
#define INTEL_PERFMON_ID   CPUID_EAX(0xa)
#define INTEL_ONE_COUNTER  BIT(8)

#define APIC_VERSION		APIC(0x30)
#define APIC_VERSION_INTEGRATED 0x50014
#define APIC_VERSION_EXTENDED	BIT(31)
#define APIC_EXTENDED_FEATURES	APIC(0x400)
#define APIC_EXTENDED_LVT_COUNT BITS(23, 16)
#define LVTPC			APIC(0x340)
#define EXTENDED_LVT(n)		APIC(0x500 + 0x10 * (n))

static struct model_x86 *x86_of(struct model_unit *unit)
{
	return container_of(unit, struct model_x86, unit);
}

MODEL_FAULT(user_rdpmc_always_allowed, "H3", "model.*.privilege.user_read",
	    "User mode may use RDPMC with CR4.PCE clear");
MODEL_FAULT(user_rdpmc_never_allowed, "H3", "model.*.privilege.user_read",
	    "User mode may not use RDPMC with CR4.PCE set");
MODEL_FAULT(user_rdpmc_stays_allowed, "H3", "model.*.privilege.user_read",
	    "Clearing CR4.PCE does not take RDPMC away again");
MODEL_FAULT(user_rdpmc_of_fixed_allowed, "H3", "model.*.privilege.user_read",
	    "User mode may always read the fixed counters");
MODEL_FAULT(user_msr_allowed, "H3", "model.*.privilege.user_msrs",
	    "With CR4.PCE set, user mode may reach the PMU's MSRs");

bool model_x86_allows(struct model_x86 *x86, reg_t reg)
{
	struct model_core *core = x86->unit.core;
	enum space space = (enum space)field_get(REG_SPACE, reg);

	if (core->access_level == LEVEL_KERNEL || space == SPACE_CPUID)
		return true;
	if (space != SPACE_RDPMC)
		return fault_on(core, user_msr_allowed) && (x86->cr4 & CR4_PCE);
	if (x86->cr4 & CR4_PCE)
		return !fault_on(core, user_rdpmc_never_allowed);
	return fault_on(core, user_rdpmc_always_allowed) ||
	       (fault_on(core, user_rdpmc_stays_allowed) && x86->user_reads_were_allowed) ||
	       (fault_on(core, user_rdpmc_of_fixed_allowed) && (reg & RDPMC_FIXED));
}

static struct model_lvt *lvt_at(struct model_x86 *x86, reg_t reg)
{
	if (reg == LVTPC)
		return &x86->lvtpc;
	for (unsigned int n = 0; x86->has_extended_lvts && n < MODEL_EXTENDED_LVTS; n++)
		if (reg == EXTENDED_LVT(n))
			return &x86->extended_lvt[n];
	return NULL;
}

static unsigned int cpuid_slot(const struct model_x86 *x86, reg_t word)
{
	unsigned int slot = 0;

	while (slot < x86->cpuid_words && x86->cpuid[slot].reg != word)
		slot++;
	return slot;
}

void model_x86_set_cpuid(struct model_x86 *x86, reg_t word, uint32_t field, uint32_t value)
{
	unsigned int slot = cpuid_slot(x86, word);

	if (slot == MODEL_CPUID_LIMIT)
		fatal("a model has more CPUID words than MODEL_CPUID_LIMIT");
	if (slot == x86->cpuid_words)
		x86->cpuid[x86->cpuid_words++].reg = word;
	x86->cpuid[slot].value = (x86->cpuid[slot].value & ~field) | field_put(field, value);
}

void model_x86_set_signature(struct model_x86 *x86, unsigned int family, unsigned int model,
			     unsigned int stepping)
{
	unsigned int base_family = MIN(family, 0xfU);

	x86->family = family;
	x86->model = model;
	model_x86_set_cpuid(x86, SIGNATURE, SIGNATURE_STEPPING, stepping);
	model_x86_set_cpuid(x86, SIGNATURE, SIGNATURE_MODEL, model % 16);
	model_x86_set_cpuid(x86, SIGNATURE, SIGNATURE_EXTENDED_MODEL, model / 16);
	model_x86_set_cpuid(x86, SIGNATURE, SIGNATURE_FAMILY, base_family);
	model_x86_set_cpuid(x86, SIGNATURE, SIGNATURE_EXTENDED_FAMILY, family - base_family);
}

static enum model_answer refuse(reg_t reg)
{
	enum space space = (enum space)field_get(REG_SPACE, reg);

	return space == SPACE_MSR || space == SPACE_RDPMC ? MODEL_PROTECTION : MODEL_UNDEFINED;
}

MODEL_FAULT(rdpmc_never_faults, "B7", "model.*.register.rdpmc_index",
	    "RDPMC of an index that is no counter reads 0");
MODEL_FAULT(rdpmc_ignores_index_bit, "B7", "model.*.register.rdpmc_index",
	    "RDPMC ignores one bit of its index");

MODEL_FAULT(rdpmc_has_fast_mode, "B7", "model.intel.register.rdpmc_fast",
	    "RDPMC answers with index bit 31 set");

static enum model_answer read_absent_counter(struct model_core *core, reg_t reg, uint64_t *value)
{
	uint64_t ignored = fault_on(core, rdpmc_ignores_index_bit) ? fault_bit(BITS(28, 6)) : 0;

	if (fault_on(core, rdpmc_has_fast_mode))
		ignored = RDPMC_FAST;
	if (reg & ignored)
		return model_ask_read(core->top, reg & ~ignored, value);
	return fault_on(core, rdpmc_never_faults) ? MODEL_DONE : MODEL_PROTECTION;
}

MODEL_FAULT(cpuid_changes_with_host, "I5", "model.intel.discovery.stable",
	    "Once work has run, CPUID lists one counter fewer");

static uint64_t read_cpuid(const struct model_x86 *x86, reg_t word)
{
	unsigned int slot = cpuid_slot(x86, word);
	uint64_t value = slot < x86->cpuid_words ? x86->cpuid[slot].value : 0;

	if (fault_on(x86->unit.core, cpuid_changes_with_host) && x86->unit.core->jobs && value &&
	    word == INTEL_PERFMON_ID)
		value -= INTEL_ONE_COUNTER;
	return value;
}

static enum model_answer platform_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_x86 *x86 = x86_of(unit);
	struct model_lvt *lvt = lvt_at(x86, reg);

	if (!model_x86_allows(x86, reg))
		return refuse(reg);
	if (field_get(REG_SPACE, reg) == SPACE_RDPMC)
		return read_absent_counter(unit->core, reg, value);
	if (field_get(REG_SPACE, reg) == SPACE_CPUID) {
		*value = read_cpuid(x86, reg);
	} else if (lvt) {
		*value = lvt->entry;
	} else if (reg == CR4) {
		*value = x86->cr4;
	} else if (reg == EFER) {
		*value = x86->efer;
	} else if (reg == TIME_STAMP_COUNTER) {
		*value = unit->core->reference_cycles;
	} else if (reg == SMI_COUNT && x86->has_smi_count) {
		*value = x86->smis;
	} else if (reg == APIC_VERSION) {
		*value = APIC_VERSION_INTEGRATED |
			 (x86->has_extended_lvts ? APIC_VERSION_EXTENDED : 0);
	} else if (reg == APIC_EXTENDED_FEATURES && x86->has_extended_lvts) {
		*value = field_put(APIC_EXTENDED_LVT_COUNT, MODEL_EXTENDED_LVTS);
	} else if (reg != MICROCODE) {
		return refuse(reg);
	}
	return MODEL_DONE;
}

static enum model_answer platform_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_x86 *x86 = x86_of(unit);
	struct model_lvt *lvt = lvt_at(x86, reg);

	if (!model_x86_allows(x86, reg))
		return refuse(reg);
	if (lvt)
		model_lvt_write(x86, lvt, value);
	else if (reg == CR4)
		x86->cr4 = value;
	else if (reg == EFER)
		x86->efer = value;
	else
		return refuse(reg);
	x86->user_reads_were_allowed |= (x86->cr4 & CR4_PCE) != 0;
	return MODEL_DONE;
}

static const struct model_unit_ops platform_ops = {
	.read = platform_read,
	.write = platform_write,
};

struct model_x86 *model_x86_attach(struct model_core *core,
				   const struct model_x86_identity *identity)
{
	struct model_x86 *x86 = model_alloc(core, sizeof(*x86));
	uint32_t vendor[3];

	model_attach(core, &x86->unit, &platform_ops);
	x86->cr4 = CR4_PAE;
	x86->efer = EFER_LONG_MODE;
	model_lvt_reset(&x86->lvtpc);
	for (unsigned int n = 0; n < MODEL_EXTENDED_LVTS; n++)
		model_lvt_reset(&x86->extended_lvt[n]);

	memcpy(vendor, identity->vendor, sizeof(vendor));
	model_x86_set_cpuid(x86, CPUID_EAX(0), UINT32_MAX, identity->last_leaf);
	model_x86_set_cpuid(x86, CPUID_EBX(0), UINT32_MAX, vendor[0]);
	model_x86_set_cpuid(x86, CPUID_EDX(0), UINT32_MAX, vendor[1]);
	model_x86_set_cpuid(x86, CPUID_ECX(0), UINT32_MAX, vendor[2]);
	model_x86_set_cpuid(x86, FEATURES, UINT32_MAX, FEATURES_TSC_MSR_APIC);
	model_x86_set_cpuid(x86, CPUID_EAX(FIRST_EXTENDED_LEAF), UINT32_MAX,
			    identity->last_extended_leaf);
	model_x86_set_signature(x86, identity->family, identity->model, identity->stepping);
	return x86;
}

struct model_x86 *model_x86_of(struct model_core *core)
{
	struct model_unit *unit = model_find_unit(core, &platform_ops);

	return unit ? x86_of(unit) : NULL;
}
