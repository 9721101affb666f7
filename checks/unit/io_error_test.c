/* What becomes of a register access that traps, shown with the Intel driver. */
#include "checks/unit/fake_cpu.h"
#include "lib/fatal.h"

#define DEBUGCTL    MSR(0x1d9)
#define SELECT_0    MSR(0x186)
#define COUNT_1	    MSR(0xc2)
#define GLOBAL_CTRL MSR(0x38f)

static struct io_error hooked;
static jmp_buf escape;

static void end_case(const struct io_error *error)
{
	hooked = *error;
	longjmp(escape, 1);
}

static void end_run(const char *cause)
{
	assert_non_null(strstr(cause, "REGISTER_LIMIT"));
	longjmp(escape, 1);
}

/* Version 2, with two counters of 48 bits. */
static struct pmu *probe_intel(reg_t unreadable, reg_t unwritable)
{
	const char *why_not;

	pmu_set_error_hook(NULL);
	fake_cpu("GenuineIntel", 0x6f0);
	*fake_register(CPUID_EAX(0)) = 0xa;
	*fake_register(CPUID_EAX(0xa)) = 0x07300202;
	fake.unreadable = unreadable;
	fake.unwritable = unwritable;
	return fake_probe(&why_not);
}

static void a_trap_in_a_case_ends_it(void **state)
{
	static struct pmu *pmu;

	(void)state;
	pmu = probe_intel(0, 0);
	pmu_set_error_hook(end_case);
	fake.unwritable = SELECT_0;
	if (!setjmp(escape)) {
		pmu->driver->select(pmu, 0,
				    &(struct event_spec){ EVENT_CYCLES, .levels = IN_USER });
		fail_msg("select() returned");
	}
	assert_int_equal(hooked.reg, SELECT_0);
	fake.unwritable = GLOBAL_CTRL;
	if (!setjmp(escape)) {
		pmu->driver->start(pmu, 1);
		fail_msg("start() returned");
	}
	assert_int_equal(hooked.reg, GLOBAL_CTRL);
	assert_int_equal(pmu->error_log.count, 0);
}

static void a_reset_carries_on_and_logs_a_trap_once(void **state)
{
	struct pmu *pmu = probe_intel(0, SELECT_0);

	(void)state;
	pmu_set_error_hook(end_case);
	if (setjmp(escape))
		fail_msg("the reset was cut short");
	*fake_register(COUNT_1) = 5;
	pmu_reset(pmu);
	assert_int_equal(*fake_register(COUNT_1), 0);
	assert_int_equal(pmu->error_log.count, 1);
	assert_int_equal(pmu->error_log.error[0].reg, SELECT_0);
}

static void a_value_that_was_not_read_is_not_written_back(void **state)
{
	struct pmu *pmu = probe_intel(CR4, 0);

	(void)state;
	*fake_register(CR4) = 0x120;
	pmu_reset(pmu);
	assert_int_equal(*fake_register(CR4), 0x120);

	pmu = probe_intel(APIC(0x340), 0);
	pmu_restore(pmu);
	assert_true(*fake_register(APIC(0x340)) & BIT(16));
}

static void an_absent_debugctl_is_no_error(void **state)
{
	struct pmu *pmu = probe_intel(DEBUGCTL, DEBUGCTL);

	(void)state;
	pmu_restore(pmu);
	assert_int_equal(pmu->error_log.count, 0);
}

static void full_tables_say_so(void **state)
{
	static struct pmu *pmu;

	(void)state;
	pmu = probe_intel(0, 0);
	for (unsigned int n = 0; n <= IO_ERROR_LIMIT; n++) {
		assert_false(pmu->error_log.overflowed);
		pmu_read(pmu, fake.unreadable = MSR(n));
	}
	assert_true(pmu->error_log.overflowed);

	fatal_set_hook(end_run);
	pmu->register_count = REGISTER_LIMIT;
	if (!setjmp(escape)) {
		pmu_add_shared(pmu, "ONE_TOO_MANY", MSR(1), ROLE_CONTROL, 0);
		fail_msg("a register was dropped");
	}
}

static void registers_are_named(void **state)
{
	struct pmu *pmu = probe_intel(0, 0);
	char text[32];

	(void)state;
	assert_string_equal(
		pmu_register_name(pmu, AT_LEVEL(LEVEL_USER, COUNT_1), text, sizeof(text)),
		"IA32_PMC1");
	assert_string_equal(pmu_register_name(pmu, MSR(0x391), text, sizeof(text)), "MSR 0x391");
	assert_string_equal(pmu_register_name(NULL, SYSREG(3, 3, 9, 12, 0), text, sizeof(text)),
			    "S3_3_C9_C12_0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_trap_in_a_case_ends_it),
		cmocka_unit_test(a_reset_carries_on_and_logs_a_trap_once),
		cmocka_unit_test(a_value_that_was_not_read_is_not_written_back),
		cmocka_unit_test(an_absent_debugctl_is_no_error),
		cmocka_unit_test(full_tables_say_so),
		cmocka_unit_test(registers_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
