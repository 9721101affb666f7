/* Intel SDM vol. 3A, "Protected-Mode Memory Management" and "Interrupt and Exception Handling". */
#include "arch/x86_64/local.h"

#include "arch/cpu.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/instructions.h"

#define SEGMENT_CODE	  UINT64_C(0x00af9b000000ffff)
#define SEGMENT_DATA	  UINT64_C(0x00cf93000000ffff)
#define SEGMENT_BASE_LOW  BITS(39, 16)
#define SEGMENT_BASE_HIGH BITS(63, 56)
#define SEGMENT_FREE_TSS  (UINT64_C(0x89) << 40)
#define DESCRIPTOR_RING3  BITS(46, 45)

#define GATE_OFFSET_LOW	 BITS(15, 0)
#define GATE_SEGMENT	 BITS(31, 16)
#define GATE_STACK	 BITS(34, 32)
#define GATE_KEEPS_IF	 BIT(40)
#define GATE_INTERRUPT	 (UINT64_C(0x8e) << 40)
#define GATE_OFFSET_HIGH BITS(63, 48)

enum { STACK_NMI = 1, STACK_DOUBLE_FAULT };

static struct gate_descriptor idt[VECTOR_COUNT];
static struct cpu_local boot_cpu;

struct gate_descriptor idt_interrupt_gate(uint16_t code_segment, uintptr_t entry)
{
	return (struct gate_descriptor){
		.low = field_put(GATE_OFFSET_LOW, entry) | field_put(GATE_SEGMENT, code_segment) |
		       GATE_INTERRUPT | field_put(GATE_OFFSET_HIGH, entry >> 16),
		.high = entry >> 32,
	};
}

static void fill_idt(void)
{
	for (size_t vector = 0; vector < VECTOR_COUNT; vector++)
		idt[vector] = idt_interrupt_gate(KERNEL_CODE, (uintptr_t)vector_stubs +
								      vector * VECTOR_STUB_SIZE);
	idt[VECTOR_NMI] = idt_interrupt_gate(KERNEL_CODE, (uintptr_t)nmi_entry);
	idt[VECTOR_NMI].low |= field_put(GATE_STACK, STACK_NMI);
	idt[VECTOR_DOUBLE_FAULT].low |= field_put(GATE_STACK, STACK_DOUBLE_FAULT);
	idt[VECTOR_BREAKPOINT].low |= DESCRIPTOR_RING3;
	idt[VECTOR_USER_RETURN] = idt_interrupt_gate(KERNEL_CODE, (uintptr_t)launch_user_return);
	idt[VECTOR_USER_RETURN].low |= DESCRIPTOR_RING3 | GATE_KEEPS_IF;
}

static void fill_gdt(struct cpu_local *local)
{
	uintptr_t tss = (uintptr_t)&local->tss;

	local->gdt[KERNEL_CODE / 8] = SEGMENT_CODE;
	local->gdt[KERNEL_DATA / 8] = SEGMENT_DATA;
	local->gdt[USER_CODE / 8] = SEGMENT_CODE | DESCRIPTOR_RING3;
	local->gdt[USER_DATA / 8] = SEGMENT_DATA | DESCRIPTOR_RING3;
	local->gdt[TSS_SELECTOR / 8] = (sizeof(local->tss) - 1) | SEGMENT_FREE_TSS |
				       field_put(SEGMENT_BASE_LOW, tss) |
				       field_put(SEGMENT_BASE_HIGH, tss >> 24);
	local->gdt[TSS_SELECTOR / 8 + 1] = tss >> 32;
}

#define STACK_TOP(stack) ((stack) + sizeof(stack))

void cpu_load_tables(struct cpu_local *local)
{
	struct table_pointer gdt_at = { sizeof(local->gdt) - 1, (uintptr_t)local->gdt };
	struct table_pointer idt_at = { sizeof(idt) - 1, (uintptr_t)idt };

	local->self = local;
	local->nmi_top = STACK_TOP(local->nmi_stack);
	local->tss.interrupt_stack[STACK_NMI] = (uintptr_t)STACK_TOP(local->nmi_landing);
	local->tss.interrupt_stack[STACK_DOUBLE_FAULT] =
		(uintptr_t)STACK_TOP(local->double_fault_stack);
	local->tss.io_map = sizeof(local->tss);
	fill_gdt(local);

	asm volatile("lgdt %0" ::"m"(gdt_at) : "memory");
	/* A null GS keeps its base across a return to ring 3, so no entry needs SWAPGS. */
	segments_load(KERNEL_CODE, KERNEL_DATA, 0);
	msr_write(MSR_GS_BASE, (uintptr_t)local);
	asm volatile("ltr %w0; lidt %1" ::"r"(TSS_SELECTOR), "m"(idt_at) : "memory");
}

void boot_cpu_load_tables(void)
{
	if (!boot_cpu.self)
		fill_idt();
	cpu_load_tables(&boot_cpu);
}

unsigned int cpu_current(void)
{
	return (unsigned int)this_cpu()->number;
}
