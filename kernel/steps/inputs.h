/*
 * What the last step of a script depends on, on a PMU without faults.
 *
 * Dropping the write that enables a counter gives a wrong count too, so "it still fails" is no
 * ground for dropping a step, and no healthy machine is at hand to ask. So the script is followed
 * on paper, by the driver's descriptions of its registers, and each count becomes a sum of hashes
 * of the loops and settings that went into it. Two scripts with equal hashes give the same result
 * on a healthy PMU. What the descriptions do not explain is taken to affect everything.
 */
#pragma once

#include "drivers/pmu/pmu.h"
#include "kernel/script/script.h"

struct inputs;

/* It allocates. NULL if there is no memory. */
struct inputs *inputs_create(void);
/*
 * Reads the registers of the PMU, which must be reset, and returns the hash of a script that
 * convert_trace() made. For a count of interrupts, 0 means that no step can cause one.
 */
uint64_t inputs_start(struct inputs *inputs, struct pmu *pmu, const struct script *whole);
/* For a part of that script. */
uint64_t inputs_hash(struct inputs *inputs, const struct script *script);
/* Whether any step of the script that was hashed last can cause an interrupt. */
bool inputs_can_interrupt(const struct inputs *inputs);
