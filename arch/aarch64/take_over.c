#include "arch/aarch64/take_over.h"

#include <string.h>

#include "arch/aarch64/local.h"
#include "arch/aarch64/mmu.h"
#include "arch/cpu.h"
#include "lib/fdt/device_tree.h"
#include "lib/memory.h"

#define ID_AA64MMFR3_EL1 s3_0_c0_c7_3
#define MMFR3_TCRX	 BITS(3, 0)
#define TCR2_EL1	 s3_0_c2_c0_3
#define TCR2_EL2	 s3_4_c2_c0_3
#define TCR2_EL12	 s3_5_c2_c0_3

void take_over_from_linux(void)
{
	/* No breakpoint, single step or timer event stream may stay on. */
	write_sysreg(mdscr_el1, 0);
	write_sysreg(cntkctl_el1, 0);
	/* TCR2_ELx.PIE would give the permission bits of our page tables another meaning. */
	if (field_get(MMFR3_TCRX, read_sysreg(ID_AA64MMFR3_EL1))) {
		if (at_el2()) {
			write_sysreg(TCR2_EL2, 0);
			write_guest_sysreg(TCR2, 0);
		} else {
			write_sysreg(TCR2_EL1, 0);
		}
	}
	instruction("isb");
}

void take_over_cpu(void)
{
	static uint8_t scratch[PAGE_SIZE] __attribute__((aligned(PAGE_SIZE)));
	static struct cpu_local boot_cpu;

	boot_cpu.mpidr = read_sysreg(mpidr_el1) & MPIDR_AFFINITY;
	boot_cpu.scratch = scratch;
	cpu_locals[0] = &boot_cpu;
	cpu_adopt(&boot_cpu);
}

static void map_text(const char *text)
{
	if (text)
		mmu_map_memory((uintptr_t)text, strlen(text) + 1);
}

/* UEFI's map need not show what the device tree reserves. */
static void map_unreserved(struct memory_range ram, const void *tree)
{
	struct boot_info left = { .memory = { ram }, .memory_ranges = 1 };

	if (tree)
		device_tree_reserve_memory(&left, tree);
	for (unsigned int i = 0; i < left.memory_ranges; i++)
		mmu_map_memory(left.memory[i].base, left.memory[i].size);
}

void take_over_memory(struct boot_info *boot, const struct memory_range *ram,
		      unsigned int ram_ranges)
{
	const void *tree =
		ram_ranges && device_tree_size(boot->device_tree) ? boot->device_tree : NULL;

	if (tree)
		device_tree_reserve_memory(boot, tree);

	/* A copy, since the page tables come out of the list that is being mapped. */
	struct boot_info given = *boot;

	memory_init(boot, &machine);
	mmu_init();
	/* First, since it may lie in RAM, where a display would not see what the cache holds. */
	if (given.display.kind == DISPLAY_FRAMEBUFFER)
		device_map(given.display.base,
			   (uint64_t)given.display.stride * given.display.height, MAP_FRAMEBUFFER);
	for (unsigned int i = 0; i < ram_ranges; i++)
		map_unreserved(ram[i], tree);
	for (unsigned int i = 0; i < given.memory_ranges; i++)
		mmu_map_memory(given.memory[i].base, given.memory[i].size);
	map_text(boot->error);
	map_text(boot->command_line);
	for (unsigned int i = 0; i < given.files; i++)
		mmu_map_memory((uintptr_t)given.file[i].bytes, given.file[i].size);
	mmu_map_memory((uintptr_t)boot->device_tree, device_tree_size(boot->device_tree));
	mmu_enable();
	cpu_set_up_levels();
}
