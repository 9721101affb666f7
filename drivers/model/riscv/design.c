/*
 * The shapes of model.riscv. The default has every counter extension, six event counters and SBI
 * 3.0. The boards follow Linux's device trees; where those are silent, the choice is ours.
 */
#include "drivers/model/riscv/design.h"

#include "drivers/model/core/shape.h"

/* SBI specification, "Event: Hardware general events" and "Event: Hardware cache events". */
#define CPU_CYCLES	    1
#define INSTRUCTIONS	    2
#define CACHE_REFERENCES    3
#define CACHE_MISSES	    4
#define BRANCH_INSTRUCTIONS 5
#define BRANCH_MISSES	    6
#define REF_CPU_CYCLES	    10
#define L1D_READ_ACCESS	    0x10000
#define L1D_READ_MISS	    0x10001
#define L1D_WRITE_ACCESS    0x10002
#define DTLB_READ_MISS	    0x10019

#define COUNTER_EXTENSIONS (HART_HAS_SSCOFPMF | HART_HAS_SMCNTRPMF | HART_HAS_SSCCFG)
#define OPENSBI_TRAITS                                                         \
	(RISCV_EXCLUDES_MACHINE | RISCV_IDLE_OF_SET | RISCV_PENDING_KEEPS_OF | \
	 RISCV_ENTERS_COUNTING | RISCV_NO_SNAPSHOT | RISCV_FENCE_IS_IPI | RISCV_PARTIAL_SETS)

/* The SBI specification suggests that a hart use event_idx as its selector. */
#define AS_SELECTOR(event_idx, event)       \
	{                                   \
		event_idx, event_idx, event \
	}

static const struct riscv_event plain_events[] = {
	AS_SELECTOR(CPU_CYCLES, MODEL_CYCLES),
	AS_SELECTOR(INSTRUCTIONS, MODEL_INSTRUCTIONS),
	AS_SELECTOR(CACHE_REFERENCES, MODEL_CACHE_REFERENCES),
	AS_SELECTOR(CACHE_MISSES, MODEL_CACHE_MISSES),
	AS_SELECTOR(BRANCH_INSTRUCTIONS, MODEL_BRANCHES),
	AS_SELECTOR(BRANCH_MISSES, MODEL_MISPREDICTS),
	AS_SELECTOR(REF_CPU_CYCLES, MODEL_REFERENCE_CYCLES),
	AS_SELECTOR(L1D_READ_ACCESS, MODEL_LOADS),
	AS_SELECTOR(L1D_READ_MISS, MODEL_CACHE_MISSES),
	AS_SELECTOR(L1D_WRITE_ACCESS, MODEL_STORES),
	AS_SELECTOR(DTLB_READ_MISS, MODEL_CACHE_MISSES),
	{ 0 },
};

/* In the ISA's own words a jump is no branch, and these two vendors count none. */
static const struct riscv_event sifive_events[] = {
	{ 0x4000, BRANCH_INSTRUCTIONS, MODEL_CONDITIONAL_BRANCHES },
	{ 0 },
};

static const struct riscv_event andes_events[] = {
	{ 0x10, CPU_CYCLES, MODEL_CYCLES },
	{ 0x20, INSTRUCTIONS, MODEL_INSTRUCTIONS },
	{ 0x80, BRANCH_INSTRUCTIONS, MODEL_CONDITIONAL_BRANCHES },
	{ 0 },
};

static const struct riscv_overflow_scheme sscofpmf = { 0x104, 0x144, 0xda0, 13 };
static const struct riscv_overflow_scheme thead_scheme = { 0x104, 0x144, 0x5c5, 17 };
static const struct riscv_overflow_scheme andes_scheme = { 0x9c4, 0x9c5, 0, 18 };

static const struct riscv_design plain = {
	.extensions = COUNTER_EXTENSIONS | HART_HAS_HYPERVISOR,
	.events = plain_events,
	.event_counters = 6,
	.width = 64,
	.sbi_version = SBIFW_VERSION(3, 0),
	.sbi_implementation = SBIFW_UNASSIGNED,
	.firmware_counters = 8,
};

MODEL_SHAPE(riscv_u74, "SiFive U74: two event counters that firmware cannot use, and no Sscofpmf");
MODEL_SHAPE(riscv_p550, "SiFive P550: Sscofpmf, but cycles and instructions cannot interrupt");
MODEL_SHAPE(riscv_c910, "T-Head C910: an overflow scheme of its own, and no filters");
MODEL_SHAPE(riscv_x60, "SpacemiT X60: Sscofpmf, but firmware knows only cycle and instret");
MODEL_SHAPE(riscv_ax45mp, "Andes AX45MP: an overflow scheme and filters of its own");

static const struct board {
	const char *shape;
	uint32_t mvendorid;
	uint64_t marchid, extensions, traits;
	const struct riscv_event *events;
	const struct riscv_overflow_scheme *overflow;
	unsigned int event_counters, width;
} boards[] = {
	{ riscv_u74, 0x489, 0x8000000000000007, 0, RISCV_NO_EVENT_MAP, sifive_events, NULL, 2, 40 },
	{ riscv_p550, 0x489, 0x8000000000000008, HART_HAS_SSCOFPMF | HART_HAS_HYPERVISOR,
	  RISCV_FIXED_EVENTS, sifive_events, NULL, 4, 40 },
	{ riscv_c910, 0x5b7, 0, 0, RISCV_HANDLES_MISALIGNED, plain_events, &thead_scheme, 16, 64 },
	{ riscv_x60, 0x710, 0x8000000058000001, HART_HAS_SSCOFPMF,
	  RISCV_NO_EVENT_MAP | RISCV_HANDLES_MISALIGNED, plain_events, NULL, 16, 64 },
	{ riscv_ax45mp, 0x31e, 0x8000000000008a45, HART_HAS_XANDESPMU, 0, andes_events,
	  &andes_scheme, 4, 64 },
};

MODEL_SHAPE(riscv_opensbi, "The legal habits of OpenSBI, such as OF set on idle counters");
MODEL_SHAPE(riscv_guest, "A guest: scountovf reads 0, and only a configured counter can be read");

static void choose_platform(struct riscv_design *design)
{
	const struct board *board = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(boards); i++)
		if (shape_chosen_alone(boards[i].shape, board))
			board = &boards[i];
	if (board) {
		design->mvendorid = board->mvendorid;
		design->marchid = board->marchid;
		design->extensions = board->extensions;
		design->traits = board->traits;
		design->events = board->events;
		design->overflow = board->overflow;
		design->event_counters = board->event_counters;
		design->width = board->width;
	}
	if (shape_chosen_alone(riscv_guest, board || shape_chosen(riscv_opensbi))) {
		design->extensions = HART_HAS_SSCOFPMF;
		design->traits = RISCV_GUEST | RISCV_EXCLUDES_MACHINE;
		design->sbi_implementation = SBIFW_KVM;
		design->firmware_counters = 22;
	} else if (board || shape_chosen(riscv_opensbi)) {
		design->traits |= OPENSBI_TRAITS;
		design->sbi_implementation = SBIFW_OPENSBI;
		design->firmware_counters = 16;
	}
}

MODEL_SHAPE(riscv_no_sscofpmf, "No counter extension: no overflow flag, interrupt or filter");
MODEL_SHAPE(riscv_sscofpmf_only, "Sscofpmf without Smcntrpmf or counter delegation");
MODEL_SHAPE(riscv_fixed_only, "Only cycle and instret");
MODEL_SHAPE(riscv_one_counter, "One event counter");
MODEL_SHAPE(riscv_29_counters, "All 29 event counters");
MODEL_SHAPE(riscv_narrow, "Event counters have 32 bits");
MODEL_SHAPE(riscv_big_little, "Each odd hart has two event counters of 40 bits, and only Sscofpmf");

static void choose_counters(struct riscv_design *design, unsigned int cpu)
{
	bool little = shape_chosen(riscv_big_little) && cpu % 2;

	if (little) {
		design->marchid++;
		design->event_counters = 2;
		design->width = 40;
	}
	if (shape_chosen(riscv_no_sscofpmf))
		design->extensions &= ~(uint64_t)COUNTER_EXTENSIONS;
	if (little || shape_chosen(riscv_sscofpmf_only))
		design->extensions &= ~(uint64_t)(HART_HAS_SMCNTRPMF | HART_HAS_SSCCFG);
	if (shape_chosen(riscv_29_counters))
		design->event_counters = 29;
	if (shape_chosen(riscv_one_counter))
		design->event_counters = 1;
	if (shape_chosen(riscv_fixed_only))
		design->event_counters = 0;
	if (shape_chosen(riscv_narrow))
		design->width = 32;
}

MODEL_SHAPE(riscv_sbi_v03, "SBI 0.3, the first with a PMU");
MODEL_SHAPE(riscv_sbi_v1, "SBI 1.0: no snapshot page");
MODEL_SHAPE(riscv_sbi_v2, "SBI 2.0: no event information, and reserved flags are ignored");
MODEL_SHAPE(riscv_no_firmware_counters, "Firmware has no counters of its own");

static void choose_firmware(struct riscv_design *design)
{
	if (shape_chosen(riscv_sbi_v2))
		design->sbi_version = SBIFW_VERSION(2, 0);
	if (shape_chosen(riscv_sbi_v1))
		design->sbi_version = SBIFW_VERSION(1, 0);
	if (shape_chosen(riscv_sbi_v03))
		design->sbi_version = SBIFW_VERSION(0, 3);
	if (shape_chosen(riscv_no_firmware_counters))
		design->firmware_counters = 0;
}

MODEL_SHAPE(riscv_undelegated, "The hart has counter delegation, but firmware leaves it off");
MODEL_SHAPE(riscv_no_user_reads, "The event counters' bits of scounteren are fixed at 0");
MODEL_SHAPE(riscv_missing_read_0, "A counter that is not implemented reads 0");
MODEL_SHAPE(riscv_mixed_widths, "Each odd event counter is 8 bits narrower");
MODEL_SHAPE(riscv_split_events, "Only odd counters take more than cycles and instructions");
MODEL_SHAPE(riscv_dense_indexes, "SBI indexes have no hole, so they differ from CSR numbers");
MODEL_SHAPE(riscv_picks_last, "Firmware picks the last counter of a set");
MODEL_SHAPE(riscv_keeps_configured, "Firmware hands out no counter again until a stop resets it");
MODEL_SHAPE(riscv_partial_sets, "A start or stop that fails on one counter acts on the others");
MODEL_SHAPE(riscv_starts_unconfigured, "Firmware starts a counter that has no event");
MODEL_SHAPE(riscv_ignores_filters, "Firmware ignores the filter hints");
MODEL_SHAPE(riscv_includes_machine, "Firmware never excludes its own instructions");
MODEL_SHAPE(riscv_no_options, "Firmware has neither the snapshot page nor event information");

static const struct {
	const char *shape;
	uint64_t traits;
} habits[] = {
	{ riscv_undelegated, RISCV_UNDELEGATED },
	{ riscv_no_user_reads, RISCV_NO_USER_READS },
	{ riscv_missing_read_0, RISCV_MISSING_READ_0 },
	{ riscv_mixed_widths, RISCV_MIXED_WIDTHS },
	{ riscv_split_events, RISCV_SPLIT_EVENTS },
	{ riscv_dense_indexes, RISCV_DENSE_INDEXES },
	{ riscv_picks_last, RISCV_PICKS_LAST },
	{ riscv_keeps_configured, RISCV_KEEPS_CONFIGURED },
	{ riscv_partial_sets, RISCV_PARTIAL_SETS },
	{ riscv_starts_unconfigured, RISCV_STARTS_UNCONFIGURED },
	{ riscv_ignores_filters, RISCV_IGNORES_FILTERS },
	{ riscv_includes_machine, RISCV_INCLUDES_MACHINE },
	{ riscv_no_options, RISCV_NO_SNAPSHOT | RISCV_NO_EVENT_INFO },
};

void riscv_design_choose(struct riscv_design *design, unsigned int cpu)
{
	*design = plain;
	choose_platform(design);
	choose_counters(design, cpu);
	choose_firmware(design);
	for (size_t i = 0; i < ARRAY_SIZE(habits); i++)
		if (shape_chosen(habits[i].shape))
			design->traits |= habits[i].traits;
	if (design->extensions & HART_HAS_SSCOFPMF)
		design->overflow = &sscofpmf;
	else if (design->sbi_implementation == SBIFW_OPENSBI)
		design->traits |= RISCV_FIXED_EVENTS;
}
