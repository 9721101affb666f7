/* How the kernel finds the models. Everything else about one is behind its struct pmu_io. */
#pragma once

#include "arch/pmu_io.h"

struct model {
	const char *name; /* of the driver that is tested on it */
	/* One instance, on the CPU that will use it. The boot CPU waits, so it may allocate. */
	struct pmu_io *(*create)(void);
	/* One line for the report: shape, latency and any fault that is on. May be NULL. */
	const char *(*describe)(void);
};

DECLARE_REGISTRY(models, struct model);
