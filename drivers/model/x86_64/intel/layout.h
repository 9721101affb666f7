/* For the Intel model's own files. Intel SDM vol. 3B, "Performance Monitoring", and vol. 4. */
#pragma once

#include "drivers/model/core/fault.h"
#include "drivers/model/x86_64/intel/intel.h"
#include "drivers/model/x86_64/select.h"

#define FIXED(n)       (MODEL_INTEL_FIRST_FIXED + (n))
#define FIXED_LIMIT    8
#define FIXED_COUNTERS BITS(FIXED(FIXED_LIMIT - 1), FIXED(0))

#define IA32_PERFEVTSEL0     MSR(0x186)
#define SELECT_ANY_THREAD    BIT(21)
#define SELECT_ARCHITECTURAL (BITS(18, 0) | SELECT_INTERRUPT | BITS(31, 22)) /* on every CPU */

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

static inline bool has_fault(const struct model_intel *intel, const char *fault)
{
	return fault_on(intel->x86->unit.core, fault);
}

enum model_answer intel_read_counter(struct model_intel *intel, reg_t reg, uint64_t *value);
enum model_answer intel_write_counter(struct model_intel *intel, reg_t reg, uint64_t value);
void intel_set_global_control(struct model_intel *intel, uint64_t value);

uint64_t intel_read_status(struct model_intel *intel);
void intel_reset_status(struct model_intel *intel, uint64_t bits);
void intel_set_status(struct model_intel *intel, uint64_t bits);
extern const struct model_bank_ops intel_bank_ops;

/* Gives the registers their behaviour. The rest of `intel` is filled in, but for its bank. */
void intel_attach_registers(struct model_core *core, struct model_intel *intel);

/* Tell the bank what a register, as it now stands, means. */
void intel_apply_select(struct model_intel *intel, unsigned int n);
void intel_apply_fixed_control(struct model_intel *intel, unsigned int n);
