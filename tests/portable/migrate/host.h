/*
 * Asking the host to save and restore this machine. The request is a line of the report, and the
 * answer a letter on the serial port, so neither touches the PMU.
 */
#pragma once

#include "arch/timer.h"
#include "kernel/runner/test.h"

/* Long enough for a person to do the host's part. */
#define HOST_ANSWER_TIME (300 * SECOND)
#define HOST_POLL_TIME	 MILLISECOND
#define HOST_POLLS	 (HOST_ANSWER_TIME / HOST_POLL_TIME)

enum request { REQUEST_PAUSE, REQUEST_SNAPSHOT, REQUEST_LIVE, REQUEST_RESET, REQUEST_COUNT };
enum answer { ANSWER_NONE, ANSWER_YES, ANSWER_NO };

extern const char *const request_names[REQUEST_COUNT];

/* From migrate=. The first gives BIT(request) for each but the reset. */
uint64_t wanted_restores(void);
bool restore_wanted(void);
bool reset_wanted(void);

/* Boot CPU only. ANSWER_NONE if none comes in time. `run` is NULL outside a test. */
enum answer host_ask(struct test_case *tc, const char *request);
/* For HOST_POLL_TIME, and keeps the case's watchdog away. */
void host_wait(struct test_case *tc);
