#include "kernel/cpus.h"

#include <stdatomic.h>
#include <stdio.h>

#include "kernel/alarm.h"
#include "lib/fatal.h"
#include "lib/memory.h"
#include "lib/options.h"

enum state { STATE_IDLE, STATE_BUSY, STATE_LOST };

struct slot {
	_Atomic enum state state;
	_Atomic uint64_t progress;
	uint64_t progress_seen;
	_Atomic uint64_t wakes, wakes_at_post;
	const char *start_failure;
	struct cpu_identity identity;
};

struct cpuset cpus_tested;

static struct cpuset chosen;
static bool choice_given;
static struct slot *slots[CPU_LIMIT];
static void (*posted_work)(void *context);
static void *posted_context;
static atomic_uint unfinished;
static const char *_Atomic fatal_cause;
static atomic_bool boot_cpu_waits;
static void (*_Atomic requested_call)(void);

static const char *parse_cpus(const struct option *option, const char *value)
{
	struct cpuset parsed;
	const char *error = cpuset_parse(&parsed, value);

	(void)option;
	if (!error) {
		chosen = parsed;
		choice_given = true;
	}
	return error;
}

OPTION(.name = "cpus", .form = "LIST", .parse = parse_cpus,
       .help = "CPUs to start and test, such as 0-3,8; the boot CPU is 0. Default: all");

static void on_wake(const struct frame *frame, enum irq irq)
{
	(void)frame;
	(void)irq;
	if (slots[cpu_current()])
		slots[cpu_current()]->wakes++;
}

uint64_t cpus_wakes(void)
{
	return slots[cpu_current()]->wakes;
}

/* Returns false if the boot CPU has already declared this CPU lost. */
static bool finish(struct slot *slot, enum state next)
{
	enum state busy = STATE_BUSY;

	if (!atomic_compare_exchange_strong(&slot->state, &busy, next))
		return false;
	if (atomic_fetch_sub(&unfinished, 1) == 1)
		irq_send(0, IRQ_WAKE);
	return true;
}

static void wait_for_work(void)
{
	struct slot *slot = slots[cpu_current()];

	do {
		while (slot->state == STATE_IDLE || slot->wakes == slot->wakes_at_post)
			cpu_sleep();
		if (atomic_load(&slot->state) == STATE_BUSY)
			posted_work(posted_context);
	} while (finish(slot, STATE_IDLE));
	cpu_park();
}

static void give_up_stalled(const struct cpuset *cpus, struct cpuset *lost)
{
	for_each_cpu(cpu, cpus) {
		struct slot *slot = slots[cpu];
		uint64_t progress = atomic_load(&slot->progress);

		if (progress == slot->progress_seen && finish(slot, STATE_LOST)) {
			cpuset_add(lost, cpu);
			cpuset_remove(&cpus_tested, cpu);
		}
		slot->progress_seen = progress;
	}
}

/* The boot CPU counts as unfinished until here, so that no wake-up reaches it in a case. */
static void wait_for_others(const struct cpuset *others, struct cpuset *lost)
{
	uint64_t wakes = cpus_wakes();

	if (atomic_fetch_sub(&unfinished, 1) == 1 && !fatal_cause)
		return;
	boot_cpu_waits = true;
	while (unfinished || cpus_wakes() == wakes) {
		/* The requester waits, so the wake-up that ends this loop is still to come. */
		if (requested_call && cpus_wakes() != wakes) {
			requested_call();
			wakes = cpus_wakes();
			requested_call = NULL;
		}
		if (fatal_cause)
			fatal(atomic_exchange(&fatal_cause, NULL));
		if (!alarm_is_set(ALARM_SLEEP))
			alarm_set(ALARM_SLEEP, 2 * alarm_watchdog_period(), NULL);
		cpu_sleep();
		if (!alarm_is_set(ALARM_SLEEP))
			give_up_stalled(others, lost);
	}
	boot_cpu_waits = false;
	alarm_cancel(ALARM_SLEEP);
}

void cpus_run(const struct cpuset *cpus, void (*work)(void *context), void *context,
	      struct cpuset *lost)
{
	struct cpuset others = *cpus;

	cpuset_remove(&others, 0);
	for_each_cpu(cpu, &others)
		if (!slots[cpu] || atomic_load(&slots[cpu]->state) == STATE_LOST)
			cpuset_remove(&others, cpu);
	posted_work = work;
	posted_context = context;
	atomic_store(&unfinished, cpuset_count(&others) + 1);
	for_each_cpu(cpu, &others) {
		slots[cpu]->progress_seen = atomic_load(&slots[cpu]->progress);
		slots[cpu]->wakes_at_post = slots[cpu]->wakes;
		atomic_store(&slots[cpu]->state, STATE_BUSY);
		irq_send(cpu, IRQ_WAKE);
	}
	if (cpuset_has(cpus, 0))
		work(context);
	wait_for_others(&others, lost);
}

void cpus_run_in_turn(const struct cpuset *cpus, void (*work)(void *context), void *context,
		      struct cpuset *lost)
{
	for_each_cpu(cpu, cpus) {
		struct cpuset one = { 0 };

		cpuset_add(&one, cpu);
		cpus_run(&one, work, context, lost);
	}
}

void cpus_show_progress(void)
{
	atomic_fetch_add(&slots[cpu_current()]->progress, 1);
}

void cpus_call_on_boot_cpu(void (*function)(void))
{
	void (*none)(void) = NULL;

	if (cpu_current() == 0) {
		function();
	} else if (boot_cpu_waits &&
		   atomic_compare_exchange_strong(&requested_call, &none, function)) {
		irq_send(0, IRQ_WAKE);
		while (requested_call && boot_cpu_waits)
			cpu_relax();
	}
}

void cpus_hand_over_fatal(const char *cause)
{
	fatal_cause = cause;
	if (slots[cpu_current()])
		atomic_store(&slots[cpu_current()]->state, STATE_LOST);
	irq_send(0, IRQ_WAKE);
	cpu_park();
}

static void identify(void *context)
{
	(void)context;
	cpu_identify(&slots[cpu_current()]->identity);
}

static void start_one(unsigned int cpu)
{
	if (slots[cpu]) {
		if (!slots[cpu]->start_failure && slots[cpu]->state == STATE_LOST)
			slots[cpu]->start_failure = "an earlier run lost it; reboot the machine";
		return;
	}

	struct slot *slot = memory_alloc(sizeof(*slot), 1, machine.cpu[cpu].domain);
	struct cpuset one = { 0 }, lost = { 0 };

	slots[cpu] = slot;
	slot->start_failure = cpu ? cpu_start(cpu, wait_for_work) : NULL;
	cpuset_add(&one, cpu);
	if (!slot->start_failure)
		cpus_run(&one, identify, NULL, &lost);
	if (cpuset_has(&lost, cpu))
		slot->start_failure = "it started, and then did not answer";
	if (slot->start_failure)
		atomic_store(&slot->state, STATE_LOST);
	else if (!choice_given || cpuset_has(&chosen, cpu))
		cpuset_add(&cpus_tested, cpu);
}

const char *cpus_start(void)
{
	static char error[160];
	struct cpuset enabled = { 0 };
	char list[80];

	for (unsigned int cpu = 0; cpu < machine.cpu_count; cpu++)
		if (machine.cpu[cpu].enabled)
			cpuset_add(&enabled, cpu);
	irq_set_handler(IRQ_WAKE, on_wake);
	start_one(0);
	for_each_cpu(cpu, &chosen) {
		if (!cpuset_has(&enabled, cpu)) {
			snprintf(error, sizeof(error),
				 "cpus= names CPU %u, but this machine has %s", cpu,
				 cpuset_format(&enabled, list, sizeof(list)));
			return error;
		}
	}
	for (unsigned int cpu = 1; cpu < CPU_LIMIT; cpu++)
		if (cpuset_has(choice_given ? &chosen : &enabled, cpu))
			start_one(cpu);
	return cpuset_count(&cpus_tested) ? NULL : "no CPU that cpus= names would start";
}

const char *cpus_start_failure(unsigned int cpu)
{
	return slots[cpu] ? slots[cpu]->start_failure : NULL;
}

const struct cpu_identity *cpus_identity(unsigned int cpu)
{
	return slots[cpu] && !slots[cpu]->start_failure ? &slots[cpu]->identity : NULL;
}

static void park(void *context)
{
	(void)context;
	finish(slots[cpu_current()], STATE_LOST);
	cpu_park();
}

void cpus_stop(void)
{
	struct cpuset others = cpus_tested, lost = { 0 };

	cpuset_remove(&others, 0);
	cpus_run(&others, park, NULL, &lost);
}
