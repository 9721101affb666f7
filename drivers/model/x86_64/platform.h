/*
 * The x86 CPU around a PMU, as the lowest unit of a core: CPUID, CR4, EFER, the TSC, the SMI count
 * and the LVT entries. It refuses with #GP every MSR and RDPMC that no unit above it has claimed.
 * So a unit answers MODEL_NOT_MINE to an access that lacks the privilege.
 */
#pragma once

#include "drivers/model/counters/counters.h"
#include "drivers/model/x86_64/lvt.h"

#define CR4_PCE BIT(8)

#define MODEL_CPUID_LIMIT   48
#define MODEL_EXTENDED_LVTS 4

struct model_x86 {
	struct model_unit unit;
	unsigned int family, model; /* as CPUID shows them */
	struct model_lvt lvtpc;
	struct model_lvt extended_lvt[MODEL_EXTENDED_LVTS];
	bool has_extended_lvts; /* AMD's, from APIC offset 0x500 */
	bool has_smi_count;	/* Intel's, MSR 0x34 */
	uint64_t cr4, efer, smis;

	unsigned int cpuid_words;
	struct {
		reg_t reg;
		uint32_t value;
	} cpuid[MODEL_CPUID_LIMIT];

	/* model_x86_has_privilege(), unless faults.c has wrapped it. */
	bool (*allows)(struct model_x86 *x86, reg_t reg);
};

/* The `space_mask` of an x86 model. Add BIT(SPACE_PCI) if a unit serves that. */
#define MODEL_X86_SPACES                                                          \
	(BIT(SPACE_MSR) | BIT(SPACE_CPUID) | BIT(SPACE_RDPMC) | BIT(SPACE_APIC) | \
	 BIT(SPACE_CONTROL))

struct model_x86_identity {
	const char *vendor; /* 12 characters */
	unsigned int family, model, stepping;
	uint32_t last_leaf, last_extended_leaf;
};

/* Attach the platform before any other unit. Its CPUID does not report a hypervisor. */
struct model_x86 *model_x86_attach(struct model_core *core,
				   const struct model_x86_identity *identity);
/* For a build function: changes the family, model and stepping in CPUID leaf 1. */
void model_x86_set_signature(struct model_x86 *x86, unsigned int family, unsigned int model,
			     unsigned int stepping);
/* For a build function: sets the bits `field` of a CPUID word to `value`. The rest read 0. */
void model_x86_set_cpuid(struct model_x86 *x86, reg_t word, uint32_t field, uint32_t value);

/* For a unit's read and write: whether the access in progress has the privilege that it needs. */
static inline bool model_x86_allows(struct model_x86 *x86, reg_t reg)
{
	return x86->allows(x86, reg);
}

/* The healthy rule: user mode may use CPUID, and RDPMC if CR4.PCE is set. */
bool model_x86_has_privilege(struct model_x86 *x86, reg_t reg);
/* The LVT entry at an APIC address, or NULL. */
struct model_lvt *model_x86_lvt_at(struct model_x86 *x86, reg_t reg);

/* In faults.c. Call it straight after model_x86_attach(), before any other unit is attached. */
void model_x86_add_faults(struct model_x86 *x86);
