/* The one interface to a PMU. It works in events and periods, and describes each PMU with data. */
#pragma once

#include "arch/interrupt.h"
#include "arch/pmu_io.h"
#include "drivers/pmu/registers.h"

#define COUNTER_LIMIT	 64
#define FEATURE_LIMIT	 20
#define IO_ERROR_LIMIT	 8
#define WORKAROUND_LIMIT 4

/* The most repeatable come first, and a test that can use any event gets the first offered. */
enum event_id {
	EVENT_INSTRUCTIONS,
	EVENT_BRANCHES,
	EVENT_CONDITIONAL_BRANCHES,
	EVENT_CYCLES,
	EVENT_REFERENCE_CYCLES,
	EVENT_SLOTS,
	EVENT_LOADS,
	EVENT_STORES,
	EVENT_BRANCH_MISSES,
	EVENT_CACHE_REFERENCES,
	EVENT_CACHE_MISSES,
	EVENT_RAW, /* the PMU's own code */
	EVENT_COUNT
};

/* RETIRED_EVENTS have an exactly known count. STEADY_EVENTS occur in any code. */
#define RETIRED_EVENTS BITS(EVENT_CONDITIONAL_BRANCHES, EVENT_INSTRUCTIONS)
#define STEADY_EVENTS  BITS(EVENT_SLOTS, EVENT_INSTRUCTIONS)

extern const char *const event_names[EVENT_COUNT];

#define IN_KERNEL BIT(LEVEL_KERNEL)
#define IN_USER	  BIT(LEVEL_USER)
#define IN_GUEST  BIT(LEVEL_GUEST)

struct event_spec {
	enum event_id id;
	uint64_t code;	     /* for EVENT_RAW: the event's bits of the select register, in place */
	unsigned int levels; /* IN_... */
	bool interrupt;	     /* on overflow */
};

enum capability {
	CAN_COUNT = BIT(0),	    /* counters that count a workload upward and wrap */
	CAN_GATE = BIT(1),	    /* one write starts and one stops a counter */
	CAN_GATE_MANY = BIT(2),	    /* one write starts or stops any set of counters */
	CAN_COUNT_EXACTLY = BIT(3), /* a single run counts retired events exactly */
	CAN_FILTER = BIT(4),	    /* counts user mode and kernel mode separately */
	CAN_FLAG = BIT(5),	    /* a register shows which counters have wrapped */
	CAN_INTERRUPT = BIT(6),	    /* by DELIVER_VECTOR, unless CAN_NMI alone works */
	CAN_NMI = BIT(7),
	CAN_READ_IN_USER = BIT(8),
	CAN_STEP = BIT(9),	     /* field() and aliases() let tests access single registers */
	CAN_HOLD_ANY_CODE = BIT(10), /* even the code of an event that it lacks reads back */
};

enum delivery { DELIVER_NONE, DELIVER_VECTOR, DELIVER_NMI };

/* What a test's rule is about. Each driver says where its manual treats that. */
enum topic {
	TOPIC_NONE,
	TOPIC_DISCOVERY,
	TOPIC_REGISTERS,
	TOPIC_CONTROL,
	TOPIC_EVENTS,
	TOPIC_OVERFLOW,
	TOPIC_INTERRUPTS,
	TOPIC_PRIVILEGE,
	TOPIC_COUNT
};

struct sample {
	const struct frame *frame; /* the interrupted code */
	uint64_t pc;
	bool exact;	    /* pc is that of the event itself, not where the interrupt came */
	const void *record; /* the PMU's own data; may be NULL */
};

struct pmu;

/* Receives the overflows of one counter. */
struct listener {
	/*
	 * Runs in the handler, with the counter stopped; it usually reads and arms it. Returning
	 * false throttles the counter: it stays off until the next select().
	 */
	bool (*overflow)(struct listener *listener, const struct sample *sample);
};

struct counter {
	uint64_t events; /* BIT(EVENT_...) for each event that it can count */
	uint64_t min_period, max_period, period_step;
	uint64_t preset; /* the driver's: the value that arm() wrote */
	struct listener *listener;
	unsigned int width;
	uint64_t mask; /* the low `width` bits */
};

/* A property of a PMU that the report shows, and that require= can ask for. */
struct feature {
	const char *name;
	uint64_t value;
};

/* What a driver does about a fault that would fail most tests. The report names each one. */
struct workaround {
	const char *text;     /* what the driver does, such as "clearing PMCR.E around ..." */
	const char *shown_by; /* the area.case of the test that bypasses it, and shows the fault */
	bool helped;	      /* if not, it was only tried, and is off */
	bool for_firmware;    /* it makes up for a table, so the PMU itself is fit for use */
};

/* Bits of a status register that no overflow and no setting explains. */
struct stray_status {
	uint64_t bits;
	uint64_t legal; /* those of them that a healthy machine may set by itself */
};

/* A register access that trapped. */
struct io_error {
	struct pmu *pmu;
	reg_t reg;
	bool is_write;
	uint64_t value; /* that was to be written */
	enum trap trap;
};

/* For the report: the traps that failed no test, from probing, resetting and restoring. */
struct io_error_log {
	struct io_error error[IO_ERROR_LIMIT]; /* one for each register and direction */
	unsigned int count;
	bool overflowed; /* further registers trapped */
};

/* One for each PMU on each CPU, since hybrid cores differ. Only that CPU touches it. */
struct pmu {
	const struct pmu_driver *driver;
	struct pmu_io *io;
	struct pmu_io *direct_io; /* `io` without the driver's workarounds */
	void *state;		  /* the driver's, zeroed before probe() */
	struct pmu *sibling;	  /* a circular list of this CPU's PMUs that share `io` */
	uint64_t caps;		  /* CAN_... */
	const char *why_not; /* why a capability or an event is missing, where that is unusual */
	uint64_t present;    /* counters; may have holes */
	uint64_t held;	     /* counters that firmware is using */
	uint64_t sticky;     /* counters whose flag and interrupt may come again after a reload */
	uint64_t usable;     /* present and not held */
	uint64_t errata;     /* BIT(ERRATUM_...) */
	bool in_guest;
	enum delivery delivery;
	uint64_t longest_skid;	    /* instructions, as far as the tests have seen */
	uint64_t code[EVENT_COUNT]; /* each event's bits of the select register, in place */
	struct counter counter[COUNTER_LIMIT];
	struct feature feature[FEATURE_LIMIT];
	struct reg_desc desc[REGISTER_LIMIT];
	struct workaround workaround[WORKAROUND_LIMIT];
	unsigned int feature_count, register_count, workaround_count;
	struct io_error_log error_log;
	struct stray_status stray_status; /* all that the ends of test cases have shown */
	const char *stray_after; /* the test that showed the first such bit that is not legal */
	bool resetting;		 /* in pmu_reset(), which a trap must not cut short */
};

/* reset() and the operations after it may run in an NMI, so they never lock, allocate or print. */
struct pmu_driver {
	const char *name;
	enum space space;     /* probed only if the pmu_io has it; SPACE_NONE: software */
	uint64_t caps;	      /* all that a PMU of this kind can have; other tests are not listed */
	const char *features; /* every name that it may give to pmu_add_feature(), with commas */
	size_t state_size;
	const char *manual[TOPIC_COUNT];

	/*
	 * Writes no register. Sets caps, present, counter[], code[] and held (the counters that are
	 * already running), and describes the registers. Returns NULL, or why the PMU is absent.
	 */
	const char *(*probe)(struct pmu *pmu);
	/* Optional: the first writes, once the state at entry is recorded. Returns as probe(). */
	const char *(*claim)(struct pmu *pmu);
	/* Stops and zeroes all but the held counters, and disables their interrupts. */
	void (*reset)(struct pmu *pmu);
	/* Programs a stopped counter and leaves it stopped. False means only "unsupported". */
	bool (*select)(struct pmu *pmu, unsigned int n, const struct event_spec *spec);
	/* Overflow after `period` events (min_period to max_period); with 0, count from zero. */
	void (*arm)(struct pmu *pmu, unsigned int n, uint64_t period);
	uint64_t (*read)(struct pmu *pmu, unsigned int n); /* events since arm() */
	void (*start)(struct pmu *pmu, uint64_t counters);
	void (*stop)(struct pmu *pmu, uint64_t counters);
	struct gate (*gate)(struct pmu *pmu, uint64_t counters); /* with CAN_GATE */
	/* The counters with an unserved overflow. Without CAN_FLAG, only those that interrupt. */
	uint64_t (*overflowed)(struct pmu *pmu);
	/* Clears their flags. Without CAN_FLAG, only arm() ends an overflow. */
	void (*acknowledge)(struct pmu *pmu, uint64_t counters);
	/* Sets up or masks the interrupt at the controller. False if it cannot come that way. */
	bool (*route)(struct pmu *pmu, enum delivery delivery);
	/* Calls pmu_overflow() for each counter that has overflowed, and returns how many. */
	unsigned int (*interrupt)(struct pmu *pmu, const struct frame *frame);
	/* Optional: how often firmware has interrupted this CPU. False if that cannot be read. */
	bool (*disturbances)(struct pmu *pmu, uint64_t *count);
	/* Optional: the register at this address that qualifies a raw event; 0 if it is none. */
	reg_t (*extra_register)(uint32_t address);
	/* Optional: the status bits that nothing since reset() has caused. It must not trap. */
	struct stray_status (*stray_status)(struct pmu *pmu);

	/* With CAN_STEP. A control that counter n lacks has a mask of 0. */
	struct reg_field (*field)(struct pmu *pmu, unsigned int n, enum control control);
	/* Lists the addresses of counter n's value, the driver's own first. Returns how many. */
	unsigned int (*aliases)(struct pmu *pmu, unsigned int n, struct alias list[ALIAS_LIMIT]);
};

DECLARE_REGISTRY(pmu_drivers, struct pmu_driver);

/*
 * Probes on the calling CPU, records the state at entry, claims and resets. NULL with `why_not`
 * if the PMU is not there. It allocates, so the boot CPU must be waiting.
 */
struct pmu *pmu_probe(const struct pmu_driver *driver, struct pmu_io *io, const char **why_not);
/* Masks the interrupt, drops every listener and resets. It logs any trap, and carries on. */
void pmu_reset(struct pmu *pmu);
/* Puts the state at entry back, for whatever boots next. */
void pmu_restore(struct pmu *pmu);
bool pmu_route(struct pmu *pmu, enum delivery delivery);
/* Declares `each`, and visits `first` and its siblings. `first` may be NULL. */
#define for_each_sibling(each, first)          \
	for (struct pmu *each = (first); each; \
	     (each) = (each)->sibling == (first) ? NULL : (each)->sibling)
/* The sibling whose driver has that name, or NULL. */
struct pmu *pmu_sibling(struct pmu *pmu, const char *name);
/* The usable counters that can count the event. */
uint64_t pmu_counters_of(const struct pmu *pmu, enum event_id event);

/* A value of 0 is left out. */
void pmu_add_feature(struct pmu *pmu, const char *name, uint64_t value);
uint64_t pmu_feature(const struct pmu *pmu, const char *name);
/* For probe() and claim(). */
void pmu_add_workaround(struct pmu *pmu, struct workaround workaround);

/* For a driver's handler. A counter with no listener is left as it is. False: throttle it. */
static inline bool pmu_overflow(struct pmu *pmu, unsigned int n, const struct sample *sample)
{
	struct listener *listener = pmu->counter[n].listener;

	return !listener || listener->overflow(listener, sample);
}

/*
 * Register access. A trap is never dropped. Where a healthy machine may trap, the caller uses
 * pmu_try_...() and handles the result. Every other trap goes to pmu_io_failed(), which ends the
 * running test case, so the operations of a driver need no error code. A PMU that is reached
 * through firmware gives each call an address, and returns the firmware's error as a trap.
 */

/* The hook ends the test case that made the access. It returns only if there is none. */
void pmu_set_error_hook(void (*hook)(const struct io_error *error));
/* Outside a test case, and during pmu_reset(), it adds the error to pmu->error_log and returns. */
__attribute__((cold)) void pmu_io_failed(const struct io_error *error);

MUST_CHECK static inline enum trap pmu_try_read(struct pmu *pmu, reg_t reg, uint64_t *value)
{
	return pmu->io->read(pmu->io, reg, value);
}

MUST_CHECK static inline enum trap pmu_try_write(struct pmu *pmu, reg_t reg, uint64_t value)
{
	return pmu->io->write(pmu->io, reg, value);
}

/* For a register that may be absent. A trap is the answer, and not an error. */
bool pmu_can_read(struct pmu *pmu, reg_t reg);

/* After a trap that was only logged, it returns 0. Use pmu_modify() to write a value back. */
uint64_t pmu_read(struct pmu *pmu, reg_t reg);
/* Like pmu_read(), but returns false after such a trap. */
bool pmu_read_into(struct pmu *pmu, reg_t reg, uint64_t *value);
void pmu_write(struct pmu *pmu, reg_t reg, uint64_t value);
/* Replaces the bits in `mask` with those of `bits`. It writes nothing if the read traps. */
void pmu_modify(struct pmu *pmu, reg_t reg, uint64_t mask, uint64_t bits);
