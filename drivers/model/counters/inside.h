/* For the bank's own files. In each, the healthy behaviour calls on its faults if one is on. */
#pragma once

#include "drivers/model/counters/counters.h"

static inline bool is_faulty(const struct model_bank *bank)
{
	return bank->unit.core->fault;
}

static inline bool has_fault(const struct model_bank *bank, const char *fault)
{
	return fault_on(bank->unit.core, fault);
}

/* The next general counter after the victim, or the first. */
static inline unsigned int victim_neighbour(const struct model_bank *bank)
{
	uint64_t above = bank->general & ~low_bits(bank->victim + 1);

	return lowest_bit(above ? above : bank->general) % MODEL_COUNTER_LIMIT;
}

/* The bank that has the fault, if it is on and on another CPU; else NULL. */
static inline struct model_bank *faulty_peer(const struct model_bank *bank, const char *fault)
{
	struct model_core *core = bank->unit.core;

	if (core->fault_elsewhere != fault || !fault_core(core))
		return NULL;
	return model_bank_of(fault_core(core));
}

static inline void set_value(struct model_counter *counter, uint64_t value)
{
	counter->value = value & low_bits(counter->width);
}

static inline void announce_change(struct model_bank *bank)
{
	if (bank->ops->changed)
		bank->ops->changed(bank);
}

/* What a healthy counter gains in one round. */
static inline uint64_t bank_rate(const struct model_setting *setting,
				 const struct model_stretch *stretch)
{
	if (!(setting->levels & BIT(stretch->level)))
		return 0;
	if (setting->threshold || setting->edge)
		return model_cycles_with(stretch->mix, setting->event, setting->threshold,
					 setting->invert, setting->edge);
	return stretch->mix->per_round[setting->event];
}

void bank_set_own_gate(struct model_bank *bank, unsigned int n, bool open);
/* Counter `n` has just overflowed. `work` caused it, or NULL. */
void bank_overflow(struct model_bank *bank, unsigned int n, const struct workload *work);
/* For faults that show when the victim is read, when it is written, and in a halt. */
void bank_gates_see_read(struct model_bank *bank);
void bank_overflow_sees_read(struct model_bank *bank);
void bank_overflow_sees_write(struct model_bank *bank, uint64_t old_value);
void bank_halt(struct model_unit *unit);

/* How a fault changes what counter `n` gains: in each round, and in one step. */
uint64_t bank_miscounted_rate(struct model_bank *bank, unsigned int n,
			      const struct model_stretch *stretch, uint64_t rate);
uint64_t bank_miscounted_step(struct model_bank *bank, unsigned int n,
			      const struct model_stretch *stretch, uint64_t instructions,
			      uint64_t events);
/* For a bank on a healthy CPU, whose work may reach the faulty one. */
void bank_leak_work(struct model_bank *bank, const struct model_stretch *stretch,
		    uint64_t instructions);
