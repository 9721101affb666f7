/* For the Itanium model's own files. docs/itanium.md says where its facts come from. */
#pragma once

#include "drivers/model/counters/counters.h"

#define PMV_VECTOR BITS(7, 0)
#define PMV_MASKED BIT(16)
#define PSR_UP	   BIT(2)
#define PSR_PP	   BIT(21)

#define COUNTERS	BITS(7, 4)
#define PMCS		16
#define PMDS		18
#define DEBUG_REGISTERS 8

struct itanium_model {
	struct model_unit unit;
	struct model_bank bank;
	bool is_second, frozen;
	uint64_t psr, pmv;
	uint64_t pmc[PMCS], pmd[PMDS];
	uint64_t ibr[DEBUG_REGISTERS], dbr[DEBUG_REGISTERS];

	/* For faults. */
	uint64_t reloaded, silenced, robbed; /* counters */
	uint64_t reloads;
};

/* Attaches the bank, and sets PMC0 and the counters as a reset leaves them. */
void itanium_attach_counters(struct model_core *core, struct itanium_model *model);
/* After a change of the PSR. */
void itanium_apply_gates(struct itanium_model *model);

/* PMC0 */
uint64_t itanium_read_status(const struct itanium_model *model);
void itanium_write_status(struct itanium_model *model, uint64_t value);

/* PMC n and PMD n of a counter. */
void itanium_write_control(struct itanium_model *model, unsigned int n, uint64_t value);
uint64_t itanium_read_counter(struct itanium_model *model, unsigned int n);
void itanium_write_counter(struct itanium_model *model, unsigned int n, uint64_t value);
