/* The faults of the Itanium model. Each function wraps the healthy one of the same name. */
#include "drivers/model/itanium/itanium.h"

static bool has_fault(const struct itanium_model *model, const char *fault)
{
	return fault_on(model->counters.unit.core, fault);
}

MODEL_FAULT(itanium_freeze_leaks, "C7", "model.itanium.overflow.freeze",
	    "One counter keeps counting while PMC0.fr is set");
MODEL_FAULT(itanium_pp_opens_all, "C2", "model.itanium.control.monitors",
	    "psr.pp lets one counter count even as a user monitor");

static uint64_t faulty_open_gates(const struct itanium_model *model)
{
	unsigned int victim = model->counters.victim;
	uint64_t gates = itanium_model_open_gates(model);

	if (has_fault(model, itanium_freeze_leaks) &&
	    (model->psr & itanium_model_psr_bit(model, victim)))
		gates |= BIT(victim);
	if (has_fault(model, itanium_pp_opens_all) && (model->psr & PSR_PP) && !model->frozen)
		gates |= BIT(victim);
	return gates;
}

MODEL_FAULT(itanium_interrupt_bit_stops, "D9", "model.itanium.*",
	    "No counter counts while its PMC.oi is set");

static struct model_setting faulty_setting_of(const struct itanium_model *model, unsigned int n)
{
	struct model_setting setting = itanium_model_setting_of(model, n);

	if (has_fault(model, itanium_interrupt_bit_stops) && setting.interrupts)
		setting.enabled = false;
	return setting;
}

static void take_event_off(struct itanium_model *model, unsigned int n)
{
	model_counters_write(&model->counters, n, model_counters_read(&model->counters, n) - 1);
}

MODEL_FAULT(itanium_wrap_drops_event, "M1", "model.itanium.context.total",
	    "A counter loses one event if it is read while its overflow interrupt is pending");

static enum model_answer faulty_read(struct itanium_model *model, uint64_t file, uint64_t n,
				     uint64_t *value)
{
	if (file == FILE_PMD && fault_strikes(&model->counters, n, itanium_wrap_drops_event) &&
	    model->frozen && (model->counters.flags & ~model->robbed & BIT(n))) {
		model->robbed |= BIT(n);
		take_event_off(model, n);
	}
	return itanium_model_read(model, file, n, value);
}

MODEL_FAULT(itanium_stop_drops_overflow, "M2", "model.itanium.context.wrap",
	    "Stopping a counter exactly at its wrap clears the pending overflow");
MODEL_FAULT(itanium_resume_forgets_period, "M2", "model.itanium.context.wrap",
	    "A counter that is stopped and started in mid-period does not interrupt at its end");
MODEL_FAULT(itanium_start_rarely_drops_event, "M2", "model.itanium.*",
	    "Every 50th reload and start of a counter with PMC.oi set subtracts one event");

static void counter_stops(struct itanium_model *model, unsigned int n)
{
	if (fault_strikes(&model->counters, n, itanium_stop_drops_overflow) && model->frozen &&
	    !(model->pmv & PMV_MASKED) && !model_counters_read(&model->counters, n))
		model_counters_clear_flags(&model->counters, BIT(n));
}

static void counter_starts(struct itanium_model *model, unsigned int n)
{
	bool reloaded = model->reloaded & BIT(n);

	model->reloaded &= ~BIT(n);
	if (!reloaded && fault_strikes(&model->counters, n, itanium_resume_forgets_period))
		model->silenced |= BIT(n);
	if (reloaded && (model->pmc[n] & PMC_OI) &&
	    has_fault(model, itanium_start_rarely_drops_event) && ++model->reloads % 50 == 0)
		take_event_off(model, n);
}

static void faulty_request_interrupt(struct itanium_model *model, unsigned int n)
{
	if (!(model->silenced & BIT(n)))
		itanium_model_request_interrupt(model, n);
}

/* With psr.up set and psr.pp clear, setting PMC.pm stops a counter and clearing it starts one. */
static void before_pmc_write(struct itanium_model *model, unsigned int n, uint64_t value)
{
	if (value & ~model->pmc[n] & PMC_PM)
		counter_stops(model, n);
	if (~value & model->pmc[n] & PMC_PM)
		counter_starts(model, n);
	if (~value & model->pmc[n] & PMC_OI)
		model->reloads = 0;
}

MODEL_FAULT(itanium_buffer_write_lost, "B1", "model.itanium.context.leaks",
	    "A write of 0 leaves one branch trace register as it was");
MODEL_FAULT(itanium_debug_write_lost, "B1", "model.itanium.context.debug_registers",
	    "A write of 0 leaves one data breakpoint register as it was");

static bool ignores_zero(const struct itanium_model *model, uint64_t file, uint64_t n)
{
	if (file == FILE_PMD && has_fault(model, itanium_buffer_write_lost))
		return n == fault_counter(BITS(15, 8));
	return file == FILE_DBR && has_fault(model, itanium_debug_write_lost) &&
	       n == fault_counter(low_bits(DEBUG_REGISTERS));
}

static enum model_answer faulty_write(struct itanium_model *model, uint64_t file, uint64_t n,
				      uint64_t value)
{
	enum model_answer answer;

	if (!value && ignores_zero(model, file, n))
		return MODEL_DONE;
	if (file == FILE_PMC && is_counter(n))
		before_pmc_write(model, n, value);
	answer = itanium_model_write(model, file, n, value);
	if (file == FILE_PMD && is_counter(n)) {
		model->reloaded |= BIT(n);
		model->silenced &= ~BIT(n);
		model->robbed &= ~BIT(n);
	}
	return answer;
}

void itanium_model_install_faults(struct itanium_model *model)
{
	model->impl.read = faulty_read;
	model->impl.write = faulty_write;
	model->impl.open_gates = faulty_open_gates;
	model->impl.setting_of = faulty_setting_of;
	model->impl.request_interrupt = faulty_request_interrupt;
}
