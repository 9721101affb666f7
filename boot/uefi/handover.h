/*
 * How the UEFI loader enters the kernel that it embeds.
 *
 * The kernel is linked at address 0, and the loader's build reads these symbols from it:
 *
 *   image_data  the first writable byte, on a 4 KiB boundary; all before it is mapped read-only
 *   image_end   the end of .bss
 *   uefi_entry  the function below; the linker script must keep it
 *
 * The firmware places the flat image on any 4 KiB boundary, with .bss zeroed. The loader stays in
 * boot services, and has switched off the firmware's watchdog.
 */
#pragma once

#include "kernel/main.h"

struct handover {
	/*
	 * The functions of boot.firmware are the loader's. They need the firmware's own vectors,
	 * page tables, timer and interrupt mask, and 64 KiB of stack. So uefi_entry() wraps
	 * them with firmware_calls_wrap(), which switches to that state and back.
	 */
	struct boot_info boot;
	/* All RAM, including the firmware's. The kernel maps it, but allocates only boot.memory. */
	const struct memory_range *ram;
	unsigned int ram_ranges;
};

/*
 * Called in the firmware's state, unrelocated, by the Linux calling convention. It relocates the
 * kernel, runs kernel_main() on a stack of its own, and returns with that state restored.
 */
enum verdict uefi_entry(struct handover *handover);
