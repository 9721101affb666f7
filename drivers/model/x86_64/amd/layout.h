/* For the AMD model's own files. AMD APM vol. 2, "Performance Monitoring Counters". */
#pragma once

#include "drivers/model/x86_64/platform.h"
#include "drivers/model/x86_64/select.h"

#define FEATURES	       CPUID_ECX(0x80000001)
#define FEATURES_SVM	       BIT(2)
#define FEATURES_EXTENDED_APIC BIT(3)
#define FEATURES_CORE_COUNTERS BIT(23)
#define PERFMON_FEATURES       CPUID_EAX(0x80000022)
#define PERFMON_V2	       BIT(0)
#define PERFMON_FREEZE	       BITS(2, 1) /* LbrStack and LbrAndPmcFreeze */
#define PERFMON_SIZES	       CPUID_EBX(0x80000022)
#define PERFMON_COUNTERS       BITS(3, 0)

#define EFER		       MSR(0xc0000080)
#define GLOBAL_STATUS	       MSR(0xc0000300)
#define STATUS_LBR_FROZEN      BIT(58)
#define STATUS_COUNTERS_FROZEN BIT(59)
#define GLOBAL_CONTROL	       MSR(0xc0000301)
#define GLOBAL_STATUS_CLEAR    MSR(0xc0000302)
#define GLOBAL_STATUS_SET      MSR(0xc0000303)
#define VM_CR		       MSR(0xc0010114)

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
	bool has_global_registers, has_freeze_bits;
};

struct amd {
	struct model_unit unit;
	struct model_x86 *x86;
	struct model_counters counters;
	const struct design *design;
	uint64_t select[CORE_COUNTERS];
	uint64_t global_control;

	/* NULL unless faults.c has set it: the select that counter `n` obeys in place of its own.
	 */
	uint64_t (*alter_select)(const struct amd *amd, unsigned int n);
};

/* A register of one counter. */
struct place {
	unsigned int n;
	bool is_select, is_legacy;
};

/* False unless `reg` is the select or the count of a counter that exists. */
bool model_amd_find_counter(const struct amd *amd, reg_t reg, struct place *place);
/* Whether `reg` is a register of PerfMonV2, and this CPU has it. */
bool model_amd_is_global(const struct amd *amd, reg_t reg);

enum model_answer model_amd_read_counter(struct amd *amd, reg_t reg, uint64_t *value);
enum model_answer model_amd_write_counter(struct amd *amd, reg_t reg, uint64_t value);

/* Attaches the counters and the registers to the core. Fill in the rest of `amd` first. */
void model_amd_attach_registers(struct model_core *core, struct amd *amd);

/* Configures counter `n` from the present value of its event select. */
void model_amd_apply_select(struct amd *amd, unsigned int n);

/* In faults.c. */
bool model_amd_fault_needs_legacy_shape(void);
void model_amd_add_faults(struct amd *amd);
