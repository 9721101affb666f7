/* The entry point for QEMU's -kernel, U-Boot's booti, KVM and other loaders of Linux images. */
#include "arch/riscv64/init.h"
#include "arch/riscv64/local.h"
#include "kernel/main.h"
#include "lib/fdt/device_tree.h"

__attribute__((visibility("hidden"))) extern char image_end[];

__attribute__((noreturn)) void linux_main(uint64_t hart, const void *device_tree);

void linux_main(uint64_t hart, const void *device_tree)
{
	static struct boot_info boot;

	take_over_hart(hart);
	boot.loader = "Linux image";
	/* Without a device tree we know of no memory, and of no console to report that on. */
	if (device_tree_size(device_tree)) {
		boot.device_tree = device_tree;
		device_tree_read_boot(&boot, device_tree);
		/* Like Linux, leave all that lies below the image to firmware, which may not say
		 * so. */
		boot_reserve_memory(&boot, 0, (uintptr_t)image_end);
		kernel_main(&boot);
	}
	cpu_halt();
}
