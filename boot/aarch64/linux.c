/* The entry point for QEMU's -kernel, U-Boot's booti, kexec and other loaders of Linux images. */
#include "arch/aarch64/take_over.h"
#include "arch/cpu.h"
#include "kernel/main.h"
#include "lib/fdt/device_tree.h"

__attribute__((noreturn)) void linux_main(const void *device_tree);

void linux_main(const void *device_tree)
{
	static struct boot_info boot;

	take_over_cpu();
	take_over_from_linux();
	boot.loader = "Linux image";
	/* Without a device tree we know of no memory, and of no console to report that on. */
	if (device_tree_size(device_tree)) {
		boot.device_tree = device_tree;
		device_tree_read_boot(&boot, device_tree);
		boot_reserve_memory(&boot, (uintptr_t)_start, image_end - _start);
		take_over_memory(&boot, NULL, 0);
		kernel_main(&boot);
	}
	cpu_halt();
}
