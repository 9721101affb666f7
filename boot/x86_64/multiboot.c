/* The entry point for multiboot loaders. */
#include "arch/cpu.h"
#include "arch/x86_64/local.h"
#include "arch/x86_64/paging.h"
#include "boot/x86_64/multiboot_info.h"
#include "kernel/main.h"

extern const char image_start[], image_end[];

/* Called by entry.S. */
__attribute__((noreturn)) void multiboot_main(uint32_t magic, uint32_t info);

void multiboot_main(uint32_t magic, uint32_t info)
{
	static const struct physical_memory mapped = { .size = BIT(32) };
	static struct boot_info boot;
	/* If the loader gives no memory, this holds the page tables needed to report that. */
	static _Alignas(PAGE_SIZE) char fallback_memory[16 * PAGE_SIZE];
	struct memory_range kernel = { (uintptr_t)image_start,
				       (uintptr_t)image_end - (uintptr_t)image_start };

	boot_cpu_load_tables();
	paging_note_ram(multiboot_parse(&boot, &mapped, magic, info, kernel));
	if (!boot.memory_ranges)
		boot_add_memory(&boot, (uintptr_t)fallback_memory, sizeof(fallback_memory));
	kernel_main(&boot);
	cpu_park();
}
