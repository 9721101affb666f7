/* The event= option: checks any raw event code against the rules that hold for every event. */
#include <string.h>

#include "lib/options.h"
#include "tests/support/sampling.h"

#define CODE_LIMIT 16
#define LOOPS	   2000

static uint64_t codes[CODE_LIMIT];
static unsigned int code_count;

static const char *parse_codes(const struct option *option, const char *value)
{
	(void)option;
	do {
		size_t length = strcspn(value, ",");

		if (code_count == CODE_LIMIT)
			return "at most 16 events can be named";
		if (!parse_number(value, length, &codes[code_count]))
			return "expected numbers such as 0x01c4; the host command "
			       "takes event names";
		code_count++;
		value += length;
	} while (*value++);
	return NULL;
}

OPTION(.name = "event", .form = "CODE,...", .parse = parse_codes,
       .help = "Also test these raw events: the event, unit mask and modifier bits of the select "
	       "register, in place. Default: none");

static bool codes_given(void)
{
	return code_count;
}

static const struct workload *const works[] = { &spin_loop, &branch_loop, &memory_loop,
						&mispredict_loop, &cache_miss_loop };

static struct event_spec spec_for(uint64_t code)
{
	return (struct event_spec){ EVENT_RAW, code, .levels = IN_USER };
}

/* Returns the workload that causes the most such events, or NULL. Leaves the counter selected. */
static const struct workload *best_workload(struct test_case *tc, uint64_t code, uint64_t *most)
{
	const struct event_spec spec = spec_for(code);
	const struct workload *best = NULL;

	case_detail(tc, "event 0x%lx", code);
	if (!tc->pmu->driver->select(tc->pmu, tc->counter, &spec)) {
		note_fact(tc, "event 0x%lx has bits outside this PMU's event select fields", code);
		return NULL;
	}
	*most = 0;
	for (size_t i = 0; i < ARRAY_SIZE(works); i++) {
		uint64_t count = count_job(tc, JOB(*works[i], LOOPS, LEVEL_USER));

		if (count > *most) {
			*most = count;
			best = works[i];
		}
	}
	if (!best)
		note_fact(tc,
			  "event 0x%lx read 0 on counter %u: no workload causes it, this "
			  "counter cannot count it, a hypervisor filters it, or it is "
			  "broken",
			  code, tc->counter);
	return best;
}

static void skip_unless_any(struct test_case *tc, unsigned int tested)
{
	if (!tested)
		case_skip(tc, "no event given in event= counts in any workload");
}

TEST(event, counts,
     .rule = "A raw event that counts at all rises with more work, and does not change "
	     "while its counter is stopped",
     .topic = TOPIC_EVENTS, .needs = CAN_COUNT, .each_counter_of = BIT(EVENT_RAW),
     .wanted = codes_given)
{
	unsigned int tested = 0;

	for (unsigned int i = 0; i < code_count; i++) {
		uint64_t count, stopped;
		const struct workload *work = best_workload(tc, codes[i], &count);

		if (!work)
			continue;
		tested++;
		if (tc->counter == lowest_bit(tc->counters) && !tc->rank)
			note_fact(tc, "event 0x%lx: %lu in %u loops of %s", codes[i], count, LOOPS,
				  work->name);
		stopped = read_counter(tc);
		do_job(tc, JOB(*work, LOOPS, LEVEL_USER));
		expect_equal(tc, "the count after work while stopped", read_counter(tc), stopped);
		gated_job(tc, BIT(tc->counter), JOB(*work, 4 * LOOPS, LEVEL_USER));
		/*
		 * A few events may be chance, such as first cache misses. One in each iteration
		 * must recur.
		 */
		expect_at_least(tc, "the count after more work", read_counter(tc),
				stopped + (count >= LOOPS));
	}
	skip_unless_any(tc, tested);
}

TEST(event, samples,
     .rule = "A raw event that counts can overflow its counter, and the overflow interrupts",
     .topic = TOPIC_INTERRUPTS, .needs = CAN_COUNT | CAN_INTERRUPT, .after = "sample.interrupt",
     .each_counter_of = BIT(EVENT_RAW), .wanted = codes_given)
{
	unsigned int tested = 0;

	for (unsigned int i = 0; i < code_count; i++) {
		uint64_t count;
		const struct workload *work = best_workload(tc, codes[i], &count);
		struct event event = { 0 };

		/* Some events need a period of at least 128. */
		event.period = work ? MAX(count / 4, 256U) : 0;
		if (!work || !event_open(&event, tc->pmu, tc->counter, spec_for(codes[i])))
			continue;
		event_start(&event);
		do_job(tc, JOB(*work, 4 * LOOPS, LEVEL_USER));
		if (event_total(&event) > event.period) {
			expect_overflows_on_time(tc, &event);
			expect_at_least(tc, "samples taken", event.samples, 1);
			tested++;
		}
		event_close(&event);
	}
	skip_unless_any(tc, tested);
}
