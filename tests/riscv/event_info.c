/* The SBI's function that says which events are supported. */
#include "tests/support/riscv/subject.h"

#define INFO_TEST(id, ...)                                                            \
	RISCV_TEST(event_info, id, .topic = TOPIC_DISCOVERY, .feature = "event_info", \
		   .manual = IN_SBI("event information"), __VA_ARGS__)

#define ENTRY(i)  SBI_MEMORY((i)*EVENT_INFO_SIZE)
#define DATA(i)	  SBI_MEMORY((i)*EVENT_INFO_SIZE + sizeof(uint64_t))
#define SUPPORTED BIT(32)
#define RAW_DATA  0x10

static void put_entry(struct test_case *tc, unsigned int i, uint64_t first, uint64_t data)
{
	pmu_write(tc->pmu, ENTRY(i), first);
	pmu_write(tc->pmu, DATA(i), data);
}

static enum trap try_info(struct test_case *tc, unsigned int offset, uint64_t high,
			  uint64_t entries, uint64_t flags)
{
	return sbi_try(tc->pmu, SBI_EVENT_INFO, SBI_ADDRESS_OF(offset), high, entries, flags).error;
}

static void ask(struct test_case *tc, unsigned int entries)
{
	expect_trap(tc, "the result of asking about events", try_info(tc, 0, 0, entries, 0),
		    SBI_SUCCESS);
}

static void expect_agreement(struct test_case *tc, uint64_t counters, uint64_t event, uint64_t data)
{
	bool configured;

	if (!counters)
		case_skip(tc, "the firmware has no counter of that kind");
	configured = sbi_try(tc->pmu, SBI_CONFIG, 0, counters, 0, event, data).error == SBI_SUCCESS;
	riscv_reset(tc->pmu);
	put_entry(tc, 0, event, data);
	case_detail(tc, "event %#lx, which configure %s", event,
		    configured ? "accepts" : "refuses");
	ask(tc, 1);
	expect_bits(tc, "the entry's bit that says that the event is supported",
		    pmu_read(tc->pmu, ENTRY(0)) & SUPPORTED, configured ? SUPPORTED : 0);
}

INFO_TEST(general, .rule = "A general event is called supported just if it can be configured",
	  .ground = GROUND_MANUAL, .covers = "kind:A6")
{
	for (uint64_t event = SBI_CYCLES; event < SBI_GENERAL_EVENTS; event++)
		expect_agreement(tc, riscv_of(tc->pmu)->hardware, event, 0);
}

INFO_TEST(cache, .rule = "A cache event is called supported just if it can be configured",
	  .ground = GROUND_MANUAL, .covers = "kind:A6")
{
	for (uint64_t cache = 0; cache < 7; cache++)
		for (uint64_t access = 0; access < 6; access++)
			expect_agreement(tc, riscv_of(tc->pmu)->hardware,
					 SBI_CACHE_EVENT(cache << 3 | access), 0);
}

INFO_TEST(raw, .rule = "A raw event is called supported just if it can be configured",
	  .ground = GROUND_MANUAL, .covers = "kind:A6")
{
	expect_agreement(tc, riscv_of(tc->pmu)->hardware, SBI_RAW_EVENT, RAW_DATA);
	expect_agreement(tc, riscv_of(tc->pmu)->hardware, SBI_RAW_EVENT_V2, RAW_DATA);
}

INFO_TEST(firmware, .rule = "A firmware event is called supported just if it can be configured",
	  .ground = GROUND_MANUAL, .covers = "kind:A6")
{
	for (uint64_t code = 0; code < SBI_FW_EVENTS; code++)
		expect_agreement(tc, riscv_of(tc->pmu)->firmware, SBI_FW_EVENT(code), 0);
}

INFO_TEST(no_event, .rule = "Event 0 and undefined events are not called supported",
	  .ground = GROUND_MANUAL, .covers = "kind:A4")
{
	static const uint32_t events[] = { SBI_GENERAL_EVENTS, SBI_EVENT(14, SBI_CYCLES),
					   SBI_FW_EVENT(SBI_FW_EVENTS), 0 };

	if (riscv_sbi_since(tc->pmu, 4))
		case_skip(tc, "an SBI after 3.0 may define more events");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		put_entry(tc, 0, events[i], 0);
		case_detail(tc, "event %#x", events[i]);
		try_info(tc, 0, 0, 1, 0);
		expect_bits(tc, "the entry's bit that says that the event is supported",
			    pmu_read(tc->pmu, ENTRY(0)) & SUPPORTED, 0);
	}
}

INFO_TEST(entries,
	  .rule = "Event information writes the whole output word of each entry, and nothing else",
	  .ground = GROUND_MANUAL, .covers = "kind:B2")
{
	static const uint32_t events[] = { SBI_CYCLES, SBI_CACHE_MISSES, SBI_RAW_EVENT,
					   SBI_INSTRUCTIONS };
	const unsigned int asked = ARRAY_SIZE(events) - 1;

	for (unsigned int i = 0; i <= asked; i++)
		put_entry(tc, i, EVENT_INFO_OUTPUT | events[i], events[i] == SBI_RAW_EVENT);
	ask(tc, asked);
	for (unsigned int i = 0; i <= asked; i++) {
		case_detail(tc, "entry %u, where %u were asked about", i, asked);
		if (i < asked)
			expect_bits(tc, "the event and the output word, without its lowest bit",
				    pmu_read(tc->pmu, ENTRY(i)) & ~SUPPORTED, events[i]);
		else
			expect_bits(tc, "the event and the output word",
				    pmu_read(tc->pmu, ENTRY(i)), EVENT_INFO_OUTPUT | events[i]);
		expect_bits(tc, "the event's data", pmu_read(tc->pmu, DATA(i)),
			    events[i] == SBI_RAW_EVENT);
	}
}

INFO_TEST(reserved_bits, .rule = "Event information refuses an entry with any of bits 31:20 set",
	  .ground = GROUND_MANUAL, .covers = "kind:B5")
{
	for_each_bit(bit, BIT(20) | BIT(31)) {
		put_entry(tc, 0, SBI_CYCLES, 0);
		put_entry(tc, 1, BIT(bit) | SBI_CYCLES, 0);
		case_detail(tc, "bit %u of the second entry", bit);
		expect_trap(tc, "the result of asking with a reserved bit",
			    try_info(tc, 0, 0, 2, 0), SBI_ERR_INVALID_PARAM);
	}
}

INFO_TEST(reserved_flags, .rule = "Event information refuses any flag", .ground = GROUND_MANUAL,
	  .covers = "kind:B5")
{
	put_entry(tc, 0, SBI_CYCLES, 0);
	for_each_bit(flag, BIT(0) | BIT(32))
		expect_trap(tc, "the result of asking with a flag",
			    try_info(tc, 0, 0, 1, BIT(flag)), SBI_ERR_INVALID_PARAM);
}

INFO_TEST(alignment, .rule = "Event information needs entries aligned to 16 bytes, and no more",
	  .ground = GROUND_MANUAL)
{
	put_entry(tc, 0, SBI_CYCLES, 0);
	put_entry(tc, 1, SBI_CYCLES, 0);
	expect_trap(tc, "the result of asking 16 bytes into a page",
		    try_info(tc, EVENT_INFO_SIZE, 0, 1, 0), SBI_SUCCESS);
	expect_trap(tc, "the result of asking 8 bytes into a page",
		    try_info(tc, EVENT_INFO_SIZE / 2, 0, 1, 0), SBI_ERR_INVALID_PARAM);
}

INFO_TEST(high_address, .rule = "Event information refuses entries above 2^64",
	  .ground = GROUND_MANUAL)
{
	put_entry(tc, 0, SBI_CYCLES, 0);
	subject_expect_bad_address(tc, try_info(tc, 0, 1, 1, 0));
}
