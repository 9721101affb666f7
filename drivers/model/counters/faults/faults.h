/*
 * The faults that the counters of any model can have. Each file of this folder wraps some entries
 * of model_counters_healthy, and no two wrap the same entry on the same CPU.
 */
#pragma once

#include "drivers/model/counters/counters.h"

static inline bool is_faulty(const struct model_counters *counters)
{
	return counters->unit.core->fault;
}

static inline bool has_fault(const struct model_counters *counters, const char *fault)
{
	return fault_on(counters->unit.core, fault);
}

/* The next general counter after the victim, or the first. */
static inline unsigned int victim_neighbour(const struct model_counters *counters)
{
	uint64_t above = counters->general & ~low_bits(counters->victim + 1);

	return lowest_bit(above ? above : counters->general) % MODEL_COUNTER_LIMIT;
}

/* Faults of the gates and of overflow that act when the victim is read or written. */
void counter_faults_gates_on_read(struct model_counters *counters);
void counter_faults_overflow_on_read(struct model_counters *counters);
void counter_faults_overflow_on_write(struct model_counters *counters, uint64_t old_value);
