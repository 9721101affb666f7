/* Exceptions. RISC-V Instruction Set Manual, volume II, "Supervisor Cause (scause) Register". */
#include "arch/riscv64/local.h"
#include "arch/riscv64/stubs.h"
#include "arch/riscv64/trap.h"
#include "lib/fatal.h"

#define INSTRUCTION_SIZE 4 /* stubs and workloads that trap use no compressed instruction */
#define A0		 10
#define CAUSE_USER_ECALL 8

#define SATP_SV39	BIT(63)
#define SV39_HALF	256 /* root entries for addresses with a clear top bit */
#define PTE_GIGAPAGE	BITS(53, 28)
#define PTE_ALL_ALLOWED 0xcf /* V, R, W, X, A and D */

static void (*unexpected_hook)(const struct frame *frame, const struct exception *exception);

void exception_set_hook(void (*hook)(const struct frame *frame, const struct exception *exception))
{
	unexpected_hook = hook;
}

/* Paging is on for this one load only. Its address is outside Sv39, so it must fault. */
void page_fault_provoke(void)
{
	static _Alignas(PAGE_SIZE) uint64_t root[PAGE_SIZE / sizeof(uint64_t)];
	bool unmasked = irq_mask();

	for (unsigned int n = 0; n < SV39_HALF && !root[SV39_HALF - 1]; n++) {
		__atomic_store_n(&root[n], field_put(PTE_GIGAPAGE, n) | PTE_ALL_ALLOWED,
				 __ATOMIC_RELEASE);
	}
	instruction("fence; sfence.vma");
	csr_write(satp, SATP_SV39 | (uintptr_t)root / PAGE_SIZE);
	stub_call(&stub_page_fault, PAGE_FAULT_PROVOKED_AT);
	irq_restore(unmasked);
}

unsigned int frame_registers(const struct frame *frame, struct named_value *list)
{
	static const char names[GENERAL_REGISTERS][8] = {
		"sstatus", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
		"a1",	   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
		"s6",	   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
	};
	const struct trap_frame *saved = container_of(frame, struct trap_frame, frame);
	unsigned int count = 0;

	list[count++] = (struct named_value){ "pc", frame->pc };
	for (unsigned int n = 0; n < GENERAL_REGISTERS; n++)
		list[count++] = (struct named_value){ names[n], saved->x[n] };
	return count;
}

static const char *name_of(uint64_t cause)
{
	static const char *const names[] = {
		"misaligned instruction",
		"instruction access fault",
		"illegal instruction",
		"breakpoint",
		"misaligned load",
		"load access fault",
		"misaligned store",
		"store access fault",
		"system call",
	};

	return cause < ARRAY_SIZE(names) ? names[cause] : "exception";
}

static bool workload_expects(uint64_t pc)
{
	for_each_registered(work, workloads)
		if ((work->traits & WORK_TAKES_EXCEPTIONS) && workload_holds(work, pc))
			return true;
	return false;
}

static void report(struct trap_frame *saved, uint64_t cause)
{
	struct exception exception = { name_of(cause), cause, .address = csr_read(stval) };

	if (saved->frame.pc == (uintptr_t)&stub_page_fault) {
		csr_write(satp, 0);
		instruction("sfence.vma");
		exception = (struct exception){ "page fault", cause, PAGE_FAULT_PROVOKED_AT, true };
	}
	if (unexpected_hook)
		unexpected_hook(&saved->frame, &exception);
	if (!exception.is_page_fault)
		fatal(exception.name);
}

void trap_exception(struct trap_frame *saved, uint64_t cause)
{
	uint64_t pc = saved->frame.pc;

	if (cause == CAUSE_USER_ECALL && pc == (uintptr_t)level_leave) {
		saved->frame.pc = (uintptr_t)level_return;
		saved->status = (saved->status & ~SSTATUS_SPIE) | SSTATUS_SPP;
		return;
	}
	if (pc >= (uintptr_t)stubs_for_csrs && pc < (uintptr_t)stubs_end)
		saved->x[A0] = saved->frame.user ? TRAP_PROTECTION : TRAP_UNDEFINED;
	else if (!workload_expects(pc))
		report(saved, cause);
	saved->frame.pc += INSTRUCTION_SIZE;
}
