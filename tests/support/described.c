#include "tests/support/described.h"

const struct pmu_register *described_at(const struct run *run, reg_t reg)
{
	for_each_described(described, run)
		if (described->reg == reg)
			return described;
	return NULL;
}

void read_described(struct run *run, uint64_t values[REGISTER_LIMIT])
{
	for (unsigned int i = 0; i < run->pmu->register_count; i++)
		values[i] = pmu_get(run->pmu, run->pmu->described[i].reg);
}
