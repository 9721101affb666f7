/* What the assembly files offer to the rest of this folder. */
#pragma once

#include "arch/pmu_io.h"
#include "arch/x86_64/layout.h"

/* vectors.S */
extern const char vector_stubs[], nmi_entry[];

/* halt.S */
extern const char sleep_instruction[], gated_halt_instruction[];
void gated_halt(uint32_t msr, uint64_t open);

/* page_fault.S */
void page_fault_load(uint64_t address);
extern const char page_fault_load_end[];

/* switch.S. guard_enter() returns false if guard_leave() is given what it put in `stack`. */
bool guard_enter(void (*body)(void *argument), void *argument, void **stack);
__attribute__((noreturn)) void guard_leave(void *stack);
extern const char thread_start[];

/* launch.S */
struct launch {
	const void *code;
	uint64_t first, second; /* its arguments; a workload's first is the number of loops */
	void *scratch;
	uint64_t seed;
	uint64_t msr, open, shut; /* the gate; MSR 0 for none */
};

_Static_assert(offsetof(struct launch, shut) == LAUNCH_SHUT, "see layout.h");

void launch_in_kernel(const struct launch *launch);
/* Returns what the code left in RAX. */
uint64_t launch_in_user(const struct launch *launch);
/* Both enter by IRET with these flags, and return with the caller's. */
void launch_in_kernel_with(const struct launch *launch, uint64_t flags);
void launch_in_user_with(const struct launch *launch, uint64_t flags);
extern const char launch_user_return[];

/*
 * access.S: each runs one instruction, in ring 0 or 3. A #GP or #UD between access_begin and
 * access_end resumes at access_failed, with the enum trap as the result.
 */
typedef enum trap register_access(uint64_t index, uint64_t *value);
register_access access_rdmsr, access_wrmsr, access_rdpmc, access_cpuid;
register_access forced_rdmsr, forced_wrmsr, forced_rdpmc, forced_cpuid;
register_access access_read_cr4, access_write_cr4;
extern const char access_begin[], access_end[], access_failed[];

/* trampoline.S */
extern const char smp_trampoline[], smp_trampoline_end[];
