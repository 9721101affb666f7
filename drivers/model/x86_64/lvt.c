#include "drivers/model/x86_64/lvt.h"

bool model_lvt_masked(const struct model_lvt *lvt)
{
	return lvt->entry & LVT_MASKED;
}

void model_lvt_deliver(struct model_core *core, void *argument)
{
	struct model_lvt *lvt = argument;
	uint64_t mode = field_get(LVT_MODE, lvt->entry), vector = field_get(LVT_VECTOR, lvt->entry);

	if (model_lvt_masked(lvt))
		return;
	if (lvt->masks_itself)
		lvt->entry |= LVT_MASKED;
	if (mode == LVT_MODE_NMI)
		model_interrupt(core, IRQ_NMI);
	else if (mode == LVT_MODE_FIXED && vector == VECTOR_PMU)
		model_interrupt(core, IRQ_PMU);
	else if (mode == LVT_MODE_FIXED && vector == VECTOR_PMU_SECOND)
		model_interrupt(core, IRQ_PMU_SECOND);
}

void model_lvt_raise(struct model_core *core, struct model_lvt *lvt)
{
	model_after(core, model_latency(core), lvt->deliver, lvt);
}

void model_lvt_write(struct model_lvt *lvt, uint64_t value)
{
	lvt->entry = value & (LVT_VECTOR | LVT_MODE | LVT_MASKED);
}

void model_lvt_reset(struct model_lvt *lvt)
{
	lvt->entry = LVT_MASKED;
	lvt->deliver = model_lvt_deliver;
}
