/* How the kernel finds the models. It reaches their registers through struct pmu_io. */
#pragma once

#include "arch/pmu_io.h"

struct model {
	const char *name; /* of the driver that is tested on it */
	/* Creates an instance for the calling CPU. It may allocate, as the boot CPU is waiting. */
	struct pmu_io *(*create)(void);
	/* One line for the report: shape, latency and any fault that is on. May be NULL. */
	const char *(*describe)(void);
};

DECLARE_REGISTRY(models, struct model);
