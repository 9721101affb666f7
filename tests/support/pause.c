#include "tests/support/pause.h"

#include "arch/timer.h"

#define HALT_TIME (20 * MICROSECOND)
/* KVM polls for 200 microseconds before it deschedules a halted vCPU. */
#define IDLE_TIME  (250 * MICROSECOND)
#define BUSY_LOOPS (10 * SHORT_LOOPS)

#define FILTER_CONTROLS (BIT(CONTROL_KERNEL) | BIT(CONTROL_USER))
#define SELECT_CONTROLS (FILTER_CONTROLS | BIT(CONTROL_OWN_ENABLE) | BIT(CONTROL_INTERRUPT))

const char *const stop_way_names[STOP_WAYS] = {
	[STOP_BY_OWN_ENABLE] = "paused by its own enable",
	[STOP_BY_GLOBAL_ENABLE] = "paused by its global enable",
	[STOP_BY_MASTER_ENABLE] = "paused by the master enable",
	[STOP_BY_FILTER] = "paused by its privilege filters",
	[STOP_BY_SELECT] = "paused by clearing its select",
	[STOP_NOT] = "left running",
};

const char *const absence_names[ABSENCES] = {
	[ABSENT_NOT] = "no wait",
	[ABSENT_HALTED] = "a short halt",
	[ABSENT_IDLE] = "two idle times",
	[ABSENT_BUSY] = "a long kernel loop",
	[ABSENT_EXITS] = "intercepted instructions",
};

/* Those of the controls that share a register with the user filter, and their value when off. */
static struct reg_field select_fields(struct test_case *tc, uint64_t controls, uint64_t *off)
{
	struct reg_field all = { .reg = control_field(tc, CONTROL_USER).reg };

	*off = 0;
	for_each_bit(control, controls) {
		struct reg_field one = control_field(tc, control);

		if (one.reg != all.reg || one.set || one.clear)
			continue;
		all.mask |= one.mask;
		*off |= one.inverted ? one.mask : 0;
	}
	return all;
}

/* Firmware may refuse it. On Arm it is the software increment. */
static bool takes_code_0(const struct test_case *tc)
{
	return (tc->pmu->caps & CAN_HOLD_ANY_CODE) || tc->pmu->driver->space == SPACE_SYSREG;
}

static struct reg_field field_of(struct test_case *tc, enum stop_way way, uint64_t *off)
{
	switch (way) {
	case STOP_BY_OWN_ENABLE:
		return control_field(tc, CONTROL_OWN_ENABLE);
	case STOP_BY_GLOBAL_ENABLE:
		return control_field(tc, CONTROL_GLOBAL_ENABLE);
	case STOP_BY_MASTER_ENABLE:
		return control_field(tc, CONTROL_MASTER_ENABLE);
	case STOP_BY_FILTER:
		return select_fields(tc, FILTER_CONTROLS, off);
	case STOP_BY_SELECT:
		return select_fields(
			tc, SELECT_CONTROLS | (takes_code_0(tc) ? BIT(CONTROL_EVENT) : 0), off);
	default:
		return (struct reg_field){ 0 };
	}
}

static bool is_one_bit(enum stop_way way)
{
	return way != STOP_BY_FILTER && way != STOP_BY_SELECT;
}

bool pause_is_possible(struct test_case *tc, enum stop_way way)
{
	uint64_t off;

	return way == STOP_NOT || field_of(tc, way, &off).mask;
}

struct pause pause_begin(struct test_case *tc, enum stop_way way)
{
	uint64_t off = 0;
	struct pause pause = { .way = way, .field = field_of(tc, way, &off) };

	if (is_one_bit(way)) {
		reg_field_switch(tc->pmu, pause.field, false);
	} else {
		pause.bits = pmu_read(tc->pmu, pause.field.reg);
		pmu_write(tc->pmu, pause.field.reg, (pause.bits & ~pause.field.mask) | off);
	}
	return pause;
}

void pause_end(struct test_case *tc, const struct pause *pause)
{
	if (is_one_bit(pause->way))
		reg_field_switch(tc->pmu, pause->field, true);
	else
		reg_field_write(tc->pmu, pause->field, pause->bits);
}

void absence_pass(struct test_case *tc, enum absence absence, unsigned int times)
{
	switch (absence) {
	case ABSENT_HALTED:
		case_sleep(tc, HALT_TIME, NULL, NULL);
		break;
	case ABSENT_IDLE:
		/* KVM frees the host's event of a counter that was unused for a whole time slice.
		 */
		case_sleep(tc, times * IDLE_TIME, NULL, NULL);
		case_sleep(tc, times * IDLE_TIME, NULL, NULL);
		break;
	case ABSENT_BUSY:
		do_job(tc, KERNEL_JOB((uint64_t)times * BUSY_LOOPS));
		break;
	case ABSENT_EXITS:
		for_each_registered(work, workloads)
			if ((work->traits & WORK_INTERCEPTED) && workload_available(work))
				do_job(tc, JOB(*work, 1, LEVEL_KERNEL));
		break;
	default:
		break;
	}
}
