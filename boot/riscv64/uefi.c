/* The entry point for the UEFI loader, which stays in boot services. */
#include "arch/interrupt.h"
#include "arch/riscv64/init.h"
#include "arch/riscv64/local.h"
#include "arch/riscv64/sbi.h"
#include "arch/riscv64/timer.h"
#include "boot/firmware_calls.h"
#include "boot/uefi/handover.h"

/* Called by uefi_entry, in head.S, on the kernel's stack. */
enum verdict uefi_main(const struct handover *handover);

struct hart_state {
	bool unmasked;
	uint64_t stvec, satp, sie;
	void *tp;
};

static struct hart_state firmware_side, kernel_side;

/* Leaves interrupts masked. */
static void save(struct hart_state *state)
{
	state->unmasked = irq_mask();
	state->stvec = csr_read(stvec);
	state->satp = csr_read(satp);
	state->sie = csr_read(sie);
	state->tp = this_cpu();
}

static void load(const struct hart_state *state)
{
	__asm__ volatile("mv tp, %0" : : "r"(state->tp) : "memory");
	csr_write(stvec, state->stvec);
	csr_write(satp, state->satp);
	instruction("sfence.vma");
	csr_write(sie, state->sie);
}

static void enter_firmware(void)
{
	save(&kernel_side);
	/* The firmware's deadline cannot be read back. A tick at once makes it set the next. */
	sbi_call(SBI_TIMER, 0, clock_ticks(), 0, 0);
	load(&firmware_side);
	irq_restore(firmware_side.unmasked);
}

static void leave_firmware(void)
{
	save(&firmware_side);
	load(&kernel_side);
	timer_load(this_cpu()->deadline);
	irq_restore(kernel_side.unmasked);
}

enum verdict uefi_main(const struct handover *handover)
{
	static struct boot_info boot;

	save(&firmware_side);
	/* The firmware has no handler for the kernel's IPIs. */
	firmware_side.sie &= ~BIT(INTERRUPT_SOFTWARE);
	boot = handover->boot;
	firmware_calls_wrap(&boot, enter_firmware, leave_firmware);
	take_over_hart(HART_UNKNOWN);

	enum verdict verdict = kernel_main(&boot);

	enter_firmware();
	return verdict;
}
