/* Steps that the IBS tests share. A test has one case for each unit, and run->counter is that. */
#pragma once

#include "arch/timer.h"
#include "drivers/pmu/x86_64/ibs/ibs.h"
#include "tests/support/sampling.h"

#define ON_IBS	     .pmus = "ibs", .needs = CAN_NMI
#define ON_EACH_UNIT ON_IBS, .each_counter_of = BIT(EVENT_RAW)

/* In events of the unit: far longer than the way from its enabling to a workload. */
#define PLAIN_PERIOD 1024

/*
 * Two loops of HOPS pairs of an add and a jump, HOP_SIZE bytes apart. Each jump starts a fetch,
 * and no loop buffer, which would let the fetch unit sleep, is as long.
 */
#define HOPS	 96
#define HOP_SIZE 8
extern const struct workload hop_loop, other_hop_loop;

/* The unit under test, set to count fetches or ops; cycles where it cannot count ops. */
struct ibs_unit *unit_under_test(struct test_case *tc);
bool counts_cycles(const struct ibs_unit *unit);
/* Selects the unit's n-th way of counting, and names it in detail(). False past the last. */
bool select_mode(struct test_case *tc, struct ibs_unit *unit, unsigned int n);
const char *mode_name(const struct ibs_unit *unit);

#define for_each_mode(tc, unit) for (unsigned int mode = 0; select_mode(tc, unit, mode); mode++)

/* Loops of hop_loop that hold about so many of the unit's events. */
uint64_t hops_for(const struct ibs_unit *unit, uint64_t events);
void work_for(struct test_case *tc, const struct ibs_unit *unit, uint64_t events);

/* Single steps, of which the driver knows nothing. */

uint64_t read_control(const struct ibs_unit *unit);
bool is_valid(const struct ibs_unit *unit);
void turn_off(struct ibs_unit *unit);
/* With an enable edge, which loads the count. */
void turn_on(struct ibs_unit *unit, uint64_t period, uint64_t count);
/* Repeats the job, of about one period, until valid is set. Fails if that never happens. */
void await_valid(struct test_case *tc, const struct ibs_unit *unit, const struct job *job);
/* The same, with hop_loop. */
void hop_until_valid(struct test_case *tc, const struct ibs_unit *unit, uint64_t period);
/* With the LVT entry masked: turns the unit on, and works until it holds a sample. */
void hold_sample(struct test_case *tc, struct ibs_unit *unit);

/* A listener that re-arms with `period`, and throttles at sample number `limit`. */
struct sampler {
	struct listener listener;
	struct ibs_unit *unit;
	uint64_t period, limit;
	void (*on_sample)(struct sampler *sampler, const struct sample *sample); /* may be NULL */
	void *context;
	volatile uint64_t samples, events;
};

/* Set the sampler's `unit`, `period` and `limit` first. It arms the unit, which stays stopped. */
void attach_sampler(struct sampler *sampler);
void start_unit(struct ibs_unit *unit);
void stop_unit(struct ibs_unit *unit);
/* Works, at both levels, until a running sampler has so many samples. Fails if they, or their NMIs,
 * stop coming. */
void await_samples(struct test_case *tc, struct sampler *sampler, uint64_t wanted);
/* Attaches, starts, and awaits the limit. */
void take_samples(struct test_case *tc, struct sampler *sampler);
/* Takes a few samples, so that settle() waits long enough for this machine's NMIs. */
void learn_latency(struct test_case *tc, struct ibs_unit *unit);

/* The core PMU beside IBS and, in `counter`, one that counts the event. Skips without them. */
struct pmu *core_pmu(struct test_case *tc, enum event_id event, unsigned int *counter);
