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

extern const char *const migrate_request_names[REQUEST_COUNT];

/* What migrate= asks for. The first returns BIT(request) for each request but the reset. */
uint64_t migrate_wanted_restores(void);
bool migrate_restore_wanted(void);
bool migrate_reset_wanted(void);

/* For the boot CPU only. Returns ANSWER_NONE on a timeout. `tc` is NULL outside a test. */
enum answer migrate_ask_host(struct test_case *tc, const char *request);
/* Waits for HOST_POLL_TIME, and renews the case's watchdog. */
void migrate_wait_for_host(struct test_case *tc);
