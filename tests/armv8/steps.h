/* Single steps on a PMUv3's registers, which its tests share. */
#pragma once

#include "drivers/pmu/armv8.h"
#include "tests/support/sampling.h"

#define ARMV8_TEST(area, id, ...) TEST(area, id, .pmus = "armv8", __VA_ARGS__)
#define EL2_TEST(id, ...) \
	ARMV8_TEST(el2, id, .topic = TOPIC_PRIVILEGE, .feature = "el2", __VA_ARGS__)

#define CYCLES_BIT	   BIT(CYCLE_COUNTER)
#define EACH_EVENT_COUNTER .each_counter = true, .except_counters = CYCLES_BIT
#define LOW_HALF	   BITS(31, 0)
#define LINES_IN_WORD	   32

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

/*
 * Ways to move a counter. An emulator has a path of its own for each. The last two count at EL0
 * only, so that a running counter stands still during the test's own steps.
 */
enum source { BY_INCREMENT, BY_INSTRUCTIONS, BY_CYCLES, SOURCE_COUNT };

extern const char *const source_names[SOURCE_COUNT];

/* What cause() adds: exactly so many increments, or at least so many other events. */
#define BURST UINT64_C(4)

/* BIT(source) for each that counter n has. */
uint64_t sources_of(const struct run *run, unsigned int n);
/* The value of PMEVTYPER_EL0 for it. */
uint64_t type_of(const struct run *run, unsigned int n, enum source source);
/* The same event, counted at the kernel's level alone. */
uint64_t kernel_type_of(const struct run *run, unsigned int n, enum source source);
/* Sets the type and the count, and enables the counter. */
void start_source(struct run *run, unsigned int n, enum source source, uint64_t count);
/* Moves every counter that is on this source. */
void cause(struct run *run, enum source source);
/* The counter has gained what one cause() adds since it held `before`, or else nothing. */
void expect_gain(struct run *run, unsigned int n, enum source source, uint64_t before, bool gains);
/* One cause(), which must move counter n or leave it still. */
void expect_counting(struct run *run, unsigned int n, enum source source, bool counts);
/* From a count with these upper bits, one cause() carries out of the low `width` bits. */
uint64_t near_carry(unsigned int width, uint64_t upper);

/* Gives each counter a type and a count of its own, that hold still while the kernel runs. */
void armv8_fill_counters(struct run *run);
/* Every described register now holds what it held in `before`. */
void armv8_expect_unchanged(struct run *run, const struct register_dump *before);
/* Scratch memory with every described register in it. */
struct register_dump *snapshot(struct run *run);
/* Tells a snapshot that this register must have changed. */
void snapshot_update(struct register_dump *dump, reg_t reg, uint64_t value);

/* Waits for so many overflows to be served in this case, and sees that nothing more comes. */
void expect_served(struct run *run, uint64_t overflows);
/* Skips the case unless the PMU's line is known, and is a level at the controller too. */
void need_level_line(struct run *run);
/* The line that firmware names comes to this state at the controller, and stays there. */
void expect_line(struct run *run, bool high);
