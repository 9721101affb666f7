/* Takes one check through every event under test. One faulty event does not hide the others. */
#pragma once

#include "tests/portable/event/findings.h"
#include "tests/support/counting.h"

/* CPUs take turns, so that no sibling thread disturbs a count or shares an extra register. */
#define EVENT_TEST(id, ...) \
	TEST(event, id, .scope = SCOPE_IN_TURN, .wanted = events_were_given, __VA_ARGS__)

/* One event on one CPU. */
struct event_case {
	struct test_case *tc;
	const struct listed_event *event;
	struct event_findings *found;
	struct event_on_kind *kind;
	uint64_t counters; /* that may count it */
	struct event_misses *misses;
};

/* Calls `check` for each event that this CPU can count. Then it judges, or skips for `idle`. */
void event_check_each(struct test_case *tc, void (*check)(struct event_case *ec), const char *idle);
/* Like expect_between(), but the case fails only after the last event. Returns whether it held. */
bool event_expect(struct event_case *ec, const char *what, uint64_t observed, uint64_t least,
		  uint64_t most);

/* For a test that takes events in its own order. False if this CPU cannot count that one. */
bool event_case_open(struct event_case *ec, struct test_case *tc, unsigned int index);
void event_case_close(struct event_case *ec);

/* Makes counter n the one under test, with the event selected and a count of 0. */
void event_select(struct event_case *ec, unsigned int n, unsigned int levels, bool interrupt);
/* What counter n counts in user mode over that many times EVENT_LOOPS iterations. */
uint64_t event_count(struct event_case *ec, unsigned int n, const struct workload *work,
		     unsigned int times);
/* The lesser of two such runs of EVENT_LOOPS, since the first may find the caches cold. */
uint64_t event_warm_count(struct event_case *ec, unsigned int n, const struct workload *work);
/* Runs every workload on every counter, and records what moved the event. */
void event_survey(struct event_case *ec);
/* The workload that moves it most on this kind of core, or NULL. It surveys if no test has. */
const struct workload *event_workload(struct event_case *ec);
