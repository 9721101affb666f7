/* The entry point for the UEFI loader, which stays in boot services. */
#include "arch/aarch64/firmware_state.h"
#include "arch/aarch64/sysreg.h"
#include "arch/aarch64/take_over.h"
#include "boot/firmware_calls.h"
#include "boot/uefi/handover.h"

/* Called by uefi_entry, in head.S, on the kernel's stack. */
enum verdict uefi_main(const struct handover *handover);

static uint64_t firmware_masks, kernel_masks;

static void enter_firmware(void)
{
	kernel_masks = read_sysreg(daif);
	write_sysreg(daif, PSTATE_DAIF);
	firmware_state_enter();
	write_sysreg(daif, firmware_masks);
}

static void leave_firmware(void)
{
	write_sysreg(daif, PSTATE_DAIF);
	firmware_state_leave();
	write_sysreg(daif, kernel_masks);
}

enum verdict uefi_main(const struct handover *handover)
{
	static struct boot_info boot;

	firmware_masks = read_sysreg(daif);
	write_sysreg(daif, PSTATE_DAIF);
	boot = handover->boot;
	firmware_calls_wrap(&boot, enter_firmware, leave_firmware);

	firmware_state_keep();
	take_over_cpu();
	take_over_memory(&boot, handover->ram, handover->ram_ranges);

	enum verdict verdict = kernel_main(&boot);

	enter_firmware();
	return verdict;
}
