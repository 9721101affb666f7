/* A bank's registers: values, settings, gates and flags. */
#include "drivers/pmu/model/bank.h"

#include "drivers/pmu/model/fault.h"

static void update_running(struct model_bank *bank)
{
	bank->running = bank->master ? bank->enabled & bank->gates : 0;
}

static void announce_change(struct model_bank *bank)
{
	if (bank->ops->changed)
		bank->ops->changed(bank);
}

void model_bank_add_counters(struct model_bank *bank, uint64_t counters, unsigned int width,
			     bool general)
{
	bank->present |= counters;
	if (general)
		bank->general |= counters;
	bank->victim = fault_counter(bank->general);
	for_each_bit(n, counters)
		bank->counter[n].width = (uint8_t)width;
}

uint64_t model_bank_read(struct model_bank *bank, unsigned int n)
{
	return bank->counter[n].value;
}

void model_bank_write(struct model_bank *bank, unsigned int n, uint64_t value)
{
	bank->counter[n].value = value & low_bits(bank->counter[n].width);
}

void model_bank_configure(struct model_bank *bank, unsigned int n,
			  const struct model_setting *setting)
{
	bool interrupted = bank->counter[n].setting.interrupts;

	bank->counter[n].setting = *setting;
	bank->enabled = (bank->enabled & ~BIT(n)) | (setting->enabled ? BIT(n) : 0);
	update_running(bank);
	if (interrupted != setting->interrupts)
		announce_change(bank);
}

void model_bank_set_gates(struct model_bank *bank, uint64_t gates)
{
	bank->gates = gates;
	update_running(bank);
}

void model_bank_set_master(struct model_bank *bank, bool open)
{
	bank->master = open;
	update_running(bank);
}

void model_bank_set_flags(struct model_bank *bank, uint64_t flags)
{
	bank->flags |= flags;
	announce_change(bank);
}

void model_bank_clear_flags(struct model_bank *bank, uint64_t flags)
{
	bank->flags &= ~flags;
	announce_change(bank);
}

uint64_t model_bank_due(struct model_bank *bank)
{
	uint64_t due = 0;

	for_each_bit(n, bank->flags & bank->present)
		if (bank->counter[n].setting.interrupts)
			due |= BIT(n);
	return due;
}
