/*
 * The Itanium model's register files. The capture, trace and range registers hold what is written
 * to them, and have no other effect.
 */
#include "drivers/model/itanium/itanium.h"

#define VERSION_WORD   3
#define VERSION_FAMILY BITS(31, 24)
#define CR_PMV	       73
#define FAMILY_FIRST   0x07
#define FAMILY_SECOND  0x1f

/* Where the value of a register is stored; NULL if it has no storage. */
static uint64_t *storage_of(struct itanium_model *model, uint64_t file, uint64_t n)
{
	switch (file) {
	case FILE_PMC:
		return n >= 4 && n < (model->is_itanium2 ? PMCS : PMCS - 2) ? &model->pmc[n] : NULL;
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

/* A PMC or PMD that is not implemented reads 0, and ignores a write. */
static enum model_answer answer_for_absent(uint64_t file)
{
	return file == FILE_PMC || file == FILE_PMD ? MODEL_DONE : MODEL_UNDEFINED;
}

enum model_answer itanium_model_read(struct itanium_model *model, uint64_t file, uint64_t n,
				     uint64_t *value)
{
	const uint64_t *storage = storage_of(model, file, n);

	if (file == FILE_PMC && n == 0)
		*value = itanium_model_read_status(model);
	else if (file == FILE_PMD && is_counter(n))
		*value = itanium_model_read_counter(model, (unsigned int)n);
	else if (file == FILE_CPUID && n == VERSION_WORD)
		*value = field_put(VERSION_FAMILY,
				   model->is_itanium2 ? FAMILY_SECOND : FAMILY_FIRST);
	else if (storage)
		*value = *storage;
	else
		return answer_for_absent(file);
	return MODEL_DONE;
}

enum model_answer itanium_model_write(struct itanium_model *model, uint64_t file, uint64_t n,
				      uint64_t value)
{
	uint64_t *storage = storage_of(model, file, n);

	if (file == FILE_PMC && n == 0)
		itanium_model_write_status(model, value);
	else if (file == FILE_PMC && is_counter(n))
		itanium_model_write_control(model, (unsigned int)n, value);
	else if (file == FILE_PMD && is_counter(n))
		model_counters_write(&model->counters, (unsigned int)n, value);
	else if (!storage)
		return answer_for_absent(file);
	else
		*storage = file == FILE_CR ? value & (PMV_VECTOR | PMV_MASKED) : value;
	if (file == FILE_PSR)
		itanium_model_apply_gates(model);
	return MODEL_DONE;
}
