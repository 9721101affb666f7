#include "arch/x86_64/apic.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/instructions.h"
#include "lib/memory.h"
#include "lib/options.h"

#define BASE_X2		BIT(10)
#define BASE_ENABLED	BIT(11)
#define BASE_ADDRESS	BITS(51, 12)
#define BASE_AT_RESET	0xfee00000
#define FEATURE_APIC	BIT(9)	/* CPUID 1, EDX */
#define FEATURE_X2APIC	BIT(21) /* CPUID 1, ECX */
#define XAPIC_ID	BITS(31, 24)
#define XAPIC_BROADCAST 0xff
#define SOFTWARE_ENABLE BIT(8)
#define COMMAND_BUSY	BIT(12)
#define COMMAND_ASSERT	BIT(14)
#define DIVIDE_BY_16	3
#define REGISTER_STEP	0x10
#define X2APIC_MSR(at)	(0x800 + (at) / REGISTER_STEP)
#define BUSY_POLLS	100000
#define VECTOR_WORDS	(VECTOR_COUNT / 32)

static bool x2, x2_wanted;
static uint64_t window = BASE_AT_RESET;
static uint32_t task_priority;

OPTION(.name = "x2apic", .parse = option_flag, .store = &x2_wanted,
       .help = "On x86, switch the local APICs to x2APIC mode. "
	       "Default: keep the firmware's mode, unless an APIC id needs x2APIC");

static volatile uint32_t *mapped(unsigned int offset)
{
	return (volatile uint32_t *)(uintptr_t)(window + offset);
}

uint32_t apic_read(unsigned int offset)
{
	return x2 ? (uint32_t)msr_read(X2APIC_MSR(offset)) : *mapped(offset);
}

void apic_write(unsigned int offset, uint32_t value)
{
	if (x2)
		msr_write(X2APIC_MSR(offset), value);
	else
		*mapped(offset) = value;
}

enum trap apic_access(unsigned int offset, uint64_t *value, bool write)
{
	if (offset >= PAGE_SIZE || offset % REGISTER_STEP)
		return TRAP_UNDEFINED;
	if (x2)
		return (write ? access_wrmsr : access_rdmsr)(X2APIC_MSR(offset), value);
	if (write)
		*mapped(offset) = (uint32_t)*value;
	else
		*value = *mapped(offset);
	return TRAP_NONE;
}

bool apic_find(void)
{
	uint64_t base;

	if (access_rdmsr(MSR_APIC_BASE, &base) != TRAP_NONE)
		return false;
	/* CPUID hides an APIC that is switched off. */
	if (!(base & BASE_ENABLED)) {
		base |= BASE_ENABLED;
		access_wrmsr(MSR_APIC_BASE, &base);
	}
	x2 = base & BASE_X2;
	window = base & BASE_ADDRESS;
	return cpuid(1, 0).edx & FEATURE_APIC;
}

bool apic_can_reach(uint64_t id)
{
	return x2 || id < XAPIC_BROADCAST;
}

const char *apic_choose_mode(bool firmware_resident)
{
	bool can_switch = !firmware_resident && (cpuid(1, 0).ecx & FEATURE_X2APIC);
	bool needed = x2_wanted;

	if (!apic_find())
		return "the CPU has no local APIC";
	for (unsigned int cpu = 0; cpu < machine.cpu_count; cpu++)
		needed |= machine.cpu[cpu].enabled && !apic_can_reach(machine.cpu[cpu].id);
	x2 |= needed && can_switch;
	if (x2_wanted && !x2)
		return firmware_resident ? "x2apic: under UEFI only the firmware can switch it on"
					 : "x2apic: this CPU has no x2APIC mode";
	if (!x2)
		device_map(window, PAGE_SIZE, MAP_DEVICE);
	task_priority = firmware_resident ? VECTOR_PMU - 1 : 0;
	return NULL;
}

void apic_init_cpu(void)
{
	uint64_t base = msr_read(MSR_APIC_BASE);

	/* INIT keeps the APIC mode. The only legal changes are x2APIC to off to xAPIC to x2APIC. */
	if (!x2 && (base & BASE_X2)) {
		base &= ~(BASE_X2 | BASE_ENABLED);
		msr_write(MSR_APIC_BASE, base);
	}
	if (!(base & BASE_ENABLED))
		msr_write(MSR_APIC_BASE, base | BASE_ENABLED);
	if (x2 && !(base & BASE_X2))
		msr_write(MSR_APIC_BASE, base | BASE_ENABLED | BASE_X2);

	apic_write(APIC_SPURIOUS, SOFTWARE_ENABLE | VECTOR_SPURIOUS);
	apic_write(APIC_TASK_PRIORITY, task_priority);
	apic_write(APIC_LVT_LINT0, apic_read(APIC_LVT_LINT0) | APIC_LVT_MASKED);
	apic_write(APIC_LVT_TIMER, APIC_LVT_MASKED | VECTOR_TIMER);
	apic_write(APIC_TIMER_INITIAL, 0);
	apic_write(APIC_TIMER_DIVIDE, DIVIDE_BY_16);
	apic_end_all_interrupts();
}

bool apic_is_x2(void)
{
	return x2;
}

uint32_t apic_id(void)
{
	uint32_t id = apic_read(APIC_ID);

	return x2 ? id : (uint32_t)field_get(XAPIC_ID, id);
}

static void wait_until_sent(void)
{
	for (unsigned int n = 0; n < BUSY_POLLS && (*mapped(APIC_COMMAND) & COMMAND_BUSY); n++)
		cpu_relax();
}

void apic_send(uint32_t id, uint32_t command)
{
	uint32_t interrupted_target;
	bool unmasked;

	command |= COMMAND_ASSERT;
	if (x2) {
		/* This WRMSR does not wait for earlier stores. */
		asm volatile("mfence; lfence" ::: "memory");
		msr_write(X2APIC_MSR(APIC_COMMAND), (uint64_t)id << 32 | command);
		return;
	}

	/* This may be an NMI or #DB handler that interrupted a send, so restore ICR's high half. */
	unmasked = irq_mask();
	wait_until_sent();
	interrupted_target = *mapped(APIC_COMMAND_HIGH);
	*mapped(APIC_COMMAND_HIGH) = (uint32_t)field_put(XAPIC_ID, id);
	*mapped(APIC_COMMAND) = command;
	wait_until_sent();
	*mapped(APIC_COMMAND_HIGH) = interrupted_target;
	irq_restore(unmasked);
}

void irq_send(unsigned int cpu, enum irq irq)
{
	static const uint16_t commands[IRQ_COUNT] = {
		[IRQ_PMU] = VECTOR_PMU,	   [IRQ_PMU_SECOND] = VECTOR_PMU_SECOND,
		[IRQ_NMI] = APIC_SEND_NMI, [IRQ_WAKE] = VECTOR_WAKE,
		[IRQ_CALL] = VECTOR_CALL,
	};

	apic_send((uint32_t)machine.cpu[cpu].id, commands[irq]);
}

void apic_end_interrupt(void)
{
	apic_write(APIC_EOI, 0);
}

void apic_end_all_interrupts(void)
{
	unsigned int in_service = 0;

	for (unsigned int word = 0; word < VECTOR_WORDS; word++)
		in_service += count_bits(apic_read(APIC_IN_SERVICE + word * REGISTER_STEP));
	while (in_service--)
		apic_end_interrupt();
}

void apic_drain(void)
{
	const unsigned int ours = APIC_REQUESTED + VECTOR_PMU / 32 * REGISTER_STEP;

	for (unsigned int n = 0; n < VECTOR_COUNT && apic_read(ours); n++)
		asm volatile("sti; nop; cli" ::: "memory");
}
