#include "drivers/pmu/riscv/sbi.h"

struct sbi_reply sbi_try_with(struct pmu *pmu, reg_t call, const uint64_t *arguments, size_t count)
{
	struct sbi_reply reply;
	bool unmasked = irq_mask();

	for (size_t n = 0; n < count; n++) {
		if (!n && arguments[0] - SBI_ADDRESS_TAG < SBI_MEMORY_SIZE)
			pmu_write(pmu, SBI_POINTER(0), arguments[0] - SBI_ADDRESS_TAG);
		else
			pmu_write(pmu, SBI_ARGUMENT(n), arguments[n]);
	}
	reply.error = pmu_try_read(pmu, call, &reply.value);
	irq_restore(unmasked);
	return reply;
}

uint64_t sbi_value_of(struct pmu *pmu, reg_t call, struct sbi_reply reply)
{
	if (reply.error != SBI_SUCCESS)
		pmu_io_failed(&(struct io_error){ pmu, call, .trap = reply.error });
	return reply.value;
}

/* Like Linux, this relies on the reset being done even where the call says "already stopped". */
void sbi_release(struct pmu *pmu, unsigned int n)
{
	sbi_try(pmu, SBI_STOP, n, 1, STOP_RESET);
}

bool sbi_bind(struct pmu *pmu, unsigned int n, uint64_t flags, uint64_t event, uint64_t data)
{
	struct sbi_reply reply = sbi_try(pmu, SBI_CONFIG, n, 1, flags, event, data);

	if (reply.error != SBI_SUCCESS)
		return false;
	if (reply.value != n)
		sbi_release(pmu, reply.value);
	return reply.value == n;
}
