/* The IBS valid bit: when it is set, what it freezes, and the NMI that it raises. */
#include "tests/support/x86_64/ibs.h"

#define HELD_PERIODS 32

TEST(sample, valid_rises, ON_EACH_UNIT, .stage = STAGE_FOUNDATION, .topic = TOPIC_OVERFLOW,
     .ground = GROUND_MANUAL,
     .rule = "An enabled IBS unit sets its valid bit, and writing 0 to its control "
	     "register then clears valid and enable",
     .covers = "kind:A1 kind:K4", .finds_dead = true)
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	for_each_mode(tc, unit) {
		ibs_hold_sample(tc, unit);
		pmu_write(tc->pmu, unit->control, 0);
		expect_bits(tc,
			    "the valid and enable bits after writing 0 to the IBS control register",
			    ibs_read_control(unit) & (unit->valid | unit->enable), 0);
	}
}

TEST(sample, nmi_arrives, ON_EACH_UNIT, .stage = STAGE_FOUNDATION, .after = "sample.valid_rises",
     .ground = GROUND_MANUAL,
     .rule = "An IBS sample raises an NMI through the extended LVT entry that IBS_CTL names",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3 kind:K7")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	for_each_mode(tc, unit)
		ibs_measure_latency(tc, unit);
	expect_at_least(tc, "NMIs that found a sample", tc->interrupts->stats[1].claimed, 1);
}

struct valid_observer {
	struct ibs_unit *unit;
	volatile uint64_t nmis, early;
};

/* An NMI handler that reads the valid bit before anything else. It does not re-arm the unit. */
static unsigned int look_for_valid(void *context, const struct frame *frame, enum irq irq)
{
	struct valid_observer *observer = context;

	(void)frame;
	(void)irq;
	observer->early += !ibs_is_valid(observer->unit);
	observer->nmis++;
	return 1;
}

TEST(sample, valid_before_nmi, ON_EACH_UNIT, .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL,
     .rule = "The IBS valid bit is set before the sample's NMI arrives",
     .covers = "kind:K1 kind:K3", .after = "sample.valid_holds")
{
	const unsigned int samples = 100, period = 256;
	struct valid_observer observer = { .unit = ibs_unit_under_test(tc) };

	override_irq_handler(tc, look_for_valid, &observer);
	for_each_mode(tc, observer.unit) {
		for (unsigned int n = 0; n < samples; n++) {
			uint64_t before = observer.nmis;

			ibs_raw_enable(observer.unit, period, 0);
			ibs_hop_until_valid(tc, observer.unit, period);
			expect_that(tc, "an NMI arrives after the IBS valid bit is set",
				    wait_for_count(tc, &observer.nmis, before + 1));
			expect_equal(tc, "NMIs that found the IBS valid bit clear", observer.early,
				     0);
		}
		ibs_raw_disable(observer.unit);
	}
}

TEST(sample, every_sample_interrupts, ON_EACH_UNIT, .after = "sample.valid_before_nmi",
     .ground = GROUND_MANUAL,
     .rule = "Each valid IBS sample raises one NMI, however many samples came before",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3 kind:F9")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	struct ibs_sampler sampler = { .unit = unit,
				       .period = unit->id == IBS_FETCH ? 64 : 320,
				       .limit = 2100 };

	for_each_mode(tc, unit) {
		case_extend(tc, 0);
		ibs_sampler_run(tc, &sampler);
		wait_out_skid(tc);
		pmu_irq_expire_credits();
		expect_equal(tc, "NMIs that no IBS sample explains", unknown_interrupts(tc), 0);
	}
}

TEST(sample, interrupts_after_idle, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .ground = GROUND_MANUAL,
     .rule = "An IBS unit that stays enabled while the CPU halts still samples and "
	     "interrupts afterwards",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K3 kind:J7")
{
	const unsigned int halts = 4;
	struct ibs_sampler sampler = { .unit = ibs_unit_under_test(tc),
				       .period = 8192,
				       .limit = 1 };

	for (unsigned int n = 0; n < halts; n++) {
		ibs_sampler_attach(&sampler);
		ibs_driver_start(sampler.unit);
		case_sleep(tc, 200 * MICROSECOND, NULL, NULL);
		ibs_sampler_await(tc, &sampler, 1);
	}
	wait_out_skid(tc);
	expect_equal(tc, "NMIs that no IBS sample explains", unknown_interrupts(tc), 0);
}

TEST(sample, valid_holds, ON_EACH_UNIT, .topic = TOPIC_OVERFLOW, .ground = GROUND_MANUAL,
     .rule = "The IBS valid bit stays set until software clears it", .covers = "kind:K4")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);

	for_each_mode(tc, unit) {
		ibs_hold_sample(tc, unit);
		expect_that(tc, "the valid bit is still set after the control register was read",
			    ibs_is_valid(unit));
		for (unsigned int slot = 0; slot < unit->record_size; slot++)
			pmu_read(tc->pmu, unit->record_regs[slot]);
		expect_that(tc, "the valid bit is still set after the data registers were read",
			    ibs_is_valid(unit));
		for (unsigned int n = 0; n < 2 * HELD_PERIODS; n++) {
			ibs_work_for(tc, unit, PLAIN_PERIOD);
			expect_that(tc, "the valid bit is still set after more periods of work",
				    ibs_is_valid(unit));
		}
		case_sleep(tc, 200 * MICROSECOND, NULL, NULL);
		expect_that(tc, "the valid bit is still set after the CPU halted",
			    ibs_is_valid(unit));
	}
}

/* The count is undefined while valid is set. */
static uint64_t read_slot(const struct ibs_unit *unit, unsigned int slot)
{
	uint64_t value = pmu_read(unit->pmu, unit->record_regs[slot]);

	return slot == IBS_SLOT_CONTROL ? value & ~ibs_count_bits(unit, UINT64_MAX) : value;
}

TEST(sample, data_holds, ON_EACH_UNIT, .after = "sample.valid_holds", .topic = TOPIC_OVERFLOW,
     .ground = GROUND_MANUAL,
     .rule = "The registers of an IBS sample do not change while its valid bit is set",
     .covers = "kind:K4")
{
	static const struct workload *const others[] = { &other_hop_loop, &memory_loop,
							 &branch_loop };
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	uint64_t record[IBS_RECORD_LIMIT];

	for_each_mode(tc, unit) {
		ibs_hold_sample(tc, unit);
		for (unsigned int slot = 0; slot < unit->record_size; slot++)
			record[slot] = read_slot(unit, slot);
		for (unsigned int n = 0; n < 2 * ARRAY_SIZE(others); n++) {
			const struct workload *work = others[n / 2];

			do_job(tc, JOB(*work, 4 * PLAIN_PERIOD / work->branches,
				       n % 2 ? LEVEL_USER : LEVEL_KERNEL));
			for (unsigned int slot = 0; slot < unit->record_size; slot++) {
				case_detail(tc, "%s: MSR 0x%x after %s", ibs_mode_name(unit),
					    (uint32_t)unit->record_regs[slot], work->name);
				expect_bits(tc,
					    "an IBS register, against its value when the valid bit "
					    "was first seen",
					    read_slot(unit, slot), record[slot]);
			}
		}
	}
}

TEST(sample, valid_blocks, ON_EACH_UNIT, .after = "sample.valid_holds,sample.valid_before_nmi",
     .ground = GROUND_MANUAL,
     .rule = "An IBS unit raises no further NMI while its valid bit is set",
     .topic = TOPIC_OVERFLOW, .covers = "kind:K4")
{
	struct valid_observer observer = { .unit = ibs_unit_under_test(tc) };
	struct ibs_unit *unit = observer.unit;

	override_irq_handler(tc, look_for_valid, &observer);
	for_each_mode(tc, unit) {
		observer.nmis = 0;
		ibs_raw_enable(unit, PLAIN_PERIOD, 0);
		ibs_hop_until_valid(tc, unit, PLAIN_PERIOD);
		wait_for_count(tc, &observer.nmis, 1);
		ibs_work_for(tc, unit, HELD_PERIODS * PLAIN_PERIOD);
		wait_out_skid(tc);
		expect_equal(tc, "NMIs for one sample that stays valid", observer.nmis, 1);
		ibs_raw_disable(unit);
	}
}
