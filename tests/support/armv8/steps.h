/* Single steps on a PMUv3's registers, which its tests share. */
#pragma once

#include "drivers/pmu/armv8/armv8.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

#define ARMV8_TEST(area, id, ...) TEST(area, id, .pmus = "armv8", __VA_ARGS__)
#define EL2_TEST(id, ...) \
	ARMV8_TEST(el2, id, .topic = TOPIC_PRIVILEGE, .feature = "el2", __VA_ARGS__)

#define CYCLES_BIT	   BIT(CYCLE_COUNTER)
#define EACH_EVENT_COUNTER .each_counter = true, .except_counters = CYCLES_BIT
#define LOW_HALF	   BITS(31, 0)

/* Changes only the bits of `mask`. */
void armv8_write_bits(struct test_case *tc, reg_t reg, uint64_t mask, uint64_t bits);
void armv8_flip_bits(struct test_case *tc, reg_t reg, uint64_t mask);

/* The event counters that this case may use. */
uint64_t armv8_event_counters(const struct test_case *tc);
/* Whichever of PMCR.LC and PMCR.LP are writable on this PMU. */
uint64_t armv8_width_modes(const struct test_case *tc);
/* The value of PMEVTYPER_EL0 for CHAIN. If it excluded any level, the count would be UNPREDICTABLE.
 */
#define CHAIN_TYPE (PMEVTYPER_NSH | ARMV8_CHAIN)
/* Hardware follows each register write with an ISB, so this makes one that changes nothing. */
void armv8_synchronize(struct test_case *tc);
/* Whether another thread or a hypervisor may share the core. A guest is not told of threads. */
bool armv8_may_share_core(struct test_case *tc);
const char *armv8_level_name(const struct test_case *tc, enum level level);

/*
 * These skip the case unless firmware holds no counter, there is an event counter, or SW_INCR
 * exists.
 */
void need_whole_pmu(struct test_case *tc);
void need_event_counter(struct test_case *tc);
void need_increments(struct test_case *tc);

/* Declares `subset`, and takes it through every subset of `mask`, the empty one first. */
#define for_each_subset(subset, mask)                                                     \
	for (uint64_t subset##_of = (mask), subset##_more = 1, subset = 0; subset##_more; \
	     (subset) = ((subset)-subset##_of) & subset##_of, subset##_more = (subset))
