/* Generates random programs, and shrinks one that fails. */
#include <string.h>

#include "tests/portable/program/program.h"

#define PROGRAMS_FOR_EACH_COUNTER 4
#define SAMPLING_PROGRAMS	  4
/* Each takes long, so they are drawn rarely. */
#define LONG_ABSENCES (BIT(ABSENT_IDLE) | BIT(ABSENT_BUSY))

static uint64_t pick(struct test_case *tc, uint64_t limit)
{
	return random_below(&tc->random, limit);
}

static uint64_t pick_value(struct test_case *tc)
{
	switch (pick(tc, 6)) {
	case 0:
		return pick(tc, 4);
	case 1:
		return BIT(31 + pick(tc, 2)) - pick(tc, 600);
	case 2:
		/* Below bit 63, whose carry has a test of its own. */
		return random_next(&tc->random) >> 2;
	case 3:
		return BIT(MIN(tc->pmu->counter[tc->counter].width, 63U) - 1) - pick(tc, 600);
	default:
		return -1 - pick(tc, pick(tc, 2) ? 8 : 2000);
	}
}

static const struct modifier *pick_modifier(struct test_case *tc)
{
	const struct modifier *picked = NULL;
	unsigned int seen = 0;

	for_each_registered(modifier, modifiers)
		if ((tc->pmu->counter[tc->counter].events & BIT(modifier->event)) &&
		    modifier->applies(tc) && !pick(tc, ++seen))
			picked = modifier;
	return picked;
}

/* Returns false if this counter does not support the step that was drawn. */
static bool pick_step(struct test_case *tc, const struct program *program,
		      struct program_step *step)
{
	static const enum action actions[] = {
		ACT_WRITE,	  ACT_WRITE,	 ACT_SWITCH,	 ACT_SWITCH,	 ACT_SWITCH,
		ACT_EVENT,	  ACT_WORK,	 ACT_WORK,	 ACT_WORK,	 ACT_WORK,
		ACT_READ,	  ACT_READ,	 ACT_CHECK_FLAG, ACT_CLEAR_FLAG, ACT_MODIFY,
		ACT_CLEAR_SELECT, ACT_BE_ABSENT, ACT_SAMPLE,
	};
	struct alias list[ALIAS_LIMIT];

	*step = (struct program_step){ actions[pick(tc, ARRAY_SIZE(actions))],
				       .slot = pick(tc, program->counters) };
	tc->counter = program->counter[step->slot];
	switch (step->action) {
	case ACT_WRITE:
	case ACT_READ:
		step->choice = pick(tc, counter_aliases(tc, list));
		step->value = pick_value(tc) & counter_mask(tc, tc->counter);
		return step->action == ACT_READ || list[step->choice].write_bits;
	case ACT_SWITCH:
		step->choice = random_bit(&tc->random, ENABLE_CONTROLS | BIT(CONTROL_USER));
		step->value = pick(tc, 4) != 0;
		return has_control(tc, step->choice);
	case ACT_EVENT:
		step->choice = pick(tc, EVENT_CYCLES + 1);
		return has_control(tc, CONTROL_EVENT) &&
		       (tc->pmu->counter[tc->counter].events & BIT(step->choice));
	case ACT_WORK:
		step->choice = pick(tc, PROGRAM_WORKS);
		step->level = pick(tc, 5) ? LEVEL_USER : LEVEL_KERNEL;
		step->value = 1 + pick(tc, program->work[step->choice]->intercepts ? 8 : 300);
		return true;
	case ACT_MODIFY:
		/* It leaves little to check until the next change of event. */
		step->modifier = pick(tc, 4) ? NULL : pick_modifier(tc);
		return step->modifier;
	case ACT_CLEAR_SELECT:
		return pause_is_possible(tc, STOP_BY_SELECT);
	case ACT_BE_ABSENT:
		step->choice = 1 + pick(tc, ABSENCES - 1);
		return !pick(tc, BIT(step->choice) & LONG_ABSENCES ? 8 : 2);
	case ACT_SAMPLE:
		return tc->delivery != DELIVER_NONE;
	default:
		return tc->pmu->caps & CAN_FLAG;
	}
}

static void prepare(struct test_case *tc, struct program *program)
{
	const struct workload *const plain[] = { &spin_loop, &branch_loop, &memory_loop };
	struct event_source sources[SOURCE_LIMIT];
	unsigned int count = find_event_sources(tc, sources), own = tc->counter;

	memcpy(program->work, plain, sizeof(plain));
	program->work[PROGRAM_WORKS - 1] = sources[count - 1].job.work;
	program->counter[0] = own;
}

static void generate(struct test_case *tc, struct program *program, uint64_t all)
{
	uint64_t free_counters = all & ~BIT(program->counter[0]);
	unsigned int wanted = 1 + pick(tc, PROGRAM_COUNTERS);

	for (program->counters = 1; program->counters < wanted && free_counters;
	     program->counters++) {
		program->counter[program->counters] = random_bit(&tc->random, free_counters);
		free_counters &= ~BIT(program->counter[program->counters]);
	}
	for (program->length = 0; program->length < PROGRAM_STEPS;)
		program->length += pick_step(tc, program, &program->step[program->length]);
}

/*
 * Removes every step that the failure does not need. An intermittent fault may not shrink at all.
 */
static struct mismatch shrink(struct test_case *tc, struct program *program,
			      struct program *shorter, struct mismatch found)
{
	program->length = found.step + 1;
	for (unsigned int before = 0; before != program->length;) {
		before = program->length;
		for (unsigned int i = program->length - 1; i--;) {
			struct mismatch again;

			*shorter = *program;
			shorter->length--;
			memmove(shorter->step + i, shorter->step + i + 1,
				(shorter->length - i) * sizeof(shorter->step[0]));
			again = program_run(tc, shorter);
			if (!again.what || again.is_small)
				continue;
			found = again;
			*program = *shorter;
			program->length = found.step + 1;
			i = MIN(i, found.step);
		}
		case_extend(tc, 0);
	}
	return found;
}

static void print_step(struct test_case *tc, const struct program *program,
		       const struct program_step *step)
{
	static const char title[] = "the shrunk program";
	unsigned int n = program->counter[step->slot];
	struct alias list[ALIAS_LIMIT];

	tc->pmu->driver->aliases(tc->pmu, n, list);
	switch (step->action) {
	case ACT_WRITE:
		note_timeline(tc, title, "counter %u: write 0x%lx to %s", n, step->value,
			      list[step->choice].name);
		break;
	case ACT_SWITCH:
		note_timeline(tc, title, "counter %u: turn the %s %s", n,
			      reg_control_names[step->choice], step->value ? "on" : "off");
		break;
	case ACT_EVENT:
		note_timeline(tc, title, "counter %u: select %s", n, event_names[step->choice]);
		break;
	case ACT_WORK:
		note_timeline(tc, title, "run %lu iterations of %s in %s mode", step->value,
			      program->work[step->choice]->name,
			      step->level == LEVEL_USER ? "user" : "kernel");
		break;
	case ACT_READ:
		note_timeline(tc, title, "counter %u: read %s", n, list[step->choice].name);
		break;
	case ACT_MODIFY:
		note_timeline(tc, title, "counter %u: select %s with %s", n,
			      event_names[step->modifier->event], step->modifier->name);
		break;
	case ACT_CLEAR_SELECT:
		note_timeline(tc, title, "counter %u: clear its select, and write it back", n);
		break;
	case ACT_BE_ABSENT:
		note_timeline(tc, title, "leave the PMU alone for %s", absence_names[step->choice]);
		break;
	case ACT_SAMPLE:
		note_timeline(tc, title, "counter %u: wrap it with its interrupt enabled", n);
		break;
	default:
		note_timeline(tc, title, "counter %u: %s its overflow flag", n,
			      step->action == ACT_CLEAR_FLAG ? "clear" : "read");
	}
}

/* Shrinks and prints the program, and runs it again so that the register dump shows its end. */
static struct mismatch explain(struct test_case *tc, struct program *program, struct mismatch found)
{
	bool first = note_timeline_is_empty(tc);

	found = shrink(tc, program, program + 1, found);
	for (unsigned int step = 0; first && step < program->length; step++)
		print_step(tc, program, &program->step[step]);
	program_run(tc, program);
	tc->counter = program->counter[program->step[found.step].slot];
	case_detail(tc,
		    "the last of the %u steps of the shrunk program; the counters "
		    "start at 0, counting user mode",
		    program->length);
	return found;
}

static void run_programs(struct test_case *tc, unsigned int count)
{
	struct program *program = case_scratch(tc, 2 * sizeof(*program));
	uint64_t all = select_all(tc);

	prepare(tc, program);
	for (unsigned int i = 0; i < count; i++) {
		struct mismatch found;

		tc->pmu->driver->stop(tc->pmu, all);
		generate(tc, program, all);
		found = program_run(tc, program);
		if (found.is_small) {
			tc->counter = program->counter[program->step[found.step].slot];
			tc->event = found.event;
			expect_small_miss(tc, found.what, found.observed,
					  (struct range){ found.least, found.most });
			continue;
		}
		if (found.what)
			found = explain(tc, program, found);
		expect_between(tc, found.what, found.observed, found.least, found.most);
	}
}

TEST(program, random,
     .rule = "After any sequence of register writes and loops, each counter holds the "
	     "value written plus the events that it was set to count, and its overflow "
	     "flag says whether it wrapped",
     .ground = GROUND_MANUAL, .topic = TOPIC_CONTROL,
     .covers = "kind:C2 kind:C3 kind:C5 kind:C6 kind:E2 kind:E4",
     .needs = CAN_COUNT | CAN_STEP | CAN_FILTER,
     .after = "count.branches,count.together,register.aliases,control.enables,"
	      "overflow.flag,overflow.rewrite,cross.counts",
     .each_counter = true)
{
	run_programs(tc, PROGRAMS_FOR_EACH_COUNTER);
}

TEST(program, sampling,
     .rule = "After any sequence of register writes, loops and idle times, an overflow with its "
	     "interrupt enabled interrupts",
     .ground = GROUND_MANUAL, .topic = TOPIC_INTERRUPTS, .covers = "kind:F1 kind:F3",
     .needs = CAN_COUNT | CAN_STEP | CAN_FILTER | CAN_INTERRUPT,
     .after = "program.random,cross.interrupts")
{
	use_counter(tc, random_bit(&tc->random, select_all(tc)));
	run_programs(tc, SAMPLING_PROGRAMS);
}
