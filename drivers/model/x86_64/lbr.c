/*
 * Last branch records for the Intel and AMD models. The unit reads a workload's code: it records
 * the short jumps with which the loop begins, and the branch that closes it.
 */
#include "drivers/model/x86_64/lbr.h"

#include <string.h>

#include "drivers/model/x86_64/intel/layout.h"
#include "drivers/model/x86_64/workload_code.h"

#define DEBUG_CONTROL	     MSR(0x1d9)
#define RING_SELECT	     MSR(0x1c8)
#define RING_SELECT_BITS     BITS(8, 0) /* each leaves something out */
#define RING_NO_KERNEL	     BIT(0)
#define RING_NO_USER	     BIT(1)
#define RING_NO_JCC	     BIT(2)
#define RING_NO_JMP	     BIT(7)
#define RING_TOP	     MSR(0x1c9)
#define RING_PREDICTED_WRONG BIT(63) /* in the source, in format 3 */

#define STACK_CONTROL	    MSR(0x14ce)
#define STACK_CONTROL_BITS  (BITS(2, 0) | BITS(22, 16))
#define STACK_ON	    BIT(0)
#define STACK_KERNEL	    BIT(1)
#define STACK_USER	    BIT(2)
#define STACK_JCC	    BIT(16)
#define STACK_JMP	    BIT(17)
#define STACK_DEPTH	    MSR(0x14cf)
#define STRUCTURED_FEATURES CPUID(7, 0, 3)
#define STRUCTURED_STACK    BIT(19)
#define STACK_DEPTHS	    CPUID_EAX(0x1c)
#define STACK_FILTERS	    CPUID_EBX(0x1c)
#define CAPABLE_OF_LBR	    BITS(5, 0)

#define DEPTH_LIMIT 32
#define HOST_BRANCH ((struct model_branch){ 0xffffffff81001230, 0xffffffff81004560 })

MODEL_FAULT(lbr_loses_entry, "L3", "model.intel.lbr.order",
	    "One entry of the LBR is never written");
MODEL_FAULT(lbr_target_is_source, "L3", "model.*.lbr.order",
	    "A branch record gives its source as the target too");
MODEL_FAULT(lbr_shows_host, "L3", "model.intel.lbr.kept",
	    "An intercepted instruction leaves a branch of the host in the LBR");
MODEL_FAULT(lbr_ignores_ring, "L3", "model.intel.lbr.kept",
	    "The LBR records ring 0 against its filter");
MODEL_FAULT(lbr_stays_on, "L3", "model.*.lbr.disabled", "Once enabled, the LBR never stops");
MODEL_FAULT(lbr_never_freezes, "L3", "model.intel.lbr.freeze", "A frozen LBR goes on recording");
MODEL_FAULT(lbr_filter_reads_zero, "A5", "model.intel.lbr.registers", "The LBR's filter reads 0");

struct design {
	uint8_t format, depth;
	bool is_stack, has_select; /* a stack keeps its newest entry at 0 */
	reg_t from, to;
};

/* By the version of the PMU. */
static const struct design intel_designs[] = {
	[2] = { 1, 4, false, false, MSR(0x40), MSR(0x60) },
	[3] = { 3, 16, false, true, MSR(0x680), MSR(0x6c0) },
	[4] = { 5, 32, false, true, MSR(0x680), MSR(0x6c0) },
	[5] = { 0x3f, 32, true, false, MSR(0x1500), MSR(0x1600) },
};

static const struct design amd_design = { 0, 1, false, false, MSR(0x1db), MSR(0x1dc) };

struct lbr {
	struct model_unit unit;
	const struct design *design;
	struct model_x86 *x86;
	struct model_intel *intel; /* NULL on AMD */
	uint64_t control;	   /* the ring's select, the stack's control, or AMD's DEBUGCTL */
	bool has_been_on;
	unsigned int top;
	struct model_branch entry[DEPTH_LIMIT];
};

static struct lbr *lbr_of(struct model_unit *unit)
{
	return container_of(unit, struct lbr, unit);
}

static bool is_recording(struct lbr *lbr)
{
	struct model_core *core = lbr->unit.core;
	bool on = lbr->intel && !lbr->design->is_stack ? lbr->intel->debug_control & DEBUG_LBR
						       : lbr->control & STACK_ON;

	if (lbr->intel && (lbr->intel->bank.flags & STATUS_LBR_FROZEN) &&
	    !fault_on(core, lbr_never_freezes))
		return false;
	lbr->has_been_on |= on;
	return on || (lbr->has_been_on && fault_on(core, lbr_stays_on));
}

static bool passes_filter(const struct lbr *lbr, enum level level, bool conditional)
{
	bool kernel = level == LEVEL_KERNEL && !fault_on(lbr->unit.core, lbr_ignores_ring);

	if (lbr->design->is_stack)
		return (lbr->control & (kernel ? STACK_KERNEL : STACK_USER)) &&
		       (lbr->control & (conditional ? STACK_JCC : STACK_JMP));
	return !lbr->design->has_select ||
	       !(lbr->control & ((kernel ? RING_NO_KERNEL : RING_NO_USER) |
				 (conditional ? RING_NO_JCC : RING_NO_JMP)));
}

static void record(struct lbr *lbr, struct model_branch branch)
{
	struct model_core *core = lbr->unit.core;

	lbr->top = (lbr->top + 1) % lbr->design->depth;
	if (lbr->intel && fault_on(core, lbr_loses_entry) &&
	    lbr->top == fault_counter(low_bits(lbr->design->depth)))
		return;
	if (fault_on(core, lbr_target_is_source))
		branch.to = branch.from;
	if (lbr->design->format == 3 && lbr->top % 2)
		branch.from |= RING_PREDICTED_WRONG;
	lbr->entry[lbr->top] = branch;
}

/* False unless the loop's instructions up to that one are all short jumps. */
static bool leading_jump(const struct workload *work, uint64_t number, struct model_branch *jump)
{
	jump->to = (uintptr_t)work->plain;
	do {
		jump->from = jump->to;
		jump->to = model_short_jump_target(jump->from);
	} while (jump->to && number--);
	return jump->to;
}

static void lbr_retire(struct model_unit *unit, const struct model_stretch *stretch,
		       uint64_t instructions)
{
	struct lbr *lbr = lbr_of(unit);
	const struct workload *work = stretch->work;
	uint64_t end = stretch->done + instructions;
	struct model_branch closing, jump;

	if (!work || !is_recording(lbr))
		return;
	closing = (struct model_branch){ model_closing_branch(work), (uintptr_t)work->plain };
	/* Earlier loops would only be overwritten. */
	for (uint64_t at = end - MIN(instructions, (uint64_t)DEPTH_LIMIT * work->instructions);
	     at < end; at++) {
		/* That the last loop's branch was taken shows only when the next loop begins. */
		if (at && at % work->instructions == 0 && passes_filter(lbr, stretch->level, true))
			record(lbr, closing);
		if (leading_jump(work, at % work->instructions, &jump) &&
		    passes_filter(lbr, stretch->level, false))
			record(lbr, jump);
	}
	if (work->intercepts && lbr->intel && fault_on(unit->core, lbr_shows_host))
		record(lbr, HOST_BRANCH);
}

static uint64_t *address_at(struct lbr *lbr, reg_t reg)
{
	const struct design *design = lbr->design;
	bool is_target = reg - design->to < design->depth;
	uint64_t n = reg - (is_target ? design->to : design->from);

	if (n >= design->depth)
		return NULL;
	if (design->is_stack)
		n = (lbr->top + design->depth - n) % design->depth;
	return is_target ? &lbr->entry[n].to : &lbr->entry[n].from;
}

static reg_t control_register(const struct lbr *lbr)
{
	if (!lbr->intel)
		return DEBUG_CONTROL;
	return lbr->design->is_stack ? STACK_CONTROL : lbr->design->has_select ? RING_SELECT : 0;
}

static enum model_answer lbr_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct lbr *lbr = lbr_of(unit);
	const uint64_t *address = address_at(lbr, reg);

	if (address)
		*value = *address;
	else if (reg == control_register(lbr))
		*value = lbr->intel && fault_on(unit->core, lbr_filter_reads_zero) ? 0
										   : lbr->control;
	else if (lbr->intel && reg == (lbr->design->is_stack ? STACK_DEPTH : RING_TOP))
		*value = lbr->design->is_stack ? lbr->design->depth : lbr->top;
	else
		return MODEL_NOT_MINE;
	return model_x86_allows(lbr->x86, reg) ? MODEL_DONE : MODEL_PROTECTION;
}

static enum model_answer lbr_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct lbr *lbr = lbr_of(unit);
	const struct design *design = lbr->design;
	uint64_t *address = address_at(lbr, reg);
	uint64_t control_bits = !lbr->intel	   ? DEBUG_LBR
				: design->is_stack ? STACK_CONTROL_BITS
						   : RING_SELECT_BITS;

	if (reg == control_register(lbr) && !(value & ~control_bits) &&
	    model_x86_allows(lbr->x86, reg)) {
		lbr->control = value;
		return MODEL_DONE;
	}
	/* The designs without a filter are read-only. */
	if ((!design->is_stack && !design->has_select) || !model_x86_allows(lbr->x86, reg))
		return MODEL_NOT_MINE;
	if (address)
		*address = value;
	else if (design->is_stack && reg == STACK_DEPTH && value == design->depth)
		memset(lbr->entry, 0, sizeof(lbr->entry));
	else if (!design->is_stack && reg == RING_TOP && value < design->depth)
		lbr->top = value;
	else
		return MODEL_NOT_MINE;
	return MODEL_DONE;
}

static const struct model_unit_ops lbr_ops = { .read = lbr_read,
					       .write = lbr_write,
					       .retire = lbr_retire };

struct model_branch model_lbr_entry(struct model_core *core, unsigned int age)
{
	struct model_unit *unit = model_find_unit(core, &lbr_ops);
	const struct lbr *lbr = unit ? lbr_of(unit) : NULL;

	if (!lbr || age >= lbr->design->depth)
		return (struct model_branch){ 0 };
	return lbr->entry[(lbr->top + lbr->design->depth - age) % lbr->design->depth];
}

static struct lbr *attach(struct model_core *core, const struct design *design)
{
	struct lbr *lbr = model_alloc(core, sizeof(*lbr));

	model_attach(core, &lbr->unit, &lbr_ops);
	lbr->design = design;
	lbr->x86 = model_x86_of(core);
	return lbr;
}

static void build_on_intel(struct model_core *core)
{
	struct model_intel *intel = model_intel_of(core);
	const struct design *design =
		&intel_designs[MIN(intel->version, ARRAY_SIZE(intel_designs) - 1)];

	if (!design->depth)
		return;
	attach(core, design)->intel = intel;
	intel->capabilities |= field_put(CAPABLE_OF_LBR, design->format);
	if (design->is_stack) {
		model_x86_set_cpuid(intel->x86, STRUCTURED_FEATURES, STRUCTURED_STACK, 1);
		model_x86_set_cpuid(intel->x86, STACK_DEPTHS, BITS(7, 0),
				    BIT(design->depth / 8 - 1));
		model_x86_set_cpuid(intel->x86, STACK_FILTERS, BITS(1, 0), BITS(1, 0));
	} else {
		intel->debug_control_bits |= DEBUG_LBR;
	}
}

static void build_on_amd(struct model_core *core)
{
	attach(core, &amd_design);
}

MODEL_EXTENSION(intel, build_on_intel);
MODEL_EXTENSION(amd, build_on_amd);
