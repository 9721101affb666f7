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
	arrivals->entry = pmu_get(arrivals->pmu, APIC_LVTPC) & ~LVT_SEND_PENDING;
	arrivals->irq = irq;
	arrivals->count++;
	return 1;
}

static struct arrivals *watch_arrivals(struct run *run)
{
	struct arrivals *arrivals = run_scratch(run, sizeof(*arrivals));

	arrivals->pmu = run->pmu;
	intercept(run, note_arrival, arrivals);
	start_all(run, BIT(run->counter), IN_USER);
	turn(run, CONTROL_INTERRUPT, true);
	return arrivals;
}

static void expect_arrival(struct run *run, struct arrivals *arrivals, uint64_t number)
{
	wait_for(run, &arrivals->count, number);
	expect_equal(run, "interrupts so far", arrivals->count, number);
	acknowledge_counter(run);
}

static uint64_t read_entry(struct run *run)
{
	return must_read(run, APIC_LVTPC) & ~LVT_SEND_PENDING;
}

TEST(sample, lvt_mask,
     .rule = "Intel masks LVTPC each time that it delivers the interrupt, and AMD never does",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F4", .pmus = "intel,amd",
     .needs = CAN_STEP | CAN_INTERRUPT, .each_counter = true, .each_delivery = true,
     .after = "sample.interrupt,sample.nmi,sample.once,sample.prompt,sample.disabled,"
	      "sample.masked,sample.masked_nmi,"
	      "overflow.sticky,register.clear_status")
{
	struct arrivals *arrivals = watch_arrivals(run);
	uint64_t open = read_entry(run), delivered = open | (is_intel(run) ? LVT_MASKED : 0);

	for (uint64_t number = 1; number <= 3; number++) {
		detail(run, "interrupt %u", (unsigned int)number);
		wrap_now(run);
		expect_arrival(run, arrivals, number);
		expect_bits(run, "LVTPC in the handler", arrivals->entry, delivered);
		expect_bits(run, "LVTPC after the handler", read_entry(run), delivered);
		if (!is_intel(run))
			continue;
		if (number == 2) {
			wrap_now(run);
			settle(run);
			expect_equal(run, "interrupts through an entry that masked itself",
				     arrivals->count - number, 0);
			acknowledge_counter(run);
		}
		must_write(run, APIC_LVTPC, open);
	}
	detail(run, "an overflow with the counter's interrupt off");
	turn(run, CONTROL_INTERRUPT, false);
	wrap_now(run);
	settle(run);
	expect_bits(run, "LVTPC", read_entry(run), open);
}

TEST(sample, lvt_target, .rule = "The interrupt has the vector and the mode that are now in LVTPC",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F12 peer:O6", .pmus = "intel,amd,knc",
     .needs = CAN_STEP | CAN_INTERRUPT | CAN_NMI, .each_counter = true,
     .after = "sample.lvt_mask,sample.interrupt,sample.nmi,sample.once,sample.prompt")
{
	/* Every change from one of the three to another. An NMI ignores the vector. */
	static const enum irq targets[] = { IRQ_PMU, IRQ_PMU_SECOND, IRQ_NMI, IRQ_PMU,
					    IRQ_NMI, IRQ_PMU_SECOND, IRQ_PMU };
	static const char *const names[] = { [IRQ_PMU] = "the first vector",
					     [IRQ_PMU_SECOND] = "the second vector",
					     [IRQ_NMI] = "an NMI" };
	static const uint64_t entries[] = { [IRQ_PMU] = VECTOR_PMU,
					    [IRQ_PMU_SECOND] = VECTOR_PMU_SECOND,
					    [IRQ_NMI] = LVT_MODE_NMI | VECTOR_PMU };
	struct arrivals *arrivals = watch_arrivals(run);

	for (size_t step = 0; step < ARRAY_SIZE(targets); step++) {
		enum irq target = targets[step];

		/* LVTPC is the last register written, so nothing else can refresh a stale copy. */
		arm_counter(run, QUICK_PERIOD);
		must_write(run, APIC_LVTPC, entries[target]);
		work_past(run, QUICK_PERIOD);
		detail(run, "LVTPC changed to %s", names[target]);
		expect_arrival(run, arrivals, step + 1);
		detail(run, "LVTPC asks for %s, and %s came", names[target], names[arrivals->irq]);
		expect_that(run, "the interrupt comes as LVTPC says", arrivals->irq == target);
	}
}

TEST(sample, masked_nmi,
     .rule = "A masked LVTPC sends no NMI, neither at the overflow nor when it is unmasked",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F3", .pmus = "intel,amd,knc",
     .needs = CAN_STEP | CAN_INTERRUPT | CAN_NMI, .each_counter = true,
     .after = "sample.nmi,sample.masked,sample.once,sample.ends")
{
	struct arrivals *arrivals = watch_arrivals(run);
	uint64_t open = read_entry(run);

	must_write(run, APIC_LVTPC, open | LVT_MASKED);
	wrap_now(run);
	settle(run);
	expect_equal(run, "NMIs while masked", arrivals->count, 0);
	acknowledge_counter(run);
	must_write(run, APIC_LVTPC, open);
	settle(run);
	expect_equal(run, "NMIs after unmasking, with the overflow acknowledged", arrivals->count,
		     0);
	wrap_now(run);
	expect_arrival(run, arrivals, 1);
}

struct nesting {
	struct run *run;
	volatile uint64_t entered, left;
};

/* The first time, it wraps the counter again and waits out the skid before it returns. */
static unsigned int overflow_again(void *context, const struct frame *frame, enum irq irq)
{
	struct nesting *nesting = context;
	struct run *run = nesting->run;
	struct pmu *pmu = run->pmu;

	(void)frame, (void)irq;
	acknowledge_counter(run);
	if (!nesting->entered++) {
		pmu_set(pmu, APIC_LVTPC, x86_of(pmu)->lvt);
		arm_counter(run, QUICK_PERIOD);
		do_job(run, KERNEL_JOB(QUICK_PERIOD));
		settle(run);
	}
	nesting->left++;
	return 1;
}

TEST(sample, waits_for_handler,
     .rule = "An overflow's interrupt or NMI that is sent while the handler runs waits for it, and "
	     "then comes",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F8", .pmus = "intel,amd,knc",
     .needs = CAN_INTERRUPT, .each_counter_of = BIT(EVENT_INSTRUCTIONS), .each_delivery = true,
     .after = "sample.lvt_target,sample.rewrite,sample.once,sample.nmi,count.kernel_filter")
{
	struct nesting *nesting = run_scratch(run, sizeof(*nesting));

	nesting->run = run;
	intercept(run, overflow_again, nesting);
	arm_once(run, IN_KERNEL, QUICK_PERIOD);
	start_counter(run);
	wait_for(run, &nesting->left, 2);
	expect_equal(run, "handler runs, for an overflow and one in its handler", nesting->left, 2);
}
