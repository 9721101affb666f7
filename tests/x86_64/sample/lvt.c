/* The local vector table's entry for the PMU: its mask, its vector and its mode. */
#include "tests/support/x86_64/steps.h"

#define LVT_SEND_PENDING BIT(12)

struct arrivals {
	struct pmu *pmu;
	volatile uint64_t count, entry;
	volatile enum irq irq;
};

/* The driver's handler would rewrite LVTPC, and hide what delivery did to it. */
static unsigned int note_arrival(void *context, const struct frame *frame, enum irq irq)
{
	struct arrivals *arrivals = context;

	(void)frame;
	arrivals->entry = pmu_read(arrivals->pmu, APIC_LVTPC) & ~LVT_SEND_PENDING;
	arrivals->irq = irq;
	arrivals->count++;
	return 1;
}

static struct arrivals *watch_arrivals(struct test_case *tc)
{
	struct arrivals *arrivals = case_scratch(tc, sizeof(*arrivals));

	arrivals->pmu = tc->pmu;
	override_irq_handler(tc, note_arrival, arrivals);
	x86_start_counters(tc, BIT(tc->counter), IN_USER);
	switch_control(tc, CONTROL_INTERRUPT, true);
	return arrivals;
}

static void expect_arrival(struct test_case *tc, struct arrivals *arrivals, uint64_t number)
{
	wait_for_count(tc, &arrivals->count, number);
	expect_equal(
		tc,
		"overflow interrupts received, against the overflows caused with LVTPC unmasked",
		arrivals->count, number);
	acknowledge_counter(tc);
}

static uint64_t read_lvtpc(struct test_case *tc)
{
	return pmu_read(tc->pmu, APIC_LVTPC) & ~LVT_SEND_PENDING;
}

TEST(sample, lvt_mask, .ground = GROUND_MANUAL,
     .rule = "Intel masks LVTPC each time that it delivers the interrupt, and AMD never does",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F4", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_INTERRUPT, .each_counter = true, .each_delivery = true,
     .after = "sample.interrupt,sample.nmi,sample.once,sample.prompt,sample.disabled,"
	      "sample.masked,sample.masked_nmi,"
	      "sample.rewrite,overflow.sticky,register.clear_status")
{
	struct arrivals *arrivals = watch_arrivals(tc);
	uint64_t open = read_lvtpc(tc), delivered = open | (x86_is_intel(tc) ? LVT_MASKED : 0);

	for (uint64_t number = 1; number <= 3; number++) {
		case_detail(tc, "interrupt %u", (unsigned int)number);
		x86_force_overflow(tc);
		expect_arrival(tc, arrivals, number);
		expect_bits(tc, "LVTPC in the handler", arrivals->entry, delivered);
		expect_bits(tc, "LVTPC after the handler", read_lvtpc(tc), delivered);
		if (!x86_is_intel(tc))
			continue;
		if (number == 2) {
			x86_force_overflow(tc);
			wait_out_skid(tc);
			expect_equal(tc,
				     "interrupts from an overflow after the CPU had masked LVTPC",
				     arrivals->count - number, 0);
			acknowledge_counter(tc);
		}
		pmu_write(tc->pmu, APIC_LVTPC, open);
	}
	case_detail(tc, "an overflow with the counter's interrupt off");
	switch_control(tc, CONTROL_INTERRUPT, false);
	x86_force_overflow(tc);
	wait_out_skid(tc);
	expect_bits(tc, "LVTPC after an overflow that raised no interrupt", read_lvtpc(tc), open);
}

TEST(sample, lvt_target, .ground = GROUND_MANUAL,
     .rule = "An overflow interrupt uses the vector and delivery mode that were last "
	     "written to LVTPC",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F12 peer:O6", .pmus = "intel,amd,knc",
     .needs = CAN_STEP | CAN_INTERRUPT | CAN_NMI, .each_counter = true,
     .after = "sample.lvt_mask,sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	/* Covers each change between the two vectors and NMI. An NMI ignores the vector. */
	static const enum irq targets[] = { IRQ_PMU, IRQ_PMU_SECOND, IRQ_NMI, IRQ_PMU,
					    IRQ_NMI, IRQ_PMU_SECOND, IRQ_PMU };
	static const char *const names[] = { [IRQ_PMU] = "the first vector",
					     [IRQ_PMU_SECOND] = "the second vector",
					     [IRQ_NMI] = "an NMI" };
	static const uint64_t entries[] = { [IRQ_PMU] = VECTOR_PMU,
					    [IRQ_PMU_SECOND] = VECTOR_PMU_SECOND,
					    [IRQ_NMI] = LVT_MODE_NMI | VECTOR_PMU };
	struct arrivals *arrivals = watch_arrivals(tc);

	for (size_t step = 0; step < ARRAY_SIZE(targets); step++) {
		enum irq target = targets[step];

		/* LVTPC is the last register written, so nothing else can refresh a stale copy. */
		x86_arm_quick(tc);
		pmu_write(tc->pmu, APIC_LVTPC, entries[target]);
		work_past(tc, QUICK_PERIOD);
		case_detail(tc, "LVTPC changed to %s", names[target]);
		expect_arrival(tc, arrivals, step + 1);
		case_detail(tc, "LVTPC asks for %s, and %s came", names[target],
			    names[arrivals->irq]);
		expect_that(tc, "the interrupt has the vector and delivery mode that are in LVTPC",
			    arrivals->irq == target);
	}
}

TEST(sample, masked_nmi, .ground = GROUND_MANUAL,
     .rule = "A masked LVTPC sends no NMI, neither at the overflow nor when it is unmasked",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F3", .pmus = "intel,amd,knc",
     .needs = CAN_STEP | CAN_INTERRUPT | CAN_NMI, .each_counter = true,
     .after = "sample.nmi,sample.masked,sample.once,sample.ends")
{
	struct arrivals *arrivals = watch_arrivals(tc);
	uint64_t open = read_lvtpc(tc);

	pmu_write(tc->pmu, APIC_LVTPC, open | LVT_MASKED);
	x86_force_overflow(tc);
	wait_out_skid(tc);
	expect_equal(tc, "NMIs while masked", arrivals->count, 0);
	acknowledge_counter(tc);
	pmu_write(tc->pmu, APIC_LVTPC, open);
	wait_out_skid(tc);
	expect_equal(tc, "NMIs after unmasking, with the overflow acknowledged", arrivals->count,
		     0);
	x86_force_overflow(tc);
	expect_arrival(tc, arrivals, 1);
}

struct nesting {
	struct test_case *tc;
	volatile uint64_t entered, left;
};

/* On its first run it overflows the counter again, and waits longer than the skid. */
static unsigned int overflow_again(void *context, const struct frame *frame, enum irq irq)
{
	struct nesting *nesting = context;
	struct test_case *tc = nesting->tc;
	struct pmu *pmu = tc->pmu;

	(void)frame, (void)irq;
	acknowledge_counter(tc);
	if (!nesting->entered++) {
		pmu_write(pmu, APIC_LVTPC, x86_of(pmu)->lvt);
		arm_counter(tc, QUICK_PERIOD);
		do_job(tc, KERNEL_JOB(QUICK_PERIOD));
		wait_out_skid(tc);
	}
	nesting->left++;
	return 1;
}

TEST(sample, waits_for_handler, .ground = GROUND_MANUAL,
     .rule = "An overflow interrupt or NMI that is raised while the handler runs is "
	     "delivered after the handler returns",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F8", .pmus = "intel,amd,knc",
     .needs = CAN_INTERRUPT, .each_counter_of = BIT(EVENT_INSTRUCTIONS), .each_delivery = true,
     .after = "sample.lvt_target,sample.rewrite,sample.once,sample.nmi,count.kernel_filter")
{
	struct nesting *nesting = case_scratch(tc, sizeof(*nesting));

	nesting->tc = tc;
	override_irq_handler(tc, overflow_again, nesting);
	arm_with_interrupt(tc, IN_KERNEL, QUICK_PERIOD);
	start_counter(tc);
	wait_for_count(tc, &nesting->left, 2);
	expect_equal(tc, "handler runs for one overflow and a second one inside its handler",
		     nesting->left, 2);
}
