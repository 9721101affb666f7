/* Causing events on a PMUv3's counter, and checking what it has gained. */
#pragma once

#include "tests/support/armv8/steps.h"

/*
 * Ways to move a counter. An emulator has a path of its own for each. The last two count at EL0
 * only, so that a running counter stands still during the test's own steps.
 */
enum source { BY_INCREMENT, BY_INSTRUCTIONS, BY_CYCLES, SOURCE_COUNT };

extern const char *const source_names[SOURCE_COUNT];

/* What cause_events() adds: exactly so many increments, or at least so many other events. */
#define BURST UINT64_C(4)

/* BIT(source) for each that counter n has. */
uint64_t sources_of(const struct test_case *tc, unsigned int n);
/* The value of PMEVTYPER_EL0 for it. */
uint64_t type_of(const struct test_case *tc, unsigned int n, enum source source);
/* The same event, counted at the kernel's level alone. */
uint64_t kernel_type_of(const struct test_case *tc, unsigned int n, enum source source);
/* Sets the type and the count, and enables the counter. */
void start_source(struct test_case *tc, unsigned int n, enum source source, uint64_t count);
/* Moves every counter that is on this source. */
void cause_events(struct test_case *tc, enum source source);
/* The counter has gained what one cause_events() adds since it held `before`, or else nothing. */
void expect_gain(struct test_case *tc, unsigned int n, enum source source, uint64_t before,
		 bool gains);
/* One cause_events(), which must move counter n or leave it still. */
void expect_counting(struct test_case *tc, unsigned int n, enum source source, bool counts);
/* From a count with these upper bits, one cause_events() carries out of the low `width` bits. */
uint64_t near_carry(unsigned int width, uint64_t upper);
