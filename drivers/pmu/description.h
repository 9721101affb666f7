/*
 * The registers that a context offers. Control and data register n belong to counter n; a PMU
 * may have others besides. One with no description of its own gets the portable one.
 */
#pragma once

#include "drivers/pmu/pmu.h"

#define CONTEXT_REGISTERS	64 /* of each sort */
#define CONTEXT_DEBUG_REGISTERS 16

enum context_error {
	CONTEXT_OK,
	CONTEXT_INVALID,
	CONTEXT_BUSY,
	CONTEXT_FAULT,	     /* a batch that is not there */
	CONTEXT_UNSUPPORTED, /* from a checker: this register cannot do that */
};

enum register_kind {
	REGISTER_ABSENT,
	REGISTER_STATUS, /* the driver's own: no context may write it */
	REGISTER_COUNTING,
	REGISTER_MONITOR, /* fills buffer registers */
	REGISTER_CONFIGURATION,
	REGISTER_BUFFER,
};

/* May change the value, or refuse it. */
typedef enum context_error register_checker(const struct pmu *pmu, unsigned int n, uint64_t *value);

struct register_rule {
	enum register_kind kind;
	reg_t reg; /* unless it counts: those go through the driver's operations */
	uint64_t initial;
	uint64_t reserved;   /* these bits keep their initial value */
	uint64_t privileged; /* the bit that is 1 in a CPU-wide context, and 0 in a task's */
	uint64_t interrupt;  /* the bit that is forced on */
	uint64_t depends;    /* data registers that come into use with this one */
	register_checker *check_write, *check_read;
};

struct pmu_description {
	const char *driver;
	struct register_rule (*control)(const struct pmu *pmu, unsigned int n);
	struct register_rule (*data)(const struct pmu *pmu, unsigned int n);
	/* Between a counter's control value and what it selects. With no level, it is off. */
	uint64_t (*encode)(const struct pmu *pmu, const struct event_spec *spec);
	struct event_spec (*decode)(uint64_t control);

	/* The debug registers that the PMU borrows, if any. */
	unsigned int debug_count;
	/* Its reserved bits are those that would enable a breakpoint. */
	struct register_rule (*debug)(unsigned int n);
	/* Whether that value in control register n puts them to use. May be NULL. */
	bool (*needs_debug)(const struct pmu *pmu, unsigned int n, uint64_t value);
};

DECLARE_REGISTRY(pmu_descriptions, struct pmu_description);

/* A control register of the portable description. */
#define PORTABLE_CODE	    BITS(47, 0) /* for EVENT_RAW */
#define PORTABLE_EVENT	    BITS(51, 48)
#define PORTABLE_LEVELS	    BITS(54, 52)
#define PORTABLE_INTERRUPT  BIT(55)
#define PORTABLE_PRIVILEGED BIT(56)
#define PORTABLE_RESERVED   BITS(63, 57)

extern const struct pmu_description portable_description;

const struct pmu_description *pmu_description_of(const struct pmu *pmu);
