/* Runs a program on the PMU, and compares each read with what the architecture's rules predict. */
#include "tests/portable/program/program.h"

#include "tests/support/sampling.h"

#define UNBOUNDED BIT(62)
#define PERIOD	  300

enum flag_state { FLAG_CLEAR, FLAG_SET, FLAG_EITHER };

/* A counter holds `least`, or up to `slack` more. */
struct prediction {
	uint64_t least, slack;
	uint64_t known;	     /* the value last read or written */
	struct range events; /* since then, on an exact machine */
	uint64_t off;	     /* controls that keep it from counting user code */
	enum event_id event;
	enum flag_state flag;
	bool flag_may_wait; /* for an event without a modifier, whatever the value */
	uint64_t modifier_bits;
};

static void know_value(struct prediction *own, uint64_t value)
{
	own->least = own->known = value;
	own->slack = 0;
	own->events = (struct range){ 0, 0 };
}

static void predict_work(struct test_case *tc, const struct program *program,
			 const struct program_step *step, struct prediction *own)
{
	const struct workload *work = program->work[step->choice];
	struct range adds = { 0, UNBOUNDED };
	uint64_t least = 1, slack = UNBOUNDED, to_wrap = counter_mask(tc, tc->counter) - own->least;

	if (own->off || own->modifier_bits || step->level != LEVEL_USER)
		return;
	if (is_retired_event(tc) && workload_suits(tc, work, LEVEL_USER)) {
		adds = job_events(tc, JOB(*work, step->value, LEVEL_USER));
		adds.most += step->value * excess_per_loop(tc, work);
		least = certain_events(tc, adds);
		slack = adds.most + count_noise(tc, adds.most) - least;
		adds.most += erratum_margin(tc, adds.most);
	} else if (is_retired_event(tc) || step->value < few_loops(tc)) {
		least = 0;
	}
	/*
	 * At exactly 0, the flag may wait for one more event. If the slack is large, the counter
	 * may already have wrapped and had its flag cleared.
	 */
	if (least > to_wrap && least - to_wrap > 1 && own->slack <= to_wrap)
		own->flag = FLAG_SET;
	else if (least + slack + own->slack > to_wrap && own->flag == FLAG_CLEAR)
		own->flag = FLAG_EITHER;
	if (least)
		own->flag_may_wait = false;
	own->events.least += adds.least;
	own->events.most = MIN(own->events.most + adds.most, UNBOUNDED);
	own->slack = MIN(own->slack + slack, UNBOUNDED);
	own->least = (own->least + least) & counter_mask(tc, tc->counter);
}

static void predict_switch(const struct program *program, const struct program_step *step,
			   struct prediction *all)
{
	for (unsigned int slot = 0; slot < program->counters; slot++) {
		if (slot != step->slot && step->choice != CONTROL_MASTER_ENABLE)
			continue;
		all[slot].off &= ~BIT(step->choice);
		all[slot].off |= step->value ? 0 : BIT(step->choice);
	}
}

static struct mismatch check_read(struct test_case *tc, const struct program_step *step,
				  struct prediction *own)
{
	struct alias alias = counter_alias(tc, step->choice);
	uint64_t value = read_alias(tc, &alias), mask = counter_mask(tc, tc->counter);
	uint64_t events = (value - own->known) & mask;
	struct mismatch small = { 0 };

	if (value > mask || ((value - own->least) & mask) > MIN(own->slack, mask))
		return (struct mismatch){ "the counter's value", 0, value, own->least,
					  .most = own->least + MIN(own->slack, mask - own->least) };
	if (events < own->events.least || events > own->events.most)
		small = (struct mismatch){ "events since the counter was last read or written",
					   0,
					   events,
					   own->events.least,
					   own->events.most,
					   true,
					   tc->event };
	know_value(own, value);
	return small;
}

/* A counter with a modifier may gain any number of events, at any time while it is enabled. */
static void predict_modified(struct prediction *own)
{
	if (!own->modifier_bits || (own->off & ENABLE_CONTROLS))
		return;
	own->slack = own->events.most = UNBOUNDED;
	own->flag = own->flag == FLAG_SET ? FLAG_SET : FLAG_EITHER;
	own->flag_may_wait = true;
}

/* At 0, the flag may come with the next event. No manual says whether a modified one will do. */
static bool flag_may_follow(struct test_case *tc, const struct prediction *own)
{
	return own->flag_may_wait || !own->least ||
	       own->slack > counter_mask(tc, tc->counter) - own->least;
}

static void select_anew(struct test_case *tc, struct prediction *own, enum event_id event,
			uint64_t modifier_bits)
{
	struct reg_field field = control_field(tc, CONTROL_EVENT);

	field.mask |= own->modifier_bits | modifier_bits;
	reg_field_write(tc->pmu, field, tc->pmu->code[event] | modifier_bits);
	own->event = event;
	own->modifier_bits = modifier_bits;
}

/* A handler clears every flag, and a PMU may freeze until then, so all counters start afresh. */
static struct mismatch sample(struct test_case *tc, const struct program *program,
			      struct prediction *all)
{
	struct recording_listener listener = { 0 };

	arm_counter(tc, PERIOD);
	acknowledge_counter(tc);
	record_overflows(tc, &listener);
	switch_control(tc, CONTROL_INTERRUPT, true);
	work_past(tc, PERIOD);
	wait_for_count(tc, &listener.overflows, 1);
	switch_control(tc, CONTROL_INTERRUPT, false);
	set_counter_listener(tc, NULL);
	for (unsigned int slot = 0; slot < program->counters; slot++) {
		tc->counter = program->counter[slot];
		arm_counter(tc, 0);
		acknowledge_counter(tc);
		know_value(&all[slot], 0);
		all[slot].flag = FLAG_CLEAR;
	}
	if (listener.overflows)
		return (struct mismatch){ 0 };
	return (struct mismatch){ "interrupts for the overflow", .least = 1, .most = 1 };
}

static struct mismatch take_step(struct test_case *tc, const struct program *program,
				 const struct program_step *step, struct prediction *all)
{
	struct prediction *own = &all[step->slot];
	struct alias alias;
	struct pause pause;
	bool set;

	tc->counter = program->counter[step->slot];
	tc->event = own->event;
	switch (step->action) {
	case ACT_WRITE:
		alias = counter_alias(tc, step->choice);
		know_value(own, write_alias(tc, &alias, step->value));
		break;
	case ACT_SWITCH:
		switch_control(tc, step->choice, step->value);
		predict_switch(program, step, all);
		break;
	case ACT_EVENT:
		select_anew(tc, own, step->choice, 0);
		break;
	case ACT_MODIFY:
		select_anew(tc, own, step->modifier->event, step->modifier->bits);
		break;
	case ACT_CLEAR_SELECT:
		pause = pause_begin(tc, STOP_BY_SELECT);
		pause_end(tc, &pause);
		break;
	case ACT_BE_ABSENT:
		absence_pass(tc, step->choice, 1);
		break;
	case ACT_SAMPLE:
		if (!own->off && !own->modifier_bits)
			return sample(tc, program, all);
		break;
	case ACT_WORK:
		do_job(tc, JOB(*program->work[step->choice], step->value, step->level));
		for (unsigned int slot = 0; slot < program->counters; slot++) {
			tc->counter = program->counter[slot];
			tc->event = all[slot].event;
			predict_work(tc, program, step, &all[slot]);
		}
		break;
	case ACT_READ:
		return check_read(tc, step, own);
	case ACT_CHECK_FLAG:
		set = control_is_on(tc, CONTROL_FLAG);
		if (own->flag != FLAG_EITHER && set != (own->flag == FLAG_SET))
			return (struct mismatch){ "the overflow flag", 0, set, !set, .most = !set };
		own->flag = set ? FLAG_SET : own->flag;
		break;
	case ACT_CLEAR_FLAG:
		switch_control(tc, CONTROL_FLAG, false);
		own->flag = flag_may_follow(tc, own) ? FLAG_EITHER : FLAG_CLEAR;
		break;
	}
	return (struct mismatch){ 0 };
}

struct mismatch program_run(struct test_case *tc, const struct program *program)
{
	struct prediction all[PROGRAM_COUNTERS] = { 0 };
	struct mismatch small = { 0 };

	pmu_reset(tc->pmu);
	if (tc->delivery != DELIVER_NONE)
		pmu_route(tc->pmu, tc->delivery);
	for (unsigned int slot = 0; slot < program->counters; slot++) {
		use_counter(tc, program->counter[slot]);
		all[slot].event = tc->event;
		select_event(tc, IN_USER);
		start_counter(tc);
	}
	for (unsigned int i = 0; i < program->length; i++) {
		struct mismatch mismatch = take_step(tc, program, &program->step[i], all);

		for (unsigned int slot = 0; slot < program->counters; slot++)
			predict_modified(&all[slot]);
		mismatch.step = i;
		if (mismatch.what && !mismatch.is_small)
			return mismatch;
		if (!small.what)
			small = mismatch;
	}
	return small;
}
