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
	do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	for (unsigned int word = 0; word < words; word++) {
		if (!lines[word])
			continue;

		uint32_t pending = pmu_read(tc->pmu, LINES_PENDING(word));

		lines[word] &= high ? pending : ~pending;
	}
}

/*
 * Returns the line that rises and falls with the overflow flags, or 0. Other devices' lines change
 * too, but not in step. An edge stays pending at the controller, so it can be seen to rise only
 * once.
 */
static unsigned int find_line(struct test_case *tc)
{
	unsigned int named = armv8_of(tc->pmu)->line;
	unsigned int words =
		MIN(DIVIDE_UP(pmu_read(tc->pmu, LINE_COUNT), LINES_IN_WORD), LINE_WORDS);
	unsigned int toggles = machine.cpu[tc->cpu].pmu_line_is_edge ? 2 : TOGGLES;
	uint32_t lines[LINE_WORDS];

	for (unsigned int word = 0; word < words; word++)
		lines[word] = UINT32_MAX;
	let_flags_interrupt(tc);
	for (unsigned int step = 0; step < toggles; step++) {
		pmu_write(tc->pmu, step % 2 ? PMOVSSET_EL0 : PMOVSCLR_EL0, tc->counters);
		keep_lines_at(tc, step % 2, lines, words);
	}
	if (named / LINES_IN_WORD < words &&
	    (lines[named / LINES_IN_WORD] & BIT(named % LINES_IN_WORD)))
		return named;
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
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:G1 kind:G2 peer:I5", .feature = "interrupt",
	   .scope = SCOPE_IN_TURN, .stage = STAGE_ISOLATION)
{
	unsigned int named = armv8_of(tc->pmu)->line;

	pmu_write(tc->pmu, PMOVSCLR_EL0, tc->counters);
	if (machine.cpu[tc->cpu].pmu_line_is_edge && armv8_line_is_high(tc))
		case_skip(tc, "the PMU's interrupt is edge-triggered, and is already pending");

	unsigned int moved = find_line(tc);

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
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:G2 kind:G4", .scope = SCOPE_IN_TURN)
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
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:G2 kind:G3", .min_cpus = 2,
	   .scope = SCOPE_TOGETHER, .stage = STAGE_ISOLATION, .after = "route.named_line")
{
	unsigned int *lines = case_shared(tc);

	lines[tc->rank] = armv8_of(tc->pmu)->line;
	let_flags_interrupt(tc);
	case_barrier(tc);

	bool shared = line_is_shared(tc, lines);
	bool watches_line = (tc->pmu->caps & CAN_INTERRUPT) && !shared &&
			    !machine.cpu[tc->cpu].pmu_line_is_edge;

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
		pmu_write(tc->pmu, raises ? PMOVSSET_EL0 : PMOVSCLR_EL0, tc->counters);
		case_barrier(tc);
		expect_bits(tc, "the overflow flags, one bit for each counter", overflow_flags(tc),
			    raises ? tc->counters : 0);
		if (watches_line)
			expect_line(tc, raises);
		case_barrier(tc);
	}
}
