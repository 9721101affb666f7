/*
 * WORKLOAD(name, "body", fields...) defines and registers `const struct workload name`.
 *
 * The macro ends each loop with ADDI and BNEZ, which the fields must count: two instructions, one
 * of them a conditional branch. A body runs in either mode, and has no stack.
 *
 *	a0		loops left; do not change it
 *	a1		this hart's struct scratch_page
 *	a2		starts as the same odd number each time; free
 *	a3-a7, t0-t6	free, and start as anything
 *
 * Its labels are 1 to 9. With WORK_TAKES_EXCEPTIONS, an instruction that traps is skipped. It does
 * not retire, so the fields leave it out.
 */
#pragma once

#include "arch/workload.h"

/* clang-format off */
#define WORKLOAD(id, body, ...)                                 \
	__asm__(".pushsection .text.workload." #id ", \"ax\"\n" \
		".balign 64\n"                                  \
		".option push\n"                                \
		".option norvc\n"                               \
		#id "_plain:\n"                                 \
		body "\n"                                       \
		"addi a0, a0, -1\n"                             \
		"bnez a0, " #id "_plain\n"                      \
		"ret\n"                                         \
		#id "_end:\n"                                   \
		".option pop\n"                                 \
		".popsection");                                 \
	extern const char id##_plain[], id##_end[];             \
	const struct workload id = {                            \
		.name = #id,                                    \
		.begin = id##_plain,                            \
		.end = id##_end,                                \
		.plain = id##_plain,                            \
		__VA_ARGS__                                     \
	};                                                      \
	REGISTER(workloads, &(id))
/* clang-format on */
