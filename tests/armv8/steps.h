/* Single steps on a PMUv3's registers, which its tests share. */
#pragma once

#include "drivers/pmu/armv8.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define ARMV8_TEST(area, id, ...) TEST(area, id, .pmus = "armv8", __VA_ARGS__)
#define EL2_TEST(id, ...) \
	ARMV8_TEST(el2, id, .topic = TOPIC_PRIVILEGE, .feature = "el2", __VA_ARGS__)

#define CYCLES_BIT	   BIT(CYCLE_COUNTER)
#define EACH_EVENT_COUNTER .each_counter = true, .except_counters = CYCLES_BIT
#define LOW_HALF	   BITS(31, 0)

/* A step that traps fails the case. AT_LEVEL() makes one from EL0 or EL1. */
uint64_t get(struct run *run, reg_t reg);
void put(struct run *run, reg_t reg, uint64_t value);
/* Changes only the bits of `mask`. */
void put_bits(struct run *run, reg_t reg, uint64_t mask, uint64_t bits);
void flip_bits(struct run *run, reg_t reg, uint64_t mask);
uint64_t get_count(struct run *run, unsigned int n);
void put_count(struct run *run, unsigned int n, uint64_t value);
uint64_t get_flags(struct run *run);

/* Those that this case may use. */
uint64_t event_counters(const struct run *run);
/* All that counter n holds. */
uint64_t width_mask(const struct run *run, unsigned int n);
/* Those of PMCR.LC and PMCR.LP that can be changed. */
uint64_t width_modes(const struct run *run);
const char *level_name(const struct run *run, enum level level);

/* Each skips the case if it does not hold. */
void need_whole_pmu(struct run *run);
void need_event_counter(struct run *run);
void need_increments(struct run *run);

/* Declares `subset`, and takes it through every subset of `mask`, the empty one first. */
#define for_each_subset(subset, mask)                                                     \
	for (uint64_t subset##_of = (mask), subset##_more = 1, subset = 0; subset##_more; \
	     (subset) = ((subset)-subset##_of) & subset##_of, subset##_more = (subset))
