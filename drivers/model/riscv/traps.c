/* Every way into the firmware: calls to each extension, and the traps that it counts. */
#include <string.h>

#include "drivers/model/riscv/sbifw.h"
#include "lib/machine.h"

#define EXTENSION_BASE	 0x10
#define EXTENSION_TIME	 0x54494d45
#define EXTENSION_IPI	 0x735049
#define EXTENSION_RFENCE 0x52464e43
#define EXTENSION_PMU	 0x504d55

enum { SPEC_VERSION, IMPL_ID, IMPL_VERSION, PROBE_EXTENSION, MVENDORID, MARCHID, MIMPID };

/* M-mode instructions before and after the work of a trap. */
#define ENTRY_LENGTH 160
#define EXIT_LENGTH  80

#define FIRMWARE_PAGE UINT64_C(0x80000000)
#define FIRST_HART_ID 1 /* as where hart 0 has no S-mode */
#define ALL_HARTS     UINT64_MAX

static struct sbifw *firmware_of(struct model_unit *unit)
{
	return container_of(unit, struct sbifw, unit);
}

struct sbifw *sbifw_of(const struct sbifw *firmware, uint64_t cpu)
{
	struct model_core *core =
		cpu < machine.cpu_count ? firmware->unit.core->family->core[cpu] : NULL;

	return core ? firmware_of(model_find_unit(core, firmware->unit.ops)) : NULL;
}

static enum sbifw_error base_call(struct sbifw *firmware, struct sbifw_call *call)
{
	const struct riscv_design *design = &firmware->hpm.design;
	uint64_t id = call->argument[0];
	const uint64_t answers[] = {
		[SPEC_VERSION] = design->sbi_version,
		[IMPL_ID] = design->sbi_implementation,
		[IMPL_VERSION] = 0,
		[PROBE_EXTENSION] = id == EXTENSION_BASE || id == EXTENSION_TIME ||
				    id == EXTENSION_IPI || id == EXTENSION_RFENCE ||
				    id == EXTENSION_PMU,
		[MVENDORID] = design->mvendorid,
		[MARCHID] = design->marchid,
		[MIMPID] = design->mimpid,
	};

	if (call->function >= ARRAY_SIZE(answers))
		return SBIFW_NOT_SUPPORTED;
	call->value = answers[call->function];
	return SBIFW_SUCCESS;
}

static void send_to(struct sbifw *firmware, struct sbifw *target, enum sbifw_event sent)
{
	firmware->impl.count(firmware, sent, 1);
	__atomic_fetch_add(&target->received[sent + 1], 1, __ATOMIC_SEQ_CST);
}

/* A request is only counted: the model has no TLB, and no software interrupt. */
static enum sbifw_error send(struct sbifw *firmware, const struct sbifw_call *call,
			     enum sbifw_event sent)
{
	uint64_t mask = call->argument[0], base = call->argument[1];

	for_each_bit(i, base == ALL_HARTS ? 0 : mask)
		if (!sbifw_of(firmware, base + i - FIRST_HART_ID))
			return SBIFW_INVALID_PARAM;
	for (unsigned int cpu = 0; cpu < machine.cpu_count; cpu++) {
		struct sbifw *target = sbifw_of(firmware, cpu);
		uint64_t i = cpu + FIRST_HART_ID - base;

		if (!target || (base != ALL_HARTS && (i >= 64 || !(mask & BIT(i)))))
			continue;
		send_to(firmware, target, sent);
		if (sent != SBIFW_IPI_SENT && sbifw_trait(firmware, RISCV_FENCE_IS_IPI))
			send_to(firmware, target, SBIFW_IPI_SENT);
	}
	return SBIFW_SUCCESS;
}

static enum sbifw_error remote_fence(struct sbifw *firmware, const struct sbifw_call *call)
{
	/* By function. Those with a VMID or an ASID come before the plain HFENCEs. */
	static const uint8_t events[] = {
		SBIFW_FENCE_I_SENT,	     SBIFW_SFENCE_VMA_SENT,  SBIFW_SFENCE_VMA_ASID_SENT,
		SBIFW_HFENCE_GVMA_VMID_SENT, SBIFW_HFENCE_GVMA_SENT, SBIFW_HFENCE_VVMA_ASID_SENT,
		SBIFW_HFENCE_VVMA_SENT,
	};

	if (call->function >= ARRAY_SIZE(events) ||
	    (events[call->function] >= SBIFW_HFENCE_GVMA_SENT &&
	     !hpm_has(&firmware->hpm, HART_HAS_HYPERVISOR)))
		return SBIFW_NOT_SUPPORTED;
	return send(firmware, call, events[call->function]);
}

static enum sbifw_error dispatch(struct sbifw *firmware, uint64_t extension,
				 struct sbifw_call *call)
{
	if (extension == EXTENSION_PMU)
		return firmware->impl.pmu_call(firmware, call);
	if (extension == EXTENSION_BASE)
		return base_call(firmware, call);
	if (extension == EXTENSION_RFENCE)
		return remote_fence(firmware, call);
	if (extension == EXTENSION_IPI && !call->function)
		return send(firmware, call, SBIFW_IPI_SENT);
	if (extension != EXTENSION_TIME || call->function)
		return SBIFW_NOT_SUPPORTED;
	firmware->impl.count(firmware, SBIFW_SET_TIMER, 1);
	return SBIFW_SUCCESS;
}

/* Only a call can start, stop or read a firmware counter, so this is soon enough. */
static void count_received(struct sbifw *firmware)
{
	for (unsigned int event = SBIFW_IPI_SENT + 1; event < SBIFW_EVENTS; event += 2) {
		uint64_t *received = &firmware->received[event];

		if (__atomic_load_n(received, __ATOMIC_SEQ_CST))
			firmware->impl.count(firmware, event,
					     __atomic_exchange_n(received, 0, __ATOMIC_SEQ_CST));
	}
}

static enum model_answer ecall(struct sbifw *firmware, reg_t reg, uint64_t *value)
{
	struct sbifw_call call = { .function = field_get(SBI_FUNCTION, reg) };
	enum sbifw_error error;

	memcpy(call.argument, firmware->argument, sizeof(call.argument));
	count_received(firmware);
	hpm_retire(&firmware->hpm, HPM_LEVEL_MACHINE, ENTRY_LENGTH);
	error = dispatch(firmware, field_get(SBI_EXTENSION, reg), &call);
	hpm_retire(&firmware->hpm, HPM_LEVEL_MACHINE, EXIT_LENGTH);
	*value = call.value;
	return error ? (enum model_answer)TRAP_SBI(error) : MODEL_DONE;
}

static void trap(struct sbifw *firmware, enum sbifw_event event)
{
	if (event <= SBIFW_MISALIGNED_STORE && sbifw_trait(firmware, RISCV_HANDLES_MISALIGNED))
		return;
	hpm_retire(&firmware->hpm, HPM_LEVEL_MACHINE, ENTRY_LENGTH + EXIT_LENGTH);
	firmware->impl.count(firmware, event, 1);
}

/* An illegal instruction goes to the firmware, which passes it on to S-mode. */
static enum model_answer after_csr(struct sbifw *firmware, enum model_answer answer)
{
	if (answer != MODEL_DONE)
		trap(firmware, SBIFW_ILLEGAL_INSN);
	return answer;
}

/* An argument, or a word of the shared memory; else NULL. */
static uint64_t *word_at(struct sbifw *firmware, reg_t reg)
{
	uint64_t number = field_get(HART_NUMBER, reg);

	if (reg == SBI_ARGUMENT(number) && number < SBI_ARGUMENTS)
		return &firmware->argument[number];
	if (reg == SBI_MEMORY(number) && number < SBI_MEMORY_SIZE && !(number % sizeof(uint64_t)))
		return &firmware->memory[number / sizeof(uint64_t)];
	return NULL;
}

static enum model_answer unit_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct sbifw *firmware = firmware_of(unit);
	const uint64_t *word = word_at(firmware, reg);

	if (field_get(REG_SPACE, reg) == SPACE_CSR)
		return after_csr(firmware, model_ask_read(unit->below, reg, value));
	if (unit->core->access_level != LEVEL_KERNEL)
		return MODEL_UNDEFINED;
	if (field_get(REG_SPACE, reg) == SPACE_SBI)
		return ecall(firmware, reg, value);
	if (word)
		*value = *word;
	else if (reg == HART_ID)
		*value = unit->core->cpu + FIRST_HART_ID;
	else if (reg == HART_EXTENSIONS)
		*value = firmware->hpm.design.extensions;
	else if (reg == HART_FORBIDDEN)
		*value = sbifw_trait(firmware, RISCV_GUEST) ? 0 : FIRMWARE_PAGE;
	else if (reg == HART_CLOBBERED)
		*value = 0;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

static enum model_answer cause(struct sbifw *firmware, enum sbifw_event event)
{
	if ((event == SBIFW_ACCESS_LOAD || event == SBIFW_ACCESS_STORE) &&
	    sbifw_trait(firmware, RISCV_GUEST))
		return MODEL_UNDEFINED;
	trap(firmware, event);
	return MODEL_DONE;
}

static enum model_answer unit_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct sbifw *firmware = firmware_of(unit);
	uint64_t number = field_get(HART_NUMBER, reg), *word = word_at(firmware, reg);

	if (field_get(REG_SPACE, reg) == SPACE_CSR)
		return after_csr(firmware, model_ask_write(unit->below, reg, value));
	if (unit->core->access_level != LEVEL_KERNEL)
		return MODEL_UNDEFINED;
	if (reg == HART_CAUSE(number) && number <= SBIFW_SET_TIMER)
		return cause(firmware, number);
	if (word)
		*word = value;
	else if (reg == SBI_POINTER(number) && number < SBI_ARGUMENTS && value < SBI_MEMORY_SIZE)
		firmware->argument[number] = sbifw_memory_address(firmware) + value;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

void sbifw_attach(struct sbifw *firmware, struct model_core *core)
{
	static const struct model_unit_ops ops = { .read = unit_read, .write = unit_write };

	model_attach(core, &firmware->unit, &ops);
}
