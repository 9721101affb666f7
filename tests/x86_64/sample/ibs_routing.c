/* The two IBS units stand apart, and share the one LVT entry that IBS_CTL names. */
#include "tests/support/x86_64/ibs.h"

#define LVT_OFFSETS 16

TEST(sample, lvt_offset, .pmus = "ibs", .stage = STAGE_FOUNDATION, .topic = TOPIC_INTERRUPTS,
     .rule = "IBS_CTL names an extended LVT entry that exists and is free", .covers = "kind:K7")
{
	const char *problem = ibs_of(tc->pmu)->lvt_problem;

	if (problem)
		detail(tc, "%s", problem);
	expect_that(tc, "IBS has an LVT entry", !problem);
}

TEST(sample, lvt_agrees, .pmus = "ibs", .scope = SCOPE_TOGETHER, .min_cpus = 2,
     .rule = "All CPUs have the same IBS LVT offset", .topic = TOPIC_INTERRUPTS,
     .after = "sample.lvt_offset", .covers = "kind:K7")
{
	uint64_t *first = case_shared(tc);
	uint64_t own = pmu_read(tc->pmu, IBS_CTL) & (IBS_CTL_LVT_OFFSET | IBS_CTL_OFFSET_VALID);

	if (tc->rank == 0)
		*first = own;
	case_barrier(tc);
	expect_bits(tc, "IBS_CTL, against that of the first CPU", own, *first);
}

TEST(sample, lvt_masked, ON_EACH_UNIT, .topic = TOPIC_INTERRUPTS,
     .rule = "A sample raises nothing while the IBS LVT entry is masked",
     .covers = "kind:K7 kind:F3")
{
	struct ibs_unit *unit = unit_under_test(tc);
	reg_t lvt = ibs_of(tc->pmu)->lvt;

	for_each_mode(tc, unit) {
		hold_sample(tc, unit);
		settle(tc);
		expect_equal(tc, "interrupts from a masked NMI entry", tc->interrupts->taken, 0);

		pmu_write(tc->pmu, lvt, LVT_MASKED | VECTOR_PMU);
		turn_on(unit, PLAIN_PERIOD, 0);
		hop_until_valid(tc, unit, PLAIN_PERIOD);
		settle(tc);
		expect_equal(tc, "interrupts from a masked vector entry", tc->interrupts->taken, 0);
	}
}

/* The other entries that were masked, and what they held. */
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

/* Firmware's own entries are left alone. */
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
     .rule = "A sample signals the stated LVT entry alone, as the NMI or the vector that is set there",
     .covers = "kind:K7 kind:F12")
{
	struct ibs_unit *unit = unit_under_test(tc);
	reg_t lvt = ibs_of(tc->pmu)->lvt;
	volatile uint64_t taken[IRQ_COUNT] = { 0 };

	open_other_entries(tc);
	intercept(tc, count_by_kind, (void *)taken);
	for (enum delivery delivery = DELIVER_VECTOR; delivery <= DELIVER_NMI; delivery++) {
		enum irq irq = delivery == DELIVER_NMI ? IRQ_NMI : IRQ_PMU;

		tc->delivery = delivery;
		taken[IRQ_PMU] = 0;
		pmu_route(tc->pmu, delivery);
		turn_on(unit, PLAIN_PERIOD, 0);
		hop_until_valid(tc, unit, PLAIN_PERIOD);
		wait_for(tc, &taken[irq], 1);
		settle(tc);
		expect_equal(tc, "interrupts of the kind that the entry names", taken[irq], 1);
		expect_equal(tc, "interrupts through other entries", taken[IRQ_PMU_SECOND], 0);
		expect_equal(tc, "interrupts of the other kind", taken[IRQ_PMU] + taken[IRQ_NMI],
			     1);
		expect_bits(tc, "the entry's mask afterwards", pmu_read(tc->pmu, lvt) & LVT_MASKED,
			    0);
	}
}

static struct ibs_unit *other_unit(struct test_case *tc)
{
	struct ibs_unit *other = &ibs_of(tc->pmu)->unit[!tc->counter];

	if (!(tc->counters & BIT(!tc->counter)))
		skip(tc, "the other unit is absent, or failed an earlier test");
	select_mode(tc, other, 0);
	return other;
}

TEST(sample, units_apart, ON_EACH_UNIT, .after = "sample.data_holds,sample.both_units",
     .rule = "Starting, sampling and stopping one IBS unit leave the other as it is",
     .topic = TOPIC_CONTROL, .covers = "kind:K7")
{
	struct ibs_unit *other = other_unit(tc), *unit = unit_under_test(tc);
	const uint64_t settings = ibs_period_bits(unit, UINT64_MAX) | unit->enable | unit->valid;
	uint64_t record[IBS_RECORD_LIMIT] = { 0 }, control;

	hold_sample(tc, other);
	settle(tc);
	expect_bits(tc, "a stopped unit's control, after the other's sample",
		    read_control(unit) & settings, 0);
	turn_off(other);

	hold_sample(tc, unit);
	for (unsigned int slot = 0; slot < unit->record_size; slot++)
		record[slot] = pmu_read(tc->pmu, unit->record_regs[slot]);
	turn_on(other, PLAIN_PERIOD, 0);
	await_valid(tc, other, JOB(other_hop_loop, hops_for(other, PLAIN_PERIOD), LEVEL_KERNEL));
	turn_off(other);
	expect_bits(tc, "a valid unit's control, after the other's sample and stop",
		    read_control(unit) & settings, record[IBS_SLOT_CONTROL] & settings);
	for (unsigned int slot = IBS_SLOT_ADDRESS; slot < unit->record_size; slot++)
		expect_bits(tc, "a register of its record",
			    pmu_read(tc->pmu, unit->record_regs[slot]), record[slot]);

	/* Half-way, so that a count which is reset shows. */
	turn_on(unit, BIT(19), BIT(18));
	control = read_control(unit);
	hold_sample(tc, other);
	turn_off(other);
	expect_bits(tc, "a running unit's control, after the other's sample and stop",
		    read_control(unit) & settings, control & settings);
	expect_at_least(tc, "its count", ibs_count_of(unit, read_control(unit)),
			ibs_count_of(unit, control));
}

TEST(sample, both_units, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .rule = "Both IBS units sample at once, and every NMI is accounted for",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K7 kind:K3 kind:F9")
{
	/* The other never throttles, so its period must be longer than any handler. */
	struct sampler other = { .unit = other_unit(tc), .period = 16384, .limit = UINT64_MAX };
	struct sampler sampler = { .unit = unit_under_test(tc), .period = 512, .limit = 200 };

	attach_sampler(&other);
	start_unit(other.unit);
	take_samples(tc, &sampler);
	await_samples(tc, &other, other.samples + 1);
	stop_unit(other.unit);
	settle(tc);
	expect_equal(tc, "NMIs without a sample", unknown_interrupts(tc), 0);
}

TEST(sample, interrupts_apart, ON_EACH_UNIT, .after = "sample.lvt_entry,sample.units_apart",
     .rule = "A sample brings its NMI although the other unit is still valid",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K7 kind:K3")
{
	struct ibs_unit *other = other_unit(tc), *unit = unit_under_test(tc);
	volatile uint64_t taken[IRQ_COUNT] = { 0 };

	learn_latency(tc, other);
	hold_sample(tc, other);
	settle(tc);
	intercept(tc, count_by_kind, (void *)taken);
	pmu_route(tc->pmu, DELIVER_NMI);
	/* Unmasking may or may not signal the sample that is waiting. */
	settle(tc);
	taken[IRQ_NMI] = 0;
	turn_on(unit, PLAIN_PERIOD, 0);
	hop_until_valid(tc, unit, PLAIN_PERIOD);
	wait_for(tc, &taken[IRQ_NMI], 1);
	expect_at_least(tc, "NMIs for the second unit's sample", taken[IRQ_NMI], 1);
}
