/*
 * A PMU's registers as data. This lets one test change a single field at a time on every PMU. A
 * driver rewrites whole registers, which hides most of a hypervisor's faults.
 */
#pragma once

#include "arch/pmu_io.h"

#define REGISTER_LIMIT 80
#define ALIAS_LIMIT    4
#define SHARED	       (-1)

struct pmu;

enum register_role {
	ROLE_CONTROL,  /* a plain write replaces it */
	ROLE_COUNT,    /* a counter's value */
	ROLE_SET_ONLY, /* a write sets bits, and another address clears them */
	ROLE_STATUS,   /* the hardware changes it */
	ROLE_IDENTITY, /* never changes */
	ROLE_ROUTE,    /* at the interrupt controller */
};

struct reg_desc {
	const char *name; /* the manual's; a %u in it takes `index` */
	reg_t reg;
	uint64_t writable; /* bits that must read back on every such PMU, in any combination */
	uint64_t entry;	   /* its value before our first write */
	enum register_role role;
	int8_t counter; /* or SHARED */
	uint8_t index;
	bool entry_unknown; /* the read of `entry` trapped, so pmu_restore() skips the register */
};

void pmu_add_register(struct pmu *pmu, struct reg_desc desc);
/* Adds a register that belongs to no single counter. */
void pmu_add_shared(struct pmu *pmu, const char *name, reg_t reg, enum register_role role,
		    uint64_t writable);

/*
 * Writes the register's name to `text`, and returns `text`: the manual's name if the driver has
 * described it, else its address, such as "MSR 0x391". `pmu` may be NULL. It uses stdio.
 */
const char *pmu_register_name(const struct pmu *pmu, reg_t reg, char *text, size_t size);

struct register_dump {
	unsigned int count;
	struct {
		const struct reg_desc *desc;
		uint64_t value;
	} line[REGISTER_LIMIT];
};

/* Reads the shared registers and those of `counters`. Safe in an NMI. */
void pmu_dump(struct pmu *pmu, uint64_t counters, struct register_dump *dump);

/* A counter counts when each of the three enables is either on or absent. */
enum control {
	CONTROL_OWN_ENABLE,    /* in the counter's own register */
	CONTROL_GLOBAL_ENABLE, /* its bit in a shared register */
	CONTROL_MASTER_ENABLE, /* one bit for all counters */
	CONTROL_KERNEL,
	CONTROL_USER,
	CONTROL_INTERRUPT,
	CONTROL_EVENT,	   /* a field that takes pmu->code[] */
	CONTROL_FLAG,	   /* overflow */
	CONTROL_USER_READ, /* may be shared among counters */
	CONTROL_COUNT
};

#define ENABLE_CONTROLS BITS(CONTROL_MASTER_ENABLE, CONTROL_OWN_ENABLE)

extern const char *const reg_control_names[CONTROL_COUNT];

/* Bits of one register, and how to change them alone. */
struct reg_field {
	reg_t reg;
	uint64_t mask;
	/* Write-1-to-set and write-1-to-clear addresses. If either is given, `reg` is only read. */
	reg_t set, clear;
	bool inverted; /* 0 means on */
};

bool reg_field_is_on(struct pmu *pmu, struct reg_field field);
/*
 * Makes one write, after at most one read of the same register. It does nothing if the field is
 * absent or cannot be switched in that direction. A trap goes to pmu_io_failed().
 */
void reg_field_switch(struct pmu *pmu, struct reg_field field, bool on);
/* The same for a field of several bits. `bits` is already shifted into place. */
void reg_field_write(struct pmu *pmu, struct reg_field field, uint64_t bits);
/* These return the trap instead, or TRAP_UNDEFINED where those above would do nothing. */
MUST_CHECK enum trap reg_field_try_switch(struct pmu *pmu, struct reg_field field, bool on);
MUST_CHECK enum trap reg_field_try_write(struct pmu *pmu, struct reg_field field, uint64_t bits);
/* The two writes that turn it on and off, while the rest of its register stays as it is now. */
struct gate reg_field_gate(struct pmu *pmu, struct reg_field field);

/* One address of a counter's value. A read of any alias returns the full width. */
struct alias {
	const char *name;
	reg_t reg;
	unsigned int write_bits; /* how many low bits a write takes; 0: read-only */
	bool extends_sign;	 /* a write sign-extends those bits to the full width */
	bool for_user;		 /* user mode may read it while CONTROL_USER_READ is on */
	bool has_junk_above;	 /* bits above the width may read as anything */
};

/* What the counter holds after that write. */
uint64_t reg_alias_result(const struct alias *alias, unsigned int width, uint64_t written);
