/* The IBS driver against register values that are written out here. */
#include "checks/unit/fake_cpu.h"
#include "drivers/pmu/event.h"
#include "drivers/pmu/x86_64/ibs/ibs.h"
#include "lib/random.h"

#define FAMILY_10H 0x100f42
#define ZEN_2	   0x830f10
#define ZEN_3	   0xa00f11
#define ZEN_4	   0xa10f11

#define ALL_CAPABILITIES 0xfff
#define FETCH_CONTROL	 MSR(0xc0011030)
#define OP_CONTROL	 MSR(0xc0011033)
#define LVT_CONTROL	 MSR(0xc001103a)
#define COUNT_OPS	 0x80000
#define INTERRUPTED_AT	 0x1111

static struct event event;
static struct sample seen;
static struct ibs_record seen_record;
static bool goes_on;

static void describe(uint32_t signature, uint32_t capabilities)
{
	fake_cpu("AuthenticAMD", signature);
	*fake_register(CPUID_EAX(0x80000000)) = 0x8000001b;
	*fake_register(CPUID_ECX(0x80000001)) = 0x400;
	*fake_register(CPUID_EAX(0x8000001b)) = capabilities;
	*fake_register(APIC(0x30)) = 0x80050010;
	*fake_register(APIC(0x400)) = 0x40007;
	*fake_register(APIC(0x510)) = 0x10000;
	*fake_register(LVT_CONTROL) = 0x101;
}

static struct pmu *probe(void)
{
	const char *why_not;
	struct pmu *pmu = fake_probe(&why_not);

	assert_non_null(pmu);
	return pmu;
}

static bool keep_sample(struct event *sampled, const struct sample *sample)
{
	(void)sampled;
	seen = *sample;
	seen_record = *(const struct ibs_record *)sample->record;
	return goes_on;
}

static struct pmu *sample_on(uint32_t signature, uint32_t capabilities, unsigned int unit,
			     uint64_t code, uint64_t period)
{
	struct pmu *pmu;

	describe(signature, capabilities);
	pmu = probe();
	goes_on = true;
	event = (struct event){ .period = period, .on_sample = keep_sample };
	assert_true(event_open(&event, pmu, unit,
			       (struct event_spec){ EVENT_RAW, code, IN_KERNEL | IN_USER, true }));
	event_start(&event);
	fake_forget();
	return pmu;
}

/* Sets valid and `more` in the unit's control, and takes the NMI. */
static void take_sample(uint64_t more)
{
	static const struct frame frame = { .pc = INTERRUPTED_AT };

	if (event.counter == IBS_FETCH)
		*fake_register(FETCH_CONTROL) |= BIT(49) | more;
	else
		*fake_register(OP_CONTROL) |= BIT(18) | more;
	fake_forget();
	assert_int_equal(event.pmu->driver->interrupt(event.pmu, &frame), 1);
}

static void cpuid_decides_what_there_is(void **state)
{
	const char *why_not;
	struct pmu *pmu;

	(void)state;
	describe(ZEN_4, ALL_CAPABILITIES);
	*fake_register(CPUID_ECX(0x80000001)) = 0;
	assert_null(fake_probe(&why_not));
	assert_non_null(strstr(why_not, "firmware"));
	assert_int_equal(fake.msr_reads, 0);

	/* Flags that are not marked valid mean both units, and no more. */
	describe(ZEN_4, 0xffe);
	pmu = probe();
	assert_int_equal(pmu->usable, 3);
	assert_int_equal(pmu->counter[IBS_OP].max_period, 0xffff0);
	assert_false(pmu->driver->select(
		pmu, IBS_OP,
		&(struct event_spec){ EVENT_RAW, COUNT_OPS, IN_KERNEL | IN_USER, true }));

	describe(ZEN_4, 0x45);
	pmu = probe();
	assert_int_equal(pmu->usable, 2);
	assert_int_equal(pmu->counter[IBS_OP].min_period, 144);
	assert_int_equal(pmu->counter[IBS_OP].max_period, 0x7fffff0);
	assert_false(pmu->driver->select(pmu, IBS_OP,
					 &(struct event_spec){ EVENT_CYCLES, .levels = IN_USER }));
}

static void the_lvt_entry_is_the_stated_one_and_free(void **state)
{
	static const struct {
		reg_t reg;
		uint64_t value;
		const char *problem;
	} faults[] = {
		{ APIC(0x30), 0x50010, "no extended" },	   { LVT_CONTROL, 0x001, "no LVT offset" },
		{ LVT_CONTROL, 0x104, "past the last" },   { APIC(0x510), 0xf9, "another use" },
		{ OP_CONTROL, 0x20100, "firmware holds" },
	};
	struct pmu *pmu;

	(void)state;
	describe(ZEN_4, ALL_CAPABILITIES);
	assert_true(pmu_route(probe(), DELIVER_NMI));
	assert_int_equal(*fake_register(APIC(0x510)), 0x400);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		describe(ZEN_4, ALL_CAPABILITIES);
		*fake_register(faults[i].reg) = faults[i].value;
		pmu = probe();
		assert_non_null(strstr(pmu->why_not, faults[i].problem));
		assert_false(pmu_route(pmu, DELIVER_NMI));
		assert_int_equal(*fake_register(faults[i].reg), faults[i].value);
	}
}

static void family_10h_gets_a_free_offset_on_each_node(void **state)
{
	(void)state;
	describe(FAMILY_10H, 0x1f);
	*fake_register(LVT_CONTROL) = 0;
	*fake_register(APIC(0x510)) = 0xf9;
	*fake_register(APIC(0x520)) = 0x10000;
	*fake_register(PCI_CONFIG(0x18, 3, 0)) = *fake_register(PCI_CONFIG(0x19, 3, 0)) =
		0x12031022;
	probe();
	assert_int_equal(*fake_register(PCI_CONFIG(0x18, 3, 0x1cc)), 0x102);
	assert_int_equal(*fake_register(PCI_CONFIG(0x19, 3, 0x1cc)), 0x102);
	assert_int_equal(*fake_register(PCI_CONFIG(0x1a, 3, 0x1cc)), 0);
}

static void rearming_keeps_the_high_and_the_random_bits(void **state)
{
	(void)state;
	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_OP, COUNT_OPS, 0x5a12340);
	assert_int_equal(*fake_register(OP_CONTROL), 0x5aa1234);
	take_sample(0x3d500000000);
	assert_int_equal(*fake_register(OP_CONTROL), 0x5505aa1234);

	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_FETCH, BIT(57), 0xffff0);
	assert_int_equal(*fake_register(FETCH_CONTROL), 0x20100000000ffff);
}

static void a_restart_takes_up_the_remainder(void **state)
{
	(void)state;
	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_OP, 0, 0x1000);
	*fake_register(OP_CONTROL) |= 0x40500000000;
	event_stop(&event);
	event_stop(&event);
	assert_int_equal(*fake_register(OP_CONTROL), 0);
	assert_int_equal(fake.credits, 1);
	assert_int_equal(event_total(&event), 0x405);
	event_start(&event);
	assert_int_equal(*fake_register(OP_CONTROL), 0x200c0);
	take_sample(0);
	assert_int_equal(event.samples, 1);
	assert_int_equal(event_total(&event), 0x1005);
}

/* Shorter than the least, no multiple of 16, and longer than the most. */
static void any_period_is_the_sum_of_its_hardware_periods(void **state)
{
	struct random random = { 3 };

	(void)state;
	for (unsigned int round = 0; round < 40; round++) {
		uint64_t period = 200 + random_below(&random, BIT(round / 2 + 4)), events = 0;

		sample_on(ZEN_4, 0x3f, round % 2, 0, period);
		*fake_register(MSR(0xc0011031)) = 1;
		for (unsigned int hw_period = 0; hw_period < 100; hw_period++) {
			events +=
				(*fake_register(round % 2 ? OP_CONTROL : FETCH_CONTROL) & 0xffff) *
				16;
			take_sample(0);
			assert_int_equal(event_total(&event), events);
			assert_int_equal(event.samples, events / period);
		}
	}
}

static void records_hold_what_the_capabilities_offer(void **state)
{
	static const struct {
		unsigned int unit, capabilities;
		bool full;
		const char *msrs; /* the last hexadecimal digit of each, after the control */
	} cases[] = {
		{ IBS_FETCH, 0xfff, false, "1" },   { IBS_FETCH, 0x5ff, true, "12" },
		{ IBS_FETCH, 0xfff, true, "12c" },  { IBS_OP, 0x07f, false, "4" },
		{ IBS_OP, 0xfff, false, "45" },	    { IBS_OP, 0x207, true, "456789" },
		{ IBS_OP, 0x407, true, "456789d" }, { IBS_OP, 0xfff, true, "456789bd" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmu *pmu = sample_on(ZEN_4, cases[i].capabilities, cases[i].unit, 0, 0x1000);

		for (const char *digit = "12456789bcd"; *digit; digit++)
			*fake_register(MSR(0xc0011030 +
					   (*digit >= 'a' ? *digit - 'a' + 10 : *digit - '0'))) =
				(uint8_t)*digit;
		ibs_of(pmu)->unit[cases[i].unit].full_records = cases[i].full;
		take_sample(0);
		assert_int_equal(seen_record.capabilities, cases[i].capabilities);
		assert_int_equal(seen_record.count, 1 + strlen(cases[i].msrs));
		for (unsigned int slot = 1; slot < seen_record.count; slot++)
			assert_int_equal(seen_record.value[slot], cases[i].msrs[slot - 1]);
	}
}

static void a_short_record_marks_an_invalid_rip(void **state)
{
	(void)state;
	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_OP, 0, 0x1000);
	*fake_register(MSR(0xc0011034)) = 0x2222;
	take_sample(0);
	assert_true(seen.exact);
	assert_int_equal(seen.pc, 0x2222);
	*fake_register(MSR(0xc0011035)) = BIT(38);
	take_sample(0);
	assert_false(seen.exact);
	assert_int_equal(seen.pc, INTERRUPTED_AT);
}

static void a_throttled_unit_stays_off(void **state)
{
	(void)state;
	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_OP, 0, 0x1000);
	goes_on = false;
	take_sample(0);
	event_start(&event);
	assert_int_equal(*fake_register(OP_CONTROL), 0);
	assert_int_equal(event_total(&event), 0x1000);
}

static void erratum_420_stops_in_two_writes(void **state)
{
	(void)state;
	sample_on(FAMILY_10H, 0x1f, IBS_OP, 0, 0x1000);
	event_stop(&event);
	assert_int_equal(fake.writes, 2);
	assert_int_equal(fake.write[0].value, 0x20000);
	assert_int_equal(fake.write[1].value, 0);
	assert_int_equal(fake.credits, 2);

	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_OP, 0, 0x1000);
	event_stop(&event);
	assert_int_equal(fake.writes, 1);
}

static void family_17h_rearms_fetch_with_an_edge(void **state)
{
	(void)state;
	sample_on(ZEN_2, 0x3ff, IBS_FETCH, 0, 0x1000);
	take_sample(0);
	assert_int_equal(fake.writes, 2);
	assert_int_equal(fake.write[0].value, 0x100);
	assert_int_equal(fake.write[1].value, 0x1000000000100);

	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_FETCH, 0, 0x1000);
	take_sample(0);
	assert_int_equal(fake.writes, 1);
}

static void erratum_1197_drops_address_0(void **state)
{
	(void)state;
	sample_on(ZEN_3, 0x3ff, IBS_FETCH, 0, 0x1000);
	take_sample(0);
	assert_int_equal(event.samples, 0);
	assert_int_equal(*fake_register(FETCH_CONTROL), 0x1000000000100);

	sample_on(ZEN_4, ALL_CAPABILITIES, IBS_FETCH, 0, 0x1000);
	take_sample(0);
	assert_int_equal(event.samples, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpuid_decides_what_there_is),
		cmocka_unit_test(the_lvt_entry_is_the_stated_one_and_free),
		cmocka_unit_test(family_10h_gets_a_free_offset_on_each_node),
		cmocka_unit_test(rearming_keeps_the_high_and_the_random_bits),
		cmocka_unit_test(a_restart_takes_up_the_remainder),
		cmocka_unit_test(any_period_is_the_sum_of_its_hardware_periods),
		cmocka_unit_test(records_hold_what_the_capabilities_offer),
		cmocka_unit_test(a_short_record_marks_an_invalid_rip),
		cmocka_unit_test(a_throttled_unit_stays_off),
		cmocka_unit_test(erratum_420_stops_in_two_writes),
		cmocka_unit_test(family_17h_rearms_fetch_with_an_edge),
		cmocka_unit_test(erratum_1197_drops_address_0),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
