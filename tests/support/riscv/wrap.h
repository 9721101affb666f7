/* Making a counter wrap, and watching for its overflow with the interrupt disabled. */
#pragma once

#include "tests/support/riscv/subject.h"

#define NEAR 1000 /* events before the wrap */
/* More events than the SBI calls between a start and a stop cause. */
#define FAR (2 * LONG_LOOPS)

/* Skips the case without Sscofpmf. */
void wrap_need_sscofpmf(struct test_case *tc);
/* Those that can overflow: programmable counters, or whichever a hypervisor lets interrupt. */
struct subjects wrap_subjects(struct test_case *tc);
/* The same, where scountovf must show their overflows. */
struct subjects wrap_flagged_subjects(struct test_case *tc);
/* The value from which the counter wraps after that many events. */
uint64_t wrap_after(const struct test_case *tc, const struct subject *s, uint64_t events);
/* Causes more than that many of any steady event. */
void wrap_work_past(struct test_case *tc, uint64_t events, enum level level);
/* Starts a configured counter near its wrap, and works past that. */
void wrap_now(struct test_case *tc, const struct subject *s);

/* Waits for as long as an interrupt may take, until one of the bits is set. Returns them all. */
uint64_t wrap_wait_for(struct test_case *tc, reg_t reg, uint64_t bits);
/* Whether the overflow shows in scountovf; in a guest that cannot see it there, in sip.LCOFIP. */
void wrap_expect_overflow(struct test_case *tc, const struct subject *s);
void wrap_expect_none(struct test_case *tc, const struct subject *s);
/* Skips the case if the counter, which was started at `from`, has wrapped before its time. */
void wrap_need_unwrapped(struct test_case *tc, const struct subject *s, uint64_t from);
