/* Every field of an IBS sample is written afresh: each is provoked, and then taken away. */
#include "arch/x86_64/workload_asm.h"
#include "tests/support/x86_64/ibs.h"

#define PERIOD		  256
#define PROVOKING_SAMPLES 16
#define QUIET_SAMPLES	  48
/* Fewer quiet samples than this may all have missed a cache by chance. */
#define LEAST_SAMPLES 6

/* AMD APM vol. 2, "IBS Fetch Control Register" and "IBS Op Data 1 Register" to "Data 3". */
#define FETCH_LATENCY		BITS(47, 32)
#define FETCH_COMPLETED		BIT(50)
#define FETCH_CACHE_MISS	BIT(51)
#define FETCH_PHYSICAL_VALID	BIT(52)
#define FETCH_MISSES		(FETCH_CACHE_MISS | BITS(56, 55) | BIT(58) | BIT(61))
#define FETCH_REFILL_LATENCY	BITS(15, 0)
#define OP_COMPLETION_TO_RETIRE BITS(15, 0)
#define OP_TAG_TO_RETIRE	BITS(31, 16)
#define OP_RETURN		BIT(34)
#define OP_MISPREDICTED		BIT(36)
#define OP_FUSED		BIT(39)
#define OP_MICROCODE		BIT(40)
#define OP_UNUSUAL		(OP_RETURN | OP_MISPREDICTED | OP_FUSED | OP_MICROCODE)
#define DATA_MISSES		(BITS(3, 2) | BIT(7) | BIT(16) | BIT(20))
/* Misaligned, write-combining, uncached, locked, or a prefetch. */
#define DATA_UNUSUAL	    (BIT(8) | BITS(15, 13) | BIT(21))
#define DATA_PHYSICAL_VALID BIT(18)
#define DATA_L2_TLB_HITS    (BIT(6) | BIT(19))
/* Bank conflicts and forwarding, on the first CPUs with IBS, and the requests that a miss saw. */
#define DATA_CONTENTION	 (BITS(12, 9) | BITS(31, 26))
#define DATA_LATENCIES	 BITS(63, 32)
#define DATA_ERRATUM_718 (BIT(3) | BIT(6) | BIT(19))

/* Bits of an address that translation keeps, and that name a cache line. */
#define LINE_IN_PAGE BITS(11, 6)

/* Misses both TLBs and both caches, with its data and with its own code. */
WORKLOAD_UNLISTED(tlb_miss_loop,
		  "1: invlpg (%rbp); clflush 2048(%rbp); mfence; mov 2048(%rbp), %rax\n"
		  "   invlpg (%rbp); mov %rax, 2108(%rbp); mov 2172(%rbp), %rax\n"
		  "   prefetcht0 2304(%rbp); clflush 1b(%rip); invlpg 1b(%rip)",
		  .instructions = 12, .branches = 1, .loads = 2, .stores = 1,
		  .traits = WORK_MISSES_CACHE | WORK_KERNEL_ONLY);

extern const struct workload call_loop, locked_loop, string_loop, far_loop, mmio_loop;

static const struct workload *const provoking[] = {
	&tlb_miss_loop, &cache_miss_loop, &mispredict_loop, &call_loop,
	&locked_loop,	&string_loop,	  &far_loop,	    &mmio_loop,
};

/* Polls for one sample, and returns its address if that is valid and lies in the workload. */
static uint64_t sample_in(struct test_case *tc, struct ibs_unit *unit, const struct workload *work)
{
	uint64_t period = PERIOD + IBS_PERIOD_STEP * random_below(&tc->random, 8), address;
	uint64_t per_loop = unit->id == IBS_FETCH ? work->branches : work->instructions;

	ibs_raw_enable(unit, period, random_below(&tc->random, IBS_PERIOD_STEP));
	ibs_await_valid(tc, unit, JOB(*work, 3 * period / 2 / per_loop, LEVEL_KERNEL));
	address = pmu_read(tc->pmu, unit->record_regs[IBS_SLOT_ADDRESS]);
	if (unit->id == IBS_OP && pmu_feature(tc->pmu, "rip-invalid") &&
	    (pmu_read(tc->pmu, IBS_OP_DATA) & IBS_OP_RIP_INVALID))
		return 0;
	return workload_holds(work, address) ? address : 0;
}

/* The bits that were set in every sample of one kind, in two registers. */
struct always {
	unsigned int samples;
	uint64_t first, second;
};

static void add_sample(struct always *always, uint64_t first, uint64_t second)
{
	always->first = always->samples ? always->first & first : first;
	always->second = always->samples ? always->second & second : second;
	always->samples++;
}

/* A time that is written afresh varies. One that is kept, or ORed in, never falls. */
struct time_field {
	uint64_t mask, last;
	bool rose, fell;
};

static void add_time(struct time_field *time, uint64_t word)
{
	time->fell |= (word & time->mask) < time->last;
	time->rose |= time->last && (word & time->mask) > time->last;
	time->last = word & time->mask;
}

static void expect_fell(struct test_case *tc, const struct time_field *time)
{
	expect_that(tc, "a latency that is not 0 is lower in some sample than in the one before",
		    time->fell || !time->last);
}

static void expect_same_line(struct test_case *tc, reg_t physical, uint64_t linear)
{
	expect_bits(tc, "bits 11:6 of a sample's physical address, against its linear address",
		    pmu_read(tc->pmu, physical) & LINE_IN_PAGE, linear & LINE_IN_PAGE);
}

static void check_fetches(struct test_case *tc, struct ibs_unit *unit)
{
	bool extended = pmu_feature(tc->pmu, "fetch-extended");
	/* Zen 3's erratum 1238 makes the cache miss flag unreliable. */
	uint64_t misses =
		FETCH_MISSES & ~(has_erratum(tc->pmu, ERRATUM_IBS_1197) ? FETCH_CACHE_MISS : 0);
	struct always hits = { 0 };
	struct time_field latency = { .mask = FETCH_LATENCY };

	for (unsigned int n = 0; n < PROVOKING_SAMPLES / 2; n++) {
		sample_in(tc, unit, &tlb_miss_loop);
		add_time(&latency, ibs_read_control(unit));
	}
	for (unsigned int n = 0; n < QUIET_SAMPLES / 2; n++) {
		uint64_t address = sample_in(tc, unit, &hop_loop), control = ibs_read_control(unit);

		add_time(&latency, control);
		if (!address || !(control & FETCH_COMPLETED))
			continue;
		if (control & FETCH_PHYSICAL_VALID)
			expect_same_line(tc, IBS_FETCH_PHYSADDR, address);
		add_sample(&hits, control, extended ? pmu_read(tc->pmu, IBS_FETCH_CTL_EXTD) : 0);
	}
	expect_at_least(tc, "completed fetches in the running loop, among 24 samples", hits.samples,
			1);
	if (hits.samples < LEAST_SAMPLES)
		case_skip(tc, "too few samples were of a completed fetch");
	expect_bits(tc, "miss flags of IbsFetchCtl that are set in every sample of a warm loop",
		    hits.first & misses, 0);
	prefer_bits(tc,
		    "bits of the ITLB refill latency that are set in every sample of a warm loop",
		    hits.second & FETCH_REFILL_LATENCY, 0);
	/* If no fetch missed, all may have taken the same time. */
	case_detail(tc, "the fetch latency");
	if (latency.rose)
		expect_fell(tc, &latency);
}

static void expect_cleared(struct test_case *tc, const char *ops, const struct always *always,
			   uint64_t data, uint64_t data3)
{
	if (always->samples < LEAST_SAMPLES)
		return;
	if (has_erratum(tc->pmu, ERRATUM_IBS_718))
		data3 &= ~DATA_ERRATUM_718;
	case_detail(tc, "%u samples of %s, after loops that set these fields", always->samples,
		    ops);
	expect_bits(tc, "bits of IbsOpData that do not apply, yet are set in every sample",
		    always->first & data, 0);
	expect_bits(tc, "bits of IbsOpData3 that do not apply, yet are set in every sample",
		    always->second & data3, 0);
}

static void check_ops(struct test_case *tc, struct ibs_unit *unit)
{
	const uint64_t any_branch = OP_UNUSUAL | IBS_OP_BRANCH | IBS_OP_BRANCH_TAKEN;
	const uint64_t any_access =
		IBS_OP_LOAD | IBS_OP_STORE | IBS_OP_LINADDR_VALID | DATA_PHYSICAL_VALID;
	struct always adds = { 0 }, jumps = { 0 }, loads = { 0 }, stores = { 0 };
	struct time_field to_retire = { .mask = OP_TAG_TO_RETIRE },
			  completion = { .mask = OP_COMPLETION_TO_RETIRE };

	for (unsigned int n = 0; n < PROVOKING_SAMPLES * ARRAY_SIZE(provoking); n++) {
		uint64_t data;

		sample_in(tc, unit, provoking[n / PROVOKING_SAMPLES]);
		data = pmu_read(tc->pmu, IBS_OP_DATA);
		add_time(&to_retire, data);
		add_time(&completion, data);
	}
	for (unsigned int n = 0; n < 2 * QUIET_SAMPLES; n++) {
		const struct workload *work = n % 2 ? &memory_loop : &hop_loop;
		uint64_t address = sample_in(tc, unit, work);
		uint64_t data = pmu_read(tc->pmu, IBS_OP_DATA),
			 data3 = pmu_read(tc->pmu, IBS_OP_DATA3);
		uint64_t offset = address - (uintptr_t)work->plain;

		if (!address)
			continue;
		if (work == &hop_loop)
			add_sample(offset % HOP_SIZE ? &jumps : &adds, data, data3);
		else if (data3 & (IBS_OP_LOAD | IBS_OP_STORE))
			add_sample(data3 & IBS_OP_LOAD ? &loads : &stores, data, data3);
		if (work == &memory_loop && (data3 & (IBS_OP_LOAD | IBS_OP_STORE)) &&
		    (data3 & IBS_OP_LINADDR_VALID) && (data3 & DATA_PHYSICAL_VALID))
			expect_same_line(tc, IBS_DC_PHYSADDR, pmu_read(tc->pmu, IBS_DC_LINADDR));
	}
	expect_at_least(tc, "ops with a valid address in the running loop, among 48 samples",
			adds.samples + jumps.samples, 1);
	expect_cleared(tc, "additions", &adds, any_branch, any_access);
	expect_cleared(tc, "direct jumps", &jumps, OP_UNUSUAL, any_access);
	expect_cleared(tc, "loads that hit", &loads, any_branch,
		       IBS_OP_STORE | DATA_MISSES | DATA_UNUSUAL | DATA_L2_TLB_HITS |
			       DATA_LATENCIES);
	expect_cleared(tc, "stores that hit", &stores, any_branch, DATA_MISSES | DATA_UNUSUAL);
	adds.second &= loads.second & jumps.second;
	expect_cleared(tc, "additions, and as many jumps and loads", &adds, 0, DATA_CONTENTION);
	case_detail(tc, "the tag-to-retire count of IbsOpData");
	expect_fell(tc, &to_retire);
	case_detail(tc, "the completion-to-retire count of IbsOpData");
	if (completion.rose)
		expect_fell(tc, &completion);
}

TEST(sample, fields, ON_EACH_UNIT, .ground = GROUND_MANUAL,
     .rule = "Each IBS sample rewrites every field, so none keeps a miss or a kind of op from an "
	     "earlier sample",
     .topic = TOPIC_EVENTS, .covers = "kind:K5 kind:K4",
     .after = "sample.addresses,sample.branches,sample.data_addresses")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	pmu_route(tc->pmu, DELIVER_NONE);
	(unit->id == IBS_FETCH ? check_fetches : check_ops)(tc, unit);
}

TEST(sample, l3_filter, ON_EACH_UNIT, .ground = GROUND_MANUAL, .feature = "l3-filter",
     .rule = "With L3MissOnly set, an IBS unit discards the samples that hit a cache",
     .topic = TOPIC_EVENTS, .covers = "kind:A5", .after = "sample.control_bits")
{
	const unsigned int runs = 8, periods = 3;
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	const uint64_t filter =
		unit->id == IBS_FETCH ? IBS_FETCH_L3_MISS_ONLY : IBS_OP_L3_MISS_ONLY;
	unsigned int samples = 0;

	ibs_hold_sample(tc, unit);
	unit->config |= filter;
	for (unsigned int run = 0; run < runs; run++) {
		ibs_raw_enable(unit, PLAIN_PERIOD, 0);
		ibs_work_for(tc, unit, periods * PLAIN_PERIOD);
		samples += ibs_is_valid(unit);
	}
	expect_at_most(tc, "runs of a warm loop, of 8, that gave a sample", samples, runs / 2);
	unit->config &= ~filter;
	ibs_hold_sample(tc, unit);
}
