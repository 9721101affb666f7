/* What the tests of contexts share: one CPU's PMU under contexts, and work of a known size. */
#pragma once

#include "kernel/perfmon/task.h"
#include "tests/support/sampling.h"

#define CONTEXT_NEEDS (CAN_COUNT | CAN_FILTER | CAN_INTERRUPT)
#define CONTEXT_AFTER                                                                  \
	"count.user_filter,register.width,overflow.wrap,overflow.carry,overflow.flag," \
	"control.keeps_value,sample.interrupt,sample.total_kept,isolate.registers"

/*
 * Registers a test for every PMU that counts and interrupts, and for `soft`. The table of software
 * events has one lock, so for `soft` the CPUs take turns.
 */
#define CONTEXT_TEST(id, scope_, each_counter_, ...)                                               \
	static void context_##id(struct test_case *tc);                                            \
	REGISTER(tests, (&(const struct test){ .name = "context." #id,                             \
					       .body = context_##id,                               \
					       .file = __FILE__,                                   \
					       .line = __LINE__,                                   \
					       .ground = GROUND_GROSS,                             \
					       .pmus = "soft",                                     \
					       .scope = (scope_) == SCOPE_EACH_CPU ? SCOPE_IN_TURN \
										   : (scope_),     \
					       __VA_ARGS__ }));                                    \
	TEST(context, id, .ground = GROUND_GROSS, .needs = CONTEXT_NEEDS, .scope = (scope_),       \
	     .each_counter = (each_counter_), __VA_ARGS__)

#define FIXTURE_CONTEXTS 3

#define ONE_COUNTER  false
#define EACH_COUNTER true

/* It lives in the scratch memory, since the state is saved after the body has returned. */
struct context_fixture {
	struct test_case *tc;
	struct context_cpu cpu;
	struct sessions sessions;
	uint64_t counters;    /* those that can count `spec` */
	unsigned int counter; /* the one under test */
	unsigned int second;  /* another; NO_COUNTER if there is none */
	struct event_spec spec;
	uint64_t loops;
	struct range step;    /* the events of one context_fixture_step() */
	uint64_t usual;	      /* a step's events; for a clock event, a lower bound */
	bool steady;	      /* each step counts exactly `usual` */
	bool freezes;	      /* the PMU counts nothing from an overflow to its handler */
	uint64_t own_reading; /* for another CPU to compare with */

	/* These tasks have no threads: the test switches them in and out itself. */
	struct context_task task[3];
	struct context context[FIXTURE_CONTEXTS]; /* not zeroed */
};

/* Opens this CPU for contexts until the case ends. With no `sessions`, it has its own. */
struct context_fixture *context_fixture_open(struct test_case *tc, struct sessions *sessions);
/* Skips unless there is a second counter. */
void context_fixture_need_second(struct context_fixture *fixture);
/* One piece of user-mode work. It does not block, even if the task's context asks for that. */
void context_fixture_step(struct context_fixture *fixture);
void context_fixture_steps(struct context_fixture *fixture, unsigned int steps);
/* Waits for an interrupt to bring `*count` up to `wanted`, without touching a register. */
void context_fixture_await(struct context_fixture *fixture, const char *what,
			   const volatile uint64_t *count, uint64_t wanted);
/*
 * As irq_mask(), before a step that ends `past` events beyond a wrap. It masks nothing where the
 * PMU would freeze at the wrap, and so drop those events.
 */
bool context_fixture_hold_back_wrap(const struct context_fixture *fixture, int past);
/* Runs this CPU's threads until none is ready. */
void context_fixture_run_tasks(void);

/* Each of these fails the case if a context call returns an unexpected error. */

void expect_context_error(struct context_fixture *fixture, const char *what,
			  enum context_error observed, enum context_error expected);
void expect_context_ok(struct context_fixture *fixture, const char *what, enum context_error error);
/* Creates and enables; and attaches, to `task` or else to the CPU. `settings` may be NULL. */
void context_fixture_attach(struct context_fixture *fixture, struct context *context,
			    struct context_task *task, const struct context_settings *settings);
/* Programs counter n with the fixture's event. Fills in control.value, and `reg` in both. */
void context_fixture_program(struct context_fixture *fixture, struct context *context,
			     unsigned int n, struct control_write control, struct data_write data);
/* The same for a counter that only counts, from `value`. */
void context_fixture_count_on(struct context_fixture *fixture, struct context *context,
			      unsigned int n, uint64_t value);
void context_fixture_start(struct context_fixture *fixture, struct context *context);
void context_fixture_restart(struct context_fixture *fixture, struct context *context);
void context_fixture_destroy(struct context_fixture *fixture, struct context *context);
/* Attaches, has the counter under test count from `value`, and starts. */
void context_fixture_count(struct context_fixture *fixture, struct context *context,
			   struct context_task *task, uint64_t value);
void context_fixture_write(struct context_fixture *fixture, struct context *context, unsigned int n,
			   uint64_t value);
struct data_read context_fixture_read(struct context_fixture *fixture, struct context *context,
				      unsigned int n);
uint64_t context_fixture_value(struct context_fixture *fixture, struct context *context,
			       unsigned int n);
/* Switches from the running task, if there is one, to this one. NULL: to none. */
void context_fixture_switch(struct context_fixture *fixture, struct context_task *task);

/* Checks that `events` is what that many steps must count. */
void expect_events_of_steps(struct context_fixture *fixture, const char *what, uint64_t events,
			    uint64_t steps);
/* The same for what the counter under test has gained since it was written or reset. */
void expect_context_total(struct context_fixture *fixture, const char *what,
			  struct context *context, uint64_t steps);
/* The least and the most that so many steps can count without a failure. */
uint64_t context_fixture_least(const struct context_fixture *fixture, uint64_t steps);
uint64_t context_fixture_most(const struct context_fixture *fixture, uint64_t steps);
