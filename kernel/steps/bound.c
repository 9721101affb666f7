#include "kernel/steps/bound.h"

#include "arch/timer.h"
#include "kernel/script/interpret.h"

#define COUNT_LIMIT 12
#define TIME_LIMIT  SECOND

/* The latest of a counter's reads that gave one value for one check. */
struct count {
	const struct trace_entry *entry;
	uint64_t mask;
};

static bool is_same_count(const struct trace_entry *one, const struct trace_entry *other)
{
	return one->step.access.reg == other->step.access.reg &&
	       one->step.access.value == other->step.access.value && one->checks == other->checks;
}

/* The latest first. */
static unsigned int list_counts(const struct trace *trace, struct pmu *pmu, struct count *counts)
{
	unsigned int found = 0;

	for (const struct trace_entry *entry = trace->entry + trace->length;
	     entry-- > trace->entry && found < COUNT_LIMIT;) {
		unsigned int n, i = 0;

		if (entry->step.action != SCRIPT_READ || entry->in_handler ||
		    trace_trap_of(entry) != TRAP_NONE)
			continue;
		n = script_counter_at(pmu, entry->step.access.reg, NULL);
		while (i < found && !is_same_count(counts[i].entry, entry))
			i++;
		if (n != NO_COUNTER && i == found)
			counts[found++] = (struct count){ entry, pmu->counter[n].mask };
	}
	return found;
}

static bool passes_with(const struct trace *trace, const struct test_case *start,
			const struct count *count, uint64_t add)
{
	struct trace_change change = { count->entry, .add = add, .mask = count->mask,
				       .of_equals = true };

	return trace_try_change(trace, start, &change).passes;
}

/* Whether the check passes with the count moved by `miss` in that direction, and by no less. */
static bool must_move(const struct trace *trace, const struct test_case *start,
		      const struct count *count, uint64_t miss, bool up)
{
	uint64_t value = count->entry->step.access.value, nearly = miss - 1;

	if (value > count->mask || miss > (up ? count->mask - value : value))
		return false;
	return passes_with(trace, start, count, up ? miss : -miss) &&
	       !passes_with(trace, start, count, up ? nearly : -nearly);
}

static struct tie at_least_more(const struct count *count, uint64_t miss)
{
	return (struct tie){ TIE_VALUE, count->entry,
			     .expect = { .mask = UINT64_MAX,
					 .least = count->entry->step.access.value + miss,
					 .most = UINT64_MAX } };
}

static struct tie at_least_less(const struct count *count, uint64_t miss)
{
	return (struct tie){ TIE_VALUE, count->entry,
			     .expect = { .mask = UINT64_MAX,
					 .most = count->entry->step.access.value - miss } };
}

/* Either count may be the wrong one, so only their difference can be expected. */
static struct tie difference(const struct count *raised, const struct count *lowered, uint64_t miss)
{
	const bool grows = raised->entry > lowered->entry;
	const struct count *later = grows ? raised : lowered, *earlier = grows ? lowered : raised;
	const uint64_t half = MIN(later->mask, earlier->mask) / 2;
	uint64_t seen = later->entry->step.access.value - earlier->entry->step.access.value;
	uint64_t bound = grows ? seen + miss : seen - miss;

	/* A script cannot expect a negative difference. */
	if (bound > half)
		return (struct tie){ TIE_NONE };
	return (struct tie){ TIE_VALUE, later->entry, .other = earlier->entry,
			     .expect = { .mask = UINT64_MAX,
					 .least = grows ? bound : 0,
					 .most = grows ? half : bound } };
}

struct tie bound_failure(const struct trace *trace, const struct test_case *start)
{
	const struct failure *failure = &trace->failure;
	const uint64_t deadline = clock_now() + TIME_LIMIT;
	uint64_t miss = failure->observed < failure->least ? failure->least - failure->observed
							   : failure->observed - failure->most;
	struct count counts[COUNT_LIMIT];
	const struct count *raised = NULL, *lowered = NULL;
	unsigned int found;

	if (failure->comparison != SHOW_NUMBERS && failure->comparison != SHOW_TRUTH)
		return (struct tie){ TIE_NONE };
	found = list_counts(trace, start->pmu, counts);
	for (const struct count *count = counts; count < counts + found; count++) {
		if (clock_now() > deadline)
			return (struct tie){ TIE_NONE };
		if (!raised && must_move(trace, start, count, miss, true))
			raised = count;
		else if (!lowered && must_move(trace, start, count, miss, false))
			lowered = count;
	}
	if (raised && lowered)
		return difference(raised, lowered, miss);
	if (raised)
		return at_least_more(raised, miss);
	return lowered ? at_least_less(lowered, miss) : (struct tie){ TIE_NONE };
}
