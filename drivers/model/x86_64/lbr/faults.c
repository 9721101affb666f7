/* Faults of the last branch records. Each function wraps the healthy one of the same name. */
#include "drivers/model/core/fault.h"
#include "drivers/model/x86_64/lbr/lbr.h"

#define HOST_BRANCH ((struct model_branch){ 0xffffffff81001230, 0xffffffff81004560 })

struct lbr_history {
	bool has_been_enabled;
};

MODEL_FAULT(lbr_stays_on, "L3", "model.*.lbr.disabled", "Once enabled, the LBR never stops");

static bool is_enabled(struct lbr *lbr)
{
	bool enabled = model_lbr_healthy.is_enabled(lbr);

	lbr->history->has_been_enabled |= enabled;
	return fault_on(lbr->unit.core, lbr_stays_on) ? lbr->history->has_been_enabled : enabled;
}

MODEL_FAULT(lbr_never_freezes, "L3", "model.intel.lbr.freeze", "A frozen LBR goes on recording");

static bool is_frozen(const struct lbr *lbr)
{
	return model_lbr_healthy.is_frozen(lbr) && !fault_on(lbr->unit.core, lbr_never_freezes);
}

MODEL_FAULT(lbr_ignores_ring, "L3", "model.intel.lbr.kept",
	    "The LBR records ring 0 although its filter excludes it");

static bool passes_filter(const struct lbr *lbr, enum level level, bool conditional)
{
	if (fault_on(lbr->unit.core, lbr_ignores_ring))
		level = LEVEL_USER;
	return model_lbr_healthy.passes_filter(lbr, level, conditional);
}

MODEL_FAULT(lbr_loses_entry, "L3", "model.intel.lbr.order",
	    "One entry of the LBR is never written");
MODEL_FAULT(lbr_target_is_source, "L3", "model.*.lbr.order",
	    "A branch record gives its source as the target too");

static void record(struct lbr *lbr, struct model_branch branch)
{
	unsigned int next = (lbr->top + 1) % lbr->design->depth;

	if (fault_on(lbr->unit.core, lbr_target_is_source))
		branch.to = branch.from;
	if (lbr->intel && fault_on(lbr->unit.core, lbr_loses_entry) &&
	    next == fault_counter(low_bits(lbr->design->depth)))
		lbr->top = next;
	else
		model_lbr_healthy.record(lbr, branch);
}

MODEL_FAULT(lbr_shows_host, "L3", "model.intel.lbr.kept",
	    "An intercepted instruction leaves one of the hypervisor's branches in the LBR");

static void record_loops(struct lbr *lbr, const struct model_stream *stream, uint64_t instructions)
{
	model_lbr_healthy.record_loops(lbr, stream, instructions);
	if (lbr->intel && fault_on(lbr->unit.core, lbr_shows_host) && stream->work->intercepts)
		model_lbr_healthy.record(lbr, HOST_BRANCH);
}

MODEL_FAULT(lbr_filter_reads_zero, "A5", "model.intel.lbr.registers",
	    "The LBR's filter register reads as 0");

static uint64_t read_control(const struct lbr *lbr)
{
	if (lbr->intel && fault_on(lbr->unit.core, lbr_filter_reads_zero))
		return 0;
	return model_lbr_healthy.read_control(lbr);
}

void model_lbr_add_faults(struct lbr *lbr)
{
	static const struct lbr_ops faulty = {
		.is_enabled = is_enabled,
		.is_frozen = is_frozen,
		.passes_filter = passes_filter,
		.record = record,
		.record_loops = record_loops,
		.read_control = read_control,
	};

	if (!lbr || !lbr->unit.core->fault)
		return;
	lbr->history = model_alloc(lbr->unit.core, sizeof(*lbr->history));
	lbr->ops = &faulty;
}
