/* For the AMD model's own files. AMD APM vol. 2, "Performance Monitoring Counters". */
#pragma once

#include "drivers/model/x86_64/platform.h"
#include "drivers/model/x86_64/select.h"

#define SELECT_EVENT_HIGH BITS(35, 32)
#define SELECT_GUEST_ONLY BIT(40)
#define SELECT_HOST_ONLY  BIT(41)
#define SELECT_BITS	  (BITS(18, 0) | BIT(20) | BITS(35, 22) | SELECT_GUEST_ONLY | SELECT_HOST_ONLY)

#define LEGACY_COUNTERS 4
#define CORE_COUNTERS	6
#define WIDTH		48

#define FAMILY_BULLDOZER 0x15
#define FAMILY_ZEN	 0x17
#define FAMILY_ZEN_5	 0x1a

struct design {
	const char *shape;
	uint8_t family, model, counters;
	bool has_global_registers;
};

struct amd {
	struct model_unit unit;
	struct model_x86 *x86;
	struct model_bank bank;
	const struct design *design;
	uint64_t select[CORE_COUNTERS];
	uint64_t global_control;
	bool switched_off; /* by a fault: the registers keep their values, and nothing counts */
};

static inline bool has_fault(const struct amd *amd, const char *fault)
{
	return fault_on(amd->bank.unit.core, fault);
}

enum model_answer amd_read_counter(struct amd *amd, reg_t reg, uint64_t *value);
enum model_answer amd_write_counter(struct amd *amd, reg_t reg, uint64_t value);

/* Gives the registers their behaviour. The rest of `amd` is filled in, but for its bank. */
void amd_attach_registers(struct model_core *core, struct amd *amd);

/* Tells the bank what a select, as it now stands, means. */
void amd_apply_select(struct amd *amd, unsigned int n);
