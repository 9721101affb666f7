/*
 * A bank of counters: what all core PMUs have in common, and the faults that any of them can
 * have. A model keeps its own registers, and tells the bank what they mean. Change a bank only
 * through these calls, or its faults pass the model by.
 */
#pragma once

#include "drivers/model/core/fault.h"

#define MODEL_COUNTER_LIMIT 64

struct model_setting {
	enum model_event event;
	uint8_t levels;	   /* BIT(enum level) for each at which it counts */
	bool enabled;	   /* the counter's own gate */
	bool interrupts;   /* on overflow */
	uint8_t threshold; /* not 0: counts the cycles that have at least this many events */
	bool invert, edge;
	uint8_t overflow_width; /* the carry out of so many bits overflows; 0: out of all */
	uint8_t divisor;	/* counts one in so many events; 0: all */
};

struct model_counter {
	uint64_t value;
	uint64_t skew; /* 0 without a fault: it overflows when value + skew wraps */
	struct model_setting setting;
	uint8_t width;
	uint8_t undivided; /* events since the divisor last let one through */
};

/* Either may be NULL. */
struct model_bank_ops {
	/* Counter `n` has overflowed, and its flag is set. Raise an edge here, if `interrupts`. */
	void (*overflowed)(struct model_bank *bank, unsigned int n, bool interrupts);
	/* A flag or an interrupt enable has changed. Set a level here, by model_bank_due(). */
	void (*changed)(struct model_bank *bank);
};

/* A counter runs while its own gate, its bit of `gates` and the master gate are all open. */
struct model_bank {
	struct model_unit unit;
	const struct model_bank_ops *ops;
	uint64_t present;
	uint64_t general; /* those that take any event */
	uint64_t gates;	  /* all open at first */
	bool master;	  /* open at first */
	uint64_t flags;	  /* overflow status; a model may keep other status bits here too */
	struct model_counter counter[MODEL_COUNTER_LIMIT];

	/* The bank's own. */
	uint64_t enabled;
	uint64_t open, running; /* those whose gates are all open; equal without a fault */
	unsigned int victim;	/* the general counter that a fault would strike */
	/* What faults remember of the victim. */
	struct {
		uint64_t written, shown; /* by the latest write, and read */
		uint64_t events;	 /* counted so far */
		uint64_t intercepts;	 /* counted since the latest access */
		unsigned int changes, overflows;
		bool touched; /* written or configured since it last stopped */
		bool owes_event, owes_interrupt, loses_wrap, wedged;
	} history;
};

/* While building: attaches an empty bank to the core. */
void model_bank_attach(struct model_core *core, struct model_bank *bank,
		       const struct model_bank_ops *ops);
/* While building. `general`: they take any event, unlike a fixed or a cycle counter. */
void model_bank_add_counters(struct model_bank *bank, uint64_t counters, unsigned int width,
			     bool general);

static inline bool model_bank_has(const struct model_bank *bank, uint64_t n)
{
	return n < MODEL_COUNTER_LIMIT && (bank->present & BIT(n));
}

/* Whether the fault is on, and counter `n` is the general counter that has it. */
static inline bool fault_strikes(const struct model_bank *bank, unsigned int n, const char *fault)
{
	return fault_on(bank->unit.core, fault) && n == bank->victim;
}

/* The same for a fault of the last general counter. */
static inline bool fault_strikes_last(const struct model_bank *bank, unsigned int n,
				      const char *fault)
{
	return fault_on(bank->unit.core, fault) && bank->general >> n == 1;
}

/* The same for a fault of one fixed counter, or of the cycle counter. */
static inline bool fault_strikes_fixed(const struct model_bank *bank, unsigned int n,
				       const char *fault)
{
	return fault_on(bank->unit.core, fault) &&
	       n == fault_counter(bank->present & ~bank->general);
}

uint64_t model_bank_read(struct model_bank *bank, unsigned int n);
/* Bits above the counter's width are dropped. */
void model_bank_write(struct model_bank *bank, unsigned int n, uint64_t value);
void model_bank_configure(struct model_bank *bank, unsigned int n,
			  const struct model_setting *setting);
void model_bank_set_gates(struct model_bank *bank, uint64_t gates);
void model_bank_set_master(struct model_bank *bank, bool open);
void model_bank_set_flags(struct model_bank *bank, uint64_t flags);
void model_bank_clear_flags(struct model_bank *bank, uint64_t flags);
/* The counters that have both their flag and their interrupt enable. */
uint64_t model_bank_due(struct model_bank *bank);

/* Events that no work causes, such as a software increment. Gates and the filter apply. */
void model_bank_count(struct model_bank *bank, unsigned int n, enum level level, uint64_t events);
/* For a test that steps: the counter wraps to 0 now, whether or not it is running. */
void model_bank_overflow(struct model_bank *bank, unsigned int n);
/* The core's topmost bank, or NULL. */
struct model_bank *model_bank_of(struct model_core *core);
