/* The extended LVT entry that both IBS units share. */
#include "drivers/pmu/x86_64/ibs/ibs.h"

#define APIC_VERSION	       APIC(0x30)
#define APIC_VERSION_EXTENDED  BIT(31)
#define APIC_EXTENDED_FEATURES APIC(0x400)
#define APIC_EXTENDED_LVTS     BITS(23, 16)

/* BKDG for family 10h, "IBS Control Register", F3x1CC. Each node is one device. */
#define FAMILY_10H	       0x10
#define FIRST_NODE	       0x18
#define NODE_LIMIT	       8
#define NODE_ID(node)	       PCI_CONFIG(FIRST_NODE + (node), 3, 0)
#define NODE_ID_FAMILY_10H     0x12031022
#define NODE_IBS_CONTROL(node) PCI_CONFIG(FIRST_NODE + (node), 3, 0x1cc)

/* An entry that is open for an NMI is as an earlier kernel's IBS driver leaves it. */
static bool is_free(struct pmu *pmu, unsigned int offset)
{
	uint64_t entry = pmu_read(pmu, APIC_EXTENDED_LVT(offset));

	return (entry & LVT_MASKED) || (entry & LVT_MODE) == LVT_MODE_NMI;
}

/* Family 10h firmware leaves the choice to us. Entry 0 belongs to machine checks there. */
static void assign_offset(struct pmu *pmu)
{
	unsigned int offset = 1, count = ibs_of(pmu)->lvt_count;

	while (offset < count && !is_free(pmu, offset))
		offset++;
	for (unsigned int node = 0; offset < count && node < NODE_LIMIT; node++) {
		uint64_t id;

		/* A guest may have no PCI configuration space. The offset then stays invalid. */
		if (pmu_try_read(pmu, NODE_ID(node), &id) == TRAP_NONE && id == NODE_ID_FAMILY_10H)
			pmu_write(pmu, NODE_IBS_CONTROL(node), IBS_CTL_OFFSET_VALID | offset);
	}
}

static const char *find_lvt(struct pmu *pmu)
{
	struct ibs_pmu *ibs = ibs_of(pmu);
	unsigned int offset;
	uint64_t control;

	if (!(pmu_read(pmu, APIC_VERSION) & APIC_VERSION_EXTENDED))
		return "the local APIC has no extended LVT entries";
	ibs->lvt_count = field_get(APIC_EXTENDED_LVTS, pmu_read(pmu, APIC_EXTENDED_FEATURES));
	if (ibs->x86.model.family == FAMILY_10H && !(pmu_read(pmu, IBS_CTL) & IBS_CTL_OFFSET_VALID))
		assign_offset(pmu);

	control = pmu_read(pmu, IBS_CTL);
	offset = field_get(IBS_CTL_LVT_OFFSET, control);
	if (!(control & IBS_CTL_OFFSET_VALID))
		return "firmware has given IBS no LVT offset";
	if (offset >= ibs->lvt_count)
		return "the IBS LVT offset is past the last extended entry";
	if (!is_free(pmu, offset))
		return "firmware has unmasked the IBS LVT entry for another use";
	ibs->lvt = APIC_EXTENDED_LVT(offset);
	pmu_add_register(pmu, (struct reg_desc){ .name = "EXTENDED_LVT%u",
						 .reg = ibs->lvt,
						 .entry = pmu_read(pmu, ibs->lvt),
						 .role = ROLE_ROUTE,
						 .counter = SHARED,
						 .index = (uint8_t)offset });
	return NULL;
}

void ibs_find_lvt(struct pmu *pmu)
{
	ibs_of(pmu)->lvt_problem = find_lvt(pmu);
}

bool ibs_route(struct pmu *pmu, enum delivery delivery)
{
	static const uint32_t entries[] = {
		[DELIVER_NONE] = LVT_MASKED | LVT_MODE_NMI,
		[DELIVER_VECTOR] = VECTOR_PMU,
		[DELIVER_NMI] = LVT_MODE_NMI,
	};
	reg_t lvt = ibs_of(pmu)->lvt;

	/* Whoever holds one unit also owns the entry. */
	if (!lvt || pmu->held)
		return delivery == DELIVER_NONE;
	return pmu_try_write(pmu, lvt, entries[delivery]) == TRAP_NONE;
}
