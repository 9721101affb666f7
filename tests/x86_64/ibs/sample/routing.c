/* The two IBS units are independent, and share the one LVT entry that IBS_CTL names. */
#include "tests/support/x86_64/ibs.h"

#define LVT_OFFSETS 16

TEST(sample, lvt_offset, .pmus = "ibs", .stage = STAGE_FOUNDATION, .topic = TOPIC_INTERRUPTS,
     .ground = GROUND_MANUAL, .rule = "IBS_CTL names an extended LVT entry that exists and is free",
     .covers = "kind:K7")
{
	const char *problem = ibs_of(tc->pmu)->lvt_problem;

	if (problem)
		case_detail(tc, "%s", problem);
	expect_that(tc, "IBS_CTL names a usable extended LVT entry", !problem);
}

TEST(sample, lvt_agrees, .pmus = "ibs", .scope = SCOPE_TOGETHER, .min_cpus = 2,
     .ground = GROUND_MANUAL, .rule = "All CPUs have the same IBS LVT offset",
     .topic = TOPIC_INTERRUPTS, .after = "sample.lvt_offset", .covers = "kind:K7")
{
	uint64_t *first = case_shared(tc);
	uint64_t own = pmu_read(tc->pmu, IBS_CTL) & (IBS_CTL_LVT_OFFSET | IBS_CTL_OFFSET_VALID);

	if (tc->rank == 0)
		*first = own;
	case_barrier(tc);
	expect_bits(tc, "IBS_CTL, against that of the first CPU", own, *first);
}

TEST(sample, lvt_masked, ON_EACH_UNIT, .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL,
     .rule = "A sample raises nothing while the IBS LVT entry is masked",
     .covers = "kind:K7 kind:F3")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	reg_t lvt = ibs_of(tc->pmu)->lvt;

	for_each_mode(tc, unit) {
		ibs_hold_sample(tc, unit);
		wait_out_skid(tc);
		expect_equal(tc, "interrupts while the IBS LVT entry is masked and set to NMI",
			     tc->interrupts->taken, 0);

		pmu_write(tc->pmu, lvt, LVT_MASKED | VECTOR_PMU);
		ibs_raw_enable(unit, PLAIN_PERIOD, 0);
		ibs_hop_until_valid(tc, unit, PLAIN_PERIOD);
		wait_out_skid(tc);
		expect_equal(tc, "interrupts while the IBS LVT entry is masked and set to a vector",
			     tc->interrupts->taken, 0);
	}
}

/* The other LVT entries that the test has unmasked, and their earlier values. */
struct opened_entries {
	unsigned int count;
	struct {
		reg_t reg;
		uint64_t value;
	} entry[LVT_OFFSETS + 1];
};

static void close_entries(struct test_case *tc, void *context)
{
	const struct opened_entries *opened = context;

	for (unsigned int i = 0; i < opened->count; i++)
		pmu_write(tc->pmu, opened->entry[i].reg, opened->entry[i].value);
}

/* Unmasks the other LVT entries, to detect misrouting. Leaves alone those that firmware uses. */
static void open_other_entries(struct test_case *tc)
{
	struct opened_entries *opened = case_scratch(tc, sizeof(*opened));
	const struct ibs_pmu *ibs = ibs_of(tc->pmu);
	unsigned int extended = MIN(ibs->lvt_count, LVT_OFFSETS);

	case_defer(tc, close_entries, opened);
	for (unsigned int n = 0; n <= extended; n++) {
		reg_t reg = n < extended ? APIC_EXTENDED_LVT(n) : APIC_LVTPC;
		uint64_t value = pmu_read(tc->pmu, reg);

		if (reg == ibs->lvt || !(value & LVT_MASKED))
			continue;
		opened->entry[opened->count].reg = reg;
		opened->entry[opened->count++].value = value;
		pmu_write(tc->pmu, reg, VECTOR_PMU_SECOND);
	}
}

static unsigned int count_by_kind(void *context, const struct frame *frame, enum irq irq)
{
	volatile uint64_t *taken = context;

	(void)frame;
	taken[irq]++;
	return 1;
}

TEST(sample, lvt_entry, ON_EACH_UNIT, .after = "sample.valid_blocks", .topic = TOPIC_INTERRUPTS,
     .ground = GROUND_MANUAL,
     .rule = "An IBS sample signals only the LVT entry that IBS_CTL names, as the NMI "
	     "or vector that is set there",
     .covers = "kind:K7 kind:F12")
{
	struct ibs_unit *unit = ibs_unit_under_test(tc);
	reg_t lvt = ibs_of(tc->pmu)->lvt;
	volatile uint64_t taken[IRQ_COUNT] = { 0 };

	open_other_entries(tc);
	override_irq_handler(tc, count_by_kind, (void *)taken);
	for (enum delivery delivery = DELIVER_VECTOR; delivery <= DELIVER_NMI; delivery++) {
		enum irq irq = delivery == DELIVER_NMI ? IRQ_NMI : IRQ_PMU;

		tc->delivery = delivery;
		taken[IRQ_PMU] = 0;
		pmu_route(tc->pmu, delivery);
		ibs_raw_enable(unit, PLAIN_PERIOD, 0);
		ibs_hop_until_valid(tc, unit, PLAIN_PERIOD);
		wait_for_count(tc, &taken[irq], 1);
		wait_out_skid(tc);
		expect_equal(
			tc, "interrupts of the type, NMI or vector, that the IBS LVT entry selects",
			taken[irq], 1);
		expect_equal(tc, "interrupts through other LVT entries", taken[IRQ_PMU_SECOND], 0);
		expect_equal(tc, "NMIs plus vectored interrupts for one IBS sample",
			     taken[IRQ_PMU] + taken[IRQ_NMI], 1);
		expect_bits(tc, "the mask bit of the IBS LVT entry after the interrupt",
			    pmu_read(tc->pmu, lvt) & LVT_MASKED, 0);
	}
}

static struct ibs_unit *other_unit(struct test_case *tc)
{
	struct ibs_unit *other = &ibs_of(tc->pmu)->unit[!tc->counter];

	if (!(tc->counters & BIT(!tc->counter)))
		case_skip(tc, "the other unit is absent, or failed an earlier test");
	ibs_select_mode(tc, other, 0);
	return other;
}

TEST(sample, units_apart, ON_EACH_UNIT, .after = "sample.data_holds,sample.both_units",
     .ground = GROUND_MANUAL,
     .rule = "Starting, sampling and stopping one IBS unit do not change the other unit",
     .topic = TOPIC_CONTROL, .covers = "kind:K7")
{
	struct ibs_unit *other = other_unit(tc), *unit = ibs_unit_under_test(tc);
	const uint64_t settings = ibs_period_bits(unit, UINT64_MAX) | unit->enable | unit->valid;
	uint64_t record[IBS_RECORD_LIMIT] = { 0 }, control;

	ibs_hold_sample(tc, other);
	wait_out_skid(tc);
	expect_bits(tc, "the control register of a stopped IBS unit, after the other unit sampled",
		    ibs_read_control(unit) & settings, 0);
	ibs_raw_disable(other);

	ibs_hold_sample(tc, unit);
	for (unsigned int slot = 0; slot < unit->record_size; slot++)
		record[slot] = pmu_read(tc->pmu, unit->record_regs[slot]);
	ibs_raw_enable(other, PLAIN_PERIOD, 0);
	ibs_await_valid(tc, other,
			JOB(other_hop_loop, ibs_hops_for(other, PLAIN_PERIOD), LEVEL_KERNEL));
	ibs_raw_disable(other);
	expect_bits(tc,
		    "the control register of an IBS unit that holds a sample, after the other "
		    "unit sampled and stopped",
		    ibs_read_control(unit) & settings, record[IBS_SLOT_CONTROL] & settings);
	for (unsigned int slot = IBS_SLOT_ADDRESS; slot < unit->record_size; slot++)
		expect_bits(
			tc,
			"a data register of an IBS unit that holds a sample, after the other unit "
			"sampled and stopped",
			pmu_read(tc->pmu, unit->record_regs[slot]), record[slot]);

	/* Start half-way through the period, so that a reset of the count would show. */
	ibs_raw_enable(unit, BIT(19), BIT(18));
	control = ibs_read_control(unit);
	ibs_hold_sample(tc, other);
	ibs_raw_disable(other);
	expect_bits(tc,
		    "the control register of a running IBS unit, after the other unit sampled "
		    "and stopped",
		    ibs_read_control(unit) & settings, control & settings);
	expect_at_least(tc,
			"the current count of a running IBS unit, after the other unit sampled and "
			"stopped",
			ibs_count_of(unit, ibs_read_control(unit)), ibs_count_of(unit, control));
}

TEST(sample, both_units, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .ground = GROUND_MANUAL,
     .rule = "Both IBS units sample at once, and every NMI is accounted for",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K7 kind:K3 kind:F9")
{
	/* The other unit is never throttled, so its period must be longer than the handler. */
	struct ibs_sampler other = { .unit = other_unit(tc), .period = 16384, .limit = UINT64_MAX };
	struct ibs_sampler sampler = { .unit = ibs_unit_under_test(tc),
				       .period = 512,
				       .limit = 200 };

	ibs_sampler_attach(&other);
	ibs_driver_start(other.unit);
	ibs_sampler_run(tc, &sampler);
	ibs_sampler_await(tc, &other, other.samples + 1);
	ibs_driver_stop(other.unit);
	wait_out_skid(tc);
	expect_equal(tc, "NMIs that no IBS sample explains", unknown_interrupts(tc), 0);
}

TEST(sample, interrupts_apart, ON_EACH_UNIT, .after = "sample.lvt_entry,sample.units_apart",
     .ground = GROUND_MANUAL,
     .rule = "An IBS sample raises its NMI even while the other unit's valid bit is set",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K7 kind:K3")
{
	struct ibs_unit *other = other_unit(tc), *unit = ibs_unit_under_test(tc);
	volatile uint64_t taken[IRQ_COUNT] = { 0 };

	ibs_measure_latency(tc, other);
	ibs_hold_sample(tc, other);
	wait_out_skid(tc);
	override_irq_handler(tc, count_by_kind, (void *)taken);
	pmu_route(tc->pmu, DELIVER_NMI);
	/* Unmasking may or may not signal the sample that is waiting. */
	wait_out_skid(tc);
	taken[IRQ_NMI] = 0;
	ibs_raw_enable(unit, PLAIN_PERIOD, 0);
	ibs_hop_until_valid(tc, unit, PLAIN_PERIOD);
	wait_for_count(tc, &taken[IRQ_NMI], 1);
	expect_at_least(tc, "NMIs for the second unit's sample", taken[IRQ_NMI], 1);
}
