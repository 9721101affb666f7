/* For shapes.c: each function turns a finished core of the Intel model into one real part. */
#pragma once

#include "drivers/model/x86_64/intel/pebs.h"

void model_intel_be_late_pebs(struct model_intel *intel, struct pebs *pebs);
void model_intel_be_zhaoxin(struct model_intel *intel, struct pebs *pebs);
void model_intel_be_arch_pebs(struct model_intel *intel, struct pebs *pebs);
void model_intel_be_arrow_lake(struct model_intel *intel, struct pebs *pebs);
void model_intel_be_raptor_lake(struct model_intel *intel, struct pebs *pebs);
/* Does nothing without shape=intel_throttled, which suits any design. */
void model_intel_attach_throttling(struct model_intel *intel);
