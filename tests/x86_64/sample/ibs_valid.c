/* The valid bit: when it rises, what it holds still, and the NMI that it brings. */
#include "tests/support/x86_64/ibs.h"

#define HELD_PERIODS 32

TEST(sample, valid_rises, ON_EACH_UNIT, .stage = STAGE_FOUNDATION, .topic = TOPIC_OVERFLOW,
     .rule = "An enabled IBS unit sets its valid bit, and a write of 0 then clears valid and enable",
     .covers = "kind:A1 kind:K4")
{
	struct ibs_unit *unit = unit_under_test(tc);

	for_each_mode(tc, unit) {
		hold_sample(tc, unit);
		expect_trap(tc, "writing 0", pmu_try_write(tc->pmu, unit->control, 0), TRAP_NONE);
		expect_bits(tc, "valid and enable after a write of 0",
			    read_control(unit) & (unit->valid | unit->enable), 0);
	}
}

TEST(sample, nmi_arrives, ON_EACH_UNIT, .stage = STAGE_FOUNDATION, .after = "sample.valid_rises",
     .rule = "An IBS sample raises an NMI through the stated LVT entry", .topic = TOPIC_INTERRUPTS,
     .covers = "kind:K3 kind:K7")
{
	struct ibs_unit *unit = unit_under_test(tc);

	for_each_mode(tc, unit)
		learn_latency(tc, unit);
	expect_at_least(tc, "NMIs that found a sample", tc->interrupts->stats[1].claimed, 1);
}

struct early_watch {
	struct ibs_unit *unit;
	volatile uint64_t nmis, early;
};

/* Valid is the first thing that it reads. Re-arming is left to the test. */
static unsigned int look_for_valid(void *context, const struct frame *frame, enum irq irq)
{
	struct early_watch *watch = context;

	(void)frame;
	(void)irq;
	watch->early += !is_valid(watch->unit);
	watch->nmis++;
	return 1;
}

TEST(sample, valid_before_nmi, ON_EACH_UNIT, .topic = TOPIC_INTERRUPTS,
     .rule = "The valid bit is set before the sample's NMI arrives", .covers = "kind:K1 kind:K3")
{
	const unsigned int samples = 100, period = 256;
	struct early_watch watch = { .unit = unit_under_test(tc) };

	intercept(tc, look_for_valid, &watch);
	for_each_mode(tc, watch.unit) {
		for (unsigned int n = 0; n < samples; n++) {
			uint64_t before = watch.nmis;

			turn_on(watch.unit, period, 0);
			hop_until_valid(tc, watch.unit, period);
			expect_that(tc, "a valid sample brings an NMI",
				    wait_for(tc, &watch.nmis, before + 1));
			expect_equal(tc, "NMIs that found valid clear", watch.early, 0);
		}
		turn_off(watch.unit);
	}
}

TEST(sample, every_sample_interrupts, ON_EACH_UNIT, .after = "sample.valid_before_nmi",
     .rule = "Each valid sample brings one NMI, however many came before",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3 kind:F9")
{
	struct ibs_unit *unit = unit_under_test(tc);
	struct sampler sampler = { .unit = unit,
				   .period = unit->id == IBS_FETCH ? 64 : 320,
				   .limit = 2100 };

	for_each_mode(tc, unit) {
		case_extend(tc, 0);
		take_samples(tc, &sampler);
		settle(tc);
		pmu_irq_expire_credits();
		expect_equal(tc, "NMIs without a sample", unknown_interrupts(tc), 0);
	}
}

TEST(sample, interrupts_after_idle, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .rule = "A unit that was enabled while the CPU idled samples and interrupts as before",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3 kind:J7")
{
	const unsigned int naps = 4;
	struct sampler sampler = { .unit = unit_under_test(tc), .period = 8192, .limit = 1 };

	for (unsigned int n = 0; n < naps; n++) {
		attach_sampler(&sampler);
		start_unit(sampler.unit);
		case_sleep(tc, 200 * MICROSECOND, NULL, NULL);
		await_samples(tc, &sampler, 1);
	}
	settle(tc);
	expect_equal(tc, "NMIs without a sample", unknown_interrupts(tc), 0);
}

TEST(sample, valid_holds, ON_EACH_UNIT, .topic = TOPIC_OVERFLOW,
     .rule = "The valid bit stays set until software clears it", .covers = "kind:K4")
{
	struct ibs_unit *unit = unit_under_test(tc);

	for_each_mode(tc, unit) {
		hold_sample(tc, unit);
		expect_that(tc, "valid is still set after it was read", is_valid(unit));
		for (unsigned int slot = 0; slot < unit->record_size; slot++)
			pmu_read(tc->pmu, unit->record_regs[slot]);
		expect_that(tc, "valid is still set after the record was read", is_valid(unit));
		for (unsigned int n = 0; n < 2 * HELD_PERIODS; n++) {
			work_for(tc, unit, PLAIN_PERIOD);
			expect_that(tc, "valid is still set after more work", is_valid(unit));
		}
		case_sleep(tc, 200 * MICROSECOND, NULL, NULL);
		expect_that(tc, "valid is still set after idling", is_valid(unit));
	}
}

/* The count is undefined while valid is set. */
static uint64_t read_slot(const struct ibs_unit *unit, unsigned int slot)
{
	uint64_t value = pmu_read(unit->pmu, unit->record_regs[slot]);

	return slot == IBS_SLOT_CONTROL ? value & ~ibs_count_bits(unit, UINT64_MAX) : value;
}

TEST(sample, data_holds, ON_EACH_UNIT, .after = "sample.valid_holds", .topic = TOPIC_OVERFLOW,
     .rule = "No register of a record changes while its valid bit is set", .covers = "kind:K4")
{
	static const struct workload *const others[] = { &other_hop_loop, &memory_loop,
							 &branch_loop };
	struct ibs_unit *unit = unit_under_test(tc);
	uint64_t record[IBS_RECORD_LIMIT];

	for_each_mode(tc, unit) {
		hold_sample(tc, unit);
		for (unsigned int slot = 0; slot < unit->record_size; slot++)
			record[slot] = read_slot(unit, slot);
		for (unsigned int n = 0; n < 2 * ARRAY_SIZE(others); n++) {
			const struct workload *work = others[n / 2];

			do_job(tc, JOB(*work, 4 * PLAIN_PERIOD / work->branches,
				       n % 2 ? LEVEL_USER : LEVEL_KERNEL));
			for (unsigned int slot = 0; slot < unit->record_size; slot++) {
				detail(tc, "%s: MSR 0x%x after %s", mode_name(unit),
				       (uint32_t)unit->record_regs[slot], work->name);
				expect_bits(tc, "a register of the record", read_slot(unit, slot),
					    record[slot]);
			}
		}
	}
}

TEST(sample, valid_blocks, ON_EACH_UNIT, .after = "sample.valid_holds,sample.valid_before_nmi",
     .rule = "A unit raises no further NMI while its valid bit is set", .topic = TOPIC_OVERFLOW,
     .covers = "kind:K4")
{
	struct early_watch watch = { .unit = unit_under_test(tc) };
	struct ibs_unit *unit = watch.unit;

	intercept(tc, look_for_valid, &watch);
	for_each_mode(tc, unit) {
		watch.nmis = 0;
		turn_on(unit, PLAIN_PERIOD, 0);
		hop_until_valid(tc, unit, PLAIN_PERIOD);
		wait_for(tc, &watch.nmis, 1);
		work_for(tc, unit, HELD_PERIODS * PLAIN_PERIOD);
		settle(tc);
		expect_equal(tc, "NMIs for one sample that stays valid", watch.nmis, 1);
		turn_off(unit);
	}
}
