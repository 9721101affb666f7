/* CHAIN: an odd counter counts the overflows of the even one below it. */
#include "tests/armv8/causes.h"
#include "tests/armv8/line_steps.h"

#define ODD_COUNTERS UINT64_C(0x2aaaaaaa)
#define CHAIN_TEST(id, ...)                                                                      \
	ARMV8_TEST(chain, id, .topic = TOPIC_OVERFLOW, .feature = "chain", .each_counter = true, \
		   .except_counters = ~ODD_COUNTERS, __VA_ARGS__)

#define HIGH_START 0x1234

struct pair {
	struct run *run;
	unsigned int low, high;
	enum source source;
};

/* The counter under test is the odd one. */
static struct pair pair_of(struct run *run)
{
	unsigned int n = run->counter;

	need_whole_pmu(run);
	if (!(run->counters & BIT(n - 1)))
		skip(run, "the even counter of the pair cannot be used");
	put_bits(run, PMCR_EL0, PMCR_LP, 0);
	return (struct pair){ .run = run, .low = n - 1, .high = n };
}

static void set_high_event(const struct pair *pair, enum armv8_event event)
{
	put(pair->run, PMEVTYPER_EL0(pair->high),
	    (type_of(pair->run, pair->high, pair->source) & ~PMEVTYPER_EVENT) | event);
}

/* Both run. */
static void start_pair(struct pair *pair, enum source source, uint64_t high_count)
{
	pair->source = source;
	set_high_event(pair, ARMV8_CHAIN);
	put_count(pair->run, pair->high, high_count);
	start_source(pair->run, pair->low, source, near_carry(32, 0));
	put(pair->run, PMCNTENSET_EL0, BIT(pair->high));
}

/* One burst on a low counter that is about to carry out of bit 31. */
static void expect_burst(const struct pair *pair, bool low_runs, uint64_t carried, uint64_t flags)
{
	struct run *run = pair->run;
	uint64_t low = get_count(run, pair->low), high = get_count(run, pair->high);

	put(run, PMOVSCLR_EL0, run->counters);
	cause(run, pair->source);
	expect_gain(run, pair->low, pair->source, low, low_runs);
	expect_bits(run, "the odd counter", get_count(run, pair->high),
		    (high + carried) & width_mask(run, pair->high));
	expect_bits(run, "the overflow flags", get_flags(run), flags);
}

CHAIN_TEST(carry,
	   .rule = "An odd counter on CHAIN gains one for each overflow of the even one below it, "
		   "and each sets its own flag when it wraps",
	   .covers = "kind:E7 peer:H1 peer:H2 peer:H3 peer:H4", .after = "width.overflow_bit")
{
	static const uint64_t presets[] = { 0, HIGH_START, INT32_MAX, UINT32_MAX - 1 };
	struct pair pair = pair_of(run);

	for_each_bit(source, sources_of(run, pair.low))
		for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
			start_pair(&pair, source, presets[i]);
			for (uint64_t high = presets[i]; high < presets[i] + 3; high++) {
				detail(run, "%s, with the odd counter at %#lx",
				       source_names[source], high);
				expect_burst(&pair, true, 1,
					     BIT(pair.low) |
						     (high == UINT32_MAX ? BIT(pair.high) : 0));
				expect_burst(&pair, true, 0, 0);
				put_count(run, pair.low, near_carry(32, 0));
			}
		}
}

CHAIN_TEST(one_half, .rule = "With either half of a pair disabled, nothing is carried",
	   .covers = "kind:E7 peer:H5 peer:H6 peer:H7", .after = "chain.carry")
{
	struct pair pair = pair_of(run);

	for_each_bit(source, sources_of(run, pair.low))
		for (unsigned int off = pair.low; off <= pair.high; off++) {
			bool low_runs = off != pair.low;

			detail(run, "%s, after counter %u was disabled", source_names[source], off);
			start_pair(&pair, source, HIGH_START);
			put(run, PMCNTENCLR_EL0, BIT(off));
			expect_bits(run, "the even counter", get_count(run, pair.low),
				    near_carry(32, 0));
			expect_burst(&pair, low_runs, 0, low_runs ? BIT(pair.low) : 0);
		}
}

/* Joins or parts the pair, by the odd counter's enable or by its event. */
static void set_chained(const struct pair *pair, bool by_event, bool chained)
{
	enum armv8_event silent = pair->source == BY_INCREMENT ? ARMV8_EXC_TAKEN : ARMV8_SW_INCR;

	if (by_event)
		set_high_event(pair, chained ? ARMV8_CHAIN : silent);
	else
		put(pair->run, chained ? PMCNTENSET_EL0 : PMCNTENCLR_EL0, BIT(pair->high));
}

static void change_in_mid_count(struct pair *pair, enum source source, bool by_event, bool chained)
{
	struct run *run = pair->run;

	detail(run, "%s; the pair is %s by the odd counter's %s", source_names[source],
	       chained ? "joined" : "parted", by_event ? "event" : "enable");
	start_pair(pair, source, HIGH_START);
	set_chained(pair, by_event, !chained);
	put_count(run, pair->low, 0);
	cause(run, source);

	uint64_t counted = get_count(run, pair->low);

	set_chained(pair, by_event, chained);
	expect_bits(run, "the even counter after the change", get_count(run, pair->low), counted);

	/* Again, with no write to the even counter between the change and its overflow. */
	set_chained(pair, by_event, !chained);
	put_count(run, pair->low, near_carry(32, 0));
	set_chained(pair, by_event, chained);
	expect_burst(pair, true, chained, BIT(pair->low));
}

CHAIN_TEST(mid_count,
	   .rule = "Joining or parting a pair keeps the even count, and decides the next carry",
	   .covers = "kind:E7 peer:H7 peer:H8 peer:H9 peer:H10", .after = "chain.one_half")
{
	struct pair pair = pair_of(run);

	for_each_bit(source, sources_of(run, pair.low))
		for (unsigned int way = 0; way < 4; way++)
			change_in_mid_count(&pair, source, way / 2, way % 2);
}

CHAIN_TEST(long_counters, .rule = "With PMCR.LP set, CHAIN counts nothing",
	   .covers = "kind:E7 kind:E6 peer:H11", .after = "chain.carry")
{
	struct pair pair = pair_of(run);

	if (!(width_modes(run) & PMCR_LP))
		skip(run, "PMCR.LP needs PMUv3p5");
	put_bits(run, PMCR_EL0, PMCR_LP, PMCR_LP);
	for_each_bit(source, sources_of(run, pair.low)) {
		detail(run, "%s, across 2^32", source_names[source]);
		start_pair(&pair, source, UINT64_MAX);
		expect_burst(&pair, true, 0, 0);
		detail(run, "%s, across 2^64", source_names[source]);
		put_count(run, pair.low, near_carry(64, 0));
		expect_burst(&pair, true, 0, BIT(pair.low));
	}
}

ARMV8_TEST(chain, own_pair, .topic = TOPIC_OVERFLOW, .feature = "chain", EACH_EVENT_COUNTER,
	   .rule = "An overflow is carried to no counter outside its pair", .covers = "kind:E7",
	   .after = "chain.carry")
{
	const unsigned int n = run->counter;
	const uint64_t others = event_counters(run) & ~BIT(n) & ~BIT(n | 1);

	need_increments(run);
	need_whole_pmu(run);
	if (!others)
		skip(run, "there is no event counter outside the pair");
	put_bits(run, PMCR_EL0, PMCR_LP, 0);
	for_each_bit(other, others)
		put(run, PMEVTYPER_EL0(other), armv8_filter(run->pmu, IN_KERNEL) | ARMV8_CHAIN);
	put(run, PMCNTENSET_EL0, others);
	start_source(run, n, BY_INCREMENT, near_carry(32, 0));
	cause(run, BY_INCREMENT);
	for_each_bit(other, others) {
		detail(run, "counter %u is on CHAIN", other);
		expect_equal(run, "its count", get_count(run, other), 0);
	}
}

CHAIN_TEST(interrupt, .rule = "Each half of a pair interrupts when it wraps, if that is enabled",
	   .covers = "kind:E7 peer:I4 peer:H11", .needs = CAN_INTERRUPT,
	   .after = "chain.carry,chain.long_counters,swinc.interrupt")
{
	struct pair pair = pair_of(run);
	uint64_t served = 0;

	need_increments(run);
	put(run, PMINTENSET_EL1, BIT(pair.low) | BIT(pair.high));
	for (unsigned int wraps = 1; wraps <= 2; wraps++) {
		detail(run, "when %s", wraps == 1 ? "the even counter wraps" : "both wrap");
		start_pair(&pair, BY_INCREMENT, wraps == 1 ? 0 : UINT32_MAX);
		cause(run, BY_INCREMENT);
		expect_served(run, served += wraps);
	}
	detail(run, "when both wrap, and only the odd counter may interrupt");
	put(run, PMINTENCLR_EL1, BIT(pair.low));
	start_pair(&pair, BY_INCREMENT, UINT32_MAX);
	cause(run, BY_INCREMENT);
	/* The handler serves every flag that it finds. */
	expect_served(run, served += 2);
	if (!(width_modes(run) & PMCR_LP))
		return;
	detail(run, "when the even counter wraps with PMCR.LP set");
	put_bits(run, PMCR_EL0, PMCR_LP, PMCR_LP);
	put(run, PMINTENSET_EL1, BIT(pair.low));
	start_pair(&pair, BY_INCREMENT, UINT64_MAX);
	put_count(run, pair.low, near_carry(64, 0));
	cause(run, BY_INCREMENT);
	expect_served(run, served + 1);
}
