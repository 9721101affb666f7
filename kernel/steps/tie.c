#include "kernel/steps/tie.h"

#include <string.h>

#include "arch/timer.h"
#include "kernel/script/interpret.h"

#define TRY_LIMIT  24
#define TIME_LIMIT (2 * SECOND) /* for all tries after the first */
/* How many of the latest accesses may have given the value. */
#define ACCESSES_TRIED 16
#define READS_COMPARED 64

struct search {
	const struct trace *trace;
	const struct failure *failure;
	const struct test_case *start;
	struct pmu *pmu;
	unsigned int tries;
	uint64_t deadline;
	struct tie tie;
};

/* Declares `each`, and takes it back through the test's own steps before `end`. */
#define for_each_before(each, search, end)                                             \
	for (const struct trace_entry *each = (end); each-- > (search)->trace->entry;) \
		if (!(each)->in_handler)

static const struct trace_entry *end_of(const struct search *search)
{
	return search->trace->entry + search->trace->length;
}

static bool confirms(struct search *search, struct trace_change change)
{
	if (search->tries == TRY_LIMIT || (search->tries && clock_now() > search->deadline))
		return false;
	search->tries++;
	return trace_try_change(search->trace, search->start, &change);
}

/* The counter whose value the step reads or writes, as `action` says; else NO_COUNTER. */
static unsigned int counter_of(const struct search *search, const struct trace_entry *entry,
			       enum script_action action)
{
	if (entry->step.action != action || trace_trap_of(entry) != TRAP_NONE)
		return NO_COUNTER;
	return script_counter_at(search->pmu, entry->step.access.reg, NULL);
}

/* Traps. */

static bool tie_trap(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;
	enum trap seen = trace_trap_of(entry), right = (enum trap)failure->least;
	uint32_t traps = BIT(right);

	if (failure->comparison == SHOW_TRUTH) {
		right = seen == TRAP_NONE ? TRAP_PROTECTION : TRAP_NONE;
		traps = seen == TRAP_NONE ? SCRIPT_ANY_TRAP : SCRIPT_NO_TRAP;
	} else if (seen != failure->observed) {
		return false;
	}
	if (!failure->io_error.pmu &&
	    !confirms(search, (struct trace_change){ entry, .of_trap = true, .trap = right }))
		return false;
	search->tie = (struct tie){ TIE_TRAP, entry, .traps = traps };
	return true;
}

/* Counts. */

/* What the latest write before `end` left in the counter; 0 if there was none. */
static uint64_t preset_of(const struct search *search, const struct trace_entry *end,
			  unsigned int n)
{
	struct alias alias;

	for_each_before(entry, search, end) {
		if (counter_of(search, entry, SCRIPT_WRITE) != n)
			continue;
		script_counter_at(search->pmu, entry->step.access.reg, &alias);
		return reg_alias_result(&alias, search->pmu->counter[n].width,
					entry->step.access.value);
	}
	return 0;
}

/*
 * The latest earlier read that gave `value`: of the same counter as `end` if there is one, else of
 * any. With `still_held`, only a read whose counter has not been written since.
 */
static const struct trace_entry *find_read(const struct search *search,
					   const struct trace_entry *end, uint64_t value,
					   bool still_held)
{
	unsigned int own = counter_of(search, end, SCRIPT_READ), reads = 0;
	const struct trace_entry *found = NULL;
	uint64_t written = 0;

	for_each_before(entry, search, end) {
		unsigned int n = counter_of(search, entry, SCRIPT_WRITE);

		if (n != NO_COUNTER && still_held)
			written |= BIT(n);
		n = counter_of(search, entry, SCRIPT_READ);
		if (n == NO_COUNTER)
			continue;
		if (!(written & BIT(n)) && entry->step.access.value == value &&
		    (!found || n == own))
			found = entry;
		if ((found == entry && n == own) || ++reads == READS_COMPARED)
			break;
	}
	return found;
}

/* A bound that the test took from an earlier read may differ in every run, so keep that read. */
static void relate_to_earlier_read(const struct search *search, struct tie *tie, unsigned int n)
{
	struct script_expectation *expect = &tie->expect;
	uint64_t mask = search->pmu->counter[n].mask;
	bool open = expect->most == UINT64_MAX;

	if (expect->least == preset_of(search, tie->entry, n))
		return;
	for (uint64_t above = 0; above <= open && above < expect->least; above++) {
		uint64_t base = expect->least - above;

		tie->other = find_read(search, tie->entry, base, true);
		if (!tie->other)
			continue;
		expect->least = above;
		expect->most = open ? mask / 2 : expect->most - base;
		return;
	}
}

static void subtract_preset(struct script_expectation *expect, uint64_t preset, uint64_t mask)
{
	uint64_t least = (preset + expect->least) & mask, most = (preset + expect->most) & mask;

	if (expect->most <= mask && least <= most) {
		expect->least = least;
		expect->most = most;
	} else {
		expect->offset = preset;
		expect->mask = mask;
	}
}

/* Finds how the test got its value from this read: as it is, or less a preset or another read. */
static bool explain_count(const struct search *search, struct tie *tie, unsigned int n)
{
	uint64_t mask = search->pmu->counter[n].mask, value = tie->entry->step.access.value;
	uint64_t base = (value - search->failure->observed) & mask;

	if (value == search->failure->observed) {
		relate_to_earlier_read(search, tie, n);
		return true;
	}
	if (base == preset_of(search, tie->entry, n)) {
		subtract_preset(&tie->expect, base, mask);
		return true;
	}
	tie->other = find_read(search, tie->entry, base, false);
	if (tie->other && (value < base || base > mask / 2))
		tie->expect.mask = mask;
	if (tie->other && tie->expect.most == UINT64_MAX)
		tie->expect.most = mask / 2;
	return tie->other;
}

/* The first read for the same check that gave the same value, or NULL. */
static const struct trace_entry *first_equal(const struct search *search,
					     const struct trace_entry *read)
{
	const struct trace_entry *first = NULL;

	for_each_before(entry, search, read) {
		if (entry->checks != read->checks)
			break;
		if (entry->step.action == SCRIPT_READ &&
		    entry->step.access.reg == read->step.access.reg &&
		    entry->step.access.value == read->step.access.value)
			first = entry;
	}
	return first;
}

/* A dead counter's 0 may be 0 less an earlier 0. If so, raising both by as much changes nothing. */
static void find_hidden_base(struct search *search, struct tie *tie, struct trace_change change)
{
	const struct trace_entry *first = first_equal(search, tie->entry);

	if (!first || tie->other || tie->entry->step.access.value || tie->expect.most >= BIT(24))
		return;
	change.shift = BIT(25);
	if (confirms(search, change))
		tie->other = first;
}

static bool tie_count(struct search *search, const struct trace_entry *entry, unsigned int n)
{
	const struct failure *failure = search->failure;
	struct tie tie = {
		TIE_VALUE, entry,
		.expect = { .mask = UINT64_MAX, .least = failure->least, .most = failure->most }
	};
	/* The middle of a range leaves room for a count that differs from run to run. */
	uint64_t right = failure->least +
			 MIN((failure->most - failure->least) / 2, failure->least + BIT(10));
	struct trace_change change = { entry, .add = right - failure->observed,
				       .mask = search->pmu->counter[n].mask };

	if (failure->comparison == SHOW_TRUTH || !explain_count(search, &tie, n))
		return false;
	if (!confirms(search, change)) {
		/* The test may have taken the least of several runs. */
		change.of_equals = true;
		if (!first_equal(search, entry) || !confirms(search, change))
			return false;
	}
	if (!change.of_equals)
		find_hidden_base(search, &tie, change);
	search->tie = tie;
	return true;
}

/* Bits. */

/* A test that polls an interrupt line is answered at its first look, which saves the wait. */
static bool flip_passes(struct search *search, const struct trace_entry *entry, uint64_t bits)
{
	bool polls = field_get(REG_SPACE, entry->step.access.reg) == SPACE_LINE;

	return confirms(search, (struct trace_change){ entry, .flip = bits, .mask = UINT64_MAX,
						       .of_equals = polls });
}

/* For a check that says only yes or no: finds the one bit that decides it, by halving. */
static uint64_t find_deciding_bit(struct search *search, const struct trace_entry *entry)
{
	uint64_t bits = UINT64_MAX;

	if (!flip_passes(search, entry, bits))
		return 0;
	for (unsigned int width = 32; width; width /= 2) {
		uint64_t lower = low_bits(width) << lowest_bit(bits);

		bits = flip_passes(search, entry, lower) ? lower : bits & ~lower;
	}
	/* If the other bits pass it too, the check is no test of one bit. */
	return flip_passes(search, entry, bits) && !flip_passes(search, entry, ~bits) ? bits : 0;
}

/* Only the bits that were wrong are expected, since the test may have ignored the others. */
static bool tie_bits(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;
	uint64_t value = entry->step.access.value, wrong = failure->observed ^ failure->least;
	bool as_read = failure->comparison != SHOW_TRUTH && !((value ^ failure->observed) & wrong);

	if (failure->least != failure->most)
		return false;
	if (!as_read || !flip_passes(search, entry, wrong))
		wrong = wrong == 1 ? find_deciding_bit(search, entry) : 0;
	if (wrong)
		search->tie = (struct tie){
			TIE_VALUE, entry,
			.expect = { .mask = wrong, .least = ~value & wrong, .most = ~value & wrong }
		};
	return wrong;
}

static bool tie_access(struct search *search, const struct trace_entry *entry, bool is_last)
{
	enum comparison comparison = search->failure->comparison;
	unsigned int n = counter_of(search, entry, SCRIPT_READ);
	bool trapped = trace_trap_of(entry) != TRAP_NONE;

	if (comparison == SHOW_TRAPS)
		return tie_trap(search, entry);
	if (comparison == SHOW_TRUTH && (is_last || trapped) && tie_trap(search, entry))
		return true;
	if (entry->step.action != SCRIPT_READ || trapped)
		return false;
	return n == NO_COUNTER ? tie_bits(search, entry) : tie_count(search, entry, n);
}

static bool tie_any_access(struct search *search)
{
	unsigned int tried = 0;

	for_each_before(entry, search, end_of(search)) {
		if (!script_is_access(&entry->step))
			continue;
		if (tie_access(search, entry, tried == 0))
			return true;
		if (++tried == ACCESSES_TRIED)
			break;
	}
	return false;
}

/* Interrupts. The tracer cannot correct them, so the rules here are narrow instead. */

bool tie_is_waiting(const struct trace_entry *entry)
{
	const struct script_step *step = &entry->step;

	return step->action == SCRIPT_SLEEP ||
	       (step->action == SCRIPT_RUN && step->run.job.work == &spin_loop &&
		step->run.job.level == LEVEL_KERNEL && !step->run.gate.open_reg);
}

/* A test gives up on an interrupt only after ever longer loops. */
static bool ends_with_vain_wait(const struct search *search)
{
	const unsigned int loops_of_a_wait = 4;
	unsigned int waits = 0;

	for_each_before(entry, search, end_of(search)) {
		if (entry->interrupts != search->trace->interrupts)
			break;
		if (tie_is_waiting(entry))
			waits++;
		else if (waits || entry->step.action != SCRIPT_READ)
			break;
	}
	return waits >= loops_of_a_wait;
}

static bool is_about_interrupts(const struct search *search)
{
	const struct failure *failure = search->failure;

	if (failure->comparison == SHOW_NUMBERS && failure->observed > search->trace->interrupts)
		return false;
	return (failure->comparison == SHOW_NUMBERS || failure->comparison == SHOW_TRUTH) &&
	       (search->pmu->caps & CAN_STEP) &&
	       (strstr(failure->check, "interrupt") || strstr(failure->check, "NMI"));
}

/* The test's latest write of a counter after which at least that many interrupts came. */
static const struct trace_entry *find_arming(const struct search *search, uint64_t interrupts)
{
	for_each_before(entry, search, end_of(search))
		if (search->trace->interrupts - entry->interrupts >= interrupts &&
		    counter_of(search, entry, SCRIPT_WRITE) != NO_COUNTER)
			return entry;
	return search->trace->entry;
}

/* Whether the last interrupt was followed by more work, or left a counter near its wrap. */
static bool may_overflow_again(const struct search *search)
{
	const uint64_t near = BIT(24);

	for (const struct trace_entry *entry = end_of(search);
	     entry-- > search->trace->entry && entry->interrupts == search->trace->interrupts;) {
		unsigned int n = counter_of(search, entry, SCRIPT_WRITE);

		if (entry->step.action == SCRIPT_RUN && !tie_is_waiting(entry))
			return true;
		if (n != NO_COUNTER &&
		    search->pmu->counter[n].mask - entry->step.access.value < near)
			return true;
	}
	return false;
}

static bool tie_interrupts(struct search *search)
{
	const struct failure *failure = search->failure;
	bool too_many = failure->comparison == SHOW_NUMBERS && failure->observed > failure->most;
	const struct trace_entry *from = find_arming(search, too_many);
	uint64_t came = search->trace->interrupts - from->interrupts;

	/* A script cannot mask interrupts. */
	for (const struct trace_entry *entry = from; entry < end_of(search); entry++)
		if (entry->masked && !entry->in_handler && entry->step.action == SCRIPT_RUN)
			return false;
	/* One interrupt may serve several overflows, so a shortfall alone shows none to be lost. */
	if (!too_many && (came || failure->comparison == SHOW_TRUTH) &&
	    !ends_with_vain_wait(search))
		return false;
	if (!too_many && came && !may_overflow_again(search))
		return false;
	search->tie = (struct tie){ TIE_INTERRUPTS, from,
				    .expect = { .mask = UINT64_MAX,
						.least = too_many ? 0 : came + 1,
						.most = too_many ? came - 1 : UINT64_MAX } };
	return true;
}

struct tie tie_failure(const struct trace *trace, const struct test_case *start)
{
	struct search search = { trace, &trace->failure, start, start->pmu,
				 .deadline = clock_now() + TIME_LIMIT };
	bool interrupts = is_about_interrupts(&search);

	if (!trace->length)
		return search.tie;
	/* Each try would sit through that wait again. */
	if (interrupts && ends_with_vain_wait(&search) &&
	    end_of(&search)[-1].step.action != SCRIPT_READ) {
		tie_interrupts(&search);
		return search.tie;
	}
	if (!tie_any_access(&search) && interrupts)
		tie_interrupts(&search);
	return search.tie;
}
