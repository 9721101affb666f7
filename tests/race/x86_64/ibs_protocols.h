/* The racy ways to stop IBS, which docs/races.md explains, and what goes wrong with them. */
#pragma once

#include "tests/support/x86_64/ibs.h"

/* C, D and M have a third flag. */
#define IBS_STOPPED BIT(2)

extern const struct ibs_protocol protocol_a, protocol_b, protocol_c, protocol_d, protocol_m;

/* Puts it in the driver, with both units off and as if they had never run. */
void use_protocol(struct pmu *pmu, const struct ibs_protocol *protocol);

enum flaw {
	FLAW_UNKNOWN_NMI,
	FLAW_DOUBLED,
	FLAW_LEFT_RUNNING,
	FLAW_STOPPED_TWICE,
	FLAW_PHANTOM,
	FLAW_LEFT_STOPPED,
	FLAW_LOST,
	FLAW_SWALLOWED,
	FLAW_MISCOUNTED,
	FLAW_COUNT
};

extern const char *const flaw_names[FLAW_COUNT];
