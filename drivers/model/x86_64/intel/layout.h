/* For the Intel model's own files. Intel SDM vol. 3B, "Performance Monitoring", and vol. 4. */
#pragma once

#include "drivers/model/x86_64/intel/intel.h"
#include "drivers/model/x86_64/select.h"

#define FIXED(n)       (MODEL_INTEL_FIRST_FIXED + (n))
#define FIXED_LIMIT    8
#define FIXED_COUNTERS BITS(FIXED(FIXED_LIMIT - 1), FIXED(0))

#define IA32_MISC_ENABLE	      MSR(0x1a0)
#define IA32_DEBUGCTL		      MSR(0x1d9)
#define IA32_PERF_CAPABILITIES	      MSR(0x345)
#define IA32_FIXED_CTR_CTRL	      MSR(0x38d)
#define IA32_PERF_GLOBAL_STATUS	      MSR(0x38e)
#define IA32_PERF_GLOBAL_CTRL	      MSR(0x38f)
#define IA32_PERF_GLOBAL_STATUS_RESET MSR(0x390)
#define IA32_PERF_GLOBAL_STATUS_SET   MSR(0x391)
#define IA32_PERF_GLOBAL_INUSE	      MSR(0x392)
#define INUSE_PMI		      BIT(63)

#define IA32_PMC0	   MSR(0xc1)
#define IA32_FIXED_CTR0	   MSR(0x309)
#define IA32_A_PMC0	   MSR(0x4c1)
#define IA32_PMC_GP0_CTR   MSR(0x1900)
#define IA32_PMC_GP0_CFG_A MSR(0x1901)
#define IA32_PMC_FX0_CTR   MSR(0x1980)
#define RDPMC_FIXED	   BIT(30)

#define IA32_PERFEVTSEL0      MSR(0x186)
#define SELECT_ANY_THREAD     BIT(21)
#define SELECT_ARCHITECTURAL  (BITS(18, 0) | SELECT_INTERRUPT | BITS(31, 22)) /* on every CPU */
#define SELECT_IN_TRANSACTION BIT(32)
#define SELECT_CHECKPOINTED   BIT(33)

#define FIXED_CONTROL(n)	    (UINT64_C(0xf) << 4 * (n))
#define FIXED_KERNEL		    BIT(0)
#define FIXED_USER		    BIT(1)
#define FIXED_ANY_THREAD	    BIT(2)
#define FIXED_INTERRUPT		    BIT(3)
#define FIXED_CONTROL_ARCHITECTURAL 0xbbb /* of the first three, without any-thread */

#define STATUS_TRACE	       BIT(55)
#define STATUS_LBR_FROZEN      BIT(58)
#define STATUS_COUNTERS_FROZEN BIT(59)
#define STATUS_ENCLAVE	       BIT(60)
#define STATUS_UNCORE	       BIT(61)
#define STATUS_BUFFER	       BIT(62)
#define STATUS_CONDITION       BIT(63)

#define DEBUG_LBR	      BIT(0)
#define DEBUG_FREEZE_LBR      BIT(11)
#define DEBUG_FREEZE_COUNTERS BIT(12)
#define DEBUG_FREEZE_IN_SMM   BIT(14)

#define CAPABLE_OF_SMM_FREEZE BIT(12)
#define CAPABLE_OF_FULL_WIDTH BIT(13)

#define MISC_PERFMON_AVAILABLE BIT(7)
#define MISC_NO_BTS	       BIT(11)
#define MISC_NO_PEBS	       BIT(12)

#define FEATURES      CPUID_ECX(1)
#define FEATURES_PDCM BIT(15)

#define PERFMON_ID		   CPUID_EAX(0xa)
#define PERFMON_VERSION		   BITS(7, 0)
#define PERFMON_COUNTERS	   BITS(15, 8)
#define PERFMON_WIDTH		   BITS(23, 16)
#define PERFMON_EVENTS_LISTED	   BITS(31, 24)
#define PERFMON_EVENTS_MISSING	   CPUID_EBX(0xa)
#define PERFMON_FIXED_MAP	   CPUID_ECX(0xa)
#define PERFMON_FIXED		   CPUID_EDX(0xa)
#define PERFMON_FIXED_COUNTERS	   BITS(4, 0)
#define PERFMON_FIXED_WIDTH	   BITS(12, 5)
#define PERFMON_ANY_THREAD_RETIRED BIT(15)

enum role { LEGACY_COUNTER, WHOLE_COUNTER, SELECT, COUNTER_BY_RDPMC };

/* The addresses at which one register of each counter lies. */
struct address_range {
	reg_t first;
	uint8_t stride, length, first_counter, since_version;
	enum role role;
};

/* counters.c. NULL unless `reg` is the address of some counter `n`, which need not exist. */
const struct address_range *model_intel_decode_address(reg_t reg, unsigned int *n);
/* The same, but NULL unless this CPU has both the counter and that address for it. */
const struct address_range *model_intel_find_counter(const struct model_intel *intel, reg_t reg,
						     unsigned int *n);
enum model_answer model_intel_read_counter(struct model_intel *intel, reg_t reg, uint64_t *value);
enum model_answer model_intel_write_counter(struct model_intel *intel, reg_t reg, uint64_t value);

/* events.c. `code` is the unit mask and the event select. */
enum model_event model_intel_decode_event(const struct model_intel *intel, uint64_t code);
/* The event that general or fixed counter `n` is set to count. */
enum model_event model_intel_event_of(const struct model_intel *intel, unsigned int n);
/* These configure a counter from the present value of its control register. */
void model_intel_apply_select(struct model_intel *intel, unsigned int n);
void model_intel_apply_fixed_control(struct model_intel *intel, unsigned int n);

/* status.c. */
void model_intel_set_global_control(struct model_intel *intel, uint64_t value);
/* Freezes the counters and the LBR as IA32_DEBUGCTL says, and signals LVTPC. */
void model_intel_request_pmi(struct model_intel *intel);
extern const struct model_counters_ops model_intel_counter_ops;

/* intel.c. Whether `reg` is a register that all counters share, and this CPU has it. */
bool model_intel_is_global(const struct model_intel *intel, reg_t reg);
/* The bits of such a register that are not reserved. */
uint64_t model_intel_writable_bits(const struct model_intel *intel, reg_t reg);
/* Attaches the counters and the registers to the core. Fill in the rest of `intel` first. */
void model_intel_attach_registers(struct model_core *core, struct model_intel *intel);

/* firmware.c. Firmware sets general counter `n` to count cycles. */
void model_intel_firmware_take_counter(struct model_intel *intel, unsigned int n);
void model_intel_attach_firmware(struct model_intel *intel);

/* transactions.c. */
void model_intel_attach_transactions(struct model_intel *intel);
