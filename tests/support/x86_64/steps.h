/* Steps that the tests of Intel's and AMD's own registers share. */
#pragma once

#include "drivers/pmu/x86_64/amd.h"
#include "drivers/pmu/x86_64/intel/intel.h"
#include "tests/support/sampling.h"
#include "tests/support/steps.h"

/* For each_counter_of: only a general counter takes a raw code. */
#define EACH_GENERAL BIT(EVENT_RAW)

/* Above every erratum's least period, and soon over. */
#define QUICK_PERIOD 500

extern const struct workload cpuid_loop, cpuid_branch_loop;

bool is_intel(const struct test_case *tc);
/* For the limits that KVM is known to have, which are reported and do not fail. */
bool under_kvm(const struct test_case *tc);
/* Whether Intel's leaf 0x23 describes this PMU, whose registers may then have unknown bits. */
bool has_extended_leaf(const struct test_case *tc);
/* The registers of the counter under test. */
struct x86_counter counter_registers(const struct test_case *tc);
/* The counters that may be used and have a select of their own. */
uint64_t general_counters(const struct test_case *tc);
/* Those that CPUID does not list, but whose MSR answers: silicon may have more than it admits. */
uint64_t unlisted_counters(const struct test_case *tc);
/* Where counter n's value would be, whether or not it exists; 0 if it has no such address. */
reg_t usual_address(const struct test_case *tc, unsigned int n);

/* A read that may fault, and whose value does not matter. */
enum trap try_read(const struct test_case *tc, reg_t reg);
/* Whether the bits can be set and read back. They stay set, until the PMU is reset. */
bool accepts_bits(struct test_case *tc, reg_t reg, uint64_t bits);
/* The global status, without firmware's counters or the bit that changes by itself. */
uint64_t read_status(struct test_case *tc);

/* The value that fill_each_counter() gives counter n. */
uint64_t filling_of(unsigned int n);
void fill_each_counter(struct test_case *tc);
/* No register of the PMU has changed since the dump. */
void expect_as_dumped(struct test_case *tc, const struct register_dump *before);

/* Starts each of these counters that has an event, from zero. Returns those. */
uint64_t start_all(struct test_case *tc, uint64_t counters, unsigned int levels);
/* Arms the counter under test, which is running in user mode, and works until it has wrapped. */
void wrap_now(struct test_case *tc);
/* Gives a hypervisor, which learns of a wrap only after the skid, time to set the flag. */
void await_flag(struct test_case *tc);
/* Wraps each of these counters that has an event, silently, and stops it. Returns those. */
uint64_t raise_flags(struct test_case *tc, uint64_t counters);
/* What a running counter gains over a job. No register is written. */
uint64_t gain_over(struct test_case *tc, const struct job *job);
