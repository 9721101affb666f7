/* CHAIN: an odd counter counts the overflows of the even one below it. */
#include "tests/support/armv8/line.h"
#include "tests/support/armv8/sources.h"

#define ODD_COUNTERS UINT64_C(0x2aaaaaaa)
#define CHAIN_TEST(id, ...)                                                                      \
	ARMV8_TEST(chain, id, .topic = TOPIC_OVERFLOW, .feature = "chain", .each_counter = true, \
		   .except_counters = ~ODD_COUNTERS, __VA_ARGS__)

#define HIGH_START 0x1234

struct pair {
	struct test_case *tc;
	unsigned int low, high;
	enum armv8_source source;
};

/* The counter under test is the odd one of the pair. */
static struct pair pair_of(struct test_case *tc)
{
	unsigned int n = tc->counter;

	need_whole_pmu(tc);
	if (!(tc->counters & BIT(n - 1)))
		case_skip(tc, "the even counter of the pair cannot be used");
	armv8_write_bits(tc, PMCR_EL0, PMCR_LP, 0);
	return (struct pair){ .tc = tc, .low = n - 1, .high = n };
}

static void set_high_event(const struct pair *pair, enum armv8_event event)
{
	uint64_t filter = armv8_type_for(pair->tc, pair->high, pair->source) & ~PMEVTYPER_EVENT;

	pmu_write(pair->tc->pmu, PMEVTYPER_EL0(pair->high),
		  event == ARMV8_CHAIN ? CHAIN_TYPE : filter | event);
}

/* Starts both counters, with the even one just below 2^32. */
static void start_pair(struct pair *pair, enum armv8_source source, uint64_t high_count)
{
	pair->source = source;
	set_high_event(pair, ARMV8_CHAIN);
	write_value_of(pair->tc, pair->high, high_count);
	pmu_write(pair->tc->pmu, PMCNTENSET_EL0, BIT(pair->high));
	armv8_start_source(pair->tc, pair->low, source, armv8_near_carry(32, 0));
}

/* Causes one burst of events, then checks both counters and the overflow flags. */
static void expect_burst(const struct pair *pair, bool low_runs, uint64_t carried, uint64_t flags)
{
	struct test_case *tc = pair->tc;
	uint64_t low = read_value_of(tc, pair->low), high = read_value_of(tc, pair->high);

	pmu_write(tc->pmu, PMOVSCLR_EL0, tc->counters);
	armv8_cause_events(tc, pair->source);
	expect_gain(tc, pair->low, pair->source, low, low_runs);
	/* Only an ISB after the read of the even counter completes the update of the odd one. */
	armv8_synchronize(tc);
	expect_bits(tc, "the value of the odd (CHAIN) counter", read_value_of(tc, pair->high),
		    (high + carried) & counter_mask(tc, pair->high));
	expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc), flags);
}

CHAIN_TEST(carry,
	   .rule = "An odd counter set to CHAIN gains one for each overflow of the even "
		   "counter below it, and each sets its own overflow flag when it wraps",
	   .ground = GROUND_MANUAL, .covers = "kind:E7 peer:H1 peer:H2 peer:H3 peer:H4",
	   .after = "width.overflow_bit")
{
	static const uint64_t presets[] = { 0, HIGH_START, INT32_MAX, UINT32_MAX - 1 };
	struct pair pair = pair_of(tc);

	for_each_bit(source, armv8_sources_of(tc, pair.low))
		for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
			start_pair(&pair, source, presets[i]);
			for (uint64_t high = presets[i]; high < presets[i] + 3; high++) {
				case_detail(tc, "counting %s, with the odd counter at %#lx",
					    armv8_source_names[source], high);
				expect_burst(&pair, true, 1,
					     BIT(pair.low) |
						     (high == UINT32_MAX ? BIT(pair.high) : 0));
				expect_burst(&pair, true, 0, 0);
				write_value_of(tc, pair.low, armv8_near_carry(32, 0));
			}
		}
}

CHAIN_TEST(one_half,
	   .rule = "If either counter of a CHAIN pair is disabled, the odd counter does not change",
	   .ground = GROUND_MANUAL, .covers = "kind:E7 peer:H5 peer:H6 peer:H7",
	   .after = "chain.carry")
{
	struct pair pair = pair_of(tc);

	for_each_bit(source, armv8_sources_of(tc, pair.low))
		for (unsigned int off = pair.low; off <= pair.high; off++) {
			bool low_runs = off != pair.low;

			case_detail(tc,
				    "counting %s, after counter %u was disabled through "
				    "PMCNTENCLR_EL0",
				    armv8_source_names[source], off);
			start_pair(&pair, source, HIGH_START);
			pmu_write(tc->pmu, PMCNTENCLR_EL0, BIT(off));
			expect_bits(tc, "the value of the even counter",
				    read_value_of(tc, pair.low), armv8_near_carry(32, 0));
			expect_burst(&pair, low_runs, 0, low_runs ? BIT(pair.low) : 0);
		}
}

/* Chains or unchains the pair, through the odd counter's enable bit or its event number. */
static void set_chained(const struct pair *pair, bool by_event, bool chained)
{
	enum armv8_event silent = pair->source == BY_INCREMENT ? ARMV8_EXC_TAKEN : ARMV8_SW_INCR;

	if (by_event)
		set_high_event(pair, chained ? ARMV8_CHAIN : silent);
	else
		pmu_write(pair->tc->pmu, chained ? PMCNTENSET_EL0 : PMCNTENCLR_EL0,
			  BIT(pair->high));
}

static void change_in_mid_count(struct pair *pair, enum armv8_source source, bool by_event,
				bool chained)
{
	struct test_case *tc = pair->tc;

	case_detail(tc, "counting %s; the pair was %s by a write to the odd counter's %s",
		    armv8_source_names[source], chained ? "chained" : "unchained",
		    by_event ? "event number" : "enable bit");
	start_pair(pair, source, HIGH_START);
	set_chained(pair, by_event, !chained);
	write_value_of(tc, pair->low, 0);
	armv8_cause_events(tc, source);

	uint64_t counted = read_value_of(tc, pair->low);

	set_chained(pair, by_event, chained);
	expect_bits(tc, "the value of the even counter, which the change must not alter",
		    read_value_of(tc, pair->low), counted);

	/* Again, with no write to the even counter between the change and its overflow. */
	set_chained(pair, by_event, !chained);
	write_value_of(tc, pair->low, armv8_near_carry(32, 0));
	set_chained(pair, by_event, chained);
	expect_burst(pair, true, chained, BIT(pair->low));
}

CHAIN_TEST(mid_count,
	   .rule = "Chaining or unchaining a running pair keeps the even counter's value, "
		   "and applies to its next overflow",
	   .ground = GROUND_MANUAL, .covers = "kind:E7 peer:H7 peer:H8 peer:H9 peer:H10",
	   .after = "chain.one_half")
{
	struct pair pair = pair_of(tc);

	for_each_bit(source, armv8_sources_of(tc, pair.low))
		for (unsigned int way = 0; way < 4; way++)
			change_in_mid_count(&pair, source, way / 2, way % 2);
}

CHAIN_TEST(long_counters, .rule = "With PMCR.LP set, CHAIN counts nothing", .ground = GROUND_MANUAL,
	   .covers = "kind:E7 kind:E6 peer:H11", .after = "chain.carry")
{
	struct pair pair = pair_of(tc);

	if (!(armv8_width_modes(tc) & PMCR_LP))
		case_skip(tc, "PMCR.LP needs PMUv3p5");
	armv8_write_bits(tc, PMCR_EL0, PMCR_LP, PMCR_LP);
	for_each_bit(source, armv8_sources_of(tc, pair.low)) {
		case_detail(tc, "%s, across 2^32", armv8_source_names[source]);
		start_pair(&pair, source, UINT64_MAX);
		expect_burst(&pair, true, 0, 0);
		case_detail(tc, "%s, across 2^64", armv8_source_names[source]);
		write_value_of(tc, pair.low, armv8_near_carry(64, 0));
		expect_burst(&pair, true, 0, BIT(pair.low));
	}
}

ARMV8_TEST(chain, own_pair, .topic = TOPIC_OVERFLOW, .feature = "chain", EACH_EVENT_COUNTER,
	   .rule = "An overflow increments no CHAIN counter outside its own pair",
	   .ground = GROUND_MANUAL, .covers = "kind:E7", .after = "chain.carry,swinc.named_only")
{
	const unsigned int n = tc->counter;
	const uint64_t others = armv8_event_counters(tc) & ~BIT(n) & ~BIT(n | 1);

	need_increments(tc);
	need_whole_pmu(tc);
	if (!others)
		case_skip(tc, "there is no event counter outside the pair");
	armv8_write_bits(tc, PMCR_EL0, PMCR_LP, 0);
	for_each_bit(other, others)
		pmu_write(tc->pmu, PMEVTYPER_EL0(other), CHAIN_TYPE);
	pmu_write(tc->pmu, PMCNTENSET_EL0, others);
	armv8_start_source(tc, n, BY_INCREMENT, armv8_near_carry(32, 0));
	armv8_cause_events(tc, BY_INCREMENT);
	read_value_of(tc, n);
	armv8_synchronize(tc);
	for_each_bit(other, others) {
		case_detail(tc, "counter %u is set to CHAIN, and belongs to another pair", other);
		expect_equal(tc, "the value of the CHAIN counter", read_value_of(tc, other), 0);
	}
}

CHAIN_TEST(interrupt,
	   .rule = "Each counter of a CHAIN pair interrupts when it wraps, if its "
		   "PMINTENSET_EL1 bit is set",
	   .ground = GROUND_MANUAL, .covers = "kind:E7 peer:I4 peer:H11", .needs = CAN_INTERRUPT,
	   .after = "chain.carry,chain.long_counters,swinc.interrupt")
{
	struct pair pair = pair_of(tc);
	uint64_t served = 0;

	need_increments(tc);
	pmu_write(tc->pmu, PMINTENSET_EL1, BIT(pair.low) | BIT(pair.high));
	for (unsigned int wraps = 1; wraps <= 2; wraps++) {
		case_detail(tc, "when %s",
			    wraps == 1 ? "the even counter wraps"
				       : "both counters of the pair wrap");
		start_pair(&pair, BY_INCREMENT, wraps == 1 ? 0 : UINT32_MAX);
		armv8_cause_events(tc, BY_INCREMENT);
		expect_served(tc, served += wraps);
	}
	case_detail(tc, "when both wrap, and only the odd counter may interrupt");
	pmu_write(tc->pmu, PMINTENCLR_EL1, BIT(pair.low));
	start_pair(&pair, BY_INCREMENT, UINT32_MAX);
	armv8_cause_events(tc, BY_INCREMENT);
	/* The handler serves every flag that it finds, so the even counter's too. */
	expect_served(tc, served += 2);
	if (!(armv8_width_modes(tc) & PMCR_LP))
		return;
	case_detail(tc, "when the even counter wraps with PMCR.LP set");
	armv8_write_bits(tc, PMCR_EL0, PMCR_LP, PMCR_LP);
	pmu_write(tc->pmu, PMINTENSET_EL1, BIT(pair.low));
	start_pair(&pair, BY_INCREMENT, UINT64_MAX);
	write_value_of(tc, pair.low, armv8_near_carry(64, 0));
	armv8_cause_events(tc, BY_INCREMENT);
	expect_served(tc, served + 1);
}
