/*
 * WORKLOAD(name, "body", fields...) defines and registers `const struct workload name`.
 *
 * The macro ends each loop with SUBS and B.NE, which the fields must count: two instructions, one
 * of them a conditional branch. A body runs at any level, and has no stack.
 *
 *	x0		loops left; do not change it
 *	x1		this CPU's 4 KiB scratch page; do not change it
 *	x2		starts as the same odd number each time; free
 *	x3-x15, x30	free, and start as anything
 *	v0-v7		free at any level, but no handler or thread switch saves them
 *
 * Its labels are 1 to 9. An SVC, and an HVC from EL1 under a kernel at EL2, return at once.
 */
#pragma once

#include "arch/workload.h"

/* A window also counts the ISB after the opening write, and one of the two writes. */
#define WINDOW_ADDS 2

#define WORKLOAD_FORM(label, open, body, shut)  \
	".balign 64\n" label ":\n"              \
	"mov x16, x30\n" open "99:\n" body "\n" \
	"subs x0, x0, #1\n"                     \
	"b.ne 99b\n" shut "ret x16\n"

#define WORKLOAD_GATED(label, open_reg, body, shut_reg)                        \
	WORKLOAD_FORM(label, "mov x17, x4; msr " open_reg ", x3; isb\n", body, \
		      "msr " shut_reg ", x17; isb\n")

/* clang-format off */
#define WORKLOAD(id, body, ...)                                                         \
	__asm__(".pushsection .text.workload." #id ", \"ax\"\n"                         \
		WORKLOAD_FORM(#id "_plain", "", body, "")                               \
		WORKLOAD_GATED(#id "_by_pmcr", "pmcr_el0", body, "pmcr_el0")            \
		WORKLOAD_GATED(#id "_by_mask", "pmcntenset_el0", body, "pmcntenclr_el0") \
		#id "_end:\n"                                                           \
		".popsection");                                                         \
	extern const char id##_plain[], id##_by_pmcr[], id##_by_mask[], id##_end[];     \
	const struct workload id = {                                                    \
		.name = #id,                                                            \
		.begin = id##_plain,                                                    \
		.end = id##_end,                                                        \
		.plain = id##_plain,                                                    \
		.gated = { id##_by_pmcr, id##_by_mask },                                \
		.window_adds = WINDOW_ADDS,                                             \
		__VA_ARGS__                                                             \
	};                                                                              \
	REGISTER(workloads, &(id))
/* clang-format on */
