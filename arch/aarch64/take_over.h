/* What the entry code calls before kernel_main(), so that all portable code runs with caches on. */
#pragma once

#include "lib/boot_info.h"

#pragma GCC visibility push(hidden)
extern char _start[], image_data[], image_end[];
#pragma GCC visibility pop

/* Call this first. It makes the calling CPU number 0, and lets libfdt use vector registers. */
void take_over_cpu(void);
/* Switches off what kexec may leave on. Call it with the MMU off. */
void take_over_from_linux(void);
/*
 * Switches to the kernel's own vectors and page tables, from an MMU that is off or maps one to
 * one. They map the image, `ram`, and the free memory, texts and tree that `boot` names.
 */
void take_over_memory(struct boot_info *boot, const struct memory_range *ram,
		      unsigned int ram_ranges);
/* Masks interrupts and halts forever. */
__attribute__((noreturn)) void cpu_halt(void);
