/* The state of the Intel model on one CPU. */
#pragma once

#include "drivers/model/x86_64/platform.h"

#define MODEL_INTEL_FIRST_FIXED	  32
#define MODEL_INTEL_GENERAL_LIMIT 16

struct model_intel {
	struct model_unit unit;
	struct model_x86 *x86;
	struct model_counters counters; /* its flags are IA32_PERF_GLOBAL_STATUS */
	unsigned int version;
	bool small_core;		 /* of a hybrid CPU */
	unsigned int width, fixed_width; /* as advertised */
	uint64_t events; /* a bit for each architectural event that it counts, as in CPUID */

	/* The registers, as written. */
	uint64_t select[MODEL_INTEL_GENERAL_LIMIT];
	uint64_t fixed_control, global_control, debug_control;

	/* PEBS, the LBR and TSX add their bits to these while building. */
	uint64_t capabilities; /* IA32_PERF_CAPABILITIES */
	uint64_t misc_enable;  /* bits 11 and 12, no BTS and no PEBS, are set at first */
	uint64_t select_bits, fixed_control_bits, debug_control_bits; /* those not reserved */
	uint64_t status_bits; /* those that the reset and set registers take, besides counters' */

	struct lbr *lbr; /* NULL if there is none */
	bool has_smis;	 /* even without shape=intel_smi */

	/* The steps that faults/ can wrap: model_intel_event_of(), model_intel_request_pmi(), and
	 * NULL. */
	enum model_event (*event_of)(const struct model_intel *intel, unsigned int n);
	void (*request_pmi)(struct model_intel *intel);
	void (*before_overflow_pmi)(struct model_intel *intel, unsigned int n);
};
