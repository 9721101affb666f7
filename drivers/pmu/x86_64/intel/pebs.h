/* Intel's processor event-based sampling, through the debug store. */
#pragma once

#include "arch/x86_64/debug_store.h"
#include "drivers/pmu/x86_64/intel/intel.h"

#define MSR_PEBS_DATA_CFG MSR(0x3f2)
#define IA32_DS_AREA	  MSR(0x600)

#define CAPABILITIES_BASELINE BIT(14) /* adaptive records, on every counter */
#define EVTSEL_ADAPTIVE	      BIT(34)

/* What an adaptive record holds besides its basic group: the bits of MSR_PEBS_DATA_CFG. */
#define PEBS_MEMORY	    BIT(0)
#define PEBS_REGISTERS	    BIT(1)
#define PEBS_XMM	    BIT(2)
#define PEBS_LBR	    BIT(3)
#define PEBS_GROUPS	    BITS(3, 0)
#define PEBS_LAST_LBR_ENTRY BITS(31, 24)

#define PEBS_LBR_ENTRY_WORDS 3 /* from, to and information */

struct pebs {
	struct debug_store store;
	struct pmu *pmu;
	unsigned int format;
	bool adaptive;
	uint64_t counters; /* that can write records */
	uint64_t earlier_store;
};

struct pebs_record {
	uint64_t size, groups; /* from the record's header, in format 4 and later */
	uint64_t pc;
	/* Those that caused it. Format 0 does not say; formats 1 and 2 name all that overflowed. */
	uint64_t counters;
};

/* Writes no register. Returns NULL, or why it cannot be used. */
const char *pebs_probe(struct pebs *pebs, struct pmu *pmu);
/* Hands the store to the CPU, so `pebs` must last until it is detached. */
MUST_CHECK enum trap pebs_try_attach(struct pebs *pebs);
void pebs_detach(struct pebs *pebs);
/* Gives the attached buffer `size` empty bytes. The CPU interrupts at `threshold` bytes. */
void pebs_empty(struct pebs *pebs, size_t size, size_t threshold);
/* The event on which counter n writes records; EVENT_COUNT if none is known. */
enum event_id pebs_event(const struct pebs *pebs, unsigned int n);
/*
 * Programs a stopped counter for ring 3. It overflows after `first` events, and then after each
 * `period`; a value of 0 means the counter's full range.
 */
void pebs_arm(struct pebs *pebs, unsigned int n, uint64_t first, uint64_t period);
MUST_CHECK enum trap pebs_try_enable(struct pebs *pebs, uint64_t counters);
/* With `adaptive`: the groups, and whether counter n adds them to its records. */
MUST_CHECK enum trap pebs_try_choose_groups(struct pebs *pebs, uint64_t groups);
MUST_CHECK enum trap pebs_try_adapt(struct pebs *pebs, unsigned int n, bool on);

size_t pebs_record_size(const struct pebs *pebs, uint64_t groups);
/* How many bytes the CPU has written to the buffer. */
uint64_t pebs_written(const struct pebs *pebs);
/* The record at that offset in the buffer. */
struct pebs_record pebs_parse(const struct pebs *pebs, size_t offset);
