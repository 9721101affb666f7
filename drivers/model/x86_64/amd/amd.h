/* The AMD model, for models that are built on it. */
#pragma once

#include "drivers/model/x86_64/platform.h"

/* Attaches the platform, with its extended LVTs, and the core counters in the chosen shape. */
struct model_x86 *model_amd_build(struct model_core *core);
