/* The entry point for the UEFI loader, and the switch between the firmware's CPU state and ours. */
#include <string.h>

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/instructions.h"
#include "arch/x86_64/local.h"
#include "arch/x86_64/paging.h"
#include "boot/firmware_calls.h"
#include "boot/uefi/handover.h"

#define DESCRIPTOR_KIND BITS(44, 40)
#define KIND_FREE_TSS	0x09
#define TSS_BUSY	BIT(41)

/* Restored in this order. APIC_TIMER_INITIAL comes last, since writing it starts the timer. */
static const uint16_t apic_registers[] = { APIC_SPURIOUS,     APIC_TASK_PRIORITY, APIC_LVT_LINT0,
					   APIC_LVT_PMU,      APIC_LVT_TIMER,	  APIC_TIMER_DIVIDE,
					   APIC_TIMER_INITIAL };

struct interrupt_controllers {
	uint32_t apic[ARRAY_SIZE(apic_registers)];
	uint8_t pic[2];
};

static struct {
	bool unmasked;
	uint64_t cr0, cr3, cr4, pat, gs_base;
	struct table_pointer gdt, idt;
	uint16_t code, stack, data, task;
	struct interrupt_controllers controllers;
} firmware;

static struct interrupt_controllers kernel_controllers;
static bool kernel_unmasked, has_apic;

static void controllers_save(struct interrupt_controllers *saved)
{
	for (size_t n = 0; has_apic && n < ARRAY_SIZE(apic_registers); n++)
		saved->apic[n] = apic_read(apic_registers[n]);
	saved->pic[0] = port_read(PIC_MASK_FIRST);
	saved->pic[1] = port_read(PIC_MASK_SECOND);
}

static void controllers_restore(const struct interrupt_controllers *saved)
{
	/* Stop the timer first, or it could expire on the vector that is being restored. */
	if (has_apic)
		apic_write(APIC_TIMER_INITIAL, 0);
	for (size_t n = 0; has_apic && n < ARRAY_SIZE(apic_registers); n++)
		apic_write(apic_registers[n], saved->apic[n]);
	port_write(PIC_MASK_FIRST, saved->pic[0]);
	port_write(PIC_MASK_SECOND, saved->pic[1]);
}

static void save_firmware_state(void)
{
	firmware.unmasked = irq_mask();
	firmware.cr0 = cr0_read();
	firmware.cr3 = cr3_read();
	firmware.cr4 = cr4_read();
	firmware.pat = msr_read(MSR_PAT);
	firmware.gs_base = msr_read(MSR_GS_BASE);
	asm volatile("sgdt %0; sidt %1" : "=m"(firmware.gdt), "=m"(firmware.idt));
	asm volatile("mov %%cs, %0; mov %%ss, %1; mov %%ds, %2; str %3"
		     : "=m"(firmware.code), "=m"(firmware.stack), "=m"(firmware.data),
		       "=m"(firmware.task));
}

/* LTR needs a TSS descriptor that is not busy. The firmware's GDT may be read-only, so copy it. */
static void restore_task_register(void)
{
	static uint64_t copy[64];
	struct table_pointer copy_at = { sizeof(copy) - 1, (uintptr_t)copy };
	size_t slot = firmware.task / 8;

	if (!slot || slot + 2 > ARRAY_SIZE(copy) || (slot + 2) * 8 > firmware.gdt.limit + 1U)
		return;
	memcpy(&copy[slot], (const uint64_t *)(uintptr_t)firmware.gdt.base + slot, 16);
	copy[slot] &= ~TSS_BUSY;
	/* Firmware with no TSS is left with our selector, since TR cannot be cleared. */
	if (field_get(DESCRIPTOR_KIND, copy[slot]) == KIND_FREE_TSS)
		asm volatile("lgdt %0; ltr %1" ::"m"(copy_at), "m"(firmware.task) : "memory");
}

static void restore_firmware_state(const struct table_pointer *idt)
{
	controllers_restore(&firmware.controllers);
	restore_task_register();
	asm volatile("lgdt %0; lidt %1" ::"m"(firmware.gdt), "m"(*idt) : "memory");
	segments_load(firmware.code, firmware.stack, firmware.data);
	msr_write(MSR_GS_BASE, firmware.gs_base);
	msr_write(MSR_PAT, firmware.pat);
	cr3_write(firmware.cr3);
	cr0_write(firmware.cr0);
	cr4_write(firmware.cr4);
	irq_restore(firmware.unmasked);
}

__attribute__((interrupt)) static void drop_interrupt(void *frame)
{
	(void)frame;
	apic_end_interrupt();
}

__attribute__((interrupt)) static void drop_nmi(void *frame)
{
	(void)frame;
}

/*
 * A wake-up IPI or a late PMU interrupt may still arrive, and firmware hangs on a vector that it
 * does not know. So it runs on a copy of its IDT in which our vectors and the NMI are ignored.
 */
static void enter_firmware(void)
{
	static const uint8_t ours[] = { VECTOR_PMU, VECTOR_PMU_SECOND, VECTOR_TIMER, VECTOR_WAKE,
					VECTOR_CALL };
	static struct gate_descriptor idt[VECTOR_COUNT];

	kernel_unmasked = irq_mask();
	memcpy(idt, (const void *)(uintptr_t)firmware.idt.base,
	       MIN(sizeof(idt), firmware.idt.limit + 1U));
	for (size_t n = 0; n < ARRAY_SIZE(ours); n++)
		idt[ours[n]] = idt_interrupt_gate(firmware.code, (uintptr_t)drop_interrupt);
	idt[VECTOR_NMI] = idt_interrupt_gate(firmware.code, (uintptr_t)drop_nmi);

	controllers_save(&kernel_controllers);
	/* Our timer is one-shot, so restart it later from its current count. */
	if (has_apic)
		kernel_controllers.apic[ARRAY_SIZE(apic_registers) - 1] =
			apic_read(APIC_TIMER_CURRENT);
	restore_firmware_state(&(struct table_pointer){ sizeof(idt) - 1, (uintptr_t)idt });
}

static void leave_firmware(void)
{
	struct table_pointer idt = firmware.idt;

	save_firmware_state();
	firmware.idt = idt;
	controllers_save(&firmware.controllers);
	boot_cpu_load_tables();
	paging_load();
	controllers_restore(&kernel_controllers);
	irq_restore(kernel_unmasked);
}

/* Called by uefi_entry in entry.S. */
enum verdict uefi_main(struct handover *handover);

enum verdict uefi_main(struct handover *handover)
{
	enum verdict verdict;

	firmware_calls_wrap(&handover->boot, enter_firmware, leave_firmware);
	for (unsigned int n = 0; n < handover->ram_ranges; n++)
		paging_note_ram(handover->ram[n].base + handover->ram[n].size);

	save_firmware_state();
	boot_cpu_load_tables();
	has_apic = apic_find();
	controllers_save(&firmware.controllers);

	verdict = kernel_main(&handover->boot);

	irq_mask();
	if (has_apic) {
		apic_write(APIC_TIMER_INITIAL, 0);
		apic_drain();
	}
	restore_firmware_state(&firmware.idt);
	return verdict;
}
