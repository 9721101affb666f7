/*
 * The registers that a context offers. Control and data register n belong to counter n; a PMU
 * may have others besides. A PMU whose driver registers no set of its own gets the portable set.
 */
#pragma once

#include "drivers/pmu/pmu.h"

#define CONTEXT_REGISTERS	64 /* control registers, and as many data registers */
#define CONTEXT_DEBUG_REGISTERS 16

enum context_error {
	CONTEXT_OK,
	CONTEXT_INVALID,
	CONTEXT_BUSY,
	CONTEXT_FAULT,	     /* the batch pointer is NULL */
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
	reg_t reg; /* unused for REGISTER_COUNTING, which the driver's operations reach */
	uint64_t initial;
	uint64_t reserved;   /* these bits keep their initial value */
	uint64_t privileged; /* the bit that is 1 in a CPU-wide context, and 0 in a task's */
	uint64_t interrupt;  /* the bit that is forced on */
	uint64_t depends;    /* data registers that come into use with this one */
	register_checker *check_write, *check_read;
};

struct context_regs {
	const char *driver;
	struct register_rule (*control)(const struct pmu *pmu, unsigned int n);
	struct register_rule (*data)(const struct pmu *pmu, unsigned int n);
	/* Convert between an event and a control value. A counter with no level set is off. */
	uint64_t (*encode)(const struct pmu *pmu, const struct event_spec *spec);
	struct event_spec (*decode)(uint64_t control);

	/* The debug registers that the PMU borrows, if any. */
	unsigned int debug_count;
	/* A debug register's reserved bits are those that would enable a breakpoint. */
	struct register_rule (*debug)(unsigned int n);
	/* Whether that value in control register n uses the debug registers. May be NULL. */
	bool (*needs_debug)(const struct pmu *pmu, unsigned int n, uint64_t value);
};

DECLARE_REGISTRY(context_reg_sets, struct context_regs);

/* The fields of a control register in the portable set. */
#define PORTABLE_CODE	    BITS(47, 0) /* for EVENT_RAW */
#define PORTABLE_EVENT	    BITS(51, 48)
#define PORTABLE_LEVELS	    BITS(54, 52)
#define PORTABLE_INTERRUPT  BIT(55)
#define PORTABLE_PRIVILEGED BIT(56)
#define PORTABLE_RESERVED   BITS(63, 57)

extern const struct context_regs context_regs_portable;

const struct context_regs *context_regs_of(const struct pmu *pmu);
