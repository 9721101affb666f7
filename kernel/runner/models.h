/* What the runner does for the models. */
#pragma once

#include "kernel/runner/target.h"

/* Creates the model on the calling CPU, while the boot CPU waits. */
struct pmu_io *models_create(const struct model *model);
/* The seed from which the models made their random choices. It is the same in every pass. */
uint64_t models_seed(void);
/* Lets the models see interrupts, or sends these straight to their handlers for a native test. */
void models_set_active(bool active);
/* Whether a word such as "fault=NAME" is an option that only the models read. */
bool models_own_option(const char *word, size_t length);
