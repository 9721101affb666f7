/*
 * Faults through which other CPUs disturb the faulty one. This code runs on those other CPUs, whose
 * own counters stay healthy.
 */
#include "drivers/model/core/irq.h"
#include "drivers/model/counters/faults/faults.h"

/* The faulty CPU's counters, if `fault` is the one that is on; else NULL. */
static struct model_counters *faulty_peer(const struct model_counters *counters, const char *fault)
{
	struct model_core *core = counters->unit.core;

	if (core->fault_elsewhere != fault || !fault_core(core))
		return NULL;
	return model_counters_of(fault_core(core));
}

MODEL_FAULT(write_reaches_other_cpu, "I1", "model.*.isolate.registers",
	    "Writes to a counter on other CPUs also write one CPU's counter");

static void leaky_write(struct model_counters *counters, unsigned int n, uint64_t value)
{
	struct model_counters *peer = faulty_peer(counters, write_reaches_other_cpu);

	model_counters_healthy.write(counters, n, value);
	if (peer && n == peer->victim)
		model_counter_set(&peer->counter[n], value);
}

MODEL_FAULT(gate_reaches_other_cpu, "I1", "model.*.isolate.stops",
	    "Clearing a counter's global enable on another CPU stops it on one CPU too");

static void leaky_set_gates(struct model_counters *counters, uint64_t gates)
{
	struct model_counters *peer = faulty_peer(counters, gate_reaches_other_cpu);

	if (peer && (counters->gates & ~gates & BIT(peer->victim)))
		peer->running &= ~BIT(peer->victim);
	model_counters_healthy.set_gates(counters, gates);
}

MODEL_FAULT(interrupt_reaches_other_cpu, "I1", "model.*.isolate.interrupts",
	    "One CPU gets the other CPUs' interrupts as well");

static void leaky_signal_overflow(struct model_counters *counters, unsigned int n,
				  const struct workload *work)
{
	struct model_counters *peer = faulty_peer(counters, interrupt_reaches_other_cpu);
	bool interrupts = counters->counter[n].setting.interrupts;

	model_counters_healthy.signal_overflow(counters, n, work);
	if (peer && interrupts)
		irq_send(peer->unit.core->cpu, IRQ_PMU);
}

MODEL_FAULT(counts_other_cpu, "I1", "model.*.isolate.counts",
	    "One CPU's counter counts the other CPUs' work too");
MODEL_FAULT(sibling_loads_leak, "I2", "model.*.isolate.siblings",
	    "Loads that one CPU counts are added to the same counter of another");

/* Adds to counter `n` of `to` what counter `n` of `as` would count. */
static void leak(struct model_counters *to, struct model_counters *as, unsigned int n,
		 const struct model_stream *stream, uint64_t instructions)
{
	uint64_t events =
		model_events_in(stream, model_counters_healthy.rate(as, n, stream), instructions);

	model_counter_set(&to->counter[n], to->counter[n].value + events);
}

static void leaky_retire(struct model_counters *counters, const struct model_stream *stream,
			 uint64_t instructions)
{
	struct model_counters *peer = faulty_peer(counters, counts_other_cpu);
	struct model_counters *sibling = faulty_peer(counters, sibling_loads_leak);

	model_counters_healthy.retire(counters, stream, instructions);
	if (peer && (peer->running & BIT(peer->victim)))
		leak(peer, peer, peer->victim, stream, instructions);
	for_each_bit(n, sibling ? counters->running & sibling->running : 0)
		if (counters->counter[n].setting.event == MODEL_LOADS)
			leak(sibling, counters, n, stream, instructions);
}

/* Work leaks even while no counter of this CPU runs, so the unit must not sleep. */
static void update_running_awake(struct model_counters *counters, enum model_gate changed)
{
	model_counters_healthy.update_running(counters, changed);
	counters->unit.asleep = false;
}

static void install(struct model_counters *counters)
{
	if (!counters->unit.core->fault_elsewhere)
		return;
	counters->impl.write = leaky_write;
	counters->impl.set_gates = leaky_set_gates;
	counters->impl.signal_overflow = leaky_signal_overflow;
	counters->impl.retire = leaky_retire;
	counters->impl.update_running = update_running_awake;
}

MODEL_COUNTERS_WRAPPER(install);
