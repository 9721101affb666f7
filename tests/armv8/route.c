/* How the board wires each CPU's PMU to the interrupt controller, and what firmware says of it. */
#include "lib/machine.h"
#include "tests/support/armv8/line.h"

#define FIRST_SPI 32
#define TOGGLES	  4

/* The driver's way of clearing the flags also clears an edge that the controller has latched. */
static void set_flags(struct test_case *tc, bool set)
{
	if (set)
		pmu_write(tc->pmu, PMOVSSET_EL0, tc->counters);
	else
		tc->pmu->driver->acknowledge(tc->pmu, tc->counters);
}

static bool named_line_moves(struct test_case *tc)
{
	if (armv8_of(tc->pmu)->line >= pmu_read(tc->pmu, LINE_COUNT))
		return false;
	armv8_let_flags_interrupt(tc->pmu, tc->counters);
	for (unsigned int step = 0; step < TOGGLES; step++) {
		set_flags(tc, step % 2);
		if (!armv8_line_settles(tc, step % 2))
			return false;
	}
	return true;
}

static void print_line(struct test_case *tc, unsigned int line)
{
	if (!line)
		note_fact(tc, "no line at the interrupt controller follows the overflow flags");
	else if (line < FIRST_SPI)
		note_fact(tc, "the line that really moves is INTID %u, a PPI", line);
	else
		note_fact(tc, "the line that really moves is INTID %u, an SPI, for CPU %u", line,
			  tc->cpu);
}

/* Later tests then skip with this reason. Otherwise each would wait in vain and fail. */
static void give_up_interrupts(struct test_case *tc, const char *why)
{
	tc->pmu->caps &= ~(uint64_t)CAN_INTERRUPT;
	tc->pmu->why_not = why;
}

ARMV8_TEST(route, named_line, .rule = "The PMU raises the interrupt line that firmware names",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_PEER, .peer = "Arm BSA ACS, B_PE_10",
	   .covers = "kind:G1 kind:G2 peer:I5", .feature = "interrupt", .scope = SCOPE_IN_TURN,
	   .stage = STAGE_ISOLATION)
{
	unsigned int named = armv8_of(tc->pmu)->line;
	unsigned int moved = named_line_moves(tc) ? named : armv8_find_line(tc->pmu, tc->counters);

	print_line(tc, moved);
	if (moved != named)
		give_up_interrupts(tc,
				   "route.named_line failed: overflows do not raise the interrupt "
				   "that firmware names");
	expect_equal(tc,
		     "the INTID that the overflow flags raise (0: none), against the "
		     "one that firmware names",
		     moved, named);
}

ARMV8_TEST(route, described, .rule = "Firmware names an interrupt for each PMU that raises one",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_NONE, .covers = "kind:G2 kind:G4",
	   .scope = SCOPE_IN_TURN)
{
	const struct armv8 *arm = armv8_of(tc->pmu);

	if (!arm->line || arm->line_was_found)
		print_line(tc, arm->line);
	if (!arm->line)
		case_skip(tc, "firmware names no PMU interrupt, and an overflow "
			      "raises none: this PMU can only count");
	if (arm->line_was_found)
		case_detail(tc, "an overflow raises INTID %u; %s", arm->line,
			    machine.pmu_line_problem ? machine.pmu_line_problem
						     : "firmware names none");
	/* The omission is firmware's, and the PMU can sample all the same. */
	prefer_that(tc, "firmware names this CPU's PMU interrupt", !arm->line_was_found);
}

static bool line_is_shared(struct test_case *tc, const unsigned int *lines)
{
	unsigned int users = 0;

	for (unsigned int rank = 0; rank < tc->ranks; rank++)
		users += lines[rank] == lines[tc->rank];
	return lines[tc->rank] >= FIRST_SPI && users > 1;
}

/*
 * The CPUs split by each bit of their rank in turn, so every pair is on opposite sides in some
 * pass.
 */
ARMV8_TEST(route, own_cpu,
	   .rule = "An overflow flag is visible only on its own CPU, and raises no other "
		   "CPU's interrupt line",
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_MANUAL, .covers = "kind:G2 kind:G3",
	   .min_cpus = 2, .scope = SCOPE_TOGETHER, .stage = STAGE_ISOLATION,
	   .after = "route.named_line")
{
	unsigned int *lines = case_shared(tc);

	lines[tc->rank] = armv8_of(tc->pmu)->line;
	armv8_let_flags_interrupt(tc->pmu, tc->counters);
	case_barrier(tc);

	bool shared = line_is_shared(tc, lines);
	bool watches_line = (tc->pmu->caps & CAN_INTERRUPT) && !shared;

	if (shared) {
		note_fact(tc, "several CPUs share INTID %u", lines[tc->rank]);
		give_up_interrupts(tc, "several CPUs share one PMU interrupt");
	}
	for (unsigned int pass = 0; BIT(pass / 2) < tc->ranks; pass++) {
		bool raises = (tc->rank >> pass / 2 & 1) == pass % 2;

		case_detail(tc, "while %s, in pass %u",
			    raises ? "this CPU has its overflow flags set"
				   : "only other CPUs have overflow flags set",
			    pass);
		set_flags(tc, raises);
		case_barrier(tc);
		expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc),
			    raises ? tc->counters : 0);
		if (watches_line)
			expect_line(tc, raises);
		case_barrier(tc);
	}
}
