/*
 * discovery.absence, on Intel CPUs that list no PMU. That test accesses the hardware directly, so
 * no fault of a model can show that it works.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#undef skip /* the kernel has its own */

#include "kernel/runner/test.h"

#define FIRST_COUNTER MSR(0xc1)

/* How IA32_PMC0 responds. */
struct cpu {
	enum trap read, write;
	bool keeps_writes;
	enum trap later_read, later_write; /* if set, they apply after the first write */
	uint64_t value, drift;		   /* each read adds the drift */
};

static struct cpu cpu;
static const char *failed_check;

static enum trap fake_read(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	(void)io;
	*value = 0;
	if (reg == CPUID_EBX(0))
		memcpy(value, "Genu", 4);
	if (reg == CPUID_EAX(1))
		*value = 0x106a3;
	if (reg != FIRST_COUNTER)
		return TRAP_NONE;
	if (cpu.read == TRAP_NONE)
		*value = cpu.value += cpu.drift;
	return cpu.read;
}

static enum trap fake_write(struct pmu_io *io, reg_t reg, uint64_t value)
{
	enum trap trap = cpu.write;

	(void)io;
	assert_int_equal(reg, FIRST_COUNTER);
	if (cpu.keeps_writes)
		cpu.value = value;
	cpu.read = cpu.later_read ?: cpu.read;
	cpu.write = cpu.later_write ?: cpu.write;
	return trap;
}

struct pmu_io hardware_io = { .read = fake_read, .write = fake_write };

void expect_that(struct test_case *tc, const char *what, bool holds)
{
	(void)tc;
	if (!holds && !failed_check)
		failed_check = what;
}

void expect_bits(struct test_case *tc, const char *what, uint64_t observed, uint64_t expected)
{
	expect_that(tc, what, observed == expected);
}

void expect_trap(struct test_case *tc, const char *what, enum trap observed, enum trap expected)
{
	expect_that(tc, what, observed == expected);
}

void note_fact(struct test_case *tc, const char *format, ...)
{
	(void)tc;
	(void)format;
}

void case_skip(struct test_case *tc, const char *format, ...)
{
	(void)tc;
	fail_msg("it skipped: %s", format);
	__builtin_trap();
}

/* Runs the test, and returns the text of the check that fails, or "". */
static const char *failure_on(struct cpu machine)
{
	cpu = machine;
	failed_check = NULL;
	assert_int_equal(registered_count(tests), 1);
	__start_tests[0]->body(NULL);
	return failed_check ? failed_check : "";
}

static void each_legal_answer_passes(void **state)
{
	(void)state;
	assert_string_equal(
		failure_on((struct cpu){ .read = TRAP_PROTECTION, .write = TRAP_PROTECTION }), "");
	assert_string_equal(failure_on((struct cpu){ .write = TRAP_PROTECTION }), "");
	assert_string_equal(failure_on((struct cpu){ 0 }), "");
	assert_string_equal(failure_on((struct cpu){ .keeps_writes = true, .value = 7 }), "");
	assert_int_equal(cpu.value, 7);
}

static void another_exception_fails(void **state)
{
	const char *check = "any exception from an access to IA32_PMC0 is #GP";

	(void)state;
	assert_string_equal(failure_on((struct cpu){ .read = TRAP_UNDEFINED }), check);
	assert_string_equal(failure_on((struct cpu){ .write = TRAP_UNDEFINED }), check);
}

static void an_invented_value_fails(void **state)
{
	const char *check = "IA32_PMC0 after a write that did not take effect";

	(void)state;
	assert_string_equal(failure_on((struct cpu){ .drift = 1000 }), check);
	assert_string_equal(
		failure_on((struct cpu){ .write = TRAP_PROTECTION, .keeps_writes = true }), check);
}

static void a_later_exception_fails(void **state)
{
	(void)state;
	assert_string_equal(failure_on((struct cpu){ .later_read = TRAP_PROTECTION }),
			    "a second read of IA32_PMC0, against the first");
	assert_string_equal(failure_on((struct cpu){ .later_write = TRAP_PROTECTION }),
			    "a write of IA32_PMC0's old value, against the first write");
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test(each_legal_answer_passes),
		cmocka_unit_test(another_exception_fails),
		cmocka_unit_test(an_invented_value_fails),
		cmocka_unit_test(a_later_exception_fails),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
