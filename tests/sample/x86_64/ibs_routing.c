/* The two IBS units stand apart, and share the one LVT entry that IBS_CTL names. */
#include "tests/support/x86_64/ibs.h"

#define LVT_OFFSETS 16

TEST(sample, lvt_offset, .pmus = "ibs", .stage = STAGE_FOUNDATION, .topic = TOPIC_INTERRUPTS,
     .rule = "IBS_CTL names an extended LVT entry that exists and is free", .covers = "kind:K7")
{
	const char *problem = ibs_of(run->pmu)->lvt_problem;

	if (problem)
		detail(run, "%s", problem);
	expect_that(run, "IBS has an LVT entry", !problem);
}

TEST(sample, lvt_agrees, .pmus = "ibs", .scope = SCOPE_TOGETHER, .min_cpus = 2,
     .rule = "All CPUs have the same IBS LVT offset", .topic = TOPIC_INTERRUPTS,
     .after = "sample.lvt_offset", .covers = "kind:K7")
{
	uint64_t *first = run_shared(run);
	uint64_t own = pmu_get(run->pmu, IBS_CTL) & (IBS_CTL_LVT_OFFSET | IBS_CTL_OFFSET_VALID);

	if (run->rank == 0)
		*first = own;
	run_barrier(run);
	expect_bits(run, "IBS_CTL, against that of the first CPU", own, *first);
}

TEST(sample, lvt_masked, ON_EACH_UNIT, .topic = TOPIC_INTERRUPTS,
     .rule = "A sample raises nothing while the IBS LVT entry is masked",
     .covers = "kind:K7 kind:F3")
{
	struct ibs_unit *unit = unit_under_test(run);
	reg_t lvt = ibs_of(run->pmu)->lvt;

	for_each_mode(run, unit) {
		hold_sample(run, unit);
		settle(run);
		expect_equal(run, "interrupts from a masked NMI entry", run->interrupts->taken, 0);

		pmu_set(run->pmu, lvt, LVT_MASKED | VECTOR_PMU);
		turn_on(unit, PLAIN_PERIOD, 0);
		hop_until_valid(run, unit, PLAIN_PERIOD);
		settle(run);
		expect_equal(run, "interrupts from a masked vector entry", run->interrupts->taken,
			     0);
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

static void close_entries(struct run *run, void *context)
{
	const struct opened_entries *opened = context;

	for (unsigned int i = 0; i < opened->count; i++)
		pmu_set(run->pmu, opened->entry[i].reg, opened->entry[i].value);
}

/* Firmware's own entries are left alone. */
static void open_other_entries(struct run *run)
{
	struct opened_entries *opened = run_scratch(run, sizeof(*opened));
	const struct ibs_pmu *ibs = ibs_of(run->pmu);
	unsigned int extended = MIN(ibs->lvt_count, LVT_OFFSETS);

	run_defer(run, close_entries, opened);
	for (unsigned int n = 0; n <= extended; n++) {
		reg_t reg = n < extended ? APIC_EXTENDED_LVT(n) : APIC_LVTPC;
		uint64_t value = pmu_get(run->pmu, reg);

		if (reg == ibs->lvt || !(value & LVT_MASKED))
			continue;
		opened->entry[opened->count].reg = reg;
		opened->entry[opened->count++].value = value;
		pmu_set(run->pmu, reg, VECTOR_PMU_SECOND);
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
	struct ibs_unit *unit = unit_under_test(run);
	reg_t lvt = ibs_of(run->pmu)->lvt;
	volatile uint64_t taken[IRQ_COUNT] = { 0 };

	open_other_entries(run);
	intercept(run, count_by_kind, (void *)taken);
	for (enum delivery delivery = DELIVER_VECTOR; delivery <= DELIVER_NMI; delivery++) {
		enum irq irq = delivery == DELIVER_NMI ? IRQ_NMI : IRQ_PMU;

		run->delivery = delivery;
		taken[IRQ_PMU] = 0;
		pmu_route(run->pmu, delivery);
		turn_on(unit, PLAIN_PERIOD, 0);
		hop_until_valid(run, unit, PLAIN_PERIOD);
		wait_for(run, &taken[irq], 1);
		settle(run);
		expect_equal(run, "interrupts of the kind that the entry names", taken[irq], 1);
		expect_equal(run, "interrupts through other entries", taken[IRQ_PMU_SECOND], 0);
		expect_equal(run, "interrupts of the other kind", taken[IRQ_PMU] + taken[IRQ_NMI],
			     1);
		expect_bits(run, "the entry's mask afterwards", pmu_get(run->pmu, lvt) & LVT_MASKED,
			    0);
	}
}

static struct ibs_unit *other_unit(struct run *run)
{
	struct ibs_unit *other = &ibs_of(run->pmu)->unit[!run->counter];

	if (!(run->counters & BIT(!run->counter)))
		skip(run, "the other unit is absent, or failed an earlier test");
	select_mode(run, other, 0);
	return other;
}

TEST(sample, units_apart, ON_EACH_UNIT, .after = "sample.data_holds,sample.both_units",
     .rule = "Starting, sampling and stopping one IBS unit leave the other as it is",
     .topic = TOPIC_CONTROL, .covers = "kind:K7")
{
	struct ibs_unit *other = other_unit(run), *unit = unit_under_test(run);
	const uint64_t settings = ibs_period_bits(unit, UINT64_MAX) | unit->enable | unit->valid;
	uint64_t record[IBS_RECORD_LIMIT] = { 0 }, control;

	hold_sample(run, other);
	settle(run);
	expect_bits(run, "a stopped unit's control, after the other's sample",
		    read_control(unit) & settings, 0);
	turn_off(other);

	hold_sample(run, unit);
	for (unsigned int slot = 0; slot < unit->record_size; slot++)
		record[slot] = pmu_get(run->pmu, unit->record_regs[slot]);
	turn_on(other, PLAIN_PERIOD, 0);
	await_valid(run, other, JOB(other_hop_loop, hops_for(other, PLAIN_PERIOD), LEVEL_KERNEL));
	turn_off(other);
	expect_bits(run, "a valid unit's control, after the other's sample and stop",
		    read_control(unit) & settings, record[IBS_SLOT_CONTROL] & settings);
	for (unsigned int slot = IBS_SLOT_ADDRESS; slot < unit->record_size; slot++)
		expect_bits(run, "a register of its record",
			    pmu_get(run->pmu, unit->record_regs[slot]), record[slot]);

	/* Half-way, so that a count which is reset shows. */
	turn_on(unit, BIT(19), BIT(18));
	control = read_control(unit);
	hold_sample(run, other);
	turn_off(other);
	expect_bits(run, "a running unit's control, after the other's sample and stop",
		    read_control(unit) & settings, control & settings);
	expect_at_least(run, "its count", ibs_count_of(unit, read_control(unit)),
			ibs_count_of(unit, control));
}

TEST(sample, both_units, ON_EACH_UNIT, .after = "sample.every_sample_interrupts",
     .rule = "Both IBS units sample at once, and every NMI is accounted for",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K7 kind:K3 kind:F9")
{
	/* The other never throttles, so its period must be longer than any handler. */
	struct sampler other = { .unit = other_unit(run), .period = 16384, .limit = UINT64_MAX };
	struct sampler sampler = { .unit = unit_under_test(run), .period = 512, .limit = 200 };

	attach_sampler(&other);
	start_unit(other.unit);
	take_samples(run, &sampler);
	await_samples(run, &other, other.samples + 1);
	stop_unit(other.unit);
	settle(run);
	expect_equal(run, "NMIs without a sample", unknown_interrupts(run), 0);
}

TEST(sample, interrupts_apart, ON_EACH_UNIT, .after = "sample.lvt_entry,sample.units_apart",
     .rule = "A sample brings its NMI although the other unit is still valid",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:K7 kind:K3")
{
	struct ibs_unit *other = other_unit(run), *unit = unit_under_test(run);
	volatile uint64_t taken[IRQ_COUNT] = { 0 };

	learn_latency(run, other);
	hold_sample(run, other);
	settle(run);
	intercept(run, count_by_kind, (void *)taken);
	pmu_route(run->pmu, DELIVER_NMI);
	/* Unmasking may or may not signal the sample that is waiting. */
	settle(run);
	taken[IRQ_NMI] = 0;
	turn_on(unit, PLAIN_PERIOD, 0);
	hop_until_valid(run, unit, PLAIN_PERIOD);
	wait_for(run, &taken[IRQ_NMI], 1);
	expect_at_least(run, "NMIs for the second unit's sample", taken[IRQ_NMI], 1);
}
