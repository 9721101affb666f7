/* The counters as M-mode programs them: events, filters, OF and the interrupt's latch. */
#include "drivers/model/riscv/hpm.h"

#define NARROWER_BY 8

static struct hpm *hpm_of(struct model_counters *counters)
{
	return container_of(counters, struct hpm, counters);
}

static bool has_of(const struct hpm *hpm, unsigned int n)
{
	return hpm->design.overflow && (hpm->counters.general & BIT(n));
}

static uint64_t event_bits(const struct hpm *hpm, unsigned int n)
{
	uint64_t filters = HPM_MINH | HPM_SINH | HPM_UINH;

	if (hpm_has(hpm, HART_HAS_HYPERVISOR))
		filters |= HPM_VSINH | HPM_VUINH;
	/* Andes keeps its filters in other registers, which S-mode cannot tell. */
	if (n < HPM_FIRST_EVENT)
		return hpm_has(hpm, HART_HAS_SMCNTRPMF | HART_HAS_XANDESPMU) ? filters : 0;
	return HPM_SELECTOR | (hpm_has(hpm, HART_HAS_SSCOFPMF | HART_HAS_XANDESPMU) ? filters : 0);
}

static enum model_event event_of(const struct hpm *hpm, unsigned int n)
{
	if (n < HPM_FIRST_EVENT)
		return n == HPM_CYCLE ? MODEL_CYCLES : MODEL_INSTRUCTIONS;
	for (const struct riscv_event *event = hpm->design.events; event->selector; event++)
		if (event->selector == (hpm->event[n] & HPM_SELECTOR))
			return event->event;
	return MODEL_NOTHING;
}

struct model_setting hpm_setting_of(const struct hpm *hpm, unsigned int n)
{
	uint64_t event = hpm->event[n];

	return (struct model_setting){
		.event = event_of(hpm, n),
		.levels = (event & HPM_MINH ? 0 : BIT(HPM_LEVEL_MACHINE)) |
			  (event & HPM_SINH ? 0 : BIT(LEVEL_KERNEL)) |
			  (event & HPM_UINH ? 0 : BIT(LEVEL_USER)),
		.enabled = n < HPM_FIRST_EVENT || (event & HPM_SELECTOR),
		.interrupts = has_of(hpm, n),
	};
}

unsigned int hpm_width(const struct hpm *hpm, unsigned int n)
{
	if (n < HPM_FIRST_EVENT)
		return 64;
	return hpm->design.width - (n % 2 && hpm_trait(hpm, RISCV_MIXED_WIDTHS) ? NARROWER_BY : 0);
}

uint64_t hpm_read_event(const struct hpm *hpm, unsigned int n)
{
	return hpm->event[n] | (hpm->counters.flags & BIT(n) ? HPM_OF : 0);
}

void hpm_set_of(struct hpm *hpm, unsigned int n, bool set)
{
	if (set && has_of(hpm, n))
		model_counters_set_flags(&hpm->counters, BIT(n));
	else
		model_counters_clear_flags(&hpm->counters, BIT(n));
}

void hpm_write_event(struct hpm *hpm, unsigned int n, uint64_t value)
{
	hpm->event[n] = value & event_bits(hpm, n);

	struct model_setting setting = hpm->impl.setting_of(hpm, n);

	model_counters_configure(&hpm->counters, n, &setting);
	hpm_set_of(hpm, n, value & HPM_OF);
}

void hpm_write_counter(struct hpm *hpm, unsigned int n, uint64_t value)
{
	model_counters_write(&hpm->counters, n, value);
}

void hpm_set_inhibits(struct hpm *hpm, uint64_t inhibits)
{
	hpm->mcountinhibit = inhibits & hpm->counters.present;
	model_counters_set_gates(&hpm->counters, ~hpm->mcountinhibit);
}

void hpm_retire(struct hpm *hpm, enum level level, uint64_t instructions)
{
	for_each_bit(n, hpm->counters.running) {
		enum model_event event = hpm->counters.counter[n].setting.event;

		model_counters_count(&hpm->counters, n, level,
				     instructions * model_access_mix.per_block[event] /
					     model_access_mix.per_block[MODEL_INSTRUCTIONS]);
	}
}

/* The delay lies before the latch: a hart takes an enabled, pending interrupt at once. */
void hpm_update_line(struct hpm *hpm)
{
	model_line_set_now(hpm->unit.core, hpm->lcofip && hpm->lcofie);
}

static void latch(struct model_core *core, void *argument)
{
	struct hpm *hpm = argument;

	(void)core;
	hpm->lcofip = true;
	hpm->impl.update_line(hpm);
}

void hpm_request_interrupt(struct hpm *hpm)
{
	model_after(hpm->unit.core, model_latency(hpm->unit.core), latch, hpm);
}

void hpm_overflowed(struct hpm *hpm, unsigned int n)
{
	if (!(hpm->wrapped_again & BIT(n)))
		hpm_request_interrupt(hpm);
}

static void counter_overflowed(struct model_counters *counters, unsigned int n, bool interrupts)
{
	if (interrupts)
		hpm_of(counters)->impl.overflowed(hpm_of(counters), n);
}

/* Runs before the wrap sets OF. A counter without OF just goes on. */
static bool before_overflow(struct model_unit *unit, struct model_counters *counters,
			    unsigned int n, const struct workload *work)
{
	struct hpm *hpm = hpm_of(counters);

	(void)unit;
	(void)work;
	hpm->wrapped_again = with_bit(hpm->wrapped_again, n, counters->flags & BIT(n));
	return !has_of(hpm, n);
}

void hpm_build(struct hpm *hpm, struct model_core *core)
{
	static const struct model_counters_ops counters_ops = { .overflowed = counter_overflowed };
	static const struct model_unit_ops overflow_ops = { .overflow = before_overflow };
	struct model_counters *counters = &hpm->counters;
	uint64_t general = low_bits(hpm->design.event_counters) << HPM_FIRST_EVENT;

	model_counters_attach(core, counters, &counters_ops);
	model_attach(core, model_alloc(core, sizeof(struct model_unit)), &overflow_ops);
	for_each_bit(n, general)
		model_counters_add(counters, BIT(n), hpm_width(hpm, n), true);
	model_counters_add(counters, BIT(HPM_CYCLE) | BIT(HPM_INSTRET), 64, false);
	hpm->impl.set_inhibits(hpm, UINT64_MAX);
	for_each_bit(n, counters->present) {
		/* Counts are arbitrary at reset. */
		model_counter_set(&counters->counter[n], random_next(&core->random) >> 1);
		hpm_write_event(hpm, n, 0);
	}
}
