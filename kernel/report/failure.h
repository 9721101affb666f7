/* Describes a failure, in words that can go to a vendor as they are. */
#pragma once

#include "kernel/runner/result.h"

/* The check and its values, on one line. Returns `text`. */
char *report_format_failure(const struct failure *failure, char *text, size_t size);
/* The register's name with its index. Returns `text`. */
char *report_register_name(const struct reg_desc *desc, char *text, size_t size);
/* Such as "a write of 0x1 to PMCR_EL0". Returns `text`. */
char *report_format_access(const struct io_error *error, char *text, size_t size);
const char *report_trap_name(enum trap trap);
/* Such as "manual" or "peer: kvm-unit-tests, x86/pmu.c". Returns `text`. */
char *report_format_ground(const struct test *test, char *text, size_t size);
/* The YAML block of a test that failed. */
void report_failure(const struct test_result *result);
/* The values of its keys `failed_on` and `rerun`. The first is empty if the CPU is not known. */
char *report_format_failed_on(const struct test_result *result, char *text, size_t size);
char *report_format_rerun(const struct test_result *result, char *text, size_t size);
