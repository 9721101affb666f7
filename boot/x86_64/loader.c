/* The entry point for loaders that speak multiboot, PVH or Linux's boot protocol. */
#include "arch/cpu.h"
#include "arch/x86_64/local.h"
#include "arch/x86_64/paging.h"
#include "boot/x86_64/early_paging.h"
#include "boot/x86_64/linux_info.h"
#include "boot/x86_64/multiboot_info.h"
#include "boot/x86_64/protocols.h"
#include "boot/x86_64/pvh_info.h"
#include "kernel/main.h"

extern const char image_start[], image_end[];

/* Called by entry.S. */
__attribute__((noreturn)) void loader_main(uint32_t protocol, uint64_t info);

void loader_main(uint32_t protocol, uint64_t info)
{
	static struct boot_info boot;
	/* If the loader gives no memory, this holds the page tables needed to report that. */
	static _Alignas(PAGE_SIZE) char fallback_memory[16 * PAGE_SIZE];
	struct physical_memory mapped = { .size = BIT(32) };
	struct loader_data data = { .boot = &boot, .memory = &mapped };
	struct memory_range kernel = { (uintptr_t)image_start,
				       (uintptr_t)image_end - (uintptr_t)image_start };

	boot_cpu_load_tables();
	if (protocol == PROTOCOL_LINUX_64) {
		early_paging_load(kernel);
		mapped.map = early_paging_map;
	}
	if (protocol == PROTOCOL_LINUX || protocol == PROTOCOL_LINUX_64)
		linux_parse(&data, info);
	else if (protocol == PROTOCOL_PVH)
		pvh_parse(&data, info);
	else
		multiboot_parse(&data, protocol, info);
	loader_finish(&data, kernel);

	paging_note_ram(MAX(data.ram_end, kernel.base + kernel.size));
	if (!boot.memory_ranges)
		boot_add_memory(&boot, (uintptr_t)fallback_memory, sizeof(fallback_memory));
	kernel_main(&boot);
	cpu_park();
}
