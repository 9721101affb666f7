/* Shared by the files of the Itanium model. The manual says where its facts come from. */
#pragma once

#include "drivers/model/counters/counters.h"

#define PMV_VECTOR BITS(7, 0)
#define PMV_MASKED BIT(16)
#define PSR_UP	   BIT(2)
#define PSR_PP	   BIT(21)

#define PMC0_FR BIT(0)

#define PMC_PLM0	   BIT(0)
#define PMC_PLM3	   BIT(3)
#define PMC_OI		   BIT(5)
#define PMC_PM		   BIT(6)
#define PMC_ES		   BITS(15, 8)
#define PMC_THRESHOLD	   BITS(22, 20)
#define PMC4_ENABLE	   BIT(23) /* in PMC4 only: enables the PMU */
#define PMC_ISM_NO_ITANIUM BIT(25) /* exclude Itanium instructions, and so every workload */
#define PMC_BITS	   (BITS(6, 0) | BITS(22, 8) | BITS(25, 24))

#define COUNTERS	BITS(7, 4)
#define PMCS		16
#define PMDS		18
#define DEBUG_REGISTERS 8

enum file { FILE_PMC, FILE_PMD, FILE_IBR, FILE_DBR, FILE_CPUID, FILE_CR, FILE_PSR };

struct itanium_model;

/* The operations that faults.c may replace. The healthy ones are declared below. */
struct itanium_impl {
	enum model_answer (*read)(struct itanium_model *model, uint64_t file, uint64_t n,
				  uint64_t *value);
	enum model_answer (*write)(struct itanium_model *model, uint64_t file, uint64_t n,
				   uint64_t value);
	uint64_t (*open_gates)(const struct itanium_model *model);
	struct model_setting (*setting_of)(const struct itanium_model *model, unsigned int n);
	void (*request_interrupt)(struct itanium_model *model, unsigned int n);
};

struct itanium_model {
	struct itanium_impl impl;
	struct model_unit unit;
	struct model_counters counters;
	bool is_itanium2; /* Itanium 2 */
	bool frozen;	  /* PMC0.fr */
	uint64_t psr, pmv;
	uint64_t pmc[PMCS], pmd[PMDS];
	uint64_t ibr[DEBUG_REGISTERS], dbr[DEBUG_REGISTERS];

	/* Only faults.c uses the rest. The first three are masks of counters. */
	uint64_t reloaded; /* written since they were last started */
	uint64_t silenced; /* will not interrupt until they are written */
	uint64_t robbed;   /* have already lost an event since they were written */
	uint64_t reloads;
};

static inline bool is_counter(uint64_t n)
{
	return n < 64 && (COUNTERS & BIT(n));
}

/* psr.pp enables the privileged monitors, and psr.up the others. */
static inline uint64_t itanium_model_psr_bit(const struct itanium_model *model, unsigned int n)
{
	return model->pmc[n] & PMC_PM ? PSR_PP : PSR_UP;
}

/* Access register `n` of a register file, at privilege level 0. */
enum model_answer itanium_model_read(struct itanium_model *model, uint64_t file, uint64_t n,
				     uint64_t *value);
enum model_answer itanium_model_write(struct itanium_model *model, uint64_t file, uint64_t n,
				      uint64_t value);
/* The counters that the PSR and PMC0.fr allow to run. */
uint64_t itanium_model_open_gates(const struct itanium_model *model);
/* What PMC `n` tells its counter to do. */
struct model_setting itanium_model_setting_of(const struct itanium_model *model, unsigned int n);
/* Counter `n` has overflowed with PMC.oi set: schedules the freeze and the interrupt. */
void itanium_model_request_interrupt(struct itanium_model *model, unsigned int n);

/* Attaches the counters, and gives them and PMC0 their state after a reset. */
void itanium_model_attach_counters(struct model_core *core, struct itanium_model *model);
/* Call it after a change of the PSR. */
void itanium_model_apply_gates(struct itanium_model *model);

/* PMC0 */
uint64_t itanium_model_read_status(const struct itanium_model *model);
void itanium_model_write_status(struct itanium_model *model, uint64_t value);

/* PMC n and PMD n of a counter. */
void itanium_model_write_control(struct itanium_model *model, unsigned int n, uint64_t value);
uint64_t itanium_model_read_counter(struct itanium_model *model, unsigned int n);

/* Called only on a faulty CPU. */
void itanium_model_install_faults(struct itanium_model *model);
