/* The racy ways to stop IBS, and the violations that they cause. See docs/internals/races.md. */
#pragma once

#include "tests/support/x86_64/ibs.h"

/* C, D and M have a third flag. */
#define IBS_STOPPED BIT(2)

extern const struct ibs_protocol ibs_protocol_a, ibs_protocol_b, ibs_protocol_c, ibs_protocol_d,
	ibs_protocol_m;

/* Installs the protocol in the driver, with both units disabled and their flags reset. */
void ibs_use_protocol(struct pmu *pmu, const struct ibs_protocol *protocol);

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

extern const char *const ibs_violation_names[VIOLATION_COUNT];
