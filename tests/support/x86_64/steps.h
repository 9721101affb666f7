/* Steps that the tests of Intel's and AMD's own registers share. */
#pragma once

#include "drivers/pmu/x86_64/amd.h"
#include "drivers/pmu/x86_64/intel/intel.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

/* For each_counter_of: only a general counter takes a raw code. */
#define EACH_GENERAL BIT(EVENT_RAW)

/* Longer than the minimum period of every erratum, yet quick to reach. */
#define QUICK_PERIOD 500

extern const struct workload cpuid_loop, cpuid_branch_loop;

bool x86_is_intel(const struct test_case *tc);
bool x86_is_knc(const struct test_case *tc);
/*
 * Whether Intel's CPUID leaf 0x23 exists. If so, the registers may have bits that we do not know.
 */
bool x86_has_extended_leaf(const struct test_case *tc);
/* The registers of the counter under test. */
struct x86_counter x86_counter_registers(const struct test_case *tc);
/* The usable general-purpose counters. */
uint64_t x86_usable_general(const struct test_case *tc);
/*
 * The counters that CPUID does not list, but whose MSR can be read. Some CPUs have such counters.
 */
uint64_t x86_unlisted_counters(const struct test_case *tc);
/* The architectural MSR of counter n, whether or not the counter exists; 0 if there is none. */
reg_t x86_counter_address(const struct test_case *tc, unsigned int n);

/* Reads the register, discards the value and returns the trap. */
enum trap x86_read_trap(const struct test_case *tc, reg_t reg);
/* Sets the bits, and returns whether they read back without a trap. The PMU's reset clears them. */
bool x86_try_set_bits(struct test_case *tc, reg_t reg, uint64_t bits);
/* The global status, without the bits of firmware's counters or Intel's CondChgd bit. */
uint64_t x86_read_status(struct test_case *tc);

/* A value that identifies counter n. x86_write_markers() writes it to each usable counter. */
uint64_t x86_marker_of(unsigned int n);
void x86_write_markers(struct test_case *tc);

/* Starts, from zero, each of these counters that has a known event. Returns those it started. */
uint64_t x86_start_counters(struct test_case *tc, uint64_t counters, unsigned int levels);
/*
 * Arms the counter under test, which must be counting ring 3, with QUICK_PERIOD. If a reload can
 * bring its last overflow back, that is let pass first.
 */
void x86_arm_quick(struct test_case *tc);
/* Does that, and runs until the counter overflows. */
void x86_force_overflow(struct test_case *tc);
/* Waits for the overflow flag. A hypervisor sets it only when the host's interrupt arrives. */
void x86_await_overflow_flag(struct test_case *tc);
/*
 * Overflows each of these counters that has a known event, with its interrupt off, and stops it.
 * Returns the counters that overflowed.
 */
uint64_t x86_overflow_each(struct test_case *tc, uint64_t counters);
/* Returns how much the running counter under test increases during a job. Writes no register. */
uint64_t x86_count_during(struct test_case *tc, const struct job *job);
/* Returns those of the counters that advance during a short workload in ring 3. */
uint64_t x86_moving(struct test_case *tc, uint64_t counters);
/* Checks that a feature is there. A hypervisor may drop one, so in a guest that only deviates. */
void x86_expect_offered(struct test_case *tc, const char *what, bool holds);
