/* The racy ways to stop IBS, which docs/races.md explains, and what goes wrong with them. */
#pragma once

#include "tests/support/x86_64/ibs.h"

/* C, D and M have a third flag. */
#define IBS_STOPPED BIT(2)

extern const struct ibs_protocol protocol_a, protocol_b, protocol_c, protocol_d, protocol_m;

/* Puts it in the driver, with both units off and as if they had never run. */
void use_protocol(struct pmu *pmu, const struct ibs_protocol *protocol);

enum violation {
	VIOLATION_UNKNOWN_NMI,
	VIOLATION_DOUBLED,
	VIOLATION_LEFT_RUNNING,
	VIOLATION_STOPPED_TWICE,
	VIOLATION_PHANTOM,
	VIOLATION_LEFT_STOPPED,
	VIOLATION_LOST,
	VIOLATION_SWALLOWED,
	VIOLATION_MISCOUNTED,
	VIOLATION_COUNT
};

extern const char *const violation_names[VIOLATION_COUNT];
