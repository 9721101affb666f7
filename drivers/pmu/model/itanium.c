/*
 * The Itanium model. docs/contexts.md says where its facts come from. The capture,
 * trace and range registers hold what is written to them, and have no other effect.
 */
#include "drivers/pmu/model/bank.h"
#include "drivers/pmu/model/shape.h"

#define ADDRESS_FILE  BITS(47, 8)
#define ADDRESS_INDEX BITS(7, 0)

enum file { FILE_PMC, FILE_PMD, FILE_IBR, FILE_DBR, FILE_CPUID, FILE_CR, FILE_PSR };

#define VERSION_WORD   3
#define VERSION_FAMILY BITS(31, 24)
#define CR_PMV	       73
#define PMV_VECTOR     BITS(7, 0)
#define PMV_MASKED     BIT(16)
#define PSR_UP	       BIT(2)
#define PSR_PP	       BIT(21)

#define STATUS_FREEZE BIT(0)
#define COUNTERS      BITS(7, 4)

#define CONTROL_LEVEL0	   BIT(0)
#define CONTROL_LEVEL3	   BIT(3)
#define CONTROL_OI	   BIT(5)
#define CONTROL_PM	   BIT(6)
#define CONTROL_CODE	   BITS(15, 8)
#define CONTROL_THRESHOLD  BITS(22, 20)
#define CONTROL_POWER	   BIT(23) /* of PMC4 */
#define CONTROL_NOT_NATIVE BIT(25) /* leave out Itanium instructions, which all work here is */
#define CONTROL_BITS	   (BITS(6, 0) | BITS(22, 8) | BITS(25, 24))

#define FREEZE_DELAY	8 /* instructions */
#define PMCS		16
#define PMDS		18
#define DEBUG_REGISTERS 8

MODEL_SHAPE(itanium_first, "The first Itanium: 32-bit counters, of which two count instructions");

MODEL_FAULT(itanium_wrap_drops_event, "M1", "model.itanium.context.total",
	    "A counter loses one event at a wrap whose interrupt is still waiting when it is read");
MODEL_FAULT(itanium_stop_drops_overflow, "M2", "model.itanium.context.wrap",
	    "Stopping a counter right at its wrap wipes the overflow whose interrupt is waiting");
MODEL_FAULT(itanium_resume_forgets_period, "M2", "model.itanium.context.wrap",
	    "A counter that is stopped and started in mid-period does not interrupt at its end");
MODEL_FAULT(itanium_start_rarely_drops_event, "M2", "model.itanium.*",
	    "Every 50th reload and start of an interrupting counter takes an event off it");
MODEL_FAULT(itanium_freeze_leaks, "C7", "model.itanium.overflow.freeze",
	    "One counter counts on while PMC0 is frozen");
MODEL_FAULT(itanium_interrupt_bit_stops, "D9", "model.itanium.*",
	    "No counter counts while its interrupt bit is set");
MODEL_FAULT(itanium_pp_opens_all, "C2", "model.itanium.control.monitors",
	    "psr.pp lets one counter count even as a user monitor");
MODEL_FAULT(itanium_buffer_write_lost, "B1", "model.itanium.context.leaks",
	    "A write of 0 leaves one branch trace register as it was");
MODEL_FAULT(itanium_debug_write_lost, "B1", "model.itanium.context.debug_registers",
	    "A write of 0 leaves one data breakpoint register as it was");

struct itanium_model {
	struct model_unit unit;
	struct model_bank bank;
	bool is_second, frozen;
	uint64_t psr, pmv;
	uint64_t pmc[PMCS], pmd[PMDS];
	uint64_t ibr[DEBUG_REGISTERS], dbr[DEBUG_REGISTERS];

	/* For faults. */
	uint64_t reloaded, silenced, robbed; /* counters */
	uint64_t reloads;
};

static struct itanium_model *model_of(struct model_unit *unit)
{
	return container_of(unit, struct itanium_model, unit);
}

static bool is_counter(uint64_t n)
{
	return n < 64 && (COUNTERS & BIT(n));
}

static enum model_event event_of(const struct itanium_model *model, unsigned int n)
{
	uint64_t code = field_get(CONTROL_CODE, model->pmc[n]);

	if (model->pmc[n] & CONTROL_NOT_NATIVE)
		return MODEL_NOTHING;
	if (code == 0x12)
		return MODEL_CYCLES;
	if (code == 0x08 && (model->is_second || n < 6))
		return MODEL_INSTRUCTIONS;
	return code == (model->is_second ? 0x5b : 0x10) ? MODEL_BRANCHES : MODEL_NOTHING;
}

/* psr.pp gates the privileged monitors, and psr.up the others. */
static void apply_gates(struct itanium_model *model)
{
	uint64_t gates = 0;

	for_each_bit(n, COUNTERS) {
		uint64_t enables = model->pmc[n] & CONTROL_PM ? PSR_PP : PSR_UP;

		if (fault_strikes(&model->bank, n, itanium_pp_opens_all))
			enables |= PSR_PP;
		if ((model->psr & enables) &&
		    (!model->frozen || fault_strikes(&model->bank, n, itanium_freeze_leaks)))
			gates |= BIT(n);
	}
	model_bank_set_gates(&model->bank, gates);
}

static void apply_control(struct itanium_model *model, unsigned int n)
{
	uint64_t control = model->pmc[n];
	uint64_t threshold = field_get(CONTROL_THRESHOLD, control);
	const struct model_setting setting = {
		.event = event_of(model, n),
		.levels = (control & CONTROL_LEVEL0 ? BIT(LEVEL_KERNEL) : 0) |
			  (control & CONTROL_LEVEL3 ? BIT(LEVEL_USER) : 0),
		.enabled = !(control & CONTROL_OI) ||
			   !fault_on(model->unit.core, itanium_interrupt_bit_stops),
		.interrupts = control & CONTROL_OI,
		/* The cycles that have more events than the threshold. */
		.threshold = threshold ? (uint8_t)(threshold + 1) : 0,
	};

	model_bank_configure(&model->bank, n, &setting);
	apply_gates(model);
	model_bank_set_master(&model->bank, !model->is_second || (model->pmc[4] & CONTROL_POWER));
}

static void freeze(struct model_core *core, void *argument)
{
	struct itanium_model *model = argument;

	(void)core;
	if (model_bank_due(&model->bank)) {
		model->frozen = true;
		apply_gates(model);
	}
}

static void interrupt(struct model_core *core, void *argument)
{
	const struct itanium_model *model = argument;

	if (!(model->pmv & PMV_MASKED))
		model_interrupt(core, IRQ_PMU);
}

static void freeze_and_interrupt(struct model_core *core, void *argument)
{
	freeze(core, argument);
	interrupt(core, argument);
}

static void overflowed(struct model_bank *bank, unsigned int n, bool interrupts)
{
	struct itanium_model *model = container_of(bank, struct itanium_model, bank);
	struct model_core *core = model->unit.core;
	uint64_t latency;

	if (!interrupts || (model->silenced & BIT(n)))
		return;
	/* A few more events are counted after the wrap: up to the interrupt, or a little longer. */
	latency = model_latency(core);
	model_after(core, latency, latency < FREEZE_DELAY ? interrupt : freeze_and_interrupt,
		    model);
	if (latency < FREEZE_DELAY)
		model_after(core, FREEZE_DELAY, freeze, model);
}

static void write_status(struct itanium_model *model, uint64_t value)
{
	bool freezes = (value & STATUS_FREEZE) && !model->frozen;

	model_bank_clear_flags(&model->bank, ~value & COUNTERS);
	model_bank_set_flags(&model->bank, value & COUNTERS);
	model->frozen = value & STATUS_FREEZE;
	apply_gates(model);
	if (freezes && model->is_second)
		interrupt(model->unit.core, model);
}

static void take_event_off(struct itanium_model *model, unsigned int n)
{
	model_bank_write(&model->bank, n, model_bank_read(&model->bank, n) - 1);
}

static void inject_switch_faults(struct itanium_model *model, unsigned int n, bool starts)
{
	bool reloaded = model->reloaded & BIT(n);

	if (!starts) {
		if (fault_strikes(&model->bank, n, itanium_stop_drops_overflow) && model->frozen &&
		    !(model->pmv & PMV_MASKED) && !model_bank_read(&model->bank, n))
			model_bank_clear_flags(&model->bank, BIT(n));
		return;
	}
	model->reloaded &= ~BIT(n);
	if (!reloaded && fault_strikes(&model->bank, n, itanium_resume_forgets_period))
		model->silenced |= BIT(n);
	if (reloaded && (model->pmc[n] & CONTROL_OI) &&
	    fault_on(model->unit.core, itanium_start_rarely_drops_event) &&
	    ++model->reloads % 50 == 0)
		take_event_off(model, n);
}

static void write_control(struct itanium_model *model, unsigned int n, uint64_t value)
{
	uint64_t bits = model->is_second ? CONTROL_BITS | (n == 4 ? CONTROL_POWER : 0)
					 : CONTROL_BITS & ~BIT(15);

	if ((model->pmc[n] ^ value) & CONTROL_PM)
		inject_switch_faults(model, n, !(value & CONTROL_PM));
	if (!(value & CONTROL_OI) && (model->pmc[n] & CONTROL_OI))
		model->reloads = 0;
	model->pmc[n] = value & bits;
	apply_control(model, n);
}

static uint64_t read_counter(struct itanium_model *model, unsigned int n)
{
	if (fault_strikes(&model->bank, n, itanium_wrap_drops_event) && model->frozen &&
	    (model->bank.flags & ~model->robbed & BIT(n))) {
		model->robbed |= BIT(n);
		take_event_off(model, n);
	}
	return model_bank_read(&model->bank, n) | ~low_bits(model->bank.counter[n].width);
}

static void write_counter(struct itanium_model *model, unsigned int n, uint64_t value)
{
	model_bank_write(&model->bank, n, value);
	model->reloaded |= BIT(n);
	model->silenced &= ~BIT(n);
	model->robbed &= ~BIT(n);
}

/* The register that only holds a value; NULL for any other. */
static uint64_t *cell_of(struct itanium_model *model, uint64_t file, uint64_t n)
{
	switch (file) {
	case FILE_PMC:
		return n >= 4 && n < (model->is_second ? PMCS : PMCS - 2) ? &model->pmc[n] : NULL;
	case FILE_PMD:
		return n < PMDS ? &model->pmd[n] : NULL;
	case FILE_IBR:
		return n < DEBUG_REGISTERS ? &model->ibr[n] : NULL;
	case FILE_DBR:
		return n < DEBUG_REGISTERS ? &model->dbr[n] : NULL;
	case FILE_CR:
		return n == CR_PMV ? &model->pmv : NULL;
	case FILE_PSR:
		return n ? NULL : &model->psr;
	default:
		return NULL;
	}
}

static enum model_answer admit(const struct model_unit *unit, reg_t reg)
{
	if (field_get(REG_SPACE, reg) != SPACE_ITANIUM)
		return MODEL_NOT_MINE;
	return unit->core->access_level == LEVEL_KERNEL ? MODEL_DONE : MODEL_PROTECTION;
}

/* A PMC or PMD that is not implemented reads 0, and ignores a write. */
static enum model_answer answer_for_absent(uint64_t file)
{
	return file == FILE_PMC || file == FILE_PMD ? MODEL_DONE : MODEL_UNDEFINED;
}

static enum model_answer itanium_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	uint64_t file = field_get(ADDRESS_FILE, reg), n = field_get(ADDRESS_INDEX, reg);
	struct itanium_model *model = model_of(unit);
	const uint64_t *cell = cell_of(model, file, n);

	if (admit(unit, reg) != MODEL_DONE)
		return admit(unit, reg);
	if (file == FILE_PMC && n == 0)
		*value = model->bank.flags | (model->frozen ? STATUS_FREEZE : 0);
	else if (file == FILE_PMD && is_counter(n))
		*value = read_counter(model, (unsigned int)n);
	else if (file == FILE_CPUID && n == VERSION_WORD)
		*value = field_put(VERSION_FAMILY, model->is_second ? 0x1f : 0x07);
	else if (cell)
		*value = *cell;
	else
		return answer_for_absent(file);
	return MODEL_DONE;
}

static bool write_is_lost(const struct itanium_model *model, uint64_t file, uint64_t n)
{
	const struct model_core *core = model->unit.core;

	if (file == FILE_PMD && fault_on(core, itanium_buffer_write_lost))
		return n == fault_counter(BITS(15, 8));
	return file == FILE_DBR && fault_on(core, itanium_debug_write_lost) &&
	       n == fault_counter(low_bits(DEBUG_REGISTERS));
}

static enum model_answer itanium_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	uint64_t file = field_get(ADDRESS_FILE, reg), n = field_get(ADDRESS_INDEX, reg);
	struct itanium_model *model = model_of(unit);
	uint64_t *cell = cell_of(model, file, n);

	if (admit(unit, reg) != MODEL_DONE)
		return admit(unit, reg);
	if (file == FILE_PMC && n == 0)
		write_status(model, value);
	else if (file == FILE_PMC && is_counter(n))
		write_control(model, (unsigned int)n, value);
	else if (file == FILE_PMD && is_counter(n))
		write_counter(model, (unsigned int)n, value);
	else if (!cell)
		return answer_for_absent(file);
	else if (value || !write_is_lost(model, file, n))
		*cell = file == FILE_CR ? value & (PMV_VECTOR | PMV_MASKED) : value;
	if (file == FILE_PSR)
		apply_gates(model);
	return MODEL_DONE;
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = itanium_read,
							.write = itanium_write };
	static const struct model_bank_ops bank_ops = { .overflowed = overflowed };
	struct itanium_model *model = model_alloc(core, sizeof(*model));

	model->is_second = !shape_chosen(itanium_first);
	model->frozen = true;
	model->pmv = PMV_MASKED;
	model->pmc[4] = model->is_second ? CONTROL_POWER : 0;
	model_bank_attach(core, &model->bank, &bank_ops);
	model_bank_add_counters(&model->bank, COUNTERS, model->is_second ? 47 : 32, true);
	model_attach(core, &model->unit, &unit_ops);
	for_each_bit(n, COUNTERS)
		apply_control(model, n);
}

MODEL(itanium, build, BIT(SPACE_ITANIUM));
