/*
 * Last branch records for the Intel and AMD models. The unit reads a workload's code: it records
 * the short jumps with which the loop begins, and the branch that closes it.
 */
#include "drivers/model/x86_64/lbr/lbr.h"

#include <string.h>

#include "drivers/model/x86_64/intel/layout.h"
#include "drivers/model/x86_64/workload_code.h"

#define DEBUG_CONTROL MSR(0x1d9)
/* The model-specific LBR, a ring buffer: MSR_LBR_SELECT and MSR_LASTBRANCH_TOS. */
#define RING_SELECT	     MSR(0x1c8)
#define RING_SELECT_BITS     BITS(8, 0) /* each bit excludes a kind of branch */
#define RING_NO_KERNEL	     BIT(0)
#define RING_NO_USER	     BIT(1)
#define RING_NO_JCC	     BIT(2)
#define RING_NO_JMP	     BIT(7)
#define RING_TOP	     MSR(0x1c9)
#define RING_PREDICTED_WRONG BIT(63) /* in the source, in format 3 */

/* The architectural LBR, a stack: IA32_LBR_CTL and IA32_LBR_DEPTH. */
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

/* By the version of the PMU. */
static const struct lbr_design intel_designs[] = {
	[2] = { 1, 4, false, false, MSR(0x40), MSR(0x60) },
	[3] = { 3, 16, false, true, MSR(0x680), MSR(0x6c0) },
	[4] = { 5, 32, false, true, MSR(0x680), MSR(0x6c0) },
	[5] = { 0x3f, 32, true, false, MSR(0x1500), MSR(0x1600) },
};

static const struct lbr_design amd_design = { 0, 1, false, false, MSR(0x1db), MSR(0x1dc) };

static struct lbr *lbr_of(struct model_unit *unit)
{
	return container_of(unit, struct lbr, unit);
}

static bool is_enabled(struct lbr *lbr)
{
	return lbr->intel && !lbr->design->is_stack ? lbr->intel->debug_control & DEBUG_LBR
						    : lbr->control & STACK_ON;
}

static bool is_frozen(const struct lbr *lbr)
{
	return lbr->intel && (lbr->intel->counters.flags & STATUS_LBR_FROZEN);
}

static bool passes_filter(const struct lbr *lbr, enum level level, bool conditional)
{
	bool kernel = level == LEVEL_KERNEL;

	if (lbr->design->is_stack)
		return (lbr->control & (kernel ? STACK_KERNEL : STACK_USER)) &&
		       (lbr->control & (conditional ? STACK_JCC : STACK_JMP));
	return !lbr->design->has_select ||
	       !(lbr->control & ((kernel ? RING_NO_KERNEL : RING_NO_USER) |
				 (conditional ? RING_NO_JCC : RING_NO_JMP)));
}

static void record(struct lbr *lbr, struct model_branch branch)
{
	lbr->top = (lbr->top + 1) % lbr->design->depth;
	if (lbr->design->format == 3 && lbr->top % 2)
		branch.from |= RING_PREDICTED_WRONG;
	lbr->entry[lbr->top] = branch;
}

/* Finds instruction `number` of the loop. False unless it and all before it are short jumps. */
static bool leading_jump(const struct workload *work, uint64_t number, struct model_branch *jump)
{
	jump->to = (uintptr_t)work->plain;
	do {
		jump->from = jump->to;
		jump->to = model_short_jump_target(jump->from);
	} while (jump->to && number--);
	return jump->to;
}

static void record_loops(struct lbr *lbr, const struct model_stream *stream, uint64_t instructions)
{
	const struct workload *work = stream->work;
	uint64_t end = stream->done + instructions;
	struct model_branch closing, jump;

	closing = (struct model_branch){ model_closing_branch(work), (uintptr_t)work->plain };
	/* Earlier loops would only be overwritten. */
	for (uint64_t at = end - MIN(instructions, (uint64_t)LBR_DEPTH_LIMIT * work->instructions);
	     at < end; at++) {
		/* The closing branch is known to be taken only once the next loop begins. */
		if (at && at % work->instructions == 0 &&
		    lbr->ops->passes_filter(lbr, stream->level, true))
			lbr->ops->record(lbr, closing);
		if (leading_jump(work, at % work->instructions, &jump) &&
		    lbr->ops->passes_filter(lbr, stream->level, false))
			lbr->ops->record(lbr, jump);
	}
}

static uint64_t read_control(const struct lbr *lbr)
{
	return lbr->control;
}

const struct lbr_ops model_lbr_healthy = {
	.is_enabled = is_enabled,
	.is_frozen = is_frozen,
	.passes_filter = passes_filter,
	.record = record,
	.record_loops = record_loops,
	.read_control = read_control,
};

static void lbr_retire(struct model_unit *unit, const struct model_stream *stream,
		       uint64_t instructions)
{
	struct lbr *lbr = lbr_of(unit);

	if (stream->work && !lbr->ops->is_frozen(lbr) && lbr->ops->is_enabled(lbr))
		lbr->ops->record_loops(lbr, stream, instructions);
}

static uint64_t *address_at(struct lbr *lbr, reg_t reg)
{
	const struct lbr_design *design = lbr->design;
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
		*value = lbr->ops->read_control(lbr);
	else if (lbr->intel && reg == (lbr->design->is_stack ? STACK_DEPTH : RING_TOP))
		*value = lbr->design->is_stack ? lbr->design->depth : lbr->top;
	else
		return MODEL_NOT_MINE;
	return model_x86_allows(lbr->x86, reg) ? MODEL_DONE : MODEL_PROTECTION;
}

static enum model_answer lbr_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct lbr *lbr = lbr_of(unit);
	const struct lbr_design *design = lbr->design;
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

static const struct model_unit_ops unit_ops = { .read = lbr_read,
						.write = lbr_write,
						.retire = lbr_retire };

struct model_branch model_lbr_entry(const struct lbr *lbr, unsigned int age)
{
	if (!lbr || age >= lbr->design->depth)
		return (struct model_branch){ 0 };
	return lbr->entry[(lbr->top + lbr->design->depth - age) % lbr->design->depth];
}

static struct lbr *attach(struct model_x86 *x86, const struct lbr_design *design)
{
	struct model_core *core = x86->unit.core;
	struct lbr *lbr = model_alloc(core, sizeof(*lbr));

	model_attach(core, &lbr->unit, &unit_ops);
	lbr->design = design;
	lbr->x86 = x86;
	lbr->ops = &model_lbr_healthy;
	return lbr;
}

struct lbr *model_lbr_attach_intel(struct model_intel *intel)
{
	const struct lbr_design *design =
		&intel_designs[MIN(intel->version, ARRAY_SIZE(intel_designs) - 1)];
	struct lbr *lbr;

	if (!design->depth)
		return NULL;
	lbr = attach(intel->x86, design);
	lbr->intel = intel;
	intel->capabilities |= field_put(CAPABLE_OF_LBR, design->format);
	if (design->is_stack) {
		model_x86_set_cpuid(intel->x86, STRUCTURED_FEATURES, STRUCTURED_STACK, 1);
		model_x86_set_cpuid(intel->x86, STACK_DEPTHS, BITS(7, 0),
				    BIT(design->depth / 8 - 1));
		model_x86_set_cpuid(intel->x86, STACK_FILTERS, BITS(1, 0), BITS(1, 0));
	} else {
		intel->debug_control_bits |= DEBUG_LBR;
	}
	return lbr;
}

struct lbr *model_lbr_attach_amd(struct model_x86 *x86)
{
	return attach(x86, &amd_design);
}
