/* Intel SDM vol. 2A, "CPUID", and vol. 3A, "Local Vector Table"; AMD APM vol. 2, "APIC". */
#include "drivers/model/x86_64/platform.h"

#include <string.h>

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

bool model_x86_has_privilege(struct model_x86 *x86, reg_t reg)
{
	enum space space = (enum space)field_get(REG_SPACE, reg);

	return x86->unit.core->access_level == LEVEL_KERNEL || space == SPACE_CPUID ||
	       (space == SPACE_RDPMC && (x86->cr4 & CR4_PCE));
}

struct model_lvt *model_x86_lvt_at(struct model_x86 *x86, reg_t reg)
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

static uint64_t read_cpuid(const struct model_x86 *x86, reg_t word)
{
	unsigned int slot = cpuid_slot(x86, word);

	return slot < x86->cpuid_words ? x86->cpuid[slot].value : 0;
}

static enum model_answer platform_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_x86 *x86 = x86_of(unit);
	struct model_lvt *lvt = model_x86_lvt_at(x86, reg);

	if (!model_x86_allows(x86, reg))
		return refuse(reg);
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
	struct model_lvt *lvt = model_x86_lvt_at(x86, reg);

	if (!model_x86_allows(x86, reg))
		return refuse(reg);
	if (lvt)
		model_lvt_write(lvt, value);
	else if (reg == CR4)
		x86->cr4 = value;
	else if (reg == EFER)
		x86->efer = value;
	else
		return refuse(reg);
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
	x86->allows = model_x86_has_privilege;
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
