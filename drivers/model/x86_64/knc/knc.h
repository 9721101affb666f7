/* What the Knights Corner model shares with its faults. */
#pragma once

#include "drivers/model/x86_64/platform.h"
#include "drivers/model/x86_64/select.h"

#define COUNTER0	 MSR(0x20)
#define SELECT0		 MSR(0x28)
#define FILTER_CONTROL	 MSR(0x2c)
#define STATUS		 MSR(0x2d)
#define OVERFLOW_CONTROL MSR(0x2e)
#define GLOBAL_CONTROL	 MSR(0x2f)

#define SELECT_BITS (BITS(18, 0) | BITS(31, 20))

#define COUNTERS 2
#define WIDTH	 40

struct knc {
	struct model_unit unit;
	struct model_x86 *x86;
	struct model_counters counters;
	uint64_t select[COUNTERS];
	uint64_t global_control, filter_control;

	/* NULL unless faults.c has set it. Called when an overflow has set its status bit. */
	void (*after_overflow)(struct knc *knc, unsigned int n);
};

/* In faults.c. Call it last. */
void model_knc_add_faults(struct knc *knc);
