/* Causing events on a PMUv3's counter, and checking what it has gained. */
#pragma once

#include "tests/support/armv8/steps.h"

/*
 * Ways to advance a counter. An emulator has separate code for each. The last two count at EL0
 * only, so that a running counter does not count the test's own code.
 */
enum armv8_source { BY_INCREMENT, BY_INSTRUCTIONS, BY_CYCLES, SOURCE_COUNT };

extern const char *const armv8_source_names[SOURCE_COUNT];

/* What armv8_cause_events() adds: exactly so many increments, or at least so many other events. */
#define BURST UINT64_C(4)

/* BIT(source) for each source that counter n can count. */
uint64_t armv8_sources_of(const struct test_case *tc, unsigned int n);
/* The value of PMEVTYPER_EL0 that counts the source. */
uint64_t armv8_type_for(const struct test_case *tc, unsigned int n, enum armv8_source source);
/* The same event, counted at the kernel's level alone. */
uint64_t armv8_kernel_type_for(const struct test_case *tc, unsigned int n,
			       enum armv8_source source);
/* Sets the type and the count, and enables the counter. */
void armv8_start_source(struct test_case *tc, unsigned int n, enum armv8_source source,
			uint64_t count);
/* Causes one burst of events for every counter that is set to this source. */
void armv8_cause_events(struct test_case *tc, enum armv8_source source);
/* Checks that counter n has gained one burst since it held `before`; with !gains, nothing. */
void expect_gain(struct test_case *tc, unsigned int n, enum armv8_source source, uint64_t before,
		 bool gains);
/* Causes one burst, and checks that counter n counts it; with !counts, that it does not. */
void expect_counting(struct test_case *tc, unsigned int n, enum armv8_source source, bool counts);
/* A value with these upper bits, from which one burst carries out of the low `width` bits. */
uint64_t armv8_near_carry(unsigned int width, uint64_t upper);
