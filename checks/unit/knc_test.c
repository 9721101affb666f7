/* The KNC driver against numbers that are written out here. */
#include "checks/unit/fake_cpu.h"

#define KNC_SIGNATURE 0xb13

static struct pmu *probe_knc(void)
{
	const char *why_not;

	fake_cpu("GenuineIntel", KNC_SIGNATURE);
	return fake_probe(&why_not);
}

static void other_cpus_see_no_msr_access(void **state)
{
	static const struct {
		const char *vendor;
		uint32_t signature;
	} others[] = {
		{ "GenuineIntel", 0xb03 },   /* Knights Ferry */
		{ "GenuineIntel", 0x50671 }, /* Knights Landing */
		{ "AuthenticAMD", KNC_SIGNATURE },
	};
	const char *why_not;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		fake_cpu(others[i].vendor, others[i].signature);
		assert_null(fake_probe(&why_not));
		assert_non_null(strstr(why_not, "Knights Corner"));
		assert_int_equal(fake.msr_reads + fake.writes, 0);
	}
}

static void a_period_fills_all_40_bits(void **state)
{
	struct pmu *pmu = probe_knc();

	(void)state;
	assert_int_equal(pmu->usable, 3);
	assert_int_equal(pmu->counter[1].max_period, 0x7fffffffff);
	pmu->driver->arm(pmu, 1, 0x7fffffffff);
	assert_int_equal(*fake_register(MSR(0x21)), 0x8000000001);
}

static void events_have_their_own_codes(void **state)
{
	static const uint8_t codes[][2] = { { EVENT_CYCLES, 0x2a },
					    { EVENT_INSTRUCTIONS, 0x16 },
					    { EVENT_BRANCHES, 0x12 },
					    { EVENT_LOADS, 0x00 } };
	struct pmu *pmu = probe_knc();

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		assert_true(pmu->driver->select(
			pmu, 1, &(struct event_spec){ codes[i][0], .levels = IN_USER }));
		assert_int_equal(*fake_register(MSR(0x29)), 0x410000 | codes[i][1]);
	}
	pmu->driver->start(pmu, 2);
	assert_int_equal(*fake_register(MSR(0x2f)), 2);
}

static void l2_events_need_counter_0(void **state)
{
	const struct event_spec l2_read_miss = { EVENT_RAW, .code = 0x10cb, .levels = IN_USER };
	struct pmu *pmu = probe_knc();

	(void)state;
	assert_true(pmu->driver->select(pmu, 0, &l2_read_miss));
	assert_false(pmu->driver->select(pmu, 1, &l2_read_miss));
}

static void no_period_is_1_and_a_reset_ends_user_reads(void **state)
{
	struct pmu *pmu = probe_knc();

	(void)state;
	assert_int_equal(pmu->counter[0].min_period, 2);
	*fake_register(CR4) = 0x120;
	pmu_reset(pmu);
	assert_int_equal(*fake_register(CR4), 0x20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(other_cpus_see_no_msr_access),
		cmocka_unit_test(a_period_fills_all_40_bits),
		cmocka_unit_test(events_have_their_own_codes),
		cmocka_unit_test(l2_events_need_counter_0),
		cmocka_unit_test(no_period_is_1_and_a_reset_ends_user_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
