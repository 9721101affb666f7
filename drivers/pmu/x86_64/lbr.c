/*
 * Intel SDM vol. 3B, "Last Branch, Interrupt, and Exception Recording" and "Last Branch Records";
 * AMD APM vol. 2, "Control-Transfer Recording MSRs".
 */
#include "drivers/pmu/x86_64/lbr.h"

#include "drivers/pmu/x86_64/intel/intel.h"

#define SELECT_NO_RING_0   BIT(0)
#define SELECT_NO_CALLS	   BITS(5, 3) /* nor returns */
#define SELECT_NO_INDIRECT BIT(6)
#define SELECT_NO_FAR	   BIT(8)
#define NEWEST_RING_FORMAT 7

#define LBR_DEPTHS	    CPUID_EAX(0x1c) /* bit n: 8 * (n + 1) entries */
#define LBR_FEATURES	    CPUID_EBX(0x1c)
#define LBR_FEATURES_FILTER BITS(1, 0) /* by ring, and by kind */
#define CONTROL_ENABLE	    BIT(0)
#define CONTROL_RING_3	    BIT(2)
#define CONTROL_JUMPS	    BITS(17, 16) /* conditional, and relative */

static const char *probe_architectural(struct lbr *lbr)
{
	uint64_t depths = x86_cpuid(lbr->pmu, LBR_DEPTHS) & BITS(7, 0);

	if (!depths || ~x86_cpuid(lbr->pmu, LBR_FEATURES) & LBR_FEATURES_FILTER)
		return "CPUID leaf 0x1C gives the LBR no depth, or no filters";
	for_each_bit(n, depths)
		lbr->depth = 8 * (n + 1);
	lbr->design = LBR_ARCHITECTURAL;
	lbr->from = IA32_LBR_FROM;
	lbr->to = IA32_LBR_TO;
	lbr->filter = IA32_LBR_CTL;
	lbr->enable = (struct reg_field){ .reg = IA32_LBR_CTL, .mask = CONTROL_ENABLE };
	return NULL;
}

/* No register gives the depth, so it is the number of entries that can be read without #GP. */
static const char *probe_ring(struct lbr *lbr)
{
	struct pmu *pmu = lbr->pmu;
	bool old = !pmu_can_read(pmu, RING_FROM);

	if (field_get(CAPABILITIES_LBR_FORMAT, intel_of(pmu)->capabilities) > NEWEST_RING_FORMAT)
		return "the LBR's format is unknown";
	if (pmu_can_read(pmu, NO_SUCH_MSR))
		return "absent MSRs raise no #GP, as with KVM's ignore_msrs, so the depth is unknown";
	lbr->design = LBR_RING;
	lbr->from = old ? OLD_RING_FROM : RING_FROM;
	lbr->to = old ? OLD_RING_TO : RING_TO;
	lbr->top = MSR_LASTBRANCH_TOS;
	lbr->filter = !old || pmu_can_read(pmu, MSR_LBR_SELECT) ? MSR_LBR_SELECT : 0;
	while (lbr->depth < RING_DEPTH_LIMIT && pmu_can_read(pmu, lbr->from + lbr->depth))
		lbr->depth++;
	return NULL;
}

const char *lbr_probe(struct lbr *lbr, struct pmu *pmu)
{
	*lbr = (struct lbr){ .pmu = pmu, .enable = { .reg = IA32_DEBUGCTL, .mask = DEBUGCTL_LBR } };
	if (x86_of(pmu)->model.vendor == VENDOR_AMD) {
		lbr->design = LBR_SINGLE;
		lbr->depth = 1;
		lbr->from = LAST_BRANCH_FROM_IP;
		lbr->to = LAST_BRANCH_TO_IP;
		/* No CPUID bit covers AMD's LBR, and a hypervisor may lack it. */
		return pmu_can_read(pmu, IA32_DEBUGCTL) ? NULL : "DEBUGCTL cannot be read";
	}
	if (!pmu_feature(pmu, "lbr"))
		return pmu->in_guest ? "no LBR is offered; KVM needs -cpu host,migratable=no"
				     : "this CPU has no LBR";
	return pmu_feature(pmu, "arch_lbr") ? probe_architectural(lbr) : probe_ring(lbr);
}

void lbr_reset(const struct lbr *lbr)
{
	/* A hypervisor without an LBR may refuse every write to DEBUGCTL. */
	if (reg_field_is_on(lbr->pmu, lbr->enable))
		reg_field_switch(lbr->pmu, lbr->enable, false);
	if (lbr->filter)
		pmu_write(lbr->pmu, lbr->filter, 0);
}

void lbr_empty(const struct lbr *lbr)
{
	struct pmu *pmu = lbr->pmu;

	lbr_reset(lbr);
	if (lbr->design == LBR_ARCHITECTURAL) {
		/* This write also empties it. */
		pmu_write(pmu, IA32_LBR_DEPTH, lbr->depth);
	} else if (lbr->design == LBR_RING) {
		/* The entries are read-only on some CPUs. */
		for (unsigned int n = 0; n < lbr->depth; n++)
			if (pmu_try_write(pmu, lbr->from + n, 0) != TRAP_NONE ||
			    pmu_try_write(pmu, lbr->to + n, 0) != TRAP_NONE)
				break;
		/* The CPUs that have no filter have a read-only index. */
		if (lbr->filter)
			pmu_write(pmu, lbr->top, 0);
	}
}

void lbr_prepare(const struct lbr *lbr)
{
	lbr_empty(lbr);
	if (lbr->design == LBR_ARCHITECTURAL)
		pmu_write(lbr->pmu, lbr->filter, CONTROL_RING_3 | CONTROL_JUMPS);
	else if (lbr->filter)
		pmu_write(lbr->pmu, lbr->filter,
			  SELECT_NO_RING_0 | SELECT_NO_CALLS | SELECT_NO_INDIRECT | SELECT_NO_FAR);
}

struct gate lbr_gate(const struct lbr *lbr)
{
	return reg_field_gate(lbr->pmu, lbr->enable);
}

struct branch lbr_read(const struct lbr *lbr, unsigned int age)
{
	struct pmu *pmu = lbr->pmu;
	unsigned int n = lbr->top ? (pmu_read(pmu, lbr->top) + lbr->depth - age) % lbr->depth : age;

	return (struct branch){ pmu_read(pmu, lbr->from + n) & CODE_ADDRESS_BITS,
				pmu_read(pmu, lbr->to + n) & CODE_ADDRESS_BITS };
}
