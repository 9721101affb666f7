/* The table of software events, and the hook that each event's call site uses. */
#include <string.h>

#include "kernel/perfmon/soft_events.h"
#include "tests/support/context_fixture.h"

#define CALLS 200

struct small_table {
	struct soft_table table;
	struct soft_slot slot[2];
	struct soft_event event[5];
	unsigned int warnings;
};

static void count_warning(const struct soft_table *table, const struct soft_event *event)
{
	(void)event;
	container_of(table, struct small_table, table)->warnings++;
}

static struct soft_event *look_up(struct soft_table *table, uint64_t code)
{
	struct soft_event *event = soft_acquire(table, code);

	if (event)
		soft_release(table);
	return event;
}

TEST(table, slots, .rule = "A freed slot is reused under a new code, and a full table warns once",
     .ground = GROUND_GROSS, .pmus = "soft", .scope = SCOPE_ONE_CPU)
{
	struct small_table *small = case_scratch(tc, sizeof(*small));
	struct soft_table *table = &small->table;
	struct soft_event *event = small->event;
	uint64_t stale;

	*table = (struct soft_table){ small->slot, ARRAY_SIZE(small->slot),
				      .warn_full = count_warning };
	strlcpy(event[0].name, "__clock__hard_", SOFT_NAME_SIZE);
	soft_register(table, &event[0]);
	expect_that(tc, "the event's name is normalised to CLOCK_HARD",
		    !strcmp(event[0].name, "CLOCK_HARD"));
	stale = event[0].code;
	soft_deregister(table, &event[0]);
	for (size_t i = 1; i < ARRAY_SIZE(small->event); i++)
		soft_register(table, &event[i]);
	soft_deregister(table, &event[0]);

	expect_equal(tc, "the slot of the second event", field_get(SOFT_CODE_SLOT, event[1].code),
		     1);
	expect_equal(tc, "the slot of the third event", field_get(SOFT_CODE_SLOT, event[2].code),
		     0);
	expect_that(tc, "the third event's code finds that event",
		    look_up(table, event[2].code) == &event[2]);
	expect_that(tc, "the code of the deregistered event finds nothing", !look_up(table, stale));
	expect_equal(tc, "the codes of events that did not fit the table",
		     event[3].code | event[4].code, 0);
	expect_equal(tc, "warnings that the table is full", small->warnings, 1);
}

TEST(table, stale_counter,
     .rule = "A counter whose event was deregistered neither counts nor stops the next "
	     "event in that slot",
     .ground = GROUND_GROSS, .pmus = "soft", .scope = SCOPE_ONE_CPU,
     .after = "table.slots,context.life_cycle")
{
	struct context_fixture *fixture = context_fixture_open(tc, NULL);
	struct context *context = &fixture->context[0];
	const uint64_t slot = soft_event_test_step.code & SOFT_CODE_SLOT;

	context_fixture_need_second(fixture);
	context_fixture_count(fixture, context, &fixture->task[0], 0);
	context_fixture_switch(fixture, &fixture->task[0]);
	context_fixture_step(fixture);
	/* Slots that were never used go first. Then comes the lowest, which this event had. */
	for (unsigned int i = 0;
	     i < soft_events.size && (!i || (soft_event_test_step.code & SOFT_CODE_SLOT) != slot);
	     i++) {
		soft_deregister(&soft_events, &soft_event_test_step);
		soft_register(&soft_events, &soft_event_test_step);
	}
	expect_equal(tc, "the slot of the newly registered event",
		     soft_event_test_step.code & SOFT_CODE_SLOT, slot);

	fixture->spec.code = soft_event_test_step.code;
	context_fixture_count_on(fixture, context, fixture->second, 0);
	context_fixture_steps(fixture, 2);
	expect_equal(tc, "counters running on the newly registered event",
		     soft_event_test_step.running, 1);
	expect_context_total(fixture, "events of the old counter", context, 1);
	expect_events_of_steps(fixture, "events of the new counter",
			       context_fixture_value(fixture, context, fixture->second), 2);
}

struct hooked {
	struct soft_hook hook;
	_Atomic uint64_t calls, late;
	_Atomic bool removed;
};

static void count_call(void *argument, const struct frame *frame)
{
	struct hooked *hooked = argument;

	(void)frame;
	atomic_fetch_add(&hooked->calls, 1);
	if (atomic_load(&hooked->removed))
		atomic_fetch_add(&hooked->late, 1);
}

TEST(hook, removal, .rule = "Once a hook is removed, no CPU is in it or enters it",
     .ground = GROUND_GROSS, .pmus = "soft", .scope = SCOPE_TOGETHER)
{
	struct hooked *hooked = case_shared(tc);

	if (!tc->rank)
		soft_hook_install(&hooked->hook, count_call);
	case_barrier(tc);
	for (unsigned int i = 0; i < CALLS; i++) {
		soft_hook_call(&hooked->hook, hooked, NULL);
		if (!tc->rank && i == CALLS / 2) {
			soft_hook_remove(&hooked->hook);
			atomic_store(&hooked->removed, true);
		}
	}
	case_barrier(tc);
	expect_at_least(tc, "calls before the removal", hooked->calls, CALLS / 2);
	expect_equal(tc, "calls after the removal", hooked->late, 0);
}
