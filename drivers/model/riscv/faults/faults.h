/*
 * The faults of model.riscv. Many lie where the portable tests do not reach, as faults of real
 * firmware do: in cycle and instret, in cache events, or in a counter that has no filter.
 */
#pragma once

#include "drivers/model/riscv/sbifw.h"

#define RISCV_FAULT(name, kind, test, sentence) \
	MODEL_FAULT(name, kind, "model.riscv." test, sentence)
#define RISCV_STRICT_FAULT(name, kind, test, sentence, reason) \
	MODEL_STRICT_FAULT(name, kind, "model.riscv." test, sentence, reason)
/* Between two tests that must both fail. */
#define AND ",model.riscv."

/* What has happened to the counters. Each mask has BIT(n) for counter `n`. */
struct riscv_faults {
	struct model_unit unit; /* above the firmware */
	struct sbifw *firmware;
	struct model_counters_impl counters; /* as they were before these faults */

	uint64_t used; /* started since they were configured */
	uint64_t auto_started, not_freed, loses_wrap, skewed, once_overflowed;
	uint64_t loaded;      /* the value at instret's latest start */
	uint64_t cycle_hints; /* those of its latest configuration */
};

/* Some faults need a feature, or are a trait. It runs on every CPU. */
void riscv_faults_change_design(struct riscv_design *design, const struct model_core *core);
void riscv_faults_install(struct sbifw *firmware);

/* Each replaces the operations of the hart or the firmware in which its file's faults lie. */
void riscv_install_csr_faults(struct hpm *hpm);
void riscv_install_counting_faults(struct sbifw *firmware);
void riscv_install_overflow_faults(struct hpm *hpm);
void riscv_install_config_faults(struct sbifw *firmware);
void riscv_install_firmware_faults(struct sbifw *firmware);

/* Each stands in for sbifw_pmu_call(). `set` is the call's valid counters. */
enum sbifw_error riscv_faulty_config(struct sbifw *firmware, struct sbifw_call *call, uint64_t set);
enum sbifw_error riscv_faulty_start(struct sbifw *firmware, struct sbifw_call *call, uint64_t set);
enum sbifw_error riscv_faulty_stop(struct sbifw *firmware, struct sbifw_call *call, uint64_t set);
enum sbifw_error riscv_faulty_fw_read(struct sbifw *firmware, struct sbifw_call *call);
enum sbifw_error riscv_faulty_set_snapshot(struct sbifw *firmware, struct sbifw_call *call);
enum sbifw_error riscv_faulty_event_info(struct sbifw *firmware, struct sbifw_call *call);
/* The same for a start or a stop, with only the faults of the snapshot page. */
enum sbifw_error riscv_faulty_snapshot(struct sbifw *firmware, struct sbifw_call *call,
				       uint64_t set);

/* For the unit above the firmware. */
enum model_answer riscv_faulty_csr_write(struct model_unit *unit, reg_t reg, uint64_t value);
bool riscv_faulty_wrap(struct model_unit *unit, struct model_counters *counters, unsigned int n,
		       const struct workload *work);

static inline struct riscv_faults *riscv_faults_of(const struct hpm *hpm)
{
	return container_of(hpm, const struct sbifw, hpm)->faults;
}

static inline bool hpm_fault(const struct hpm *hpm, const char *fault)
{
	return fault_on(hpm->unit.core, fault);
}

static inline bool sbifw_fault(const struct sbifw *firmware, const char *fault)
{
	return fault_on(firmware->unit.core, fault);
}

/* Whether counter n is an event counter that counts in every mode. */
static inline bool hpm_is_unfiltered(const struct hpm *hpm, unsigned int n)
{
	return n >= HPM_FIRST_EVENT && n < HPM_COUNTERS && hpm->event[n] &&
	       !(hpm->event[n] & HPM_FILTERS);
}

static inline bool hpm_has_cache_event(const struct hpm *hpm, unsigned int n)
{
	return n < HPM_COUNTERS && field_get(SBIFW_EVENT_TYPE, hpm->event[n]) == SBIFW_CACHE;
}

static inline bool hpm_is_near_wrap(const struct hpm *hpm, unsigned int n, uint64_t value)
{
	return (~value & low_bits(hpm_width(hpm, n))) < BIT(20);
}
