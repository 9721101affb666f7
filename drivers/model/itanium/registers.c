/*
 * The Itanium model's register files. The capture, trace and range registers hold what is written
 * to them, and have no other effect.
 */
#include "drivers/model/core/shape.h"
#include "drivers/model/itanium/itanium.h"

#define ADDRESS_FILE  BITS(47, 8)
#define ADDRESS_INDEX BITS(7, 0)

enum file { FILE_PMC, FILE_PMD, FILE_IBR, FILE_DBR, FILE_CPUID, FILE_CR, FILE_PSR };

#define VERSION_WORD   3
#define VERSION_FAMILY BITS(31, 24)
#define CR_PMV	       73
#define FAMILY_FIRST   0x07
#define FAMILY_SECOND  0x1f

MODEL_SHAPE(itanium_first, "The first Itanium: 32-bit counters, of which two count instructions");

MODEL_FAULT(itanium_buffer_write_lost, "B1", "model.itanium.context.leaks",
	    "A write of 0 leaves one branch trace register as it was");
MODEL_FAULT(itanium_debug_write_lost, "B1", "model.itanium.context.debug_registers",
	    "A write of 0 leaves one data breakpoint register as it was");

static struct itanium_model *model_of(struct model_unit *unit)
{
	return container_of(unit, struct itanium_model, unit);
}

static bool is_counter(uint64_t n)
{
	return n < 64 && (COUNTERS & BIT(n));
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
		*value = itanium_read_status(model);
	else if (file == FILE_PMD && is_counter(n))
		*value = itanium_read_counter(model, (unsigned int)n);
	else if (file == FILE_CPUID && n == VERSION_WORD)
		*value = field_put(VERSION_FAMILY, model->is_second ? FAMILY_SECOND : FAMILY_FIRST);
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
		itanium_write_status(model, value);
	else if (file == FILE_PMC && is_counter(n))
		itanium_write_control(model, (unsigned int)n, value);
	else if (file == FILE_PMD && is_counter(n))
		itanium_write_counter(model, (unsigned int)n, value);
	else if (!cell)
		return answer_for_absent(file);
	else if (value || !write_is_lost(model, file, n))
		*cell = file == FILE_CR ? value & (PMV_VECTOR | PMV_MASKED) : value;
	if (file == FILE_PSR)
		itanium_apply_gates(model);
	return MODEL_DONE;
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops unit_ops = { .read = itanium_read,
							.write = itanium_write };
	struct itanium_model *model = model_alloc(core, sizeof(*model));

	model->is_second = !shape_chosen(itanium_first);
	model->pmv = PMV_MASKED;
	itanium_attach_counters(core, model);
	model_attach(core, &model->unit, &unit_ops);
}

MODEL(itanium, build, BIT(SPACE_ITANIUM));
