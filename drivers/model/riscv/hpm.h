/*
 * A hart's hardware performance monitor. From the RISC-V ISA manual: Zicntr, Zihpm, "Hardware
 * Performance Monitor", Sscofpmf, Smcntrpmf and Smcdeleg. Counter n is the one at CSR 0xc00 + n.
 */
#pragma once

#include "drivers/model/counters/counters.h"
#include "drivers/model/riscv/design.h"

#define HPM_CYCLE	0
#define HPM_TIME	1
#define HPM_INSTRET	2
#define HPM_FIRST_EVENT 3
#define HPM_COUNTERS	32

#define HPM_SIE		  0x104
#define HPM_SCOUNTEREN	  0x106
#define HPM_SCOUNTINHIBIT 0x120
#define HPM_SIP		  0x144
#define HPM_SISELECT	  0x150
#define HPM_SIREG	  0x151
#define HPM_SIREG2	  0x152
#define HPM_COUNTER_CSRS  0xc00
#define HPM_SCOUNTOVF	  0xda0

#define HPM_SISELECT_COUNTERS 0x40

/* mhpmevent. mcyclecfg and minstretcfg have only the filters. */
#define HPM_OF	     BIT(63)
#define HPM_MINH     BIT(62)
#define HPM_SINH     BIT(61)
#define HPM_UINH     BIT(60)
#define HPM_VSINH    BIT(59)
#define HPM_VUINH    BIT(58)
#define HPM_FILTERS  BITS(62, 58)
#define HPM_SELECTOR BITS(55, 0)

/* M-mode, in which no job runs. */
#define HPM_LEVEL_MACHINE ((enum level)(LEVEL_GUEST + 1))

struct hpm;

/* The operations that a fault may replace. Each is the function of the same name below. */
struct hpm_impl {
	bool (*permits)(const struct hpm *hpm, unsigned int csr, bool writes);
	uint64_t (*read_csr)(struct hpm *hpm, unsigned int csr);
	void (*write_csr)(struct hpm *hpm, unsigned int csr, uint64_t value);
	struct model_setting (*setting_of)(const struct hpm *hpm, unsigned int n);
	void (*write_counter)(struct hpm *hpm, unsigned int n, uint64_t value);
	void (*set_inhibits)(struct hpm *hpm, uint64_t inhibits);
	void (*overflowed)(struct hpm *hpm, unsigned int n);
	void (*update_line)(struct hpm *hpm);
};

struct hpm {
	struct model_unit unit;
	struct model_counters counters; /* its flags are the OF bits */
	struct hpm_impl impl;
	struct riscv_design design;

	uint64_t event[HPM_COUNTERS]; /* mhpmevent without OF; mcyclecfg and minstretcfg */
	uint64_t mcountinhibit, mcounteren, scounteren, siselect;
	uint64_t emulated;	/* counters outside mcounteren whose reads the SBI emulates */
	uint64_t wrapped_again; /* counters whose latest wrap found OF set */
	bool lcofie, lcofip;
};

static inline bool hpm_has(const struct hpm *hpm, uint64_t extension)
{
	return hpm->design.extensions & extension;
}

static inline bool hpm_trait(const struct hpm *hpm, uint64_t trait)
{
	return hpm->design.traits & trait;
}

/* The counter that siselect names, if it names one. */
static inline unsigned int hpm_selected(const struct hpm *hpm)
{
	return (hpm->siselect - HPM_SISELECT_COUNTERS) % HPM_COUNTERS;
}

/* hpm.c: what M-mode can do. */

/* Attaches the counters, in their state after a reset. hpm->design and hpm->impl must be set. */
void hpm_build(struct hpm *hpm, struct model_core *core);
unsigned int hpm_width(const struct hpm *hpm, unsigned int n);
uint64_t hpm_read_event(const struct hpm *hpm, unsigned int n);
/* It keeps only the bits that exist. */
void hpm_write_event(struct hpm *hpm, unsigned int n, uint64_t value);
void hpm_set_of(struct hpm *hpm, unsigned int n, bool set);
/* Counts instructions that are no job. */
void hpm_retire(struct hpm *hpm, enum level level, uint64_t instructions);
struct model_setting hpm_setting_of(const struct hpm *hpm, unsigned int n);
void hpm_write_counter(struct hpm *hpm, unsigned int n, uint64_t value);
void hpm_set_inhibits(struct hpm *hpm, uint64_t inhibits);
/* Counter n has wrapped, and its OF is now set. */
void hpm_overflowed(struct hpm *hpm, unsigned int n);
/* Sets LCOFIP after the latency. */
void hpm_request_interrupt(struct hpm *hpm);
void hpm_update_line(struct hpm *hpm);

/* csrs.c: what S-mode and U-mode can do. */

void hpm_attach_csrs(struct hpm *hpm, struct model_core *core);
/* Whether the access in progress is legal. */
bool hpm_permits(const struct hpm *hpm, unsigned int csr, bool writes);
uint64_t hpm_read_csr(struct hpm *hpm, unsigned int csr);
void hpm_write_csr(struct hpm *hpm, unsigned int csr, uint64_t value);
