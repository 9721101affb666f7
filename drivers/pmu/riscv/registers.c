/* The driver's own registers, above the real interface. Every other access passes through. */
#include "drivers/pmu/riscv/riscv.h"

#define COUNTER_OF(reg) ((unsigned int)((reg) & (COUNTER_LIMIT - 1)))

static struct riscv *hart_of(struct pmu_io *io)
{
	return container_of(io, struct riscv, io);
}

/* Any test may configure a counter or set the page, and the next reset must undo that. */
static enum trap pass_read(struct riscv *hart, reg_t reg, uint64_t *value)
{
	enum trap trap = hart->direct->read(hart->direct, reg, value);

	if (reg == SBI_CONFIG && trap == TRAP_NONE && *value < COUNTER_LIMIT)
		hart->configured |= BIT(*value);
	hart->page_was_set |= reg == SBI_SET_SNAPSHOT;
	return trap;
}

/* A hypervisor may refuse any read of a counter that has no event. */
static enum trap read_as_user(struct riscv *hart, unsigned int n, uint64_t *value)
{
	riscv_bind(hart->pmu, n);
	return pass_read(hart, AT_LEVEL(LEVEL_USER, riscv_csr_of(hart->pmu, n)), value);
}

static enum trap own_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	struct riscv *hart = hart_of(io);
	unsigned int n = COUNTER_OF(reg);

	if (reg == RISCV_COUNT(n))
		*value = riscv_count(hart->pmu, n);
	else if (reg == RISCV_CONTROL(n))
		*value = hart->counter[n].control |
			 (hart->started & BIT(n) ? RISCV_CONTROL_STARTED : 0);
	else if (reg == RISCV_OVERFLOWS)
		*value = riscv_overflowed(hart->pmu);
	else if (reg == AT_LEVEL(LEVEL_USER, RISCV_COUNT(n)))
		return read_as_user(hart, n, value);
	else
		return pass_read(hart, reg, value);
	return TRAP_NONE;
}

static enum trap own_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	struct riscv *hart = hart_of(io);
	unsigned int n = COUNTER_OF(reg);

	if (reg == RISCV_COUNT(n))
		riscv_set_count(hart->pmu, n, value, true);
	else if (reg == RISCV_OVERFLOWS)
		riscv_acknowledge(hart->pmu, value);
	else if (reg != RISCV_CONTROL(n))
		return hart->direct->write(hart->direct, reg, value);
	else if (!riscv_set_control(hart->pmu, n, value, 0))
		return SBI_ERR_NOT_SUPPORTED;
	return TRAP_NONE;
}

static void own_window(struct pmu_io *io, const struct gate *gate, const struct job *job)
{
	struct riscv *hart = hart_of(io);

	if (gate)
		pmu_write(hart->pmu, gate->open_reg, gate->open);
	hart->direct->window(hart->direct, NULL, job);
	if (gate)
		pmu_write(hart->pmu, gate->shut_reg, gate->shut);
}

static void own_halt(struct pmu_io *io, const struct gate *gate)
{
	struct riscv *hart = hart_of(io);

	if (gate)
		pmu_write(hart->pmu, gate->open_reg, gate->open);
	hart->direct->halt(hart->direct, NULL);
}

static void own_recover(struct pmu_io *io)
{
	struct pmu_io *direct = hart_of(io)->direct;

	if (direct->recover)
		direct->recover(direct);
}

void riscv_add_registers(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);

	hart->pmu = pmu;
	hart->direct = pmu->io;
	hart->io = (struct pmu_io){ .read = own_read,
				    .write = own_write,
				    .window = own_window,
				    .halt = own_halt,
				    .recover = own_recover,
				    .spaces = pmu->io->spaces };
	pmu->io = &hart->io;
}
