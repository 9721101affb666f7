/* SBI firmware on one hart. From the SBI specification 3.0, "Performance Monitoring Unit
 * Extension". */
#pragma once

#include "drivers/model/riscv/hpm.h"

enum sbifw_error {
	SBIFW_SUCCESS = 0,
	SBIFW_FAILED = -1,
	SBIFW_NOT_SUPPORTED = -2,
	SBIFW_INVALID_PARAM = -3,
	SBIFW_INVALID_ADDRESS = -5,
	SBIFW_ALREADY_STARTED = -7,
	SBIFW_ALREADY_STOPPED = -8,
	SBIFW_NO_SHMEM = -9,
};

enum sbifw_function {
	SBIFW_NUM_COUNTERS,
	SBIFW_COUNTER_GET_INFO,
	SBIFW_CONFIG_MATCHING,
	SBIFW_START,
	SBIFW_STOP,
	SBIFW_FW_READ,
	SBIFW_FW_READ_HI,
	SBIFW_SNAPSHOT_SET_SHMEM,
	SBIFW_EVENT_GET_INFO,
	SBIFW_FUNCTIONS
};

#define SBIFW_INFO_CSR	    BITS(11, 0)
#define SBIFW_INFO_WIDTH    BITS(17, 12)
#define SBIFW_INFO_FIRMWARE BIT(63)

#define SBIFW_SKIP_MATCH   BIT(0)
#define SBIFW_CLEAR_VALUE  BIT(1)
#define SBIFW_AUTO_START   BIT(2)
#define SBIFW_FILTER_HINTS BITS(7, 3) /* in the order of HPM_FILTERS */
#define SBIFW_CONFIG_FLAGS BITS(7, 0)

#define SBIFW_SET_INIT_VALUE BIT(0)
#define SBIFW_RESET	     BIT(0)
#define SBIFW_SNAPSHOT	     BIT(1)	/* INIT_SNAPSHOT and TAKE_SNAPSHOT */
#define SBIFW_START_FLAGS    BITS(1, 0) /* and those of a stop */

#define SBIFW_EVENT_IDX	 BITS(19, 0)
#define SBIFW_EVENT_TYPE BITS(19, 16)
#define SBIFW_EVENT_CODE BITS(15, 0)

enum sbifw_event_type { SBIFW_GENERAL, SBIFW_CACHE, SBIFW_RAW, SBIFW_RAW_V2, SBIFW_FIRMWARE = 15 };

/* Each event that is sent is followed by the same one received. */
enum sbifw_event {
	SBIFW_MISALIGNED_LOAD,
	SBIFW_MISALIGNED_STORE,
	SBIFW_ACCESS_LOAD,
	SBIFW_ACCESS_STORE,
	SBIFW_ILLEGAL_INSN,
	SBIFW_SET_TIMER,
	SBIFW_IPI_SENT,
	SBIFW_FENCE_I_SENT = 8,
	SBIFW_SFENCE_VMA_SENT = 10,
	SBIFW_SFENCE_VMA_ASID_SENT = 12,
	SBIFW_HFENCE_GVMA_SENT = 14,
	SBIFW_HFENCE_GVMA_VMID_SENT = 16,
	SBIFW_HFENCE_VVMA_SENT = 18,
	SBIFW_HFENCE_VVMA_ASID_SENT = 20,
	SBIFW_EVENTS = 22
};

#define SBIFW_PAGE_SIZE	      4096
#define SBIFW_SNAPSHOT_BITMAP 0 /* in words */
#define SBIFW_SNAPSHOT_VALUES 1
#define SBIFW_ENTRY_SIZE      16
#define SBIFW_ENTRY_EVENT     BITS(31, 0) /* in an entry's first word */
#define SBIFW_ENTRY_OUTPUT    BITS(63, 32)

/* Below, counter n is the hart's for n < HPM_COUNTERS, and the firmware's own from there on. */
#define SBIFW_LIMIT	   64
#define SBIFW_OWN_COUNTERS BITS(63, HPM_COUNTERS)
#define SBIFW_NO_COUNTER   SBIFW_LIMIT

/* The arguments of a call, under the names that they have in each function. */
struct sbifw_call {
	enum sbifw_function function;
	union {
		uint64_t argument[SBI_ARGUMENTS];
		uint64_t index;
		struct {
			uint64_t base, mask, flags;
			union {
				uint64_t event_idx, initial_value;
			};
			uint64_t event_data;
		};
		struct {
			uint64_t low, high, flags;
		} shmem;
		struct {
			uint64_t low, high, entries, flags;
		} info;
	};
	uint64_t value; /* the result */
};

struct sbifw;

/* The operations that a fault may replace. Each is the function of the same name below. */
struct sbifw_impl {
	enum sbifw_error (*pmu_call)(struct sbifw *firmware, struct sbifw_call *call);
	uint64_t (*candidates)(const struct sbifw *firmware, const struct sbifw_call *call,
			       uint64_t set);
	void (*count)(struct sbifw *firmware, enum sbifw_event event, uint64_t times);
};

struct sbifw {
	struct model_unit unit;
	struct hpm hpm;
	struct sbifw_impl impl;

	unsigned int indexes;
	uint8_t counter_at[SBIFW_LIMIT]; /* by counter_idx; SBIFW_NO_COUNTER in a hole */
	uint8_t index_of[SBIFW_LIMIT];
	uint64_t present, configured;
	uint64_t own_started; /* for the hart's counters, mcountinhibit says it */
	uint64_t own_value[SBIFW_LIMIT];
	uint8_t own_event[SBIFW_LIMIT];
	uint64_t received[SBIFW_EVENTS]; /* other harts add to it; not yet counted */

	uint64_t argument[SBI_ARGUMENTS];
	uint64_t memory[SBI_MEMORY_SIZE / sizeof(uint64_t)];
	uint64_t *snapshot; /* in `memory`, or NULL */

	struct riscv_faults *faults; /* only on a faulty CPU */
};

static inline bool sbifw_trait(const struct sbifw *firmware, uint64_t trait)
{
	return hpm_trait(&firmware->hpm, trait);
}

static inline bool sbifw_since(const struct sbifw *firmware, unsigned int major)
{
	return firmware->hpm.design.sbi_version >= SBIFW_VERSION(major, 0);
}

/* counters.c: the hart's counters and the firmware's own, as one set. */

/* What firmware does before it enters S-mode. */
void sbifw_boot(struct sbifw *firmware);
unsigned int sbifw_counter_at(const struct sbifw *firmware, uint64_t index);
/* The valid counters of a call's set. Returns whether it has no others. */
bool sbifw_set_of(const struct sbifw *firmware, const struct sbifw_call *call, uint64_t *set);
uint64_t sbifw_started(const struct sbifw *firmware);
/* The counters that can count an event. */
uint64_t sbifw_able(const struct sbifw *firmware, uint64_t event_idx, uint64_t event_data);
void sbifw_configure(struct sbifw *firmware, unsigned int n, const struct sbifw_call *call);
void sbifw_release(struct sbifw *firmware, uint64_t set);
uint64_t sbifw_read(struct sbifw *firmware, unsigned int n);
void sbifw_write(struct sbifw *firmware, unsigned int n, uint64_t value);
void sbifw_start(struct sbifw *firmware, uint64_t set);
void sbifw_stop(struct sbifw *firmware, uint64_t set);
void sbifw_count(struct sbifw *firmware, enum sbifw_event event, uint64_t times);

/* memory.c: the functions that use shared memory. */

/* The physical address of firmware->memory. */
uint64_t sbifw_memory_address(const struct sbifw *firmware);
/* The memory that a call shares; NULL unless S-mode may write all `count` items of it. */
uint64_t *sbifw_memory_at(struct sbifw *firmware, const struct sbifw_call *call, uint64_t count,
			  uint64_t size);
enum sbifw_error sbifw_set_snapshot(struct sbifw *firmware, struct sbifw_call *call);
enum sbifw_error sbifw_event_info(struct sbifw *firmware, struct sbifw_call *call);
void sbifw_load_snapshot(struct sbifw *firmware, uint64_t base, uint64_t set);
void sbifw_take_snapshot(struct sbifw *firmware, uint64_t base, uint64_t set);

/* pmu_calls.c */

enum sbifw_error sbifw_pmu_call(struct sbifw *firmware, struct sbifw_call *call);
/* The counters of `set` from which sbi_pmu_counter_config_matching() may choose. */
uint64_t sbifw_candidates(const struct sbifw *firmware, const struct sbifw_call *call,
			  uint64_t set);

/* traps.c: every way into the firmware. */

void sbifw_attach(struct sbifw *firmware, struct model_core *core);
/* The firmware of the same model on another CPU, or NULL. */
struct sbifw *sbifw_of(const struct sbifw *firmware, uint64_t cpu);
