/*
 * The x86 CPU around a PMU, as the lowest unit of a core: CPUID, CR4, EFER, the TSC, the SMI count
 * and the LVT entries. It refuses with #GP every MSR and RDPMC that no unit above it has claimed.
 */
#pragma once

#include "drivers/model/counters/counters.h"

#define MODEL_CPUID_LIMIT   48
#define MODEL_EXTENDED_LVTS 4

struct model_lvt {
	uint32_t entry;
	uint32_t route; /* the vector and mode in force */
	bool masks_itself;
	bool missed; /* a signal came while it was masked */
};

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
	bool user_reads_were_allowed;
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

/* Attach it first. It shows no hypervisor. */
struct model_x86 *model_x86_attach(struct model_core *core,
				   const struct model_x86_identity *identity);
struct model_x86 *model_x86_of(struct model_core *core);
/* While building: shows another family and model. */
void model_x86_set_signature(struct model_x86 *x86, unsigned int family, unsigned int model,
			     unsigned int stepping);
/* While building: sets the bits `field` of a CPUID word to `value`. The rest read 0. */
void model_x86_set_cpuid(struct model_x86 *x86, reg_t word, uint32_t field, uint32_t value);

/*
 * Each unit that serves MSRs or RDPMC asks this first, and answers MODEL_NOT_MINE if it is false:
 * whether the access in progress has the privilege. The platform then raises #GP.
 */
bool model_x86_allows(struct model_x86 *x86, reg_t reg);

/* Signals an entry after the latency. It then gives its vector or an NMI, unless it is masked. */
void model_lvt_raise(struct model_x86 *x86, struct model_lvt *lvt);
bool model_lvt_masked(const struct model_lvt *lvt);
/* For the platform. */
void model_lvt_reset(struct model_lvt *lvt);
void model_lvt_write(struct model_x86 *x86, struct model_lvt *lvt, uint64_t value);
