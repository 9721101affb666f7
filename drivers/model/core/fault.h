/* Faults that fault=NAME switches on. Each changes only how the registers behave. */
#pragma once

#include "drivers/model/core/core.h"

/* An entry is the text "NAME: KIND: TEST: SENTENCE", and its address stands for the fault. */
DECLARE_REGISTRY(model_faults, char);

/*
 * Put it beside the code that it changes. `test` is a run= list, each pattern of which must catch
 * it. One CPU has the fault, or all if its name begins with all_.
 */
#define MODEL_FAULT(name, kind, test, sentence)                             \
	static const char name[] = #name ": " kind ": " test ": " sentence; \
	REGISTER(model_faults, name)

/* Whether the fault is on, and this is the CPU that the seed gave it to. */
static inline bool fault_on(const struct model_core *core, const char *fault)
{
	return core->fault == fault;
}

/* Whether the fault is on anywhere: for one that all CPUs have, or that needs a shape. */
bool fault_chosen(const char *fault);
/* The number of one set bit, the same throughout a boot; 64 if there is none. */
unsigned int fault_counter(uint64_t counters);
/* The same as a mask, from a draw of its own. */
uint64_t fault_bit(uint64_t bits);
/* The core of the same model that has the fault; NULL if it is not there. */
struct model_core *fault_core(const struct model_core *core);
/* True about once in `times`. */
bool fault_rarely(struct model_core *core, uint64_t times);

/* For the framework: gives the core its fault, if it has one. */
void fault_assign(struct model_core *core);
/* For the framework: appends a clause that names the fault. */
void fault_describe(char *text, size_t size);
