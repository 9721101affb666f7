/* What the specifications leave to the maker of a hart and of its firmware. shape= chooses it. */
#pragma once

#include "arch/riscv_io.h"
#include "drivers/model/core/work.h"

/* As sbi_get_spec_version() gives it. */
#define SBIFW_VERSION(major, minor) ((major) << 24 | (minor))

/* SBI specification, "SBI Implementation IDs". Nobody has the last. */
enum { SBIFW_OPENSBI = 1, SBIFW_KVM = 3, SBIFW_UNASSIGNED = 0x7fff };

enum riscv_trait {
	/* Of the hart. */
	RISCV_UNDELEGATED = BIT(0),    /* menvcfg.CDE is clear */
	RISCV_NO_USER_READS = BIT(1),  /* scounteren is 0 for every event counter */
	RISCV_MISSING_READ_0 = BIT(2), /* a counter that is not implemented does not trap */
	RISCV_MIXED_WIDTHS = BIT(3),   /* each odd event counter is 8 bits narrower */
	RISCV_HANDLES_MISALIGNED = BIT(4),
	RISCV_GUEST = BIT(5), /* hcounteren is 0, and reads of configured counters are emulated */

	/* Of the firmware. */
	RISCV_FIXED_EVENTS = BIT(8),  /* cycles and instructions go only to counters 0 and 2 */
	RISCV_SPLIT_EVENTS = BIT(9),  /* the other events go only to odd counters */
	RISCV_NO_EVENT_MAP = BIT(10), /* it knows no event for the event counters */
	RISCV_DENSE_INDEXES = BIT(11),
	RISCV_PICKS_LAST = BIT(12),
	RISCV_KEEPS_CONFIGURED = BIT(13), /* a counter is not free until a stop resets it */
	RISCV_PARTIAL_SETS = BIT(14),	  /* a start or stop that fails acts on the others */
	RISCV_STARTS_UNCONFIGURED = BIT(15),
	RISCV_IGNORES_FILTERS = BIT(16),
	RISCV_EXCLUDES_MACHINE = BIT(17), /* whatever the caller asks */
	RISCV_INCLUDES_MACHINE = BIT(18),
	RISCV_IDLE_OF_SET = BIT(19),
	RISCV_PENDING_KEEPS_OF = BIT(20), /* a start clears OF only while LCOFIP is clear */
	RISCV_ENTERS_COUNTING = BIT(21),  /* cycle and instret run at entry */
	RISCV_NO_SNAPSHOT = BIT(22),
	RISCV_NO_EVENT_INFO = BIT(23),
	RISCV_FENCE_IS_IPI = BIT(24),
};

/* An event of the hart. A list of them ends with a selector of 0. */
struct riscv_event {
	uint32_t selector;  /* in mhpmevent */
	uint32_t event_idx; /* the SBI's name for it; 0 if it is only a raw event */
	enum model_event event;
};

/* Where overflows show. A CSR of 0 does not exist. */
struct riscv_overflow_scheme {
	uint16_t enable_csr, pending_csr, flags_csr;
	uint8_t bit; /* in the first two */
};

struct riscv_design {
	uint64_t mvendorid, marchid, mimpid;
	uint64_t extensions; /* HART_HAS_... */
	uint64_t traits;
	const struct riscv_event *events;
	const struct riscv_overflow_scheme *overflow; /* NULL: a wrap goes unnoticed */
	unsigned int event_counters, width;
	unsigned int sbi_version, sbi_implementation, firmware_counters;
};

void riscv_design_choose(struct riscv_design *design, unsigned int cpu);
