#include "arch/x86_64/trap.h"

#include "arch/interpose.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/instructions.h"
#include "arch/x86_64/local.h"
#include "lib/fatal.h"

static irq_handler *handlers[IRQ_COUNT];
static irq_wrapper *pmu_wrapper;
static exception_hook *exception_hooks[EXCEPTION_COUNT];
static void (*unexpected_hook)(const struct frame *frame, const struct exception *exception);

static const char *const exception_names[EXCEPTION_COUNT] = {
	[0] = "divide error",
	[VECTOR_DEBUG] = "debug exception",
	[VECTOR_BREAKPOINT] = "breakpoint",
	[VECTOR_UNDEFINED] = "invalid opcode",
	[7] = "device not available",
	[VECTOR_DOUBLE_FAULT] = "double fault",
	[10] = "invalid TSS",
	[11] = "segment not present",
	[12] = "stack fault",
	[VECTOR_GENERAL_PROTECTION] = "general protection fault",
	[VECTOR_PAGE_FAULT] = "page fault",
	[16] = "x87 floating-point error",
	[17] = "alignment check",
	[18] = "machine check",
	[19] = "SIMD floating-point error",
};

void irq_set_handler(enum irq irq, irq_handler *handler)
{
	handlers[irq] = handler;
}

void irq_set_wrapper(irq_wrapper *wrapper)
{
	pmu_wrapper = wrapper;
}

void trap_set_hook(unsigned int vector, exception_hook *hook)
{
	exception_hooks[vector] = hook;
}

void exception_set_hook(void (*hook)(const struct frame *frame, const struct exception *exception))
{
	unexpected_hook = hook;
}

void page_fault_provoke(void)
{
	page_fault_load(PAGE_FAULT_PROVOKED_AT);
}

unsigned int frame_registers(const struct frame *frame, struct named_value *list)
{
	static const char names[][8] = { "rax", "rbx",	  "rcx", "rdx",	   "rsi",   "rdi",
					 "rbp", "r8",	  "r9",	 "r10",	   "r11",   "r12",
					 "r13", "r14",	  "r15", "vector", "error", "rip",
					 "cs",	"rflags", "rsp", "ss" };
	const uint64_t *saved = (const uint64_t *)(frame + 1);

	for (size_t n = 0; n < ARRAY_SIZE(names); n++)
		list[n] = (struct named_value){ names[n], saved[n] };
	return ARRAY_SIZE(names);
}

static void serve(const struct trap_frame *trap, enum irq irq)
{
	irq_handler *handler = handlers[irq];

	if (handler)
		handler(&trap->frame, irq);
}

static void serve_nmi(const struct trap_frame *trap)
{
	struct cpu_local *local = this_cpu();

	if (local->nmi_running) {
		local->nmi_waiting = true;
		return;
	}
	do {
		local->nmi_running = true;
		local->nmi_waiting = false;
		serve(trap, IRQ_NMI);
		local->nmi_running = false;
	} while (local->nmi_waiting);
}

static bool resume_failed_access(struct trap_frame *trap)
{
	if (trap->rip < (uintptr_t)access_begin || trap->rip >= (uintptr_t)access_end)
		return false;
	if (trap->vector == VECTOR_GENERAL_PROTECTION)
		trap->rax = TRAP_PROTECTION;
	else if (trap->vector == VECTOR_UNDEFINED)
		trap->rax = TRAP_UNDEFINED;
	else
		return false;
	trap->rip = (uintptr_t)access_failed;
	return true;
}

static void serve_exception(struct trap_frame *trap)
{
	exception_hook *hook = exception_hooks[trap->vector];
	const char *name = exception_names[trap->vector];
	struct exception exception;

	if (resume_failed_access(trap) || (hook && hook(trap)))
		return;

	exception = (struct exception){
		.name = name ? name : "reserved exception",
		.code = trap->error_code,
		.is_page_fault = trap->vector == VECTOR_PAGE_FAULT,
	};
	if (exception.is_page_fault)
		exception.address = cr2_read();
	if (unexpected_hook)
		unexpected_hook(&trap->frame, &exception);
	if (!exception.is_page_fault || trap->rip != (uintptr_t)page_fault_load)
		fatal(exception.name);
	trap->rip = (uintptr_t)page_fault_load_end;
}

void trap_handle(struct trap_frame *trap)
{
	uint64_t vector = trap->vector;
	irq_wrapper *wrapper = pmu_wrapper;

	trap->frame = (struct frame){ .pc = trap->rip, .user = trap->cs == USER_CODE };

	if (wrapper && vector == VECTOR_NMI) {
		wrapper(&trap->frame, IRQ_NMI, handlers[IRQ_NMI]);
	} else if (vector == VECTOR_NMI) {
		serve_nmi(trap);
	} else if (vector == VECTOR_PMU || vector == VECTOR_PMU_SECOND) {
		enum irq irq = vector == VECTOR_PMU ? IRQ_PMU : IRQ_PMU_SECOND;

		if (wrapper)
			wrapper(&trap->frame, irq, handlers[irq]);
		else
			serve(trap, irq);
		apic_end_interrupt();
	} else if (vector < EXCEPTION_COUNT) {
		serve_exception(trap);
		return;
	} else if (vector >= VECTOR_TIMER && vector <= VECTOR_CALL) {
		apic_end_interrupt();
		serve(trap, (enum irq)(IRQ_TIMER + (vector - VECTOR_TIMER)));
	} else if (vector != VECTOR_SPURIOUS) {
		serve(trap, IRQ_OTHER);
		apic_end_interrupt();
	}

	/* The interrupt that this HLT would wait for has just been served. */
	if (trap->rip == (uintptr_t)sleep_instruction ||
	    trap->rip == (uintptr_t)gated_halt_instruction)
		trap->rip++;
}
