/*
 * The counters that every core PMU has. A model keeps its own registers, and translates them into
 * these calls. counters.c is the healthy behaviour, and faults/ wraps it. A model that changes the
 * state directly bypasses those faults.
 */
#pragma once

#include "drivers/model/core/fault.h"

#define MODEL_COUNTER_LIMIT 64

struct model_setting {
	enum model_event event;
	uint8_t levels;	   /* BIT(enum level) for each at which it counts */
	bool enabled;	   /* the counter's own gate, such as PERFEVTSEL.EN */
	bool interrupts;   /* on overflow */
	uint8_t threshold; /* not 0: counts the cycles that have at least this many events */
	bool invert, edge;
	uint8_t overflow_width; /* overflow is the carry out of this many bits; 0: of all */
	uint8_t divisor;	/* increments once for this many events; 0: for each */
};

struct model_counter {
	uint64_t value;
	uint64_t skew; /* 0 without a fault: it overflows when value + skew wraps */
	struct model_setting setting;
	uint8_t width;
	uint8_t undivided; /* events since the last increment, if there is a divisor */
};

/* Either may be NULL. */
struct model_counters_ops {
	/* Counter `n` has overflowed, and its flag is set. For edge-triggered interrupts. */
	void (*overflowed)(struct model_counters *counters, unsigned int n, bool interrupts);
	/* A flag or an interrupt enable has changed. For level-triggered interrupts. */
	void (*changed)(struct model_counters *counters);
};

/* A gate is an enable bit. A counter runs only while its three gates are all open. */
enum model_gate {
	MODEL_OWN_GATE,	   /* in the counter's own control register */
	MODEL_SHARED_GATE, /* its bit in a register such as PERF_GLOBAL_CTRL or PMCNTENSET */
	MODEL_MASTER_GATE, /* one for the whole PMU, such as PMCR.E or a freeze */
};

/* The operations that a fault may replace. The first six are the calls of the same name below. */
struct model_counters_impl {
	void (*add)(struct model_counters *counters, uint64_t mask, unsigned int width,
		    bool general);
	uint64_t (*read)(struct model_counters *counters, unsigned int n);
	void (*write)(struct model_counters *counters, unsigned int n, uint64_t value);
	void (*configure)(struct model_counters *counters, unsigned int n,
			  const struct model_setting *setting);
	void (*set_gates)(struct model_counters *counters, uint64_t gates);
	void (*clear_flags)(struct model_counters *counters, uint64_t flags);
	/* Recomputes `running` after a gate was written. */
	void (*update_running)(struct model_counters *counters, enum model_gate changed);
	/* The events that counter `n` sees in one block of the stream. */
	uint64_t (*rate)(struct model_counters *counters, unsigned int n,
			 const struct model_stream *stream);
	/* The events that it sees in the next `instructions`. */
	uint64_t (*events_in)(struct model_counters *counters, unsigned int n,
			      const struct model_stream *stream, uint64_t instructions);
	/* Adds those events to each running counter. Returns the counters that wrapped. */
	uint64_t (*advance)(struct model_counters *counters, const struct model_stream *stream,
			    uint64_t instructions);
	/* Advances the counters, and handles their overflows. */
	void (*retire)(struct model_counters *counters, const struct model_stream *stream,
		       uint64_t instructions);
	/* Sets the flag of counter `n`, and tells the model. `work` caused the wrap, or is NULL. */
	void (*signal_overflow)(struct model_counters *counters, unsigned int n,
				const struct workload *work);
	/* The CPU halts. NULL if that changes nothing, as on healthy counters. */
	void (*halt)(struct model_counters *counters);
};

/* Each mask has BIT(n) for counter `n`. */
struct model_counters {
	struct model_unit unit;
	const struct model_counters_ops *ops;
	struct model_counters_impl impl;
	uint64_t present;
	uint64_t general; /* those that take any event */
	uint64_t gates;	  /* the shared gates; all open at first */
	bool master;	  /* open at first */
	uint64_t flags;	  /* overflow status; a model may keep other status bits here too */
	struct model_counter counter[MODEL_COUNTER_LIMIT];

	uint64_t enabled; /* the counters whose own gate is open */
	uint64_t running;

	/* Only faults use the rest. */
	uint64_t open;	     /* the counters that should be running */
	unsigned int victim; /* the general counter that has the fault, chosen by the seed */
	/* What has happened to the victim. */
	struct {
		uint64_t written, shown; /* the last value written, and the last value read */
		uint64_t events;	 /* counted so far */
		uint64_t intercepts;	 /* counted since the latest access */
		unsigned int changes, overflows;
		bool touched; /* written or configured since it last stopped */
		bool owes_event, owes_interrupt, loses_wrap, wedged;
	} history;
};

/* For a build function: attaches the unit, with no counters yet, to the core. */
void model_counters_attach(struct model_core *core, struct model_counters *counters,
			   const struct model_counters_ops *ops);
/* For a build function. General counters take any event, unlike fixed or cycle counters. */
static inline void model_counters_add(struct model_counters *counters, uint64_t mask,
				      unsigned int width, bool general)
{
	counters->impl.add(counters, mask, width, general);
}

static inline bool model_counters_has(const struct model_counters *counters, uint64_t n)
{
	return n < MODEL_COUNTER_LIMIT && (counters->present & BIT(n));
}

static inline uint64_t model_counters_read(struct model_counters *counters, unsigned int n)
{
	return counters->impl.read(counters, n);
}

/* Bits above the counter's width are dropped. */
static inline void model_counters_write(struct model_counters *counters, unsigned int n,
					uint64_t value)
{
	counters->impl.write(counters, n, value);
}

static inline void model_counters_configure(struct model_counters *counters, unsigned int n,
					    const struct model_setting *setting)
{
	counters->impl.configure(counters, n, setting);
}

static inline void model_counters_set_gates(struct model_counters *counters, uint64_t gates)
{
	counters->impl.set_gates(counters, gates);
}

void model_counters_set_master(struct model_counters *counters, bool open);
void model_counters_set_flags(struct model_counters *counters, uint64_t flags);
static inline void model_counters_clear_flags(struct model_counters *counters, uint64_t flags)
{
	counters->impl.clear_flags(counters, flags);
}

/* The counters that have both their flag and their interrupt enable. */
uint64_t model_counters_due(struct model_counters *counters);

/* Counts events that no workload causes, such as software increments. Gates and filters apply. */
void model_counters_count(struct model_counters *counters, unsigned int n, enum level level,
			  uint64_t events);
/* For a test that single-steps: the counter wraps to 0 now, whether or not it is running. */
void model_counters_overflow(struct model_counters *counters, unsigned int n);
/* The core's topmost counters, or NULL. */
struct model_counters *model_counters_of(struct model_core *core);
/* Handles a wrap of counter `n` that has just happened. `work` caused it, or is NULL. */
void model_counters_wrapped(struct model_counters *counters, unsigned int n,
			    const struct workload *work);

static inline void model_counter_set(struct model_counter *counter, uint64_t value)
{
	counter->value = value & low_bits(counter->width);
}

/* The rest is for the code of faults. */

extern const struct model_counters_impl model_counters_healthy;

/* `install` runs when counters are attached to a core, and may replace entries of their impl. */
struct model_counters_wrapper {
	void (*install)(struct model_counters *counters);
};

DECLARE_REGISTRY(model_counters_wrappers, struct model_counters_wrapper);

#define MODEL_COUNTERS_WRAPPER(install_function) \
	REGISTER(model_counters_wrappers,        \
		 (&(const struct model_counters_wrapper){ install_function }))

/* Whether the fault is on, and counter `n` is the general counter that has it. */
static inline bool fault_strikes(const struct model_counters *counters, unsigned int n,
				 const char *fault)
{
	return fault_on(counters->unit.core, fault) && n == counters->victim;
}

/* The same for a fault of the last general counter. */
static inline bool fault_strikes_last(const struct model_counters *counters, unsigned int n,
				      const char *fault)
{
	return fault_on(counters->unit.core, fault) && counters->general >> n == 1;
}

/* The same for a fault of one fixed counter, or of the cycle counter. */
static inline bool fault_strikes_fixed(const struct model_counters *counters, unsigned int n,
				       const char *fault)
{
	return fault_on(counters->unit.core, fault) &&
	       n == fault_counter(counters->present & ~counters->general);
}
