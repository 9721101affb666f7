/* Reading an IBS sample, and handing it over. */
#include "drivers/pmu/x86_64/ibs/ibs.h"

/* In the order of a record. */
static const struct {
	reg_t reg;
	enum ibs_unit_id unit;
	uint32_t needs;
} registers[] = {
	{ IBS_FETCH_CTL, IBS_FETCH, 0 },
	{ IBS_FETCH_LINADDR, IBS_FETCH, 0 },
	{ IBS_FETCH_PHYSADDR, IBS_FETCH, 0 },
	{ IBS_FETCH_CTL_EXTD, IBS_FETCH, IBS_CAP_FETCH_EXTD },
	{ IBS_OP_CTL, IBS_OP, 0 },
	{ IBS_OP_RIP, IBS_OP, 0 },
	{ IBS_OP_DATA, IBS_OP, 0 },
	{ IBS_OP_DATA2, IBS_OP, 0 },
	{ IBS_OP_DATA3, IBS_OP, 0 },
	{ IBS_DC_LINADDR, IBS_OP, 0 },
	{ IBS_DC_PHYSADDR, IBS_OP, 0 },
	{ IBS_BR_TARGET, IBS_OP, IBS_CAP_BRANCH_TARGET },
	{ IBS_OP_DATA4, IBS_OP, IBS_CAP_OP_DATA4 },
};

void ibs_list_record(struct ibs_unit *unit, uint32_t capabilities)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (registers[i].unit == unit->id && !(registers[i].needs & ~capabilities))
			unit->record_regs[unit->record_size++] = registers[i].reg;
}

/* Returns whether the record's address is valid. */
static bool read_record(struct ibs_unit *unit, uint64_t control, struct ibs_record *record)
{
	uint32_t capabilities = ibs_of(unit->pmu)->capabilities;
	/* Only IBS_OP_DATA shows that the address is invalid, so even a short record needs it. */
	bool has_flag = unit->id == IBS_OP && (capabilities & IBS_CAP_RIP_INVALID);
	unsigned int short_size = (has_flag ? IBS_SLOT_OP_DATA : IBS_SLOT_ADDRESS) + 1;

	*record = (struct ibs_record){
		.capabilities = capabilities,
		.count = unit->full_records ? unit->record_size : short_size,
		.value = { control },
	};
	for (unsigned int slot = IBS_SLOT_ADDRESS; slot < record->count; slot++)
		record->value[slot] = pmu_read(unit->pmu, unit->record_regs[slot]);
	return !(has_flag && (record->value[IBS_SLOT_OP_DATA] & IBS_OP_RIP_INVALID));
}

bool ibs_deliver(struct ibs_unit *unit, uint64_t control, const struct frame *frame)
{
	struct ibs_record record;
	struct sample sample = { .frame = frame, .record = &record };

	ibs_account(unit, unit->hw_period);
	unit->hw_periods++;
	sample.exact = read_record(unit, control, &record);
	sample.pc = sample.exact ? record.value[IBS_SLOT_ADDRESS] : frame->pc;

	if (unit->id == IBS_FETCH && !sample.pc && has_erratum(unit->pmu, ERRATUM_IBS_1197))
		unit->dropped++;
	else if (!pmu_overflow(unit->pmu, unit->id, &sample))
		unit->throttled = true;
	/* The listener has not re-armed it, so the same period begins again. */
	if (unit->left <= 0)
		unit->left = (int64_t)unit->period;
	return !unit->throttled;
}
