#include "tests/support/crossing/trial.h"

#include "tests/support/sampling.h"

#define PLAIN_LOOPS  300
#define SILENT_LOOPS 4000
/* Of a job with an event that has no exact count. A reference clock may tick once in a job. */
#define MOST_JOBS     400
#define FREEZE_TRIALS (2 * CROSSING_CHOICES)

static const char *const carry_names[CARRIES] = { "a wrap", "a carry into bit 31",
						  "a carry into bit 32",
						  "a carry into the top bit" };

static const char *const timing_names[] = { "after", "just after", "before",
					    "with interrupts masked, before" };

static const char *const change_names[CHANGES] = {
	[CHANGE_NONE] = "no change",
	[CHANGE_READ] = "a read",
	[CHANGE_SAME_SELECT] = "a rewrite of the select",
	[CHANGE_VALUE] = "a write of the value",
	[CHANGE_EVENT] = "a change of event",
	[CHANGE_INTERRUPT] = "a change of the interrupt enable",
	[CHANGE_CLEAR_FLAG] = "a clear of the flag",
	[CHANGE_ENABLES] = "a toggle of the other enables",
};

struct progress {
	struct listener listener;
	volatile uint64_t overflows;
	struct trial trial;
	struct event_source source;
	bool interrupts; /* the interrupt enable is set at the carry */
	bool has_carried, flag_was_cleared;
	uint64_t preset, distance; /* the value written, and the events from it to the carry */
	struct range events;	   /* since that write */
	uint64_t interrupts_before;
	unsigned int neighbour; /* or NO_COUNTER */
	struct range neighbour_events;
};

static bool count_overflow(struct listener *listener, const struct sample *sample)
{
	(void)sample;
	container_of(listener, struct progress, listener)->overflows++;
	return true;
}

static bool is_exact(const struct test_case *tc, const struct trial *trial)
{
	return is_retired_event(tc) && !trial->modifier && trial->levels == IN_USER;
}

static bool overflows(const struct trial *trial)
{
	return trial->carry == CARRY_OUT || trial->carry_overflows;
}

static bool carries_later(const struct trial *trial)
{
	return trial->timing == TIMING_AFTER || trial->timing == TIMING_AT_ONCE;
}

static bool wrap_freezes(struct test_case *tc, const struct progress *progress)
{
	return progress->interrupts && overflows(&progress->trial) &&
	       pmu_feature(tc->pmu, "overflow_freezes");
}

static void add_range(struct range *sum, struct range range)
{
	sum->least += range.least;
	if (__builtin_add_overflow(sum->most, range.most, &sum->most))
		sum->most = UINT64_MAX;
}

static struct event_source choose_source(struct test_case *tc, const struct trial *trial,
					 struct trial_sources *sources)
{
	struct event_source source = { { &branch_loop, PLAIN_LOOPS,
					 trial->levels & IN_USER ? LEVEL_USER : LEVEL_KERNEL },
				       { 1, UINT64_MAX } };

	if (trial->modifier) {
		source.job.work = trial->modifier->work;
		source.job.loops = PLAIN_LOOPS / 3;
		return source;
	}
	if (!is_retired_event(tc)) {
		source.job.loops = SHORT_LOOPS;
		return source;
	}
	source.adds = job_events(tc, &source.job);
	if (sources && trial->source >= 2 && source.job.level == LEVEL_USER) {
		unsigned int *count = &sources->count[tc->event];

		if (!*count)
			*count = find_event_sources(tc, sources->list[tc->event]);
		if (*count > 1)
			source = sources->list[tc->event][1 + trial->source % (*count - 1)];
	}
	/* The trial's own steps are counted too, and an interrupt may blur them. */
	if (!is_exact(tc, trial))
		source.adds = (struct range){ certain_events(tc, source.adds) * 7 / 8, UINT64_MAX };
	return source;
}

/* Another event of the counter under test, or its own if it has no other. */
static enum event_id other_event(struct test_case *tc)
{
	uint64_t others = tc->pmu->counter[tc->counter].events & STEADY_EVENTS & ~BIT(tc->event);

	return others && has_control(tc, CONTROL_EVENT) ? lowest_bit(others) : tc->event;
}

static uint64_t carry_value(const struct test_case *tc, enum carry carry)
{
	/* Bit 63 has a test of its own, since one emulator hangs on it. */
	unsigned int top = MIN(tc->pmu->counter[tc->counter].width, 63U) - 1;

	return carry == CARRY_OUT ? 0 : BIT(MIN(carry == CARRY_INTO_TOP ? top : 30U + carry, top));
}

static bool can_write(struct test_case *tc, const struct alias *alias, uint64_t value)
{
	return alias->write_bits &&
	       reg_alias_result(alias, tc->pmu->counter[tc->counter].width, value) == value;
}

/* The trial's address of the counter if that takes the value, or else the first. */
static struct alias alias_for(struct test_case *tc, const struct trial *trial, uint64_t value)
{
	struct alias list[ALIAS_LIMIT];
	unsigned int which = trial->alias % counter_aliases(tc, list);

	return list[can_write(tc, &list[which], value) ? which : 0];
}

static bool works_before_pause(struct test_case *tc, const struct trial *trial)
{
	return trial->timing == TIMING_AFTER && is_exact(tc, trial) &&
	       trial->change != CHANGE_EVENT;
}

static void place_carry(struct test_case *tc, struct progress *progress)
{
	struct trial *trial = &progress->trial;
	struct range adds = progress->source.adds;
	uint64_t mask = counter_mask(tc, tc->counter);
	struct alias alias;

	progress->distance = trial->timing == TIMING_AT_ONCE ? 1 : certain_events(tc, adds) / 2 + 1;
	if (works_before_pause(tc, trial) && trial->change != CHANGE_VALUE)
		progress->distance += adds.most + count_noise(tc, adds.most);
	if (progress->interrupts)
		progress->distance =
			MAX(progress->distance, tc->pmu->counter[tc->counter].min_period);
	progress->preset = (carry_value(tc, trial->carry) - progress->distance) & mask;
	alias = alias_for(tc, trial, progress->preset);
	if (!can_write(tc, &alias, progress->preset)) {
		trial->carry = CARRY_INTO_31;
		progress->preset = carry_value(tc, trial->carry) - progress->distance;
	}
}

static void write_preset(struct test_case *tc, struct progress *progress)
{
	struct alias alias = alias_for(tc, &progress->trial, progress->preset);

	write_alias(tc, &alias, progress->preset);
	progress->events = (struct range){ 0, 0 };
}

static uint64_t events_so_far(struct test_case *tc, const struct progress *progress)
{
	struct alias list[ALIAS_LIMIT];
	/* Not the address that was written, and sometimes one that is only read. */
	unsigned int which = (progress->trial.alias + 1) % counter_aliases(tc, list);

	return (read_alias(tc, &list[which]) - progress->preset) & counter_mask(tc, tc->counter);
}

static void start_neighbour(struct test_case *tc, struct progress *progress, uint64_t among)
{
	unsigned int own = tc->counter;

	among &= tc->counters & pmu_counters_of(tc->pmu, tc->event) & ~BIT(own);
	progress->neighbour = among ? random_bit(&tc->random, among) : NO_COUNTER;
	if (!among)
		return;
	tc->counter = progress->neighbour;
	select_event(tc, IN_USER);
	start_counter(tc);
	tc->counter = own;
}

/* A counter that counts the kernel must get its value last, or the steps would take it past. */
static bool is_written_last(const struct trial *trial)
{
	return carries_later(trial) && (trial->levels & IN_KERNEL);
}

static void start(struct test_case *tc, struct progress *progress, uint64_t neighbours)
{
	struct trial *trial = &progress->trial;
	enum change late = carries_later(trial) ? trial->change : CHANGE_NONE;
	struct event_spec spec = { late == CHANGE_EVENT ? other_event(tc) : tc->event,
				   .levels = trial->levels,
				   .interrupt = progress->interrupts && late != CHANGE_INTERRUPT };
	struct pause pause;

	place_carry(tc, progress);
	case_detail(tc, "%s; %s %s the counter was %s, with %s and then %s",
		    trial->modifier		? trial->modifier->name
		    : trial->levels & IN_KERNEL ? "counting the kernel"
						: progress->source.job.work->name,
		    carry_names[trial->carry], timing_names[trial->timing],
		    stop_way_names[trial->way], change_names[trial->change],
		    absence_names[trial->absence]);
	progress->interrupts_before = tc->interrupts->taken;
	start_neighbour(tc, progress, neighbours);
	if (!tc->pmu->driver->select(tc->pmu, tc->counter, &spec))
		case_skip(tc, "the counter cannot count %s at the privilege levels needed",
			  event_names[spec.id]);
	if (trial->modifier)
		pmu_modify(tc->pmu, control_field(tc, CONTROL_EVENT).reg, trial->modifier->bits,
			   trial->modifier->bits);
	/* Without overflow flags, a handler serves only the counters that have a period. */
	arm_counter(tc, trial->carry == CARRY_OUT ? tc->pmu->counter[tc->counter].max_period : 0);
	start_counter(tc);
	pause = pause_begin(tc, trial->way);
	if (!is_written_last(trial) && late != CHANGE_VALUE)
		write_preset(tc, progress);
	pause_end(tc, &pause);
}

static void work(struct test_case *tc, struct progress *progress, bool counted)
{
	const struct event_source *source = &progress->source;

	do_job(tc, &source->job);
	if (counted)
		add_range(&progress->events, source->adds);
	if (source->job.level == LEVEL_USER &&
	    (counted || progress->trial.way != STOP_BY_MASTER_ENABLE))
		add_range(&progress->neighbour_events, source->adds);
}

/* At the carry itself, a flag or an interrupt may wait for one more event. */
static bool is_past_carry(struct test_case *tc, const struct progress *progress, bool may_freeze)
{
	return certain_events(tc, progress->events) > progress->distance + 1 ||
	       events_so_far(tc, progress) > progress->distance + 1 ||
	       (may_freeze && control_is_on(tc, CONTROL_FLAG));
}

/* Where the counts are known, it reads no register, since a read may mend a hypervisor's state. */
static void work_past_carry(struct test_case *tc, struct progress *progress, bool may_freeze)
{
	unsigned int jobs = 0;

	do {
		work(tc, progress, true);
	} while (!is_past_carry(tc, progress, may_freeze) && ++jobs < MOST_JOBS);
	if (jobs == MOST_JOBS)
		expect_at_least(tc, "events in many loops", events_so_far(tc, progress),
				progress->distance + 2);
	progress->has_carried = true;
}

static void toggle(struct test_case *tc, enum control control)
{
	bool on = control_is_on(tc, control);

	switch_control(tc, control, !on);
	switch_control(tc, control, on);
}

static void change_select(struct test_case *tc, struct progress *progress)
{
	if (progress->trial.change == CHANGE_EVENT) {
		if (progress->has_carried)
			switch_event(tc, other_event(tc));
		switch_event(tc, tc->event);
	} else if (progress->trial.change == CHANGE_INTERRUPT) {
		if (!progress->interrupts)
			toggle(tc, CONTROL_INTERRUPT);
		else if (!progress->has_carried)
			switch_control(tc, CONTROL_INTERRUPT, true);
	}
}

static void rewrite_value(struct test_case *tc, const struct trial *trial)
{
	uint64_t value = read_value(tc);
	struct alias alias = alias_for(tc, trial, value);

	if (can_write(tc, &alias, value))
		write_alias(tc, &alias, value);
}

static void change_the_rest(struct test_case *tc, struct progress *progress)
{
	static const enum control enables[] = { [STOP_BY_OWN_ENABLE] = CONTROL_OWN_ENABLE,
						[STOP_BY_GLOBAL_ENABLE] = CONTROL_GLOBAL_ENABLE,
						[STOP_BY_MASTER_ENABLE] = CONTROL_MASTER_ENABLE };
	const struct trial *trial = &progress->trial;
	reg_t select = control_field(tc, CONTROL_USER).reg;

	if (trial->change == CHANGE_SAME_SELECT) {
		pmu_write(tc->pmu, select, pmu_read(tc->pmu, select));
	} else if (trial->change == CHANGE_VALUE && progress->has_carried) {
		rewrite_value(tc, trial);
	} else if (trial->change == CHANGE_VALUE && !is_written_last(trial)) {
		write_preset(tc, progress);
	} else if (trial->change == CHANGE_CLEAR_FLAG && trial->timing != TIMING_MASKED) {
		acknowledge_counter(tc);
		progress->flag_was_cleared = progress->has_carried;
	} else if (trial->change == CHANGE_ENABLES) {
		for (enum stop_way way = 0; way < ARRAY_SIZE(enables); way++)
			if (way != trial->way && has_control(tc, enables[way]))
				toggle(tc, enables[way]);
	}
}

/* Makes no access between the absence and the restart. */
static void take_pause(struct test_case *tc, struct progress *progress)
{
	const struct trial *trial = &progress->trial;
	bool stops = trial->way != STOP_NOT;
	/* An exact total at the end shows whether the counter held, with no read now. */
	bool reads = trial->change == CHANGE_READ || (stops && !is_exact(tc, trial));
	struct pause pause;
	uint64_t held = 0;

	/* The restart puts back the select as it was at the stop. */
	if (trial->way == STOP_BY_SELECT)
		change_select(tc, progress);
	pause = pause_begin(tc, trial->way);
	if (trial->way != STOP_BY_SELECT)
		change_select(tc, progress);
	change_the_rest(tc, progress);
	if (reads)
		held = read_value(tc);
	if (stops)
		work(tc, progress, false);
	absence_pass(tc, trial->absence, 1);
	if (reads && stops)
		expect_bits(tc, "the value of the stopped counter", read_value(tc), held);
	if (is_written_last(trial))
		write_preset(tc, progress);
	pause_end(tc, &pause);
}

static bool interrupt_is_due(const struct test_case *tc, const struct progress *progress)
{
	return tc->delivery != DELIVER_NONE && overflows(&progress->trial);
}

static void await_interrupt(struct test_case *tc, struct progress *progress)
{
	if (interrupt_is_due(tc, progress))
		expect_that(tc, "the overflow's interrupt arrives, and is not lost",
			    wait_for_count(tc, &progress->overflows, 1));
}

static void stop(struct test_case *tc, const struct progress *progress)
{
	stop_counter(tc);
	if (progress->neighbour != NO_COUNTER)
		tc->pmu->driver->stop(tc->pmu, BIT(progress->neighbour));
}

static void expect_total(struct test_case *tc, const struct progress *progress, const char *what,
			 uint64_t observed, struct range range)
{
	if (range.most == UINT64_MAX) {
		expect_between(tc, what, observed, range.least, counter_mask(tc, tc->counter) / 2);
		return;
	}
	if (range.most)
		range = edge_add(tc, range, EDGE_INTERRUPT,
				 tc->interrupts->taken - progress->interrupts_before);
	expect_events(tc, what, observed, range);
}

static void judge(struct test_case *tc, struct progress *progress)
{
	bool wrapped = overflows(&progress->trial), served = interrupt_is_due(tc, progress);
	uint64_t flag = wrapped && !served && !progress->flag_was_cleared ? BIT(tc->counter) : 0;
	/* Their flags may come again for a wrap of this trial, or of an earlier one. */
	uint64_t may_echo = tc->pmu->sticky;

	if (wrap_freezes(tc, progress)) {
		progress->events.least = progress->distance;
		progress->neighbour_events.least = 0;
	}
	expect_total(tc, progress, "events since the counter was written",
		     events_so_far(tc, progress), progress->events);
	if (tc->pmu->caps & CAN_FLAG)
		expect_bits(tc, "the overflow flags at the end",
			    overflow_flags(tc) & (flag | ~may_echo), flag);
	if (!(may_echo & BIT(tc->counter)))
		expect_equal(tc, "overflows that the handler found", progress->overflows, served);
	if (progress->neighbour != NO_COUNTER)
		expect_total(tc, progress, "events on a second counter, which ran throughout",
			     tc->pmu->driver->read(tc->pmu, progress->neighbour),
			     progress->neighbour_events);
}

/* The count of a kernel filter has no upper bound, so this shows that the filter still holds. */
static void expect_user_ignored(struct test_case *tc, struct progress *progress)
{
	const struct job *job = JOB(branch_loop, 2 * SHORT_LOOPS, LEVEL_USER);
	uint64_t before = read_value(tc);

	do_job(tc, job);
	expect_at_most(tc, "events around a loop in user mode, on a counter of the kernel",
		       (read_value(tc) - before) & counter_mask(tc, tc->counter),
		       job->loops * events_per_loop(tc, job->work) / 2);
	add_range(&progress->neighbour_events, (struct range){ 1, UINT64_MAX });
}

static void run(struct test_case *tc, struct progress *progress)
{
	const struct trial *trial = &progress->trial;
	bool masks = trial->timing == TIMING_MASKED && interrupt_is_due(tc, progress);

	if (masks)
		irq_mask();
	start(tc, progress, trial->has_neighbour ? UINT64_MAX : 0);
	if (!carries_later(trial)) {
		work_past_carry(tc, progress, wrap_freezes(tc, progress));
		/* A part may drop an interrupt whose counter is reprogrammed during its skid. */
		if (masks)
			wait_out_skid(tc);
		else
			await_interrupt(tc, progress);
	} else if (works_before_pause(tc, trial)) {
		work(tc, progress, true);
	}
	take_pause(tc, progress);
	if (masks)
		irq_restore(true);
	if (carries_later(trial))
		work_past_carry(tc, progress, wrap_freezes(tc, progress));
	await_interrupt(tc, progress);
	/* Nothing reloads the counter, so a second wrap is a whole range away. */
	work(tc, progress, true);
	if (trial->levels == IN_KERNEL && is_retired_event(tc) && !trial->modifier)
		expect_user_ignored(tc, progress);
	stop(tc, progress);
	judge(tc, progress);
	acknowledge_counter(tc);
}

void trial_count(struct test_case *tc, const struct trial *trial, struct trial_sources *sources)
{
	struct progress progress = { .trial = *trial,
				     .source = choose_source(tc, trial, sources),
				     .interrupts = trial->is_varied && trial->carry != CARRY_OUT };

	run(tc, &progress);
}

void trial_interrupt(struct test_case *tc, const struct trial *trial, struct trial_sources *sources)
{
	struct progress progress = { { count_overflow },
				     .trial = *trial,
				     .source = choose_source(tc, trial, sources),
				     .interrupts = true };
	enum delivery delivery =
		trial->is_varied && (tc->pmu->caps & CAN_NMI) ? DELIVER_NMI : DELIVER_VECTOR;

	if (delivery != tc->delivery)
		pmu_route(tc->pmu, tc->delivery = delivery);
	set_counter_listener(tc, &progress.listener);
	run(tc, &progress);
	set_counter_listener(tc, NULL);
	/* Without overflow flags, only this ends the counter's period. */
	arm_counter(tc, 0);
}

void trial_stay_silent(struct test_case *tc, const struct trial *trial)
{
	struct progress progress = { .trial = *trial,
				     .source = choose_source(tc, trial, NULL),
				     .interrupts = trial->is_varied };
	uint64_t before;

	progress.trial.carry = CARRY_INTO_31;
	progress.trial.timing = TIMING_AFTER;
	start(tc, &progress, 0);
	take_pause(tc, &progress);
	before = read_value(tc);
	do_job(tc, JOB(*trial->modifier->work, SILENT_LOOPS, LEVEL_USER));
	expect_at_most(tc, "events of a condition that hardly ever holds", read_value(tc) - before,
		       SILENT_LOOPS / 4);
	stop(tc, &progress);
}

static uint64_t moving(struct test_case *tc, const struct progress *progress, uint64_t counters)
{
	uint64_t before[2] = { 0 }, *value = before, moved = 0;

	for_each_bit(n, counters)
		*value++ = read_value_of(tc, n);
	do_job(tc, &progress->source.job);
	do_job(tc, USER_JOB(few_loops(tc)));
	value = before;
	for_each_bit(n, counters)
		moved |= read_value_of(tc, n) != *value++ ? BIT(n) : 0;
	return moved;
}

static void freeze_once(struct test_case *tc, struct progress *progress,
			const struct freeze *freeze)
{
	const struct trial *trial = &progress->trial;
	uint64_t running;

	if (tc->delivery != DELIVER_NONE)
		pmu_route(tc->pmu, tc->delivery);
	start(tc, progress, freeze->counters);
	running = BIT(tc->counter) |
		  (progress->neighbour == NO_COUNTER ? 0 : BIT(progress->neighbour));
	if (carries_later(trial))
		take_pause(tc, progress);
	work_past_carry(tc, progress, true);
	if (tc->delivery != DELIVER_NONE)
		expect_that(tc, "the overflow's interrupt arrives, and is not lost",
			    wait_for_count(tc, &tc->interrupts->taken,
					   progress->interrupts_before + 1));
	else /* A freeze may skid as an interrupt does. */
		wait_out_skid(tc);
	if (!carries_later(trial))
		take_pause(tc, progress);
	expect_bits(tc, "the mask of counters that count while frozen",
		    moving(tc, progress, running), 0);
	freeze->release(tc, running);
	expect_bits(tc, "the mask of counters that count after software ends the freeze",
		    moving(tc, progress, running), running);
	stop(tc, progress);
}

/* Takes out of a trial the steps that may end a freeze. */
static void spare_freeze(struct trial *trial, const struct freeze *freeze)
{
	trial->carry = CARRY_OUT;
	if (carries_later(trial))
		return;
	if (trial->change == CHANGE_CLEAR_FLAG || trial->change == CHANGE_ENABLES)
		trial->change = CHANGE_NONE;
	if (trial->way == STOP_BY_GLOBAL_ENABLE && freeze->is_global_disable)
		trial->way = STOP_NOT;
}

void trial_all_freezes(struct test_case *tc, const struct freeze *freeze)
{
	struct trial_sources *sources = case_scratch(tc, sizeof(*sources));
	uint64_t left = tc->counters & freeze->counters;
	struct design design;

	if (!left)
		case_skip(tc, "needs a counter that can freeze");
	if (tc->delivery != DELIVER_NONE)
		override_irq_handler(tc, claim_without_handling, NULL);
	while (design_next(tc, &design, &left)) {
		for (unsigned int number = 0; number < FREEZE_TRIALS; number++) {
			struct progress progress = { .interrupts = freeze->needs_interrupt };

			/* Each eight trials have every pause: first while frozen, then before. */
			if (!design_trial(tc, &design, number, &progress.trial))
				continue;
			progress.trial.timing =
				number < CROSSING_CHOICES ? TIMING_BEFORE : TIMING_AT_ONCE;
			progress.trial.source = number % 4;
			spare_freeze(&progress.trial, freeze);
			progress.source = choose_source(tc, &progress.trial, sources);
			freeze_once(tc, &progress, freeze);
		}
	}
}
