/* What the firmware says about its counters, and the calling convention. */
#include "tests/support/riscv/subject.h"

#define SBI_TEST(id, ...) RISCV_TEST(sbi, id, .topic = TOPIC_DISCOVERY, __VA_ARGS__)

#define UNKNOWN_FUNCTION 0x7000

SBI_TEST(counter_info,
	 .rule = "Each hardware counter is described by a counter CSR of its own other than time, "
		 "and cycle and instret have 64 bits",
	 .ground = GROUND_MANUAL, .covers = "kind:A6")
{
	uint64_t indexes = riscv_of(tc->pmu)->indexes, seen = 0;

	expect_equal(tc, "the number of counters, asked for again",
		     pmu_read(tc->pmu, SBI_NUM_COUNTERS), indexes);
	for (uint64_t n = 0; n < MIN(indexes, COUNTER_LIMIT); n++) {
		struct sbi_reply info = sbi_try(tc->pmu, SBI_COUNTER_INFO, n);
		uint64_t csr = field_get(INFO_CSR, info.value), number = CSR(csr) - HPMCOUNTER(0);

		case_detail(tc, "counter %lu, described as %#lx", n, info.value);
		if (info.error == SBI_ERR_INVALID_PARAM)
			continue;
		expect_trap(tc, "the result of asking for a counter's details", info.error,
			    SBI_SUCCESS);
		prefer_bits(tc, "reserved bits of the details", info.value & INFO_RESERVED, 0);
		if (info.value & INFO_FIRMWARE)
			continue;
		expect_between(tc, "the number of the counter's CSR", csr,
			       HPMCOUNTER(0) & CSR_NUMBER,
			       HPMCOUNTER(HPM_COUNTERS - 1) & CSR_NUMBER);
		expect_that(tc, "the CSR is not time", number != TIME);
		expect_that(tc, "no other counter has that CSR", !(seen & BIT(number)));
		seen |= BIT(number);
		if (number < FIRST_PROGRAMMABLE)
			expect_equal(tc, "the width", field_get(INFO_WIDTH, info.value) + 1, 64);
	}
}

static void expect_no_info(struct test_case *tc, uint64_t index)
{
	case_detail(tc, "index %#lx, with %lu counters", index, riscv_of(tc->pmu)->indexes);
	expect_trap(tc, "the result of asking for the details of no counter",
		    sbi_try(tc->pmu, SBI_COUNTER_INFO, index).error, SBI_ERR_INVALID_PARAM);
}

SBI_TEST(info_past_end, .rule = "There are no details for an index beyond the number of counters",
	 .ground = GROUND_MANUAL, .covers = "kind:A2")
{
	expect_no_info(tc, riscv_of(tc->pmu)->indexes + 1);
	expect_no_info(tc, riscv_of(tc->pmu)->indexes + COUNTER_LIMIT);
	expect_no_info(tc, UINT64_MAX);
	expect_no_info(tc, riscv_of(tc->pmu)->indexes);
}

SBI_TEST(info_wide_index,
	 .rule = "All 64 bits of a counter's index count when details are asked for",
	 .ground = GROUND_MANUAL)
{
	const struct riscv *hart = riscv_of(tc->pmu);

	expect_no_info(tc, BIT(32) | lowest_bit(hart->hardware | hart->firmware));
}

SBI_TEST(fixed_events, .rule = "cycle can be configured for cycles, and instret for instructions",
	 .ground = GROUND_NONE, .covers = "kind:A2")
{
	const struct riscv *hart = riscv_of(tc->pmu);

	if (!(hart->hardware & ~hart->programmable))
		case_skip(tc, "the firmware describes neither cycle nor instret");
	for_each_bit(n, hart->hardware & ~hart->programmable) {
		uint64_t event = hart->counter[n].number == CYCLE ? SBI_CYCLES : SBI_INSTRUCTIONS;

		case_detail(tc, "counter %u with event %#lx", n, event);
		expect_trap(tc, "the result of configuring the counter",
			    sbi_try(tc->pmu, SBI_CONFIG, n, 1, 0, event, 0).error, SBI_SUCCESS);
	}
}

SBI_TEST(unknown_function, .rule = "A function that the PMU extension lacks is not supported",
	 .ground = GROUND_MANUAL, .manual = "SBI Specification, Binary Encoding")
{
	expect_trap(tc, "the result of an unknown function",
		    sbi_try(tc->pmu, SBI_PMU_CALL(UNKNOWN_FUNCTION), 0).error,
		    SBI_ERR_NOT_SUPPORTED);
}

SBI_TEST(registers_kept, .rule = "An SBI call changes no register but a0 and a1",
	 .ground = GROUND_MANUAL, .manual = "SBI Specification, Binary Encoding")
{
	expect_bits(tc, "the registers that the call changed (bit n is xn)",
		    pmu_read(tc->pmu, HART_CLOBBERED), 0);
}
