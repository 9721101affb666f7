/* Finds branches in a workload's machine code, for LBR entries and IBS samples. */
#pragma once

#include "arch/workload.h"

/* The address of the conditional jump that closes the loop, in work->plain. */
uint64_t model_closing_branch(const struct workload *work);
/* Where the instruction at `address` leads if it is a short jump; else 0. */
uint64_t model_short_jump_target(uint64_t address);
