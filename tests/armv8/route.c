/* How the board wires each CPU's PMU to the interrupt controller, and what firmware says of it. */
#include "lib/machine.h"
#include "tests/armv8/line_steps.h"

#define LINE_WORDS 32
#define FIRST_SPI  32
#define TOGGLES	   4

/* Enabled too, and counting nothing: whether that matters is line.level's question. */
static void let_flags_interrupt(struct run *run)
{
	for_each_bit(n, run->counters)
		put(run, PMEVTYPER_EL0(n), armv8_filter(run->pmu, 0));
	put(run, PMCNTENSET_EL0, run->counters);
	put(run, PMINTENSET_EL1, run->counters);
}

static void keep_lines_at(struct run *run, bool high, uint32_t *lines, unsigned int words)
{
	do_job(run, KERNEL_JOB(SHORT_LOOPS));
	for (unsigned int word = 0; word < words; word++) {
		if (!lines[word])
			continue;

		uint32_t pending = get(run, LINES_PENDING(word));

		lines[word] &= high ? pending : ~pending;
	}
}

/*
 * The line that follows the flags, or 0. Other devices' lines move too, but not in step with
 * ours. An edge stays pending at the controller, so it can be seen to rise only once.
 */
static unsigned int find_line(struct run *run)
{
	unsigned int named = armv8_of(run->pmu)->line;
	unsigned int words = MIN(DIVIDE_UP(get(run, LINE_COUNT), LINES_IN_WORD), LINE_WORDS);
	unsigned int toggles = machine.cpu[run->cpu].pmu_line_is_edge ? 2 : TOGGLES;
	uint32_t lines[LINE_WORDS];

	for (unsigned int word = 0; word < words; word++)
		lines[word] = UINT32_MAX;
	let_flags_interrupt(run);
	for (unsigned int step = 0; step < toggles; step++) {
		put(run, step % 2 ? PMOVSSET_EL0 : PMOVSCLR_EL0, run->counters);
		keep_lines_at(run, step % 2, lines, words);
	}
	if (named / LINES_IN_WORD < words &&
	    (lines[named / LINES_IN_WORD] & BIT(named % LINES_IN_WORD)))
		return named;
	for (unsigned int word = 0; word < words; word++)
		if (lines[word])
			return word * LINES_IN_WORD + lowest_bit(lines[word]);
	return 0;
}

static void print_line(struct run *run, unsigned int line)
{
	if (!line)
		fact(run, "no line at the controller follows the overflow flags");
	else if (line < FIRST_SPI)
		fact(run, "the line that really moves is INTID %u, a PPI", line);
	else
		fact(run, "the line that really moves is INTID %u, an SPI, for CPU %u", line,
		     run->cpu);
}

/* Later tests then skip with this reason, where each would wait in vain and fail. */
static void give_up_interrupts(struct run *run, const char *why)
{
	run->pmu->caps &= ~(uint64_t)CAN_INTERRUPT;
	run->pmu->why_not = why;
}

ARMV8_TEST(route, named_line, .rule = "The PMU raises the interrupt line that firmware names",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:G1 kind:G2 peer:I5", .feature = "interrupt",
	   .scope = SCOPE_IN_TURN, .stage = STAGE_ISOLATION)
{
	unsigned int named = armv8_of(run->pmu)->line;

	put(run, PMOVSCLR_EL0, run->counters);
	if (machine.cpu[run->cpu].pmu_line_is_edge && line_is_high(run))
		skip(run, "the line is an edge, and is already pending");

	unsigned int moved = find_line(run);

	print_line(run, moved);
	if (moved != named)
		give_up_interrupts(run, "route.named_line failed: firmware's line does not move");
	expect_equal(run, "the INTID that follows the flags (0: none)", moved, named);
}

ARMV8_TEST(route, described, .rule = "Firmware names an interrupt for each PMU that raises one",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:G2 kind:G4", .scope = SCOPE_IN_TURN)
{
	unsigned int named = armv8_of(run->pmu)->line;

	if (!named) {
		unsigned int moved = find_line(run);

		print_line(run, moved);
		if (!moved)
			skip(run,
			     "firmware names no line, and none moves: this PMU can only count");
		detail(run, "INTID %u moves; %s", moved,
		       machine.pmu_line_problem ? machine.pmu_line_problem : "firmware names none");
	}
	expect_that(run, "firmware names this CPU's PMU interrupt", named);
}

static bool line_is_shared(struct run *run, const unsigned int *lines)
{
	unsigned int users = 0;

	for (unsigned int rank = 0; rank < run->ranks; rank++)
		users += lines[rank] == lines[run->rank];
	return lines[run->rank] >= FIRST_SPI && users > 1;
}

/* By each bit of their ranks, so that every CPU watches every other in a few rounds. */
ARMV8_TEST(route, own_cpu,
	   .rule = "An overflow shows in its own CPU's flags alone, and raises no other CPU's line",
	   .topic = TOPIC_INTERRUPTS, .covers = "kind:G2 kind:G3", .min_cpus = 2,
	   .scope = SCOPE_TOGETHER, .stage = STAGE_ISOLATION, .after = "route.named_line")
{
	unsigned int *lines = run_shared(run);

	lines[run->rank] = armv8_of(run->pmu)->line;
	let_flags_interrupt(run);
	run_barrier(run);

	bool shared = line_is_shared(run, lines);
	bool watches_line = (run->pmu->caps & CAN_INTERRUPT) && !shared &&
			    !machine.cpu[run->cpu].pmu_line_is_edge;

	if (shared) {
		fact(run, "several CPUs share INTID %u", lines[run->rank]);
		give_up_interrupts(run, "several CPUs share one PMU interrupt");
	}
	for (unsigned int round = 0; BIT(round / 2) < run->ranks; round++) {
		bool raises = (run->rank >> round / 2 & 1) == round % 2;

		detail(run, "while %s, in round %u",
		       raises ? "this CPU has its flags set" : "only other CPUs have flags", round);
		put(run, raises ? PMOVSSET_EL0 : PMOVSCLR_EL0, run->counters);
		run_barrier(run);
		expect_bits(run, "the overflow flags", get_flags(run), raises ? run->counters : 0);
		if (watches_line)
			expect_line(run, raises);
		run_barrier(run);
	}
}
