/*
 * WORKLOAD(cpuid_loop, "xor %eax, %eax; cpuid", .instructions = 4, .branches = 1, ...);
 *
 * defines and registers `const struct workload cpuid_loop`. The body is AT&T assembly, and is
 * followed by the loop's own DEC and JNZ, which the counts must include. It is assembled twice,
 * so its labels must be numbers, below 90.
 *
 *   RAX RBX RCX RDX RSI RDI R8-R11   free for the body; kept from one iteration to the next
 *   R8       starts as a number that differs for each job
 *   RBP      this CPU's scratch page of 4 KiB, open to both rings; do not change it
 *   R15      the loops left, this one included; do not change it
 *   R12-R14  hold the write that shuts the gate; do not change them
 *   RSP      has 256 bytes of room
 *
 * Ring 3 may use I/O ports. x87 and SSE are switched on, but nothing saves their registers.
 * This is no C calling convention: only hardware_io.window() can run the code.
 */
#pragma once

#include "arch/workload.h"

#define WORKLOAD_LOOP(body) "90:\n" body "\n dec %r15\n jnz 90b\n"
#define WORKLOAD_LABEL(id, part) \
	".globl " #id "_" #part "\n.hidden " #id "_" #part "\n" #id "_" #part ":\n"

/* clang-format off */
#define WORKLOAD_WITH(id, body, restore_msr, adds, ...)                                    \
	asm(".pushsection .text." #id ", \"ax\"\n"                                         \
	    ".balign 64\n"                                                                 \
	    WORKLOAD_LABEL(id, plain)                                                      \
	    WORKLOAD_LOOP(body)                                                            \
	    "ret\n"                                                                        \
	    ".balign 64\n"                                                                 \
	    WORKLOAD_LABEL(id, gated)                                                      \
	    "wrmsr\n"                                                                      \
	    WORKLOAD_LOOP(body)                                                            \
	    restore_msr                                                                    \
	    "mov %r13d, %eax\n"                                                            \
	    "mov %r14d, %edx\n"                                                            \
	    "wrmsr\n"                                                                      \
	    "ret\n"                                                                        \
	    WORKLOAD_LABEL(id, end)                                                        \
	    ".popsection");                                                                \
	extern const char id##_plain[], id##_gated[], id##_end[];                          \
	const struct workload id = {                                                       \
		.name = #id, .begin = id##_plain, .end = id##_end, .plain = id##_plain,    \
		.gated = { id##_gated, id##_gated }, .window_adds = adds, __VA_ARGS__      \
	}
/* clang-format on */

/* Its window adds one of the two WRMSRs, and three moves that load the second one's operands. */
#define WORKLOAD_IN(list, id, body, ...)                              \
	WORKLOAD_WITH(id, body, "mov %r12d, %ecx\n", 4, __VA_ARGS__); \
	REGISTER(list, &id)
#define WORKLOAD(...)	       WORKLOAD_IN(workloads, __VA_ARGS__)
#define WORKLOAD_UNLISTED(...) WORKLOAD_IN(unlisted_workloads, __VA_ARGS__)
/* For a body that leaves RCX alone, which saves a move. */
#define WORKLOAD_KEEPING_RCX(id, body, ...)          \
	WORKLOAD_WITH(id, body, "", 3, __VA_ARGS__); \
	REGISTER(workloads, &id)
