/* Register access, and what becomes of a trap that the caller did not ask for. */
#include "drivers/pmu/pmu.h"

static void (*error_hook)(const struct io_error *error);

void pmu_set_error_hook(void (*hook)(const struct io_error *error))
{
	error_hook = hook;
}

/* A reset meets the same trap after every test, so each access is logged only once. */
static void log_error(struct io_error_log *log, const struct io_error *error)
{
	for (unsigned int i = 0; i < log->count; i++)
		if (log->error[i].reg == error->reg && log->error[i].is_write == error->is_write)
			return;
	if (log->count < IO_ERROR_LIMIT)
		log->error[log->count++] = *error;
	else
		log->overflowed = true;
}

void pmu_io_failed(const struct io_error *error)
{
	if (error_hook && !error->pmu->resetting)
		error_hook(error);
	log_error(&error->pmu->error_log, error);
}

/* Inline, since pmu_read() is in every handler. */
inline __attribute__((always_inline)) bool pmu_read_into(struct pmu *pmu, reg_t reg,
							 uint64_t *value)
{
	enum trap trap = pmu_try_read(pmu, reg, value);

	if (trap != TRAP_NONE)
		pmu_io_failed(&(struct io_error){ pmu, reg, .trap = trap });
	return trap == TRAP_NONE;
}

uint64_t pmu_read(struct pmu *pmu, reg_t reg)
{
	uint64_t value;

	return pmu_read_into(pmu, reg, &value) ? value : 0;
}

void pmu_write(struct pmu *pmu, reg_t reg, uint64_t value)
{
	enum trap trap = pmu_try_write(pmu, reg, value);

	if (trap != TRAP_NONE)
		pmu_io_failed(&(struct io_error){ pmu, reg, true, value, trap });
}

void pmu_modify(struct pmu *pmu, reg_t reg, uint64_t mask, uint64_t bits)
{
	uint64_t value;

	if (pmu_read_into(pmu, reg, &value))
		pmu_write(pmu, reg, (value & ~mask) | (bits & mask));
}

bool pmu_can_read(struct pmu *pmu, reg_t reg)
{
	uint64_t value;

	return pmu_try_read(pmu, reg, &value) == TRAP_NONE;
}
