/* How the board wires each CPU's PMU to the interrupt controller, and what firmware says of it. */
#include "lib/machine.h"
#include "tests/support/armv8/line.h"

#define LINE_WORDS 32
#define FIRST_SPI  32
#define TOGGLES	   4

/*
 * The counters are enabled too, but count at no level. line.level tests whether the enable matters.
 */
static void let_flags_interrupt(struct test_case *tc)
{
	for_each_bit(n, tc->counters)
		pmu_write(tc->pmu, PMEVTYPER_EL0(n), armv8_filter(tc->pmu, 0));
	pmu_write(tc->pmu, PMCNTENSET_EL0, tc->counters);
	pmu_write(tc->pmu, PMINTENSET_EL1, tc->counters);
}

static void keep_lines_at(struct test_case *tc, bool high, uint32_t *lines, unsigned int words)
{
	wait_out_skid(tc);
	for (unsigned int word = 0; word < words; word++) {
		if (!lines[word])
			continue;

		uint32_t pending = pmu_read(tc->pmu, LINES_PENDING(word));

		lines[word] &= high ? pending : ~pending;
	}
}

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
	let_flags_interrupt(tc);
	for (unsigned int step = 0; step < TOGGLES; step++) {
		set_flags(tc, step % 2);
		if (!armv8_line_settles(tc, step % 2))
			return false;
	}
	return true;
}

/* A GICv2 may show an SPI as pending only once it has a target. Enabling one sets that anew. */
static void target_all_spis(struct test_case *tc)
{
	unsigned int lines = pmu_read(tc->pmu, LINE_COUNT);

	for (unsigned int line = FIRST_SPI; line < lines; line++)
		pmu_write(tc->pmu, LINE_TARGET(line), 1);
}

/*
 * Returns another line than the named one that rises and falls with the overflow flags, or 0. Other
 * devices' lines change too, but not in step. An edge stays pending at the controller, so it can be
 * seen to rise only once.
 */
static unsigned int find_line(struct test_case *tc)
{
	unsigned int named = armv8_of(tc->pmu)->line;
	unsigned int words =
		MIN(DIVIDE_UP(pmu_read(tc->pmu, LINE_COUNT), LINES_IN_WORD), LINE_WORDS);
	unsigned int toggles = armv8_of(tc->pmu)->line_is_edge ? 2 : TOGGLES;
	uint32_t lines[LINE_WORDS];

	for (unsigned int word = 0; word < words; word++)
		lines[word] = ~(word == named / LINES_IN_WORD ? BIT(named % LINES_IN_WORD) : 0);
	target_all_spis(tc);
	let_flags_interrupt(tc);
	for (unsigned int step = 0; step < toggles; step++) {
		set_flags(tc, step % 2);
		keep_lines_at(tc, step % 2, lines, words);
	}
	for (unsigned int word = 0; word < words; word++)
		if (lines[word])
			return word * LINES_IN_WORD + lowest_bit(lines[word]);
	return 0;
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
	unsigned int moved = named_line_moves(tc) ? named : find_line(tc);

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
	   .topic = TOPIC_INTERRUPTS, .ground = GROUND_GROSS, .covers = "kind:G2 kind:G4",
	   .scope = SCOPE_IN_TURN)
{
	unsigned int named = armv8_of(tc->pmu)->line;

	if (!named) {
		unsigned int moved = find_line(tc);

		print_line(tc, moved);
		if (!moved)
			case_skip(tc, "firmware names no PMU interrupt, and an overflow "
				      "raises none: this PMU can only count");
		case_detail(tc, "an overflow raises INTID %u; %s", moved,
			    machine.pmu_line_problem ? machine.pmu_line_problem
						     : "firmware names none");
	}
	expect_that(tc, "firmware names this CPU's PMU interrupt", named);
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
	let_flags_interrupt(tc);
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
