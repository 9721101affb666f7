/* How firmware numbers, programs, starts and stops the hart's counters and its own. */
#include "drivers/model/riscv/sbifw.h"

#define CPU_CYCLES   1
#define INSTRUCTIONS 2
#define RAW_BITS     BITS(47, 0)
#define ODD_COUNTERS UINT64_C(0xaaaaaaaa)
#define FIXED	     (BIT(HPM_CYCLE) | BIT(HPM_INSTRET))

static void give_index(struct sbifw *firmware, unsigned int n)
{
	if (n != SBIFW_NO_COUNTER) {
		firmware->present |= BIT(n);
		firmware->index_of[n] = (uint8_t)firmware->indexes;
	}
	firmware->counter_at[firmware->indexes++] = (uint8_t)n;
}

void sbifw_boot(struct sbifw *firmware)
{
	struct hpm *hpm = &firmware->hpm;

	for_each_bit(n, hpm->counters.present) {
		if (n == HPM_INSTRET && !sbifw_trait(firmware, RISCV_DENSE_INDEXES))
			give_index(firmware, SBIFW_NO_COUNTER);
		give_index(firmware, n);
	}
	for (unsigned int i = 0; i < hpm->design.firmware_counters; i++)
		give_index(firmware, HPM_COUNTERS + i);

	hpm->mcounteren = BIT(HPM_TIME);
	if (!sbifw_trait(firmware, RISCV_GUEST))
		hpm->mcounteren |= sbifw_trait(firmware, RISCV_MISSING_READ_0)
					   ? low_bits(HPM_COUNTERS)
					   : hpm->counters.present;
	sbifw_release(firmware, firmware->present);
	if (sbifw_trait(firmware, RISCV_ENTERS_COUNTING)) {
		firmware->configured = FIXED;
		sbifw_start(firmware, FIXED);
	}
}

unsigned int sbifw_counter_at(const struct sbifw *firmware, uint64_t index)
{
	return index < firmware->indexes ? firmware->counter_at[index] : SBIFW_NO_COUNTER;
}

bool sbifw_set_of(const struct sbifw *firmware, const struct sbifw_call *call, uint64_t *set)
{
	*set = 0;
	for_each_bit(i, call->base < firmware->indexes ? call->mask : 0) {
		unsigned int n = sbifw_counter_at(firmware, call->base + i);

		if (n != SBIFW_NO_COUNTER)
			*set |= BIT(n);
	}
	return count_bits(*set) == count_bits(call->mask);
}

uint64_t sbifw_started(const struct sbifw *firmware)
{
	return firmware->own_started |
	       (firmware->hpm.counters.present & ~firmware->hpm.mcountinhibit);
}

/* What to put into mhpmevent; 0 if the hart has no such event. */
static uint64_t selector_for(const struct sbifw *firmware, uint64_t event_idx, uint64_t event_data)
{
	uint64_t raw = 0;

	if (sbifw_trait(firmware, RISCV_NO_EVENT_MAP) || !event_idx)
		return 0;
	if (event_idx == field_put(SBIFW_EVENT_TYPE, SBIFW_RAW))
		raw = event_data & RAW_BITS;
	if (event_idx == field_put(SBIFW_EVENT_TYPE, SBIFW_RAW_V2) && sbifw_since(firmware, 3))
		raw = event_data & HPM_SELECTOR;
	for (const struct riscv_event *event = firmware->hpm.design.events; event->selector;
	     event++)
		if (event->event_idx == event_idx || event->selector == raw)
			return event->selector;
	return 0;
}

uint64_t sbifw_able(const struct sbifw *firmware, uint64_t event_idx, uint64_t event_data)
{
	uint64_t general =
		selector_for(firmware, event_idx, event_data) ? firmware->hpm.counters.general : 0;

	if (event_idx - field_put(SBIFW_EVENT_TYPE, SBIFW_FIRMWARE) < SBIFW_EVENTS)
		return firmware->present & SBIFW_OWN_COUNTERS;
	if (event_idx == CPU_CYCLES || event_idx == INSTRUCTIONS)
		return BIT(event_idx == CPU_CYCLES ? HPM_CYCLE : HPM_INSTRET) |
		       (sbifw_trait(firmware, RISCV_FIXED_EVENTS) ? 0 : general);
	return sbifw_trait(firmware, RISCV_SPLIT_EVENTS) ? general & ODD_COUNTERS : general;
}

static uint64_t filters_for(const struct sbifw *firmware, uint64_t flags)
{
	uint64_t filters = field_put(HPM_FILTERS, field_get(SBIFW_FILTER_HINTS, flags));

	if (sbifw_trait(firmware, RISCV_IGNORES_FILTERS))
		filters = 0;
	if (sbifw_trait(firmware, RISCV_EXCLUDES_MACHINE))
		return filters | HPM_MINH;
	return sbifw_trait(firmware, RISCV_INCLUDES_MACHINE) ? filters & ~HPM_MINH : filters;
}

static uint64_t idle_of(const struct sbifw *firmware)
{
	return sbifw_trait(firmware, RISCV_IDLE_OF_SET) ? HPM_OF : 0;
}

void sbifw_configure(struct sbifw *firmware, unsigned int n, const struct sbifw_call *call)
{
	firmware->configured |= BIT(n);
	if (n >= HPM_COUNTERS) {
		firmware->own_event[n] = (uint8_t)field_get(SBIFW_EVENT_CODE, call->event_idx);
		return;
	}
	firmware->hpm.emulated |= BIT(n);
	hpm_write_event(&firmware->hpm, n,
			selector_for(firmware, call->event_idx, call->event_data) |
				filters_for(firmware, call->flags) | idle_of(firmware));
}

void sbifw_release(struct sbifw *firmware, uint64_t set)
{
	firmware->configured &= ~set;
	firmware->hpm.emulated &= ~set;
	for_each_bit(n, set) {
		if (n < HPM_COUNTERS)
			hpm_write_event(&firmware->hpm, n, idle_of(firmware));
		else
			firmware->own_event[n] = SBIFW_EVENTS;
	}
}

uint64_t sbifw_read(struct sbifw *firmware, unsigned int n)
{
	return n < HPM_COUNTERS ? model_counters_read(&firmware->hpm.counters, n)
				: firmware->own_value[n];
}

void sbifw_write(struct sbifw *firmware, unsigned int n, uint64_t value)
{
	if (n < HPM_COUNTERS)
		firmware->hpm.impl.write_counter(&firmware->hpm, n, value);
	else
		firmware->own_value[n] = value;
}

/* No call clears OF, so a start must, or a counter could interrupt only once. */
void sbifw_start(struct sbifw *firmware, uint64_t set)
{
	struct hpm *hpm = &firmware->hpm;

	if (!hpm->lcofip || !sbifw_trait(firmware, RISCV_PENDING_KEEPS_OF))
		for_each_bit(n, set & hpm->counters.flags)
			hpm_set_of(hpm, n, false);
	firmware->own_started |= set & SBIFW_OWN_COUNTERS;
	hpm->impl.set_inhibits(hpm, hpm->mcountinhibit & ~set);
}

void sbifw_stop(struct sbifw *firmware, uint64_t set)
{
	firmware->own_started &= ~set;
	firmware->hpm.impl.set_inhibits(&firmware->hpm, firmware->hpm.mcountinhibit | set);
}

void sbifw_count(struct sbifw *firmware, enum sbifw_event event, uint64_t times)
{
	for_each_bit(n, firmware->own_started)
		if (firmware->own_event[n] == event)
			firmware->own_value[n] += times;
}
