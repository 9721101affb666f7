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

/* Of the sample that the unit holds. False if it is marked invalid, or an erratum has spoilt it. */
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

/* With the LVT entry masked. Period and start vary, so that samples fall all over the loop. */
static bool sample_job(struct test_case *tc, struct ibs_unit *unit, const struct workload *work,
		       enum level level, uint64_t *address)
{
	uint64_t period = PLAIN_PERIOD / 2 + IBS_PERIOD_STEP * random_below(&tc->random, 16);
	uint64_t per_loop = unit->id == IBS_FETCH ? work->branches : work->instructions;

	turn_on(unit, period, random_below(&tc->random, IBS_PERIOD_STEP));
	await_valid(tc, unit, JOB(*work, 3 * period / 2 / per_loop, level));
	return read_address(tc, unit, address);
}

static void check_near_code(struct test_case *tc, uint64_t address, unsigned int *strays)
{
	expect_that(tc, "a sample's address is not 0", address != 0);
	if (!is_near_code(address) && ++*strays > STRAYS_ALLOWED)
		expect_between(tc, "a sample's address, for the third time outside all code",
			       address, (uintptr_t)image_start, (uintptr_t)image_data);
}

TEST(sample, addresses, ON_EACH_UNIT, .after = "sample.valid_holds,sample.invalid_rip",
     .rule = "An op address starts an instruction that ran; a fetch address lies in or near such code",
     .topic = TOPIC_EVENTS, .covers = "kind:K5 kind:K6")
{
	struct ibs_unit *unit = unit_under_test(tc);
	unsigned int strays = 0, usable = 0, inside = 0;

	pmu_route(tc->pmu, DELIVER_NONE);
	for (unsigned int n = 0; n < 2 * SAMPLES; n++) {
		const struct workload *work = n % 2 ? &other_hop_loop : &hop_loop;
		const struct workload *idle = n % 2 ? &hop_loop : &other_hop_loop;
		uint64_t address;

		/* Both modes, at both levels, in runs of two samples. */
		select_mode(tc, unit, n / 2 % 2);
		if (!sample_job(tc, unit, work, n / 4 % 4 ? LEVEL_KERNEL : LEVEL_USER, &address))
			continue;
		check_near_code(tc, address, &strays);
		/* A few hundred cycles can pass before the loop begins. */
		usable += !counts_cycles(unit);
		inside += !counts_cycles(unit) && workload_holds(work, address);
		if (unit->id == IBS_FETCH)
			continue;
		expect_that(tc, "no op is in a loop that did not run",
			    !workload_holds(idle, address));
		detail(tc, "%s: offset %d in %s", mode_name(unit),
		       (int)(address - (uintptr_t)work->plain), work->name);
		if (workload_holds(work, address))
			expect_that(tc, "an op's address starts an instruction",
				    starts_instruction(address - (uintptr_t)work->plain));
	}
	expect_at_least(tc, "samples in the loop that was running", inside, usable * 5 / 8);
}

TEST(sample, addresses_after_idle, ON_EACH_UNIT, .after = "sample.addresses", .topic = TOPIC_EVENTS,
     .rule = "The first sample after the CPU has idled has the address of code that ran",
     .covers = "kind:K5 kind:J7")
{
	const unsigned int naps = 8, period = 4096;
	struct ibs_unit *unit = unit_under_test(tc);
	unsigned int strays = 0;

	pmu_route(tc->pmu, DELIVER_NONE);
	for (unsigned int n = 0; n < naps; n++) {
		uint64_t address;

		turn_on(unit, period, 0);
		case_sleep(tc, n ? 100 * MICROSECOND : 2 * MILLISECOND, NULL, NULL);
		hop_until_valid(tc, unit, period);
		if (read_address(tc, unit, &address))
			check_near_code(tc, address, &strays);
	}
}

static struct ibs_unit *masked_op_unit(struct test_case *tc)
{
	if (!(tc->counters & BIT(IBS_OP)))
		skip(tc, "the op unit failed an earlier test");
	tc->counter = IBS_OP;
	pmu_route(tc->pmu, DELIVER_NONE);
	return unit_under_test(tc);
}

TEST(sample, branches, ON_IBS, .feature = "op", .after = "sample.addresses", .topic = TOPIC_EVENTS,
     .rule = "An op record says whether the op was a branch, and where a taken one went",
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
		detail(tc, "offset %u in hop_loop", (unsigned int)offset);
		expect_equal(tc, "the branch flag", (data & IBS_OP_BRANCH) != 0, is_branch);
		branches += is_branch;
		if (!is_branch || !(data & IBS_OP_BRANCH_TAKEN) ||
		    !pmu_feature(tc->pmu, "branch-target"))
			continue;
		/* 0 stands for none. */
		target = pmu_read(tc->pmu, IBS_BR_TARGET);
		if (target)
			expect_bits(tc, "the branch target", target,
				    offset == CLOSING_BRANCH ? start : ALIGN_UP(address, HOP_SIZE));
	}
	if (!branches)
		skip(tc, "no sample fell on a branch");
}

TEST(sample, data_addresses, ON_IBS, .feature = "op", .after = "sample.addresses",
     .rule = "A data address that is marked valid is one that the op loaded or stored",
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
		histogram(tc, "op samples by byte of a short loop",
			  address - (uintptr_t)memory_loop.plain);
		data = pmu_read(tc->pmu, IBS_OP_DATA3);
		/* The return at its end loads from the stack. */
		if (!(data & IBS_OP_LINADDR_VALID) || !(data & (IBS_OP_LOAD | IBS_OP_STORE)) ||
		    (pmu_read(tc->pmu, IBS_OP_DATA) & IBS_OP_BRANCH))
			continue;
		/* The loop loads from the first lines of a page, and stores to the next. */
		offset = pmu_read(tc->pmu, IBS_DC_LINADDR) % PAGE_SIZE;
		expect_equal(tc, "a data address within its cache line", offset % CACHE_LINE, 0);
		expect_at_most(tc, "a data address's line in its page", offset / CACHE_LINE,
			       lines - 1);
		expect_equal(tc, "the load flag", (data & IBS_OP_LOAD) != 0,
			     offset / CACHE_LINE < memory_loop.loads);
		accesses++;
	}
	if (!accesses)
		skip(tc, "no sample had a valid data address");
}

struct rip_books {
	unsigned int invalid, mismarked, wrong_pc, strays;
};

static void compare_rip(struct sampler *sampler, const struct sample *sample)
{
	struct rip_books *books = sampler->context;
	struct pmu *pmu = sampler->unit->pmu;
	bool invalid = pmu_read(pmu, IBS_OP_DATA) & IBS_OP_RIP_INVALID;

	books->invalid += invalid;
	books->mismarked += sample->exact == invalid;
	books->wrong_pc += sample->pc != (invalid ? sample->frame->pc : pmu_read(pmu, IBS_OP_RIP));
	books->strays += !is_near_code(sample->pc);
}

TEST(sample, invalid_rip, ON_IBS, .feature = "rip-invalid",
     .after = "sample.every_sample_interrupts",
     .rule = "An op address is that of code, or is marked invalid and replaced, in short records too",
     .topic = TOPIC_EVENTS, .covers = "kind:K5")
{
	struct rip_books books = { 0 };
	struct sampler sampler = { .unit = masked_op_unit(tc),
				   .period = 320,
				   .limit = 2 * SAMPLES,
				   .on_sample = compare_rip,
				   .context = &books };

	pmu_route(tc->pmu, DELIVER_NMI);
	for (unsigned int full = 0; full < 2; full++) {
		detail(tc, full ? "full records" : "short records");
		sampler.unit->full_records = full;
		take_samples(tc, &sampler);
		expect_equal(tc, "samples whose mark differs from op data", books.mismarked, 0);
		expect_equal(tc, "samples with another address than is due", books.wrong_pc, 0);
		expect_at_most(tc, "addresses outside all code", books.strays, STRAYS_ALLOWED);
	}
	note_sum(tc, "samples with an invalid address", books.invalid);
}

struct record_copy {
	struct ibs_record delivered;
	uint64_t read[IBS_RECORD_LIMIT];
	enum trap trap[IBS_RECORD_LIMIT];
};

static void copy_record(struct sampler *sampler, const struct sample *sample)
{
	struct record_copy *copy = sampler->context;
	struct pmu_io *io = sampler->unit->pmu->io;

	copy->delivered = *(const struct ibs_record *)sample->record;
	for (unsigned int slot = 0; slot < sampler->unit->record_size; slot++)
		copy->trap[slot] =
			io->read(io, sampler->unit->record_regs[slot], &copy->read[slot]);
}

TEST(sample, full_records, ON_EACH_UNIT, .after = "sample.data_holds", .topic = TOPIC_REGISTERS,
     .rule = "A full record holds every register that the capabilities offer for its unit",
     .covers = "kind:A5 kind:K4")
{
	const uint64_t fetch_registers = 3, op_registers = 7;
	struct pmu *pmu = tc->pmu;
	struct record_copy copy;
	struct sampler sampler = { .unit = unit_under_test(tc),
				   .period = PLAIN_PERIOD,
				   .limit = 1,
				   .on_sample = copy_record,
				   .context = &copy };

	sampler.unit->full_records = true;
	take_samples(tc, &sampler);
	expect_equal(tc, "registers in a full record", copy.delivered.count,
		     tc->counter == IBS_FETCH ? fetch_registers + pmu_feature(pmu, "fetch-extended")
					      : op_registers + pmu_feature(pmu, "branch-target") +
							pmu_feature(pmu, "op-data4"));
	for (unsigned int slot = IBS_SLOT_ADDRESS; slot < copy.delivered.count; slot++) {
		detail(tc, "MSR 0x%x", (uint32_t)sampler.unit->record_regs[slot]);
		expect_trap(tc, "reading a register of the record", copy.trap[slot], TRAP_NONE);
		expect_bits(tc, "a register of the record", copy.delivered.value[slot],
			    copy.read[slot]);
	}
}
