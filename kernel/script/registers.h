/* The registers that a script can reach, under the manuals' names. No other can be named. */
#pragma once

#include "arch/pmu_io.h"

#define SCRIPT_TRAP_LIMIT     32
#define SCRIPT_ARGUMENT_LIMIT 5

struct pmu;
struct test_case;

/* Of a call to firmware. */
struct script_arguments {
	uint64_t value[SCRIPT_ARGUMENT_LIMIT];
	bool first_points; /* it is an offset in the shared memory, and passed as that address */
};

/* For a register that the driver does not describe. */
enum script_role {
	SCRIPT_DESCRIBED,
	SCRIPT_SETTING, /* it holds what is written, starts at 0, and enables no counter */
	SCRIPT_RECORD,	/* the PMU records there what ran */
	SCRIPT_INDEX,	/* how many bytes it has recorded; a write starts the records again */
	SCRIPT_FOREIGN, /* of another vendor's PMU, so any access may trap */
};

/* One register, or a numbered family. A released name never changes. */
struct script_register {
	const char *name; /* a %u in it takes the number in decimal, and %lx in hexadecimal */
	reg_t first;
	uint64_t count;		/* 0 means 1 */
	unsigned int stride;	/* from one address to the next; 0 means 1 */
	unsigned int alignment; /* of the number in the name, if that is an offset */
	bool read_only;		/* of a call: it has no effect */
	enum script_role role;
	unsigned int needs;	/* for the PMU's open() */
	bool needs_only_if_set; /* a read, or a write of 0, needs nothing */
	uint64_t bits;		/* if given, the others read as 0, and a write leaves them alone */
	/* If given, it returns NULL or why the value is refused. */
	const char *(*check)(uint64_t value);
	/* If given, `first` only stands for the register, whose address is this machine's own. */
	reg_t (*address)(struct pmu_io *io);

	unsigned int arguments;						     /* of a call */
	const char *(*check_call)(const struct script_arguments *arguments); /* like check() */
};

struct script_pmu {
	const char *name; /* the driver's */
	/* Each list ends with an entry that has no name. All but the first may be NULL. */
	const struct script_register *registers[4];
	const struct script_register *foreign; /* one of them, whose role is SCRIPT_FOREIGN */
	enum space gate_space;		       /* of the registers that may start and stop a run */
	bool gate_is_one_register;
	bool has_guest_level, has_forced_emulation;

	/* For registers with `needs`. open() may skip the case, and returns close()'s context. */
	void *(*open)(struct test_case *tc, unsigned int needs);
	void (*close)(struct test_case *tc, void *context);
	reg_t opened; /* only open() may write it, so a trace's writes to it are left out */

	/* For a PMU behind firmware, whose driver describes registers that scripts cannot reach. */
	enum space calls_space; /* where a read is a call */
	reg_t first_argument;	/* the others follow it */
	reg_t pointer;		/* takes an offset below `pointer_limit`, in place of the first */
	uint64_t pointer_limit;
	unsigned int (*counter_at)(const struct pmu *pmu, reg_t reg); /* or COUNTER_LIMIT */
	void (*prepare)(struct pmu *pmu); /* so that the next reset undoes what a script does */

	/* What the shrinker needs beyond the driver's descriptions. Each may be left out. */
	reg_t increment; /* a write adds an event to each counter whose bit is set */
	reg_t selector;	 /* it only chooses what other addresses stand for */
	reg_t (*stands_for)(reg_t reg, uint64_t selected); /* returns `reg` for most */

	/* One word for each further enum trap that its interface gives, such as a firmware error.
	 */
	const char *traps[SCRIPT_TRAP_LIMIT];
};

DECLARE_REGISTRY(script_pmus, struct script_pmu);

#define SCRIPT_PMU(...) REGISTER(script_pmus, (&(const struct script_pmu){ __VA_ARGS__ }))

/* `pmu` may be NULL. */
static inline bool script_is_call(const struct script_pmu *pmu, reg_t reg)
{
	return pmu && pmu->calls_space && field_get(REG_SPACE, reg) == pmu->calls_space;
}

/* Each returns NULL if there is none. Names ignore letter case. */
const struct script_pmu *script_pmu_named(const char *name);
const struct script_register *script_register_named(const struct script_pmu *pmu, const char *name,
						    reg_t *reg);
/* The level and REG_FORCE in `reg` are ignored. */
const struct script_register *script_register_at(const struct script_pmu *pmu, reg_t reg);
const struct workload *script_workload_named(const char *name);
const struct workload *script_workload_at(uint64_t address);

enum script_role script_role_of(const struct script_pmu *pmu, reg_t reg);
/* The word after `traps`, or NULL. `pmu` may be NULL. */
const char *script_trap_name(const struct script_pmu *pmu, unsigned int trap);
/* Returns false, and writes nothing, for a register that has no name. It uses stdio. */
bool script_register_name(const struct script_pmu *pmu, reg_t reg, char *text, size_t size);
/* The address by which a script knows the register that this machine has at `reg`. */
reg_t script_register_for(const struct script_pmu *pmu, struct pmu_io *io, reg_t reg);
