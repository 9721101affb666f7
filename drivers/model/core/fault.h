/* Faults that fault=NAME switches on. Each changes only how the registers behave. */
#pragma once

#include "drivers/model/core/core.h"

/* An entry is the text "NAME: KIND: TEST: SENTENCE", and its address identifies the fault. */
DECLARE_REGISTRY(model_faults, char);

/*
 * Put it beside the code that implements the fault, apart from the healthy model. `test` is a run=
 * list; each of its patterns must match a test that fails. One CPU has the fault, or every CPU if
 * the name begins with all_. The attribute keeps GCC from padding each text.
 */
#define MODEL_FAULT(name, kind, test, sentence)                \
	static const char name[] __attribute__((aligned(1))) = \
		#name ": " kind ": " test ": " sentence;       \
	REGISTER(model_faults, name)

/* A fault that shows as a deviation. `reason` says why no ground can fail a machine for it. */
#define MODEL_STRICT_FAULT(name, kind, test, sentence, reason) \
	MODEL_FAULT(name, kind, test, sentence ". Only strict=on fails it: " reason)

/* Whether the fault is on, and this CPU has it. The seed chooses the CPU. */
static inline bool fault_on(const struct model_core *core, const char *fault)
{
	return core->fault == fault;
}

/* Whether the fault is on, on any CPU. Use it where all CPUs must be built alike. */
bool fault_chosen(const char *fault);
/* Picks a set bit by the seed, the same one throughout a boot. Returns its number, or 64. */
unsigned int fault_counter(uint64_t counters);
/* Picks a set bit likewise, but independently. Returns its mask, or 0. */
uint64_t fault_bit(uint64_t bits);
/* The core of the same model that has the fault; NULL if it has not been created. */
struct model_core *fault_core(const struct model_core *core);
/* True at random, once in `times` calls on average. */
bool fault_rarely(struct model_core *core, uint64_t times);

/* For core.c: gives the core its fault, if it has one. */
void fault_assign(struct model_core *core);
/* For core.c: appends a clause that names the fault. */
void fault_describe(char *text, size_t size);
