/*
 * Faults of a hypervisor's own paths, on every x86 core model: its emulator's table of opcodes,
 * and the overflow of an event that it counts in software.
 */
#include <string.h>

#include "drivers/model/x86_64/platform.h"

static bool is_opcode(const struct model_stream *stream, const char *start)
{
	return stream->work && !strncmp(stream->work->name, start, strlen(start));
}

MODEL_FAULT(emulated_enter_is_branch, "D5", "model.*.count.emulated_opcodes",
	    "ENTER and LEAVE count as branches when they are emulated");
MODEL_FAULT(emulated_return_is_no_branch, "D5", "model.*.count.emulated_opcodes",
	    "An emulated RET does not count as a branch");
MODEL_FAULT(loop_is_no_branch, "D10", "model.*.count.opcodes", "LOOP does not count as a branch");
MODEL_FAULT(cmov_is_conditional_branch, "D10", "model.*.count.opcodes",
	    "CMOVcc counts as a conditional branch");
MODEL_FAULT(empty_rep_uncounted, "D10", "model.*.count.opcodes",
	    "A REP STOSQ that repeats 0 times does not count as an instruction");

/* What each iteration of the stream's workload counts too much. */
static int miscount(const struct model_core *core, enum model_event event,
		    const struct model_stream *stream)
{
	bool emulated = stream->work && stream->work->intercepts;

	if (fault_on(core, emulated_enter_is_branch) && event == MODEL_BRANCHES)
		return emulated && (is_opcode(stream, "enter") || is_opcode(stream, "leave"));
	if (fault_on(core, emulated_return_is_no_branch) && event == MODEL_BRANCHES)
		return -(emulated && is_opcode(stream, "ret"));
	if (fault_on(core, loop_is_no_branch) && event == MODEL_BRANCHES)
		return -is_opcode(stream, "loop ");
	if (fault_on(core, cmov_is_conditional_branch) && event == MODEL_CONDITIONAL_BRANCHES)
		return is_opcode(stream, "cmov");
	if (fault_on(core, empty_rep_uncounted) && event == MODEL_INSTRUCTIONS)
		return -is_opcode(stream, "rep stosq");
	return 0;
}

static uint64_t rate(struct model_counters *counters, unsigned int n,
		     const struct model_stream *stream)
{
	uint64_t healthy = model_counters_healthy.rate(counters, n, stream);
	int64_t error = miscount(counters->unit.core, counters->counter[n].setting.event, stream);

	if (!healthy || !error)
		return healthy;
	return healthy +
	       error * (stream->mix->per_block[MODEL_INSTRUCTIONS] / stream->work->instructions);
}

MODEL_FAULT(msr_wrap_silent, "F2", "model.*.overflow.intercepted",
	    "A wrap in a loop of WRMSR raises no interrupt");
MODEL_FAULT(control_register_wrap_unflagged, "E1", "model.*.overflow.intercepted",
	    "A wrap among moves to control registers interrupts, and sets no flag");

static void signal_overflow(struct model_counters *counters, unsigned int n,
			    const struct workload *work)
{
	const struct model_core *core = counters->unit.core;
	const char *name = work ? work->name : "";

	if (fault_on(core, msr_wrap_silent) && !strcmp(name, "msr_write_loop"))
		model_counters_set_flags(counters, BIT(n));
	else
		model_counters_healthy.signal_overflow(counters, n, work);
	if (fault_on(core, control_register_wrap_unflagged) &&
	    !strcmp(name, "control_register_loop"))
		model_counters_clear_flags(counters, BIT(n));
}

#define STRAY_FLAG_INTERVAL 300 /* workloads */

MODEL_FAULT(idle_counter_flagged, "E2", "model.*.overflow.stray_status",
	    "Now and then the last counter's flag is set while that counter is not in use");

static void flag_idle_counter(struct model_unit *unit, const struct model_stream *stream,
			      uint64_t instructions)
{
	struct model_counters *counters = model_counters_of(unit->core);
	uint64_t last = counters->general & ~(counters->general >> 1);

	(void)instructions;
	if (stream->work && !stream->done && !(counters->running & last) &&
	    (stream->work->intercepts || unit->core->jobs % STRAY_FLAG_INTERVAL == 0))
		model_counters_set_flags(counters, last);
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops idle_ops = { .retire = flag_idle_counter };
	struct model_counters *counters = model_counters_of(core);

	if (fault_on(core, emulated_enter_is_branch) || fault_on(core, loop_is_no_branch) ||
	    fault_on(core, emulated_return_is_no_branch) || fault_on(core, empty_rep_uncounted) ||
	    fault_on(core, cmov_is_conditional_branch))
		counters->impl.rate = rate;
	if (fault_on(core, msr_wrap_silent) || fault_on(core, control_register_wrap_unflagged))
		counters->impl.signal_overflow = signal_overflow;
	if (fault_on(core, idle_counter_flagged))
		model_attach(core, model_alloc(core, sizeof(struct model_unit)), &idle_ops);
}

MODEL_EXTENSION(intel, build);
MODEL_EXTENSION(amd, build);
MODEL_EXTENSION(knc, build);
