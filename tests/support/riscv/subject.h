/*
 * Single SBI calls on one counter, without the driver. A subject is a counter and an event that the
 * firmware accepts on it. Subjects include the counters that the driver keeps from portable tests.
 */
#pragma once

#include "drivers/pmu/riscv/riscv.h"
#include "tests/support/sampling.h"

#define RISCV_TEST(area, id, ...) TEST(area, id, .pmus = "riscv", __VA_ARGS__)
/* For `.manual`. Each says whose fault a failure is. */
#define IN_SBI(topic) \
	"SBI Specification, Performance Monitoring Unit Extension (the firmware's part): " topic
#define IN_ISA(topic) "RISC-V Instruction Set Manual (the hart's part): " topic

#define SET_TIMER_EVENT SBI_FW_EVENT(SBI_FW_SET_TIMER)
#define SUBJECT_LIMIT	6
/* How often subject_work() sets the timer. */
#define TIMER_CALLS 3
/* Of spin_loop. They take far longer than the SBI calls around them. */
#define LONG_LOOPS 20000

enum subject_kind {
	KIND_FIXED = BIT(0),	    /* cycle and instret */
	KIND_PROGRAMMABLE = BIT(1), /* one counter for each of two steady events */
	KIND_CACHE = BIT(2),	    /* one programmable counter, with a cache event */
	KIND_FIRMWARE = BIT(3),	    /* one, with SET_TIMER_EVENT */
	KIND_HARDWARE = KIND_FIXED | KIND_PROGRAMMABLE,
};

struct subject {
	unsigned int n; /* the SBI index */
	uint64_t event;
	enum subject_kind kind;
};

struct subjects {
	unsigned int count;
	struct subject item[SUBJECT_LIMIT];
};

/* The list may be empty. Looking for a cache event resets the PMU. */
struct subjects subjects_find(struct test_case *tc, unsigned int kinds);
/* The same, but it skips the case if there is none. */
struct subjects subjects_need(struct test_case *tc, unsigned int kinds);
/* Those of them that count instructions. */
struct subjects subjects_of_instructions(struct test_case *tc, unsigned int kinds);
/* Two hardware counters with different events, in rising order. */
struct subjects subjects_pair(struct test_case *tc);
/* Firmware counters with these events, in rising order. */
struct subjects subjects_of_firmware(struct test_case *tc, uint64_t first, uint64_t second);
/* Counter n with its steadiest event. The event is 0 if it has none. */
struct subject subject_on(const struct test_case *tc, unsigned int n);
/* Releases every counter, and names the subject in any failure. Always true. */
bool subject_begin(struct test_case *tc, const struct subject *s);
void subject_describe(struct test_case *tc, const struct subject *s, const char *step);

/* Declares `s`, and takes it through a struct subjects, each time from a reset PMU. */
#define for_each_subject(s, tc, list)                                            \
	for (struct subjects s##_all = (list); s##_all.count; s##_all.count = 0) \
		for (const struct subject *s = s##_all.item;                     \
		     (s) < s##_all.item + s##_all.count && subject_begin(tc, s); (s)++)

/* Each of these calls must succeed. */
void subject_configure(struct test_case *tc, const struct subject *s, uint64_t flags);
void subject_start(struct test_case *tc, const struct subject *s, uint64_t value);
/* Starts it without a value. */
void subject_resume(struct test_case *tc, const struct subject *s);
void subject_stop(struct test_case *tc, const struct subject *s);
/* Configures it, and starts it. */
void subject_launch(struct test_case *tc, const struct subject *s, uint64_t flags, uint64_t value);
uint64_t subject_read(struct test_case *tc, const struct subject *s);
/* Whether it was running. It is stopped afterwards. */
bool subject_was_running(struct test_case *tc, const struct subject *s);

/* Causes its event. A cache event may still not occur. */
void subject_work(struct test_case *tc, const struct subject *s);
/* What the job adds beyond one iteration of it, by the least of a few runs. Resets the PMU. */
uint64_t subject_added(struct test_case *tc, const struct subject *s, uint64_t flags,
		       const struct job *job);

/*
 * Whether any counter obeys SINH. If none does, the firmware may be ignoring that hint, as the SBI
 * allows. Resets the PMU.
 */
bool subjects_get_filters(struct test_case *tc);
/* Skips the case unless one does. */
void subjects_need_filters(struct test_case *tc);

/* The bits that the counter has. A firmware counter's are not known, so it gives only a few. */
uint64_t subject_mask(const struct test_case *tc, const struct subject *s);
/* Value number 0 to 3, too far from the others for any test to count from one to the next. */
uint64_t subject_mark(const struct test_case *tc, const struct subject *s, unsigned int number);
/* Checks that `count` has gone on from that mark. */
void subject_expect_mark(struct test_case *tc, const struct subject *s, const char *what,
			 uint64_t count, unsigned int number);

/* NULL on another architecture, where only the model runs these tests. */
const struct workload *subject_find_workload(const char *name);
/* For a call that was given memory which does not exist, or which S-mode may not write. */
void subject_expect_bad_address(struct test_case *tc, enum trap error);
