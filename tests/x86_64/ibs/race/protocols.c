/*
 * Each of these ways to start, stop and serve IBS has a race. They are positive controls: a race
 * test that cannot detect them proves nothing by passing. A to D follow the order of steps in four
 * versions of Linux's driver.
 */
#include "tests/x86_64/ibs/race/protocols.h"

const char *const ibs_violation_names[VIOLATION_COUNT] = {
	[VIOLATION_UNKNOWN_NMI] = "unknown NMI",
	[VIOLATION_DOUBLED] = "doubled sample",
	[VIOLATION_LEFT_RUNNING] = "unit left running",
	[VIOLATION_STOPPED_TWICE] = "stopped twice",
	[VIOLATION_PHANTOM] = "phantom sample",
	[VIOLATION_LEFT_STOPPED] = "unit left stopped",
	[VIOLATION_LOST] = "more samples lost than there were stops",
	[VIOLATION_SWALLOWED] = "more foreign NMIs claimed than there were stops",
	[VIOLATION_MISCOUNTED] = "period counted twice",
};

/* Writes back the value that was read earlier, with a valid bit that may be stale by now. */
static void write_back_disabled(struct ibs_unit *unit, uint64_t control)
{
	control &= ~(unit->enable | ibs_period_bits(unit, UINT64_MAX));
	if (has_erratum(unit->pmu, ERRATUM_IBS_420))
		pmu_write(unit->pmu, unit->control, control | unit->enable);
	pmu_write(unit->pmu, unit->control, control);
}

static void end_stop(struct ibs_unit *unit, uint64_t control)
{
	unit->stops++;
	ibs_account(unit, ibs_progress(unit, control & ~unit->valid));
}

static void start_a(struct ibs_unit *unit)
{
	ibs_set_flag(unit, IBS_STARTED);
	ibs_enable(unit, 0);
}

static void start_b(struct ibs_unit *unit)
{
	ibs_set_flag(unit, IBS_STARTED);
	ibs_clear_flag(unit, IBS_STOPPING);
	ibs_enable(unit, 0);
}

static void start_d(struct ibs_unit *unit)
{
	pmu_write(unit->pmu, unit->control, 0);
	start_b(unit);
}

static void stop_a(struct ibs_unit *unit)
{
	uint64_t control;

	if (!ibs_clear_flag(unit, IBS_STARTED))
		return;
	control = ibs_read_control(unit);
	ibs_set_flag(unit, IBS_STOPPING);
	write_back_disabled(unit, control);
	end_stop(unit, control);
}

/* B and C differ in the flag that lets the handler claim a late NMI. */
static void stop_with_flag(struct ibs_unit *unit, uint64_t flag)
{
	uint64_t control;

	if (!ibs_has_flag(unit, IBS_STARTED))
		return;
	control = ibs_read_control(unit);
	ibs_set_flag(unit, flag);
	write_back_disabled(unit, control);
	ibs_clear_flag(unit, IBS_STARTED);
	end_stop(unit, control);
}

static void stop_b(struct ibs_unit *unit)
{
	stop_with_flag(unit, IBS_STOPPING);
}

static void stop_c(struct ibs_unit *unit)
{
	if (!ibs_set_flag(unit, IBS_STOPPING))
		stop_with_flag(unit, IBS_STOPPED);
}

static bool serve_a(struct ibs_unit *unit, const struct frame *frame)
{
	uint64_t control;

	if (!ibs_has_flag(unit, IBS_STARTED))
		return ibs_clear_flag(unit, IBS_STOPPING);
	control = ibs_read_control(unit);
	if (!(control & unit->valid))
		return false;
	if (ibs_deliver(unit, control, frame))
		ibs_enable(unit, control);
	else
		write_back_disabled(unit, control);
	return true;
}

static bool serve_with_flag(struct ibs_unit *unit, const struct frame *frame, uint64_t flag)
{
	uint64_t control = ibs_has_flag(unit, IBS_STARTED) ? ibs_read_control(unit) : 0;

	if (!(control & unit->valid))
		return ibs_clear_flag(unit, flag);
	if (ibs_deliver(unit, control, frame))
		ibs_enable(unit, control);
	else
		ibs_driver_stop(unit);
	return true;
}

static bool serve_b(struct ibs_unit *unit, const struct frame *frame)
{
	return serve_with_flag(unit, frame, IBS_STOPPING);
}

static bool serve_c(struct ibs_unit *unit, const struct frame *frame)
{
	return serve_with_flag(unit, frame, IBS_STOPPED);
}

const struct ibs_protocol ibs_protocol_a = { "A", start_a, stop_a, serve_a };
const struct ibs_protocol ibs_protocol_b = { "B", start_b, stop_b, serve_b };
const struct ibs_protocol ibs_protocol_c = { "C", start_b, stop_c, serve_c };
const struct ibs_protocol ibs_protocol_d = { "D", start_d, stop_c, serve_c };
const struct ibs_protocol ibs_protocol_m = { "M", start_b, stop_c, serve_a };

void ibs_use_protocol(struct pmu *pmu, const struct ibs_protocol *protocol)
{
	struct ibs_pmu *ibs = ibs_of(pmu);

	for_each_bit(n, pmu->usable) {
		atomic_store(ibs->unit[n].flags,
			     protocol == &ibs_race_free_protocol ? IBS_STOPPING : 0);
		ibs_raw_disable(&ibs->unit[n]);
		ibs->unit[n].stops = 0;
	}
	ibs->protocol = protocol;
}
