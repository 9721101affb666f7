/* The way in from the UEFI loader, which stays in boot services. */
#include "arch/aarch64/firmware_state.h"
#include "arch/aarch64/sysreg.h"
#include "arch/aarch64/take_over.h"
#include "boot/uefi/handover.h"

/* Called by uefi_entry, in head.S, on the kernel's stack. */
enum verdict uefi_main(const struct handover *handover);

static struct firmware loader;
static uint64_t firmware_masks;

static uint64_t enter_firmware(void)
{
	uint64_t kernel_masks = read_sysreg(daif);

	write_sysreg(daif, PSTATE_DAIF);
	firmware_state_enter();
	write_sysreg(daif, firmware_masks);
	return kernel_masks;
}

static void leave_firmware(uint64_t kernel_masks)
{
	write_sysreg(daif, PSTATE_DAIF);
	firmware_state_leave();
	write_sysreg(daif, kernel_masks);
}

static const char *save(const char *text, size_t length)
{
	uint64_t masks = enter_firmware();
	const char *problem = loader.save(text, length);

	leave_firmware(masks);
	return problem;
}

static void call_firmware(void (*service)(void))
{
	uint64_t masks = enter_firmware();

	service();
	leave_firmware(masks);
}

static const char *saved_as(void)
{
	uint64_t masks = enter_firmware();
	const char *name = loader.saved_as();

	leave_firmware(masks);
	return name;
}

static void power_off(void)
{
	call_firmware(loader.power_off);
}

static void reboot(void)
{
	call_firmware(loader.reboot);
}

enum verdict uefi_main(const struct handover *handover)
{
	static struct boot_info boot;
	static struct firmware wrappers;

	firmware_masks = read_sysreg(daif);
	write_sysreg(daif, PSTATE_DAIF);
	boot = handover->boot;
	loader = *boot.firmware;
	wrappers = (struct firmware){
		.save = loader.save ? save : NULL,
		.saved_as = loader.saved_as ? saved_as : NULL,
		.power_off = loader.power_off ? power_off : NULL,
		.reboot = loader.reboot ? reboot : NULL,
	};
	boot.firmware = &wrappers;

	firmware_state_keep();
	take_over_cpu();
	take_over_memory(&boot, handover->ram, handover->ram_ranges);

	enum verdict verdict = kernel_main(&boot);

	enter_firmware();
	return verdict;
}
