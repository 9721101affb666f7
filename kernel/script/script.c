/* What a script may do. Parsed scripts and those made from a trace are held to the same rules. */
#include "kernel/script/script.h"

static const char *check_level(const struct script_pmu *pmu, enum level level)
{
	return level == LEVEL_GUEST && !pmu->has_guest_level ? "this PMU has no guest level" : NULL;
}

static const char *check_access(const struct script_pmu *pmu, reg_t reg, bool writes,
				uint64_t value)
{
	const struct script_register *known = script_register_at(pmu, reg);

	if (!known)
		return "a script cannot reach this register";
	if ((reg & REG_FORCE) && !pmu->has_forced_emulation)
		return "only x86 has forced emulation";
	if ((reg & (REG_LEVEL | REG_FORCE)) &&
	    (known->bits || known->address || field_get(REG_SPACE, reg) == SPACE_MEMORY))
		return "only the kernel can reach this register";
	if (writes && known->read_only)
		return "a script can only read this register";
	if (writes && known->bits && (value & ~known->bits))
		return "the value has bits that are not the PMU's";
	if (writes && known->check && known->check(value))
		return known->check(value);
	return check_level(pmu, field_get(REG_LEVEL, reg));
}

/* A gate is written by the workload's own assembly, which knows only plain registers. */
static const char *check_gate_write(const struct script_pmu *pmu, reg_t reg, uint64_t value)
{
	const char *problem = check_access(pmu, reg, true, value);

	if (!problem &&
	    (reg != REG(pmu->gate_space, reg & REG_INDEX) || script_register_at(pmu, reg)->bits ||
	     script_role_of(pmu, reg) == SCRIPT_FOREIGN))
		return "this register cannot start or stop a run";
	return problem;
}

static const char *check_run(const struct script_pmu *pmu, const struct job *job,
			     const struct gate *gate)
{
	const char *problem = check_level(pmu, job->level);

	if (!job->work->plain)
		return "a script can run only the kernel's named workloads";
	if (!job->loops || job->loops > SCRIPT_LOOP_LIMIT)
		return "a run has 1 to 100,000,000 iterations";
	if (job->level == LEVEL_USER && (job->work->traits & WORK_KERNEL_ONLY))
		return "this workload cannot run in user mode";
	if (problem || !gate->open_reg)
		return problem;
	if (pmu->gate_is_one_register && gate->open_reg != gate->shut_reg)
		return "on this PMU, one register must both start and stop a run";
	problem = check_gate_write(pmu, gate->open_reg, gate->open);
	return problem ? problem : check_gate_write(pmu, gate->shut_reg, gate->shut);
}

static const char *check_call(const struct script_pmu *pmu, const struct script_step *step)
{
	const struct script_register *known = script_register_at(pmu, step->access.reg);
	const struct script_arguments *arguments = &step->access.arguments;

	if (!known)
		return "a script cannot make this call";
	if (step->action == SCRIPT_WRITE || (step->access.reg & (REG_LEVEL | REG_FORCE)))
		return "this is a function of the firmware, which only the kernel can call";
	if (arguments->first_points && arguments->value[0] >= pmu->pointer_limit)
		return "the offset lies outside the shared memory";
	return known->check_call ? known->check_call(arguments) : NULL;
}

const char *script_check_step(const struct script_pmu *pmu, const struct script_step *step)
{
	if (script_is_access(step) && script_is_call(pmu, step->access.reg))
		return check_call(pmu, step);
	if (script_is_access(step))
		return check_access(pmu, step->access.reg, step->action == SCRIPT_WRITE,
				    step->access.value);
	return step->action == SCRIPT_RUN ? check_run(pmu, &step->run.job, &step->run.gate) : NULL;
}

static unsigned int needs_of(const struct script_pmu *pmu, const struct script_step *step)
{
	const bool is_access = script_is_access(step), is_run = step->action == SCRIPT_RUN;
	const struct script_register *known =
		script_register_at(pmu, is_access ? step->access.reg
					: is_run  ? step->run.gate.open_reg
						  : 0);

	if (!known || (known->needs_only_if_set && is_access &&
		       (step->action == SCRIPT_READ || !step->access.value)))
		return 0;
	return known->needs;
}

unsigned int script_needs(const struct script *script)
{
	unsigned int needs = 0;

	for (unsigned int i = 0; script->pmu->open && i < script->length; i++)
		needs |= needs_of(script->pmu, &script->step[i]);
	for (unsigned int i = 0; i < script->handler_length; i++)
		needs |= needs_of(script->pmu, &script->handler[i]);
	return needs;
}
