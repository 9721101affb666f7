#include "tests/support/reg_descs.h"

const struct reg_desc *reg_desc_at(const struct test_case *tc, reg_t reg)
{
	for_each_reg_desc(desc, tc) if (desc->reg == reg) return desc;
	return NULL;
}

void read_reg_desc(struct test_case *tc, uint64_t values[REGISTER_LIMIT])
{
	for (unsigned int i = 0; i < tc->pmu->register_count; i++)
		values[i] = pmu_read(tc->pmu, tc->pmu->desc[i].reg);
}
