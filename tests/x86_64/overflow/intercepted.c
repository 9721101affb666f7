/* A hypervisor counts what it intercepts in software, and so has a second path to an overflow. */
#include "tests/support/x86_64/wraps.h"

#define DELIVERIES (DELIVER_NMI + 1)

struct arrivals {
	volatile uint64_t count;
	volatile enum irq irq;
	uint64_t wanted;
};

static unsigned int note_arrival(void *context, const struct frame *frame, enum irq irq)
{
	struct arrivals *arrivals = context;

	(void)frame;
	arrivals->irq = irq;
	arrivals->count++;
	return 1;
}

static void expect_interrupt(struct test_case *tc, struct arrivals *arrivals)
{
	bool interrupts = tc->delivery != DELIVER_NONE;

	if (interrupts)
		wait_for_count(tc, &arrivals->count, ++arrivals->wanted);
	expect_equal(tc, "interrupts so far, against the overflows with the interrupt enabled",
		     arrivals->count, arrivals->wanted);
	if (!interrupts)
		return;
	expect_that(tc, "the interrupt has the vector and delivery mode that are in LVTPC",
		    arrivals->irq == (tc->delivery == DELIVER_NMI ? IRQ_NMI : IRQ_PMU));
	/* No source says what Knights Corner does. */
	if (!x86_is_knc(tc))
		expect_bits(tc, "the mask bit of LVTPC after the interrupt",
			    pmu_read(tc->pmu, APIC_LVTPC) & LVT_MASKED,
			    x86_is_intel(tc) ? LVT_MASKED : 0);
}

static void check_effects(struct test_case *tc, const struct job *job, void *arrivals)
{
	pmu_route(tc->pmu, tc->delivery ?: DELIVER_VECTOR);
	gated_job(tc, BIT(tc->counter), job);
	expect_interrupt(tc, arrivals);
	expect_at_least(tc, "instructions counted before and after the wrap", read_counter(tc),
			job->loops * job->work->instructions);
	if (!(tc->pmu->caps & CAN_FLAG))
		return;
	x86_await_overflow_flag(tc);
	expect_bits(tc, "the global status register after the overflow", x86_read_status(tc),
		    BIT(tc->counter));
	acknowledge_counter(tc);
}

static void sweep(struct test_case *tc, enum level level, enum delivery delivery,
		  struct arrivals *arrivals)
{
	tc->delivery = delivery;
	arm_with_interrupt(tc, BIT(level), 0);
	switch_control(tc, CONTROL_INTERRUPT, delivery != DELIVER_NONE);
	wraps_sweep(tc, level, check_effects, arrivals);
}

TEST(overflow, intercepted, .ground = GROUND_MANUAL,
     .rule = "A wrap on an instruction that a hypervisor intercepts sets the flag, interrupts "
	     "once as LVTPC says, masks LVTPC on Intel, and loses no event",
     .topic = TOPIC_OVERFLOW, .covers = "kind:E1 kind:F2 kind:F4", .pmus = "intel,amd,knc",
     .needs = CAN_STEP | CAN_INTERRUPT, .each_counter_of = BIT(EVENT_INSTRUCTIONS),
     .after = "count.intercepted,count.intercepted_level,count.opcodes,overflow.flag,"
	      "overflow.whole_status,sample.interrupt,sample.nmi,sample.once,sample.total_kept,"
	      "sample.lvt_mask,sample.lvt_target,sample.disabled")
{
	struct arrivals *arrivals = case_scratch(tc, sizeof(*arrivals));
	bool first_of_class =
		tc->counter == lowest_bit(tc->pmu->usable) || tc->counter >= FIRST_FIXED;

	override_irq_handler(tc, note_arrival, arrivals);
	/* The other general counters share the ways out among them, to keep the test short. */
	if (!first_of_class)
		sweep(tc, LEVEL_KERNEL, tc->counter % DELIVERIES, arrivals);
	for (unsigned int way = 0; first_of_class && way < 2 * DELIVERIES; way++)
		sweep(tc, way < DELIVERIES ? LEVEL_KERNEL : LEVEL_USER, way % DELIVERIES, arrivals);
	wait_out_skid(tc);
	expect_equal(tc, "interrupts so far, against the overflows with the interrupt enabled",
		     arrivals->count, arrivals->wanted);
}
