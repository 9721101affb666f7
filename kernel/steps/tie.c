#include "kernel/steps/tie.h"

#include <string.h>

#include "arch/timer.h"
#include "kernel/script/interpret.h"

#define TRY_LIMIT  32
#define TIME_LIMIT (2 * SECOND) /* for all tries after the first */
/* How many of the latest accesses may have given the value. */
#define ACCESSES_TRIED 32
#define READS_COMPARED 64
/* From here up, a count that equals the check's value does not do so by chance. */
#define TELLING_COUNT 64

struct search {
	const struct trace *trace;
	const struct failure *failure;
	const struct test_case *start;
	struct pmu *pmu;
	const struct script_pmu *known;
	unsigned int tries;
	uint64_t deadline;
	struct tie tie;
};

/* Declares `each`, and takes it back through the test's own steps before `end`. */
#define for_each_before(each, search, end)                                                 \
	for (const struct trace_entry *(each) = (end); (each)-- > (search)->trace->entry;) \
		if (!(each)->in_handler)

static const struct trace_entry *end_of(const struct search *search)
{
	return search->trace->entry + search->trace->length;
}

static struct trace_effect try_change(struct search *search, struct trace_change change)
{
	if (search->tries == TRY_LIMIT || (search->tries && clock_now() > search->deadline))
		return (struct trace_effect){ .observed = search->failure->observed };
	search->tries++;
	return trace_try_change(search->trace, search->start, &change);
}

static bool passes(struct search *search, struct trace_change change)
{
	return try_change(search, change).passes;
}

/* A mask may gather many results, so it is enough that wrong bits of it, and no others, change. */
static bool mends(struct search *search, struct trace_change change)
{
	const struct failure *failure = search->failure;
	struct trace_effect effect = try_change(search, change);
	uint64_t changed = effect.observed ^ failure->observed;

	return effect.passes || (failure->comparison == SHOW_BITS && changed &&
				 !(changed & ~(failure->observed ^ failure->least)));
}

/* The latest step before `end` that took this action on the same register, or NULL. */
static const struct trace_entry *
find_earlier(const struct search *search, const struct trace_entry *end, enum script_action action)
{
	for (const struct trace_entry *entry = end; entry-- > search->trace->entry;)
		if (entry->step.action == action &&
		    entry->step.access.reg == end->step.access.reg &&
		    trace_trap_of(entry) == TRAP_NONE)
			return entry;
	return NULL;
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

	if (failure->comparison != SHOW_TRAPS) {
		right = seen == TRAP_NONE ? TRAP_PROTECTION : TRAP_NONE;
		traps = seen == TRAP_NONE ? SCRIPT_ANY_TRAP : SCRIPT_NO_TRAP;
	} else if (seen != failure->observed) {
		return false;
	}
	if (!failure->io_error.pmu &&
	    !mends(search, (struct trace_change){ entry, .of_trap = true, .trap = right }))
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

	for (const struct trace_entry *entry = end; entry-- > search->trace->entry;) {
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
	const struct trace_entry *before = tie->entry - (tie->entry > search->trace->entry);
	bool open = expect->most == UINT64_MAX;

	if (expect->least == expect->most && counter_of(search, before, SCRIPT_READ) == n &&
	    !before->in_handler && before->step.access.value == expect->least) {
		tie->other = before;
		expect->least = expect->most = 0;
		return;
	}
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

/* Whether an earlier call was given that value, as firmware is when it loads a counter. */
static bool was_passed(const struct search *search, const struct trace_entry *end, uint64_t value)
{
	for (const struct trace_entry *entry = end; entry-- > search->trace->entry;) {
		const struct script_access *access = &entry->step.access;

		if (entry->step.action != SCRIPT_READ ||
		    !script_is_call(search->known, access->reg))
			continue;
		for (unsigned int i = 0; i < SCRIPT_ARGUMENT_LIMIT; i++)
			if (access->arguments.value[i] == value)
				return true;
	}
	return false;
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
	if (!tie->other && was_passed(search, tie->entry, base)) {
		subtract_preset(&tie->expect, base, mask);
		return true;
	}
	/* After a high preset, shrinking may move the wrap to between the two reads. */
	if (tie->other && (value < base || MAX(base, preset_of(search, tie->entry, n)) > mask / 2))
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
	if (passes(search, change))
		tie->other = first;
}

/* The test may expect what another read gave. Either may be the wrong one, so compare the two. */
static void compare_with_equal(struct search *search, struct tie *tie)
{
	const struct failure *failure = search->failure;
	const struct trace_entry *own = tie->entry;

	if (tie->other || failure->least != failure->most ||
	    own->step.access.value != failure->observed)
		return;
	for_each_before(entry, search, end_of(search)) {
		if (entry->checks + 1 < search->trace->checks)
			return;
		if (counter_of(search, entry, SCRIPT_READ) == NO_COUNTER ||
		    entry->step.access.value != failure->least)
			continue;
		if (passes(search,
			   (struct trace_change){ entry, .add = failure->observed - failure->least,
						  .mask = UINT64_MAX, .of_equals = true }))
			*tie = (struct tie){ TIE_VALUE, entry > own ? entry : own,
					     .other = entry > own ? own : entry,
					     .expect.mask = UINT64_MAX };
		return;
	}
}

static bool follows_downward(struct search *search, struct trace_change change)
{
	uint64_t observed = search->failure->observed;

	change.add = UINT64_MAX;
	change.of_equals = false;
	return observed && observed < search->failure->least &&
	       try_change(search, change).observed == observed - 1;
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

	if (!explain_count(search, &tie, n) || (entry->in_handler && tie.other))
		return false;
	if (passes(search, change)) {
		find_hidden_base(search, &tie, change);
	} else {
		/* A counter that the test compares with may have counted just as much. */
		bool is_telling = failure->observed >= TELLING_COUNT &&
				  (failure->counter == n || failure->counter == NO_COUNTER);

		/* A fault that comes now and then spoils each try, but this is the test's last
		 * read. */
		is_telling |= failure->counter == n && failure->observed &&
			      entry + 1 == end_of(search) &&
			      entry->step.access.value == failure->observed;

		/* The test may have taken the least of several runs. */
		change.of_equals = true;
		if (!(first_equal(search, entry) && passes(search, change)) && !is_telling &&
		    !follows_downward(search, change))
			return false;
	}
	if (!entry->in_handler)
		compare_with_equal(search, &tie);
	search->tie = tie;
	return true;
}

/* For a check that says only whether the counter counted: since its last read, or its last write.
 */
static bool tie_movement(struct search *search, const struct trace_entry *entry, unsigned int n)
{
	const uint64_t mask = search->pmu->counter[n].mask, plenty = BIT(20);
	const struct trace_entry *read = find_earlier(search, entry, SCRIPT_READ);
	uint64_t base = preset_of(search, entry, n), moved;
	struct tie tie = { TIE_VALUE, entry, .expect.mask = UINT64_MAX };
	struct trace_change change = { entry, .mask = mask };

	if (read && !read->in_handler &&
	    find_read(search, entry, read->step.access.value, true) == read) {
		tie.other = read;
		base = read->step.access.value;
	}
	moved = (entry->step.access.value - base) & mask;
	change.add = moved ? -moved : plenty;
	if (!mends(search, change))
		return false;
	change.add++;
	tie.expect.outside = !moved || mends(search, change);
	tie.expect.least = tie.expect.most =
		(tie.expect.outside ? moved : 0) + (tie.other ? 0 : base);
	if (tie.other && entry->step.access.value < base)
		tie.expect.mask = mask;
	search->tie = tie;
	return true;
}

/* Bits. */

/* A test that polls an interrupt line is answered at its first look, which saves the wait. */
static bool flip_passes(struct search *search, const struct trace_entry *entry, uint64_t bits)
{
	bool polls = field_get(REG_SPACE, entry->step.access.reg) == SPACE_LINE;

	return passes(search, (struct trace_change){ entry, .flip = bits, .mask = UINT64_MAX,
						     .of_equals = polls });
}

/* For a check that says only yes or no: finds the one bit that decides it, by halving. */
static uint64_t find_deciding_bit(struct search *search, const struct trace_entry *entry)
{
	uint64_t bits = UINT64_MAX;

	if (!flip_passes(search, entry, bits))
		return 0;
	for (unsigned int width = 32; width && bits; width /= 2) {
		uint64_t lower = low_bits(width) << lowest_bit(bits);

		bits = flip_passes(search, entry, lower) ? lower : bits & ~lower;
	}
	/* If the other bits pass it too, the check is no test of one bit. */
	return flip_passes(search, entry, bits) && !flip_passes(search, entry, ~bits) ? bits : 0;
}

/* A control that reads as it was written is right, though the test's verdict may depend on it. */
static bool reads_as_written(const struct search *search, const struct trace_entry *entry)
{
	const struct trace_entry *write = find_earlier(search, entry, SCRIPT_WRITE);

	for (unsigned int i = 0; i < search->pmu->register_count; i++)
		if (search->pmu->desc[i].reg == entry->step.access.reg)
			return search->pmu->desc[i].role == ROLE_CONTROL &&
			       entry->step.access.value == (write ? write->step.access.value : 0);
	return false;
}

/* For a check of a number that is a field of the register. */
static uint64_t find_wrong_field(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;
	const unsigned int width = bit_length(failure->observed | failure->least);
	const uint64_t wrong = failure->observed ^ failure->least;

	if (failure->comparison != SHOW_NUMBERS || !failure->observed ||
	    entry + 1 != end_of(search))
		return 0;
	for (unsigned int shift = 1; shift + width <= 64; shift++)
		if ((entry->step.access.value >> shift & low_bits(width)) == failure->observed &&
		    flip_passes(search, entry, wrong << shift))
			return wrong << shift;
	return 0;
}

/* The test may judge only after it has tried the bit in each counter's register. */
static bool is_dropped_bit(struct search *search, const struct trace_entry *entry, uint64_t bit)
{
	return mends(search, (struct trace_change){ entry, .flip = bit, .mask = UINT64_MAX }) ||
	       (entry[-1].step.action == SCRIPT_WRITE &&
		mends(search, (struct trace_change){ entry, .kept_bits = bit }));
}

static uint64_t find_wrong_bits(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;
	const struct trace_entry *write = find_earlier(search, entry, SCRIPT_WRITE);
	uint64_t value = entry->step.access.value, wrong = failure->observed ^ failure->least;
	uint64_t dropped = write ? write->step.access.value & ~value : 0;
	bool as_read = failure->comparison != SHOW_TRUTH && !((value ^ failure->observed) & wrong);

	if (reads_as_written(search, entry) && !(as_read && value == failure->observed))
		return 0;
	if (as_read && flip_passes(search, entry, wrong))
		return wrong;
	if (script_role_of(search->known, entry->step.access.reg) == SCRIPT_SETTING)
		dropped &= -dropped;
	if (count_bits(dropped) == 1 && is_dropped_bit(search, entry, dropped))
		return dropped;
	return wrong == 1 ? find_deciding_bit(search, entry) : find_wrong_field(search, entry);
}

/* Only the bits that were wrong are expected, since the test may have ignored the others. */
static bool tie_bits(struct search *search, const struct trace_entry *entry)
{
	uint64_t wrong = search->failure->least == search->failure->most
				 ? find_wrong_bits(search, entry)
				 : 0;
	uint64_t right;

	/* One wrong flag shows the fault, and each takes steps of its own. */
	if (count_bits(wrong) > 2 && !(wrong & ~search->pmu->present) &&
	    (search->pmu->caps & CAN_STEP) &&
	    entry->step.access.reg ==
		    search->pmu->driver->field(search->pmu, lowest_bit(wrong), CONTROL_FLAG).reg)
		wrong &= -wrong;
	right = ~entry->step.access.value & wrong;
	if (wrong)
		search->tie =
			(struct tie){ TIE_VALUE, entry,
				      .expect = { .mask = wrong, .least = right, .most = right } };
	return wrong;
}

/* A number that is no count, such as the index that a call returns. */
static bool tie_number(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;

	if (failure->comparison != SHOW_NUMBERS || entry->step.access.value != failure->observed ||
	    !(script_is_call(search->known, entry->step.access.reg) ||
	      entry->step.access.reg == LINE_TAKEN) ||
	    !passes(search, (struct trace_change){ entry, .add = failure->least - failure->observed,
						   .mask = UINT64_MAX }))
		return false;
	search->tie = (struct tie){
		TIE_VALUE, entry,
		.expect = { .mask = UINT64_MAX, .least = failure->least, .most = failure->most }
	};
	return true;
}

/* Where it does not trap, a register of another vendor's PMU holds nothing. */
static bool tie_foreign(struct search *search, const struct trace_entry *entry)
{
	if (!entry->step.access.value || entry + 1 != end_of(search))
		return false;
	search->tie = (struct tie){ TIE_VALUE, entry, .expect.mask = UINT64_MAX };
	return true;
}

/* Records. */

/* The test counts records, and the index counts bytes. If it is 0, a record's size is unknown. */
static bool tie_index(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;
	const uint64_t bytes = entry->step.access.value, records = failure->observed;
	const uint64_t size = records ? bytes / records : 1;

	if (failure->comparison == SHOW_BITS || entry + 1 != end_of(search) ||
	    size * records != bytes || !size ||
	    (records &&
	     !passes(search, (struct trace_change){ entry, .add = (failure->least - records) * size,
						    .mask = UINT64_MAX })))
		return false;
	search->tie = (struct tie){ TIE_VALUE, entry,
				    .expect = { .mask = UINT64_MAX,
						.least = records ? failure->least * size : 1,
						.most = records && failure->most != UINT64_MAX
								? failure->most * size
								: UINT64_MAX } };
	return true;
}

/* An address differs from one build to the next, so a script says which workload it is in. */
static bool tie_address(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;
	const struct workload *seen = script_workload_at(entry->step.access.value);
	const struct workload *due = script_workload_at(failure->least);

	if (seen == due ||
	    !flip_passes(search, entry, entry->step.access.value ^ (due ? failure->least : 0)))
		return false;
	search->tie = (struct tie){ TIE_VALUE, entry,
				    .expect = script_expect_in(due ? due : seen, !due) };
	return true;
}

/* Choosing the access. */

static bool may_have_trapped_wrongly(const struct search *search, const struct trace_entry *entry,
				     bool is_last)
{
	const struct failure *failure = search->failure;
	const struct script_access *access = &entry->step.access;
	uint64_t wrong = failure->observed ^ failure->least;

	if (script_role_of(search->known, access->reg) == SCRIPT_FOREIGN)
		return false;
	if (failure->comparison == SHOW_TRUTH)
		return is_last || trace_trap_of(entry) != TRAP_NONE || (access->reg & REG_LEVEL);
	/* A mask of the bits whose write traps, or does not. */
	if (failure->comparison == SHOW_BITS && entry->step.action == SCRIPT_WRITE)
		return (access->value & BIT(bit_length(wrong >> 1))) &&
		       entry + 1 < end_of(search) &&
		       (entry->checks + 1 == search->trace->checks ||
			trace_trap_of(entry) != TRAP_NONE);
	return failure->comparison == SHOW_TRAPS;
}

static bool tie_read(struct search *search, const struct trace_entry *entry)
{
	const struct failure *failure = search->failure;
	const enum script_role role = script_role_of(search->known, entry->step.access.reg);
	unsigned int n = counter_of(search, entry, SCRIPT_READ);

	if (entry->step.action != SCRIPT_READ || trace_trap_of(entry) != TRAP_NONE ||
	    failure->comparison == SHOW_TRAPS)
		return false;
	if (role == SCRIPT_INDEX)
		return tie_index(search, entry);
	if (role == SCRIPT_RECORD &&
	    (script_workload_at(failure->least) ||
	     (failure->comparison == SHOW_TRUTH && script_workload_at(entry->step.access.value))))
		return tie_address(search, entry);
	if (role == SCRIPT_FOREIGN)
		return tie_foreign(search, entry);
	if (n == NO_COUNTER)
		return tie_number(search, entry) || tie_bits(search, entry);
	if (failure->comparison != SHOW_TRUTH && tie_count(search, entry, n))
		return true;
	/* A driver that keeps flags of its own may weigh them against a count that is right. */
	if (failure->comparison == SHOW_BITS &&
	    field_get(REG_SPACE, entry->step.access.reg) == SPACE_CSR)
		return false;
	return !entry->in_handler && failure->comparison != SHOW_NUMBERS &&
	       (failure->comparison == SHOW_TRUTH ||
		((failure->observed ^ failure->least) & BIT(n))) &&
	       tie_movement(search, entry, n);
}

static bool tie_any_trap(struct search *search)
{
	const unsigned int tries = search->tries + TRY_LIMIT / 4;
	bool is_last = true;

	for_each_before(entry, search, end_of(search)) {
		if (!script_is_access(&entry->step))
			continue;
		if (search->tries == tries || entry->checks + 3 < search->trace->checks)
			break;
		if (may_have_trapped_wrongly(search, entry, is_last) && tie_trap(search, entry))
			return true;
		is_last = false;
	}
	return false;
}

/* A test may read a count only to know which flags to expect, so a register of bits comes first. */
static bool tie_register_of_bits(struct search *search)
{
	const struct failure *failure = search->failure;

	for_each_before(entry, search, end_of(search)) {
		if (failure->comparison != SHOW_BITS || entry->checks + 1 < search->trace->checks)
			break;
		if (entry->step.action == SCRIPT_READ && trace_trap_of(entry) == TRAP_NONE &&
		    counter_of(search, entry, SCRIPT_READ) == NO_COUNTER)
			return tie_read(search, entry);
	}
	return false;
}

static bool tie_any_read(struct search *search, bool in_handler)
{
	unsigned int tried = 0;

	for (const struct trace_entry *entry = end_of(search); entry-- > search->trace->entry;) {
		if (entry->step.action != SCRIPT_READ || entry->in_handler != in_handler)
			continue;
		/* The script's handler keeps only what it read last. */
		if (++tried > ACCESSES_TRIED ||
		    (in_handler && entry->interrupts != search->trace->interrupts))
			break;
		if (tie_read(search, entry))
			return true;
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
	       (strstr(failure->check, "interrupt") || strstr(failure->check, "NMI") ||
		strstr(failure->check, "overflows"));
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

/* For a sum over many wraps, each due one interrupt: finds the last that gave more. */
static bool tie_doubled_interrupt(struct search *search)
{
	const struct trace_entry *until = end_of(search);
	uint64_t interrupts = search->trace->interrupts, single = 0, armings = 0;
	struct tie tie = { TIE_NONE };

	for_each_before(entry, search, end_of(search)) {
		uint64_t came = interrupts - entry->interrupts;

		if (counter_of(search, entry, SCRIPT_WRITE) == NO_COUNTER)
			continue;
		single += came == 1;
		armings += came != 0;
		if (came > 1 && tie.kind == TIE_NONE)
			tie = (struct tie){ TIE_INTERRUPTS, .from = entry, .until = until,
					    .expect = { .mask = UINT64_MAX, .most = 1 } };
		until = entry;
		interrupts = entry->interrupts;
	}
	if (2 * single > search->failure->most || armings >= search->failure->most)
		search->tie = tie;
	return search->tie.kind != TIE_NONE;
}

static bool tie_interrupts(struct search *search)
{
	const struct failure *failure = search->failure;
	bool too_many = failure->comparison == SHOW_NUMBERS && failure->observed > failure->most;
	const struct trace_entry *from = find_arming(search, too_many ? failure->observed : 0);
	uint64_t came = search->trace->interrupts - from->interrupts;

	if (too_many && failure->most > 1 && tie_doubled_interrupt(search))
		return true;
	/* One interrupt may serve several overflows, so a shortfall alone shows none to be lost. */
	if (!too_many && (came || failure->comparison == SHOW_TRUTH) &&
	    !ends_with_vain_wait(search))
		return false;
	if (!too_many && came && !may_overflow_again(search))
		return false;
	search->tie = (struct tie){ TIE_INTERRUPTS, .from = from,
				    .expect = { .mask = UINT64_MAX,
						.least = too_many ? 0 : came + 1,
						.most = too_many ? came - 1 : UINT64_MAX } };
	return true;
}

struct tie tie_failure(const struct trace *trace, const struct test_case *start)
{
	struct search search = { trace,
				 &trace->failure,
				 start,
				 start->pmu,
				 script_pmu_named(start->pmu->driver->name),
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
	if (search.failure->comparison != SHOW_BITS && tie_any_trap(&search))
		return search.tie;
	if (tie_register_of_bits(&search) || tie_any_read(&search, false) ||
	    (search.failure->comparison == SHOW_BITS && tie_any_trap(&search)))
		return search.tie;
	if (!(interrupts && tie_interrupts(&search)) && tie_any_read(&search, true))
		search.tie.from = find_arming(&search, 1);
	return search.tie;
}
