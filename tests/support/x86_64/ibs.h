/*
 * Steps that the IBS tests share. IBS has a fetch unit and an op unit, which the driver presents as
 * counters 0 and 1. With ON_EACH_UNIT a test has one case for each, and tc->counter is the unit.
 */
#pragma once

#include "arch/timer.h"
#include "drivers/pmu/x86_64/ibs/ibs.h"
#include "tests/support/sampling.h"

#define ON_IBS	     .pmus = "ibs", .needs = CAN_NMI
#define ON_EACH_UNIT ON_IBS, .each_counter_of = BIT(EVENT_RAW)

/* A period that is far longer than the code between enabling a unit and starting a workload. */
#define PLAIN_PERIOD 1024

/*
 * Two loops, each of HOPS pairs of an ADD and a JMP, HOP_SIZE bytes apart. Each jump starts a new
 * fetch. The loops are too long for any loop buffer, which would leave the fetch unit idle.
 */
#define HOPS	 96
#define HOP_SIZE 8
extern const struct workload hop_loop, other_hop_loop;

/* Returns the unit under test, set to count fetches or ops (cycles if it cannot count ops). */
struct ibs_unit *ibs_unit_under_test(struct test_case *tc);
bool ibs_counts_cycles(const struct ibs_unit *unit);
/*
 * Selects mode n and names it in case_detail(). Mode 0 is plain fetches or cycles; mode 1 sets
 * IbsRandEn or IbsOpCntCtl. Returns false if the unit has no such mode.
 */
bool ibs_select_mode(struct test_case *tc, struct ibs_unit *unit, unsigned int n);
const char *ibs_mode_name(const struct ibs_unit *unit);

#define for_each_mode(tc, unit) for (unsigned int mode = 0; ibs_select_mode(tc, unit, mode); mode++)

/* Returns the number of iterations of hop_loop that cause about `events` fetches or ops. */
uint64_t ibs_hops_for(const struct ibs_unit *unit, uint64_t events);
void ibs_work_for(struct test_case *tc, const struct ibs_unit *unit, uint64_t events);

/* Direct accesses to the unit's control register, which bypass the driver's start and stop. */

uint64_t ibs_read_control(const struct ibs_unit *unit);
bool ibs_is_valid(const struct ibs_unit *unit);
void ibs_raw_disable(struct ibs_unit *unit);
/* Takes the enable bit from 0 to 1, because only that loads the current count. */
void ibs_raw_enable(struct ibs_unit *unit, uint64_t period, uint64_t count);
/* Repeats a job of about one period until the valid bit is set. Fails the case if it never is. */
void ibs_await_valid(struct test_case *tc, const struct ibs_unit *unit, const struct job *job);
/* The same, with hop_loop. */
void ibs_hop_until_valid(struct test_case *tc, const struct ibs_unit *unit, uint64_t period);
/* Masks the LVT entry, enables the unit, and runs a workload until the valid bit is set. */
void ibs_hold_sample(struct test_case *tc, struct ibs_unit *unit);

/* A listener that re-arms with `period`, and throttles at sample number `limit`. */
struct ibs_sampler {
	struct listener listener;
	struct ibs_unit *unit;
	uint64_t period, limit;
	void (*on_sample)(struct ibs_sampler *sampler,
			  const struct sample *sample); /* may be NULL */
	void *context;
	volatile uint64_t samples, events;
};

/* Arms the unit, but does not start it. Set `unit`, `period` and `limit` first. */
void ibs_sampler_attach(struct ibs_sampler *sampler);
void ibs_driver_start(struct ibs_unit *unit);
void ibs_driver_stop(struct ibs_unit *unit);
/*
 * Runs a workload in rings 0 and 3 until a running sampler has `wanted` samples. Fails the case if
 * the samples or their NMIs stop coming.
 */
void ibs_sampler_await(struct test_case *tc, struct ibs_sampler *sampler, uint64_t wanted);
/* Attaches the sampler, starts the unit, waits for `limit` samples and stops the unit. */
void ibs_sampler_run(struct test_case *tc, struct ibs_sampler *sampler);
/* Takes a few samples, so that wait_out_skid() waits long enough for this machine's NMIs. */
void ibs_measure_latency(struct test_case *tc, struct ibs_unit *unit);

/*
 * Returns this CPU's core PMU and, in `counter`, a counter for the event. Skips if there is none.
 */
struct pmu *ibs_core_pmu(struct test_case *tc, enum event_id event, unsigned int *counter);
