/* What IBS records hold: addresses of code that ran, and every register that is advertised. */
#include "tests/support/x86_64/ibs.h"

#include "lib/memory.h"

#define SAMPLES 192
/* An SMI may take a sample, and a fetch may follow a stale prediction to anywhere. */
#define STRAYS_ALLOWED 2

#define HOP_JUMP       4
#define CLOSING_DEC    (HOPS * HOP_SIZE)
#define CLOSING_BRANCH (CLOSING_DEC + 3)
#define CLOSING_RETURN (CLOSING_BRANCH + 6)
#define CACHE_LINE     64

/* The kernel's code lies between them. */
extern const char image_start[], image_data[];

static bool is_near_code(uint64_t address)
{
	return address >= (uintptr_t)image_start && address < (uintptr_t)image_data + PAGE_SIZE;
}

static bool starts_instruction(uint64_t offset)
{
	if (offset < CLOSING_DEC)
		return offset % HOP_SIZE == 0 || offset % HOP_SIZE == HOP_JUMP;
	return offset == CLOSING_DEC || offset == CLOSING_BRANCH || offset == CLOSING_RETURN;
}

/* Reads the address of the unit's sample. False if it is marked invalid, or is erratum 1197's 0. */
static bool read_address(struct test_case *tc, const struct ibs_unit *unit, uint64_t *address)
{
	*address = pmu_read(tc->pmu, unit->record_regs[IBS_SLOT_ADDRESS]);
	if (unit->id == IBS_OP)
		return !pmu_feature(tc->pmu, "rip-invalid") ||
		       !(pmu_read(tc->pmu, IBS_OP_DATA) & IBS_OP_RIP_INVALID);
	if (*address || !has_erratum(tc->pmu, ERRATUM_IBS_1197))
		return true;
	note_sum(tc, "fetch samples with address 0, by erratum 1197", 1);
	return false;
}

/* Polls for one sample. The period and start count vary, so that samples cover the whole loop. */
static bool sample_job(struct test_case *tc, struct ibs_unit *unit, const struct workload *work,
		       enum level level, uint64_t *address)
{
	uint64_t period = PLAIN_PERIOD / 2 + IBS_PERIOD_STEP * random_below(&tc->random, 16);
	uint64_t per_loop = unit->id == IBS_FETCH ? work->branches : work->instructions;

	ibs_raw_enable(unit, period, random_below(&tc->random, IBS_PERIOD_STEP));
	ibs_await_valid(tc, unit, JOB(*work, 3 * period / 2 / per_loop, level));
	return read_address(tc, unit, address);
}

static void check_near_code(struct test_case *tc, uint64_t address, unsigned int *strays)
{
	expect_that(tc, "the address of an IBS sample is not 0", address != 0);
	if (!is_near_code(address) && ++*strays > STRAYS_ALLOWED)
		expect_between(tc,
			       "the address of an IBS sample (two others were already "
			       "outside pmutest's code)",
			       address, (uintptr_t)image_start, (uintptr_t)image_data);
}

TEST(sample, addresses, ON_EACH_UNIT, .after = "sample.valid_holds,sample.invalid_rip",
     .ground = GROUND_MANUAL,
     .rule = "IbsOpRip is the start of an instruction that ran, and IbsFetchLinAd lies "
	     "in or near code that ran",
     .topic = TOPIC_EVENTS, .covers = "kind:K5 kind:K6")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	unsigned int strays = 0, usable = 0, inside = 0;

	pmu_route(tc->pmu, DELIVER_NONE);
	for (unsigned int n = 0; n < 2 * SAMPLES; n++) {
		const struct workload *work = n % 2 ? &other_hop_loop : &hop_loop;
		const struct workload *idle = n % 2 ? &hop_loop : &other_hop_loop;
		uint64_t address;

		/* Covers both modes and both rings, with two samples in a row for each. */
		ibs_select_mode(tc, unit, n / 2 % 2);
		if (!sample_job(tc, unit, work, n / 4 % 4 ? LEVEL_KERNEL : LEVEL_USER, &address))
			continue;
		check_near_code(tc, address, &strays);
		/* A few hundred cycles can pass before the loop begins. */
		usable += !ibs_counts_cycles(unit);
		inside += !ibs_counts_cycles(unit) && workload_holds(work, address);
		if (unit->id == IBS_FETCH)
			continue;
		expect_that(tc, "IbsOpRip is not in a loop that did not run",
			    !workload_holds(idle, address));
		case_detail(tc, "%s: offset %d in %s", ibs_mode_name(unit),
			    (int)(address - (uintptr_t)work->plain), work->name);
		if (workload_holds(work, address))
			expect_that(tc, "IbsOpRip is the start of an instruction",
				    starts_instruction(address - (uintptr_t)work->plain));
	}
	expect_at_least(tc, "IBS samples with an address in the loop that was running", inside,
			usable * 5 / 8);
}

TEST(sample, addresses_after_idle, ON_EACH_UNIT, .after = "sample.addresses", .topic = TOPIC_EVENTS,
     .ground = GROUND_MANUAL,
     .rule = "The first IBS sample after the CPU has halted has the address of code that ran",
     .covers = "kind:K5 kind:J7")
{
	const unsigned int halts = 8, period = 4096;
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	unsigned int strays = 0;

	pmu_route(tc->pmu, DELIVER_NONE);
	for (unsigned int n = 0; n < halts; n++) {
		uint64_t address;

		ibs_raw_enable(unit, period, 0);
		case_sleep(tc, n ? 100 * MICROSECOND : 2 * MILLISECOND, NULL, NULL);
		ibs_hop_until_valid(tc, unit, period);
		if (read_address(tc, unit, &address))
			check_near_code(tc, address, &strays);
	}
}

static struct ibs_unit *masked_op_unit(struct test_case *tc)
{
	if (!(tc->counters & BIT(IBS_OP)))
		case_skip(tc, "the op unit failed an earlier test");
	tc->counter = IBS_OP;
	pmu_route(tc->pmu, DELIVER_NONE);
	return ibs_unit_under_test(tc);
}

TEST(sample, branches, ON_IBS, .feature = "op", .after = "sample.addresses", .topic = TOPIC_EVENTS,
     .ground = GROUND_MANUAL,
     .rule = "An IBS op sample says whether the op was a branch, and gives the target "
	     "of a taken branch",
     .covers = "kind:K5")
{
	struct ibs_unit *unit = masked_op_unit(tc);
	const uint64_t start = (uintptr_t)hop_loop.plain;
	unsigned int branches = 0;

	for (unsigned int n = 0; n < SAMPLES; n++) {
		uint64_t address, offset, data, target;
		bool is_branch;

		if (!sample_job(tc, unit, &hop_loop, LEVEL_KERNEL, &address))
			continue;
		/* The DEC may be fused with its branch. */
		offset = address - start;
		if (offset >= CLOSING_DEC && offset != CLOSING_BRANCH)
			continue;
		is_branch = offset % HOP_SIZE != 0;
		data = pmu_read(tc->pmu, IBS_OP_DATA);
		case_detail(tc, "the op at offset %u of a loop of ADD and JMP",
			    (unsigned int)offset);
		expect_equal(tc, "the retired-branch flag (bit 37) of IbsOpData",
			     (data & IBS_OP_BRANCH) != 0, is_branch);
		if (offset != CLOSING_BRANCH)
			expect_equal(tc, "the taken flag (bit 35) of IbsOpData",
				     (data & IBS_OP_BRANCH_TAKEN) != 0, is_branch);
		branches += is_branch;
		if (!is_branch || !(data & IBS_OP_BRANCH_TAKEN) ||
		    !pmu_feature(tc->pmu, "branch-target"))
			continue;
		/* A target of 0 means that none was recorded. */
		target = pmu_read(tc->pmu, IBS_BR_TARGET);
		if (target)
			expect_bits(tc, "the IBS branch target register", target,
				    offset == CLOSING_BRANCH ? start : ALIGN_UP(address, HOP_SIZE));
	}
	if (!branches)
		case_skip(tc, "no sample fell on a branch");
}

TEST(sample, data_addresses, ON_IBS, .feature = "op", .after = "sample.addresses",
     .ground = GROUND_MANUAL,
     .rule = "An IBS data address that is marked valid is one that the op loaded from "
	     "or stored to",
     .topic = TOPIC_EVENTS, .covers = "kind:K5 kind:K6")
{
	const uint64_t lines = memory_loop.loads + memory_loop.stores;
	struct ibs_unit *unit = masked_op_unit(tc);
	unsigned int accesses = 0;

	for (unsigned int n = 0; n < SAMPLES / 2; n++) {
		uint64_t address, data, offset;

		if (!sample_job(tc, unit, &memory_loop, LEVEL_KERNEL, &address) ||
		    !workload_holds(&memory_loop, address))
			continue;
		note_histogram(tc, "op samples by byte of a short loop",
			       address - (uintptr_t)memory_loop.plain);
		data = pmu_read(tc->pmu, IBS_OP_DATA3);
		/* The return at its end loads from the stack. */
		if (!(data & IBS_OP_LINADDR_VALID) || !(data & (IBS_OP_LOAD | IBS_OP_STORE)) ||
		    (pmu_read(tc->pmu, IBS_OP_DATA) & IBS_OP_BRANCH))
			continue;
		/* The loop loads from the first lines of a page, and stores to the next. */
		offset = pmu_read(tc->pmu, IBS_DC_LINADDR) % PAGE_SIZE;
		expect_equal(tc, "the offset of IbsDcLinAd in its cache line", offset % CACHE_LINE,
			     0);
		expect_at_most(tc, "the number of IbsDcLinAd's cache line in its page",
			       offset / CACHE_LINE, lines - 1);
		expect_equal(tc, "the load flag (bit 0) of IbsOpData3", (data & IBS_OP_LOAD) != 0,
			     offset / CACHE_LINE < memory_loop.loads);
		accesses++;
	}
	if (!accesses)
		case_skip(tc, "no sample had a valid data address");
}

struct rip_stats {
	unsigned int invalid, mismarked, wrong_pc, strays;
};

static void compare_rip(struct ibs_sampler *sampler, const struct sample *sample)
{
	struct rip_stats *stats = sampler->context;
	struct pmu *pmu = sampler->unit->pmu;
	bool invalid = pmu_read(pmu, IBS_OP_DATA) & IBS_OP_RIP_INVALID;

	stats->invalid += invalid;
	stats->mismarked += sample->exact == invalid;
	stats->wrong_pc += sample->pc != (invalid ? sample->frame->pc : pmu_read(pmu, IBS_OP_RIP));
	stats->strays += !is_near_code(sample->pc);
}

TEST(sample, invalid_rip, ON_IBS, .feature = "rip-invalid",
     .after = "sample.every_sample_interrupts,sample.full_records", .ground = GROUND_MANUAL,
     .rule = "IbsOpRip is an address of code, or is marked invalid and the driver "
	     "reports the interrupted address instead",
     .topic = TOPIC_EVENTS, .covers = "kind:K5")
{
	struct rip_stats stats = { 0 };
	struct ibs_sampler sampler = { .unit = masked_op_unit(tc),
				       .period = 320,
				       .limit = 2 * SAMPLES,
				       .on_sample = compare_rip,
				       .context = &stats };

	pmu_route(tc->pmu, DELIVER_NMI);
	for (unsigned int full = 0; full < 2; full++) {
		case_detail(tc, full ? "the driver reads all registers of a sample"
				     : "the driver reads only the address of a sample");
		sampler.unit->full_records = full;
		ibs_sampler_run(tc, &sampler);
		expect_equal(tc, "samples whose exact flag disagrees with IbsRipInvalid",
			     stats.mismarked, 0);
		expect_equal(tc,
			     "samples that report neither a valid IbsOpRip nor, in its place, the "
			     "interrupted address",
			     stats.wrong_pc, 0);
		expect_at_most(tc, "sample addresses outside pmutest's code", stats.strays,
			       STRAYS_ALLOWED);
	}
	note_sum(tc, "samples with an invalid address", stats.invalid);
}

struct record_copy {
	struct ibs_record delivered;
	uint64_t read[IBS_RECORD_LIMIT];
};

static void copy_record(struct ibs_sampler *sampler, const struct sample *sample)
{
	struct record_copy *copy = sampler->context;
	const struct ibs_unit *unit = sampler->unit;

	copy->delivered = *(const struct ibs_record *)sample->record;
	for (unsigned int slot = 0; slot < unit->record_size; slot++)
		copy->read[slot] = pmu_read(unit->pmu, unit->record_regs[slot]);
}

TEST(sample, full_records, ON_EACH_UNIT, .after = "sample.data_holds", .topic = TOPIC_REGISTERS,
     .ground = GROUND_MANUAL,
     .rule = "A full IBS record holds every register that CPUID leaf 0x8000001B reports "
	     "for its unit",
     .covers = "kind:A5 kind:K4")
{
	const uint64_t fetch_registers = 3, op_registers = 7;
	struct pmu *pmu = tc->pmu;
	struct record_copy copy;
	struct ibs_sampler sampler = { .unit = ibs_unit_under_test(tc),
				       .period = PLAIN_PERIOD,
				       .limit = 1,
				       .on_sample = copy_record,
				       .context = &copy };

	sampler.unit->full_records = true;
	ibs_sampler_run(tc, &sampler);
	expect_equal(tc, "registers in a full record", copy.delivered.count,
		     tc->counter == IBS_FETCH ? fetch_registers + pmu_feature(pmu, "fetch-extended")
					      : op_registers + pmu_feature(pmu, "branch-target") +
							pmu_feature(pmu, "op-data4"));
	for (unsigned int slot = IBS_SLOT_ADDRESS; slot < copy.delivered.count; slot++) {
		case_detail(tc, "MSR 0x%x", (uint32_t)sampler.unit->record_regs[slot]);
		expect_bits(tc,
			    "the value in the driver's record, against a second read of the MSR",
			    copy.delivered.value[slot], copy.read[slot]);
	}
}
