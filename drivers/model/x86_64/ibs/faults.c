/* Faults of the IBS model. Most functions wrap the healthy operation of the same name. */
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"
#include "drivers/model/x86_64/ibs/engine.h"

#define RARE_SAMPLE 700
#define FADE_DELAY  20000 /* instructions */

struct ibs_history {
	bool is_victim;	      /* this is the engine that a fault of "one unit" strikes */
	bool stopped_midway;  /* its valid bit was clear when it was last stopped */
	bool odd_event;	      /* one event is left over from counting at half rate */
	bool drops_interrupt; /* of the sample that is being completed */
	uint64_t stuck;	      /* the bits of a field that earlier samples have set */
};

static struct model_core *core_of(const struct ibs_engine *engine)
{
	return engine->ibs->unit.core;
}

static struct ibs_control *other_control(const struct ibs_engine *engine)
{
	return &engine->ibs->engine[!engine->n].control;
}

static bool engine_fault(const struct ibs_engine *engine, const char *fault)
{
	return engine->history->is_victim && fault_on(core_of(engine), fault);
}

static bool op_fault(const struct ibs_engine *engine, const char *fault)
{
	return engine->n == ENGINE_OP && fault_on(core_of(engine), fault);
}

static void clear_valid(struct model_core *core, void *argument)
{
	struct ibs_engine *engine = argument;

	(void)core;
	engine->control.valid = false;
	engine->control.count = 0;
}

static void set_valid(struct model_core *core, void *argument)
{
	struct ibs_engine *engine = argument;

	(void)core;
	engine->tagged = false;
	engine->control.valid = true;
}

MODEL_FAULT(ibs_read_clears_valid, "K4", "model.ibs.sample.valid_holds",
	    "Reading the control register clears the valid bit");
MODEL_FAULT(ibs_count_reads_zero, "K6", "model.ibs.sample.remainder",
	    "One unit's current count always reads as 0");

static struct ibs_control read_control(struct ibs_engine *engine)
{
	struct ibs_control control = model_ibs_healthy.read(engine);

	if (engine_fault(engine, ibs_read_clears_valid) && control.valid)
		clear_valid(core_of(engine), engine);
	if (engine_fault(engine, ibs_count_reads_zero))
		control.count = 0;
	return control;
}

MODEL_FAULT(ibs_stop_echoes, "K1", "model.ibs.race.stop_window",
	    "Stopping a unit while its sample's NMI is on its way raises two more NMIs");
MODEL_FAULT(ibs_stop_always_echoes, "K1", "model.ibs.race.foreign_nmi",
	    "Every stop of a running unit raises two NMIs");

static void before_stop(struct ibs_engine *engine)
{
	if (engine_fault(engine, ibs_stop_always_echoes) ||
	    (engine_fault(engine, ibs_stop_echoes) && engine->control.valid &&
	     core_of(engine)->timers))
		model_ibs_interrupt_again(engine, 2);
	engine->history->stopped_midway = !engine->control.valid;
}

MODEL_FAULT(ibs_enable_sticks, "K2", "model.ibs.race.throttle",
	    "A write in the NMI handler cannot clear the enable bit");
MODEL_FAULT(ibs_period_bit_lost, "K6", "model.ibs.sample.control_bits",
	    "One high bit of the maximum count is not stored");
MODEL_FAULT(ibs_rearm_drops_high_bits, "K6", "model.ibs.sample.long_rearm",
	    "An op unit that is re-armed while enabled loses the 7 high bits of its maximum count");
MODEL_FAULT(ibs_shared_valid, "K7", "model.ibs.sample.units_apart",
	    "A write to one unit's control register clears the other unit's valid bit");
MODEL_FAULT(ibs_count_not_reset, "K6", "model.ibs.sample.follows_work",
	    "A unit that is re-armed while enabled starts half-way through its period");
MODEL_FAULT(ibs_cycle_laps_short, "K6", "model.ibs.sample.follows_cycles",
	    "An op unit that counts cycles, if re-armed while enabled, starts half-way through");
MODEL_FAULT(ibs_restart_samples, "K2", "model.ibs.race.restart",
	    "A unit that was stopped in mid-count samples as soon as it starts again");

static void write_control(struct ibs_engine *engine, struct ibs_control written)
{
	bool was_enabled = engine->control.enabled;

	if (engine_fault(engine, ibs_enable_sticks) && core_of(engine)->irq->in_nmi)
		written.enabled |= was_enabled;
	if (engine_fault(engine, ibs_period_bit_lost))
		written.maximum &= ~fault_bit(BITS(19, 16));
	if (op_fault(engine, ibs_rearm_drops_high_bits) && was_enabled)
		written.maximum &= BITS(19, 0);
	if (engine_fault(engine, ibs_shared_valid))
		other_control(engine)->valid = false;

	if (was_enabled && !written.enabled) {
		before_stop(engine);
	} else if (was_enabled) {
		if (engine_fault(engine, ibs_count_not_reset) ||
		    (op_fault(engine, ibs_cycle_laps_short) && !written.mode))
			written.count = written.maximum / 2;
	} else if (written.enabled && engine->history->stopped_midway &&
		   engine_fault(engine, ibs_restart_samples)) {
		written.count = written.maximum;
	}
	model_ibs_healthy.write(engine, written);
}

MODEL_FAULT(ibs_dead, "A1", "model.ibs.sample.valid_rises,model.ibs.context.samples",
	    "One IBS unit never counts");
MODEL_FAULT(ibs_one_at_a_time, "K7", "model.ibs.sample.both_units",
	    "One unit does not count while the other is enabled");
MODEL_FAULT(ibs_ignores_disable, "K2", "model.ibs.race.stays_silent",
	    "A unit keeps counting with its enable bit clear, unless its maximum count is 0");
MODEL_FAULT(ibs_overwrites_record, "K4", "model.ibs.sample.data_holds",
	    "A unit keeps counting with its valid bit set, and overwrites its sample");
MODEL_FAULT(ibs_valid_does_not_block, "K4", "model.ibs.sample.valid_blocks",
	    "A unit keeps counting with its valid bit set, and interrupts again");

static bool is_counting(const struct ibs_engine *engine)
{
	struct ibs_engine altered = *engine;

	if (engine_fault(engine, ibs_dead) ||
	    (engine_fault(engine, ibs_one_at_a_time) && other_control(engine)->enabled))
		return false;
	if (engine_fault(engine, ibs_overwrites_record) ||
	    engine_fault(engine, ibs_valid_does_not_block))
		altered.control.valid = false;
	if (engine_fault(engine, ibs_ignores_disable))
		altered.control.enabled = true;
	return model_ibs_healthy.is_counting(&altered);
}

/* Only the last two faults above let an engine reach its maximum with the valid bit set. */
MODEL_FAULT(ibs_l3_filter_ignored, "A5", "model.ibs.sample.l3_filter",
	    "One unit keeps its L3MissOnly bit, and samples hits all the same");

static void tag(struct ibs_engine *engine, const struct workload *work)
{
	if (!engine->control.valid) {
		bool filters = engine->control.l3_misses_only;

		engine->control.l3_misses_only &= !engine_fault(engine, ibs_l3_filter_ignored);
		model_ibs_healthy.tag(engine, work);
		engine->control.l3_misses_only = filters;
		return;
	}
	engine->tagged_in = work;
	engine->control.count = model_ibs_random_start(engine);
	if (engine_fault(engine, ibs_overwrites_record))
		model_ibs_healthy.record(engine);
	else
		model_ibs_healthy.interrupt(engine);
}

MODEL_FAULT(ibs_period_bit_ignored, "K6", "model.ibs.sample.period_bits",
	    "One bit of the maximum count reads back, but has no effect");

static uint64_t events_to_go(const struct ibs_engine *engine)
{
	struct ibs_engine altered = *engine;

	if (engine_fault(engine, ibs_period_bit_ignored))
		altered.control.maximum &=
			~fault_bit(engine->n == ENGINE_OP ? BITS(26, 4) : BITS(19, 4));
	return model_ibs_healthy.events_to_go(&altered);
}

MODEL_FAULT(ibs_half_rate, "K6", "model.ibs.sample.count_rate",
	    "The op unit counts every other event");

static void count(struct ibs_engine *engine, uint64_t events, const struct workload *work)
{
	if (op_fault(engine, ibs_half_rate)) {
		events += engine->history->odd_event;
		engine->history->odd_event = events % 2;
		events /= 2;
	}
	model_ibs_healthy.count(engine, events, work);
}

MODEL_FAULT(ibs_loses_nmi, "K3", "model.ibs.sample.every_sample_interrupts",
	    "Every 700th sample raises no NMI");
MODEL_FAULT(ibs_doubles_nmi, "K3", "model.ibs.sample.every_sample_interrupts",
	    "Every 700th sample raises two NMIs");
MODEL_FAULT(ibs_silent_after_idle, "K3", "model.ibs.sample.interrupts_after_idle",
	    "The first sample after idling raises no NMI");
MODEL_FAULT(ibs_shared_line, "K7", "model.ibs.sample.interrupts_apart",
	    "A sample raises no NMI while the other unit's valid bit is set");
MODEL_FAULT(ibs_nmi_before_valid, "K1", "model.ibs.sample.valid_before_nmi",
	    "One sample in 50 raises its NMI before the valid bit is set");
MODEL_FAULT(ibs_valid_fades, "K4", "model.ibs.sample.valid_holds",
	    "The valid bit clears by itself after a while");

static void complete(struct ibs_engine *engine)
{
	struct model_core *core = core_of(engine);
	bool rare = (engine->samples + 1) % RARE_SAMPLE == 0;
	bool was_tagged = engine->tagged, was_valid = engine->control.valid;

	engine->history->drops_interrupt =
		(engine_fault(engine, ibs_loses_nmi) && rare) ||
		(engine_fault(engine, ibs_silent_after_idle) && engine->has_idled) ||
		(engine_fault(engine, ibs_shared_line) && other_control(engine)->valid);
	model_ibs_healthy.complete(engine);
	engine->history->drops_interrupt = false;

	if (engine_fault(engine, ibs_doubles_nmi) && rare)
		model_ibs_interrupt_again(engine, 1);
	if (engine_fault(engine, ibs_nmi_before_valid) && engine->samples % 50 == 0) {
		engine->tagged = was_tagged;
		engine->control.valid = was_valid;
		model_after(core, core->latency + core->jitter + REPEAT_DELAY, set_valid, engine);
	}
	if (engine_fault(engine, ibs_valid_fades)) {
		model_cancel(core, clear_valid, engine);
		model_after(core, FADE_DELAY, clear_valid, engine);
	}
}

MODEL_FAULT(ibs_zero_address_after_idle, "K5", "model.ibs.sample.addresses_after_idle",
	    "The first sample after idling has address 0");
MODEL_FAULT(ibs_stale_address, "K5", "model.ibs.sample.addresses",
	    "A sample has the address of the one before it");
MODEL_FAULT(ibs_address_off_by_one, "K5", "model.ibs.sample.addresses",
	    "One op address in 32 lies inside an instruction");
MODEL_FAULT(ibs_bad_rip_unmarked, "K5", "model.ibs.sample.invalid_rip",
	    "An invalid op address does not set IbsRipInvalid");
MODEL_FAULT(ibs_wrong_branch_target, "K5", "model.ibs.sample.branches",
	    "The branch target is the branch's own address");
MODEL_FAULT(ibs_wrong_data_address, "K5", "model.ibs.sample.data_addresses",
	    "The address of a load is 8 too high");

MODEL_FAULT(ibs_tlb_miss_sticks, "K5", "model.ibs.sample.fields",
	    "The data TLB miss flag is set and never cleared");
MODEL_FAULT(ibs_latency_sticks, "K5", "model.ibs.sample.fields",
	    "A load that hits keeps the miss latency of earlier loads");
MODEL_FAULT(ibs_mispredict_sticks, "K5", "model.ibs.sample.fields",
	    "Once a branch was mispredicted, every later branch is");
MODEL_FAULT(ibs_fetch_miss_sticks, "K5", "model.ibs.sample.fields",
	    "The instruction TLB miss flag is set and never cleared");
MODEL_FAULT(ibs_wrong_fetch_physical, "K5", "model.ibs.sample.fields",
	    "The physical address of a fetch is not that of its linear address");
MODEL_FAULT(ibs_retire_time_sticks, "K5", "model.ibs.sample.fields",
	    "The tag-to-retire count is ORed into that of earlier samples");

static void stick(struct ibs_engine *engine, unsigned int reg, uint64_t field)
{
	engine->history->stuck |= engine->ibs->data[reg] & field;
	engine->ibs->data[reg] |= engine->history->stuck;
}

static void keep_old_fields(struct ibs_engine *engine)
{
	uint64_t *data = engine->ibs->data;

	if (op_fault(engine, ibs_tlb_miss_sticks))
		stick(engine, OP_DATA3, DATA_TLB_MISS);
	if (op_fault(engine, ibs_retire_time_sticks))
		stick(engine, OP_DATA, TAG_TO_RETIRE);
	if (op_fault(engine, ibs_latency_sticks) && (data[OP_DATA3] & LOAD))
		stick(engine, OP_DATA3, DATA_MISS_LATENCY);
	if (op_fault(engine, ibs_mispredict_sticks) && (data[OP_DATA] & BRANCH_RETIRED))
		stick(engine, OP_DATA, BRANCH_MISPREDICTED);
	if (engine->n == ENGINE_FETCH && fault_on(core_of(engine), ibs_fetch_miss_sticks))
		stick(engine, FETCH_CONTROL, FETCH_TLB_MISS);
	if (engine->n == ENGINE_FETCH && fault_on(core_of(engine), ibs_wrong_fetch_physical))
		data[FETCH_PHYSICAL] = ~data[FETCH_LINEAR];
}

static void record(struct ibs_engine *engine)
{
	uint64_t *data = engine->ibs->data;
	uint64_t *address = &data[engine->n == ENGINE_OP ? OP_RIP : FETCH_LINEAR];
	uint64_t previous = *address;

	model_ibs_healthy.record(engine);
	keep_old_fields(engine);
	if (engine_fault(engine, ibs_zero_address_after_idle) && engine->has_idled)
		*address = 0;
	if (engine_fault(engine, ibs_stale_address) && engine->samples % 2 == 0)
		*address = previous;
	if (op_fault(engine, ibs_address_off_by_one) && fault_rarely(core_of(engine), 32))
		++*address;
	if (op_fault(engine, ibs_bad_rip_unmarked))
		data[OP_DATA] &= ~RIP_INVALID;
	if (op_fault(engine, ibs_wrong_branch_target) && (data[OP_DATA] & BRANCH_RETIRED))
		data[BRANCH_TARGET] = engine->ibs->known_branch;
	if (op_fault(engine, ibs_wrong_data_address) && (data[OP_DATA3] & LOAD))
		data[DATA_PHYSICAL] = data[DATA_LINEAR] += 8;
}

MODEL_FAULT(ibs_wrong_lvt, "K7", "model.ibs.sample.nmi_arrives",
	    "One unit signals the LVT entry after the one that IBS_CTL names");
MODEL_FAULT(ibs_second_lvt, "K7", "model.ibs.sample.lvt_entry",
	    "One unit signals the next LVT entry as well");
MODEL_FAULT(ibs_ignores_mask, "K7", "model.ibs.sample.lvt_masked",
	    "One unit raises its NMI although the LVT entry is masked");

static void interrupt(struct ibs_engine *engine)
{
	struct model_lvt *entries = engine->ibs->x86->extended_lvt;
	const struct model_lvt *lvt = model_ibs_lvt(engine->ibs);

	if (!lvt || engine->history->drops_interrupt)
		return;
	if (engine_fault(engine, ibs_wrong_lvt) || engine_fault(engine, ibs_second_lvt))
		model_lvt_raise(core_of(engine),
				&entries[(lvt - entries + 1) % MODEL_EXTENDED_LVTS]);
	if (engine_fault(engine, ibs_ignores_mask) && model_lvt_masked(lvt))
		model_interrupt(core_of(engine), IRQ_NMI);
	if (!engine_fault(engine, ibs_wrong_lvt))
		model_ibs_healthy.interrupt(engine);
}

static const struct ibs_engine_ops faulty = {
	.read = read_control,
	.write = write_control,
	.is_counting = is_counting,
	.events_to_go = events_to_go,
	.count = count,
	.tag = tag,
	.complete = complete,
	.record = record,
	.interrupt = interrupt,
};

MODEL_FAULT(ibs_offset_invalid, "K7", "model.ibs.sample.lvt_offset",
	    "Firmware has set no LVT offset on one CPU");
MODEL_FAULT(ibs_offset_differs, "K7", "model.ibs.sample.lvt_agrees",
	    "One CPU has a different LVT offset from the rest");
MODEL_FAULT(ibs_register_missing, "A5", "model.ibs.sample.full_records",
	    "CPUID offers IBS_OP_DATA4, but reading it raises #GP");

void model_ibs_add_faults(struct model_ibs *ibs)
{
	struct model_core *core = ibs->unit.core;

	if (!core->fault)
		return;
	for (unsigned int n = 0; n < ENGINES; n++) {
		struct ibs_engine *engine = &ibs->engine[n];

		engine->history = model_alloc(core, sizeof(*engine->history));
		engine->history->is_victim = n == fault_counter(low_bits(ENGINES));
		engine->ops = &faulty;
	}
	if (fault_on(core, ibs_offset_invalid))
		ibs->data[LVT_CONTROL] = 0;
	if (fault_on(core, ibs_offset_differs) && (ibs->data[LVT_CONTROL] & OFFSET_VALID))
		ibs->data[LVT_CONTROL] |= field_put(OFFSET, 2);
	/* CPUID has been filled in already, and goes on advertising the register. */
	if (fault_on(core, ibs_register_missing))
		ibs->capabilities &= ~HAS_OP_DATA4;
}
