#include "kernel/script/format.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_DECIMAL BIT(24)

PRINTF(2, 3) static void add(char *text, const char *format, ...)
{
	size_t used = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + used, SCRIPT_LINE_LIMIT - used, format, arguments);
	va_end(arguments);
}

static void add_number(char *text, uint64_t number, bool as_bits)
{
	add(text, as_bits && number ? " 0x%" PRIx64 : " %" PRIu64, number);
}

static void add_register(char *text, const struct script_pmu *pmu, reg_t reg)
{
	char name[48];

	if (!script_register_name(pmu, reg, name, sizeof(name)))
		pmu_register_name(NULL, reg, name, sizeof(name));
	add(text, " %s", name);
}

static void add_level(char *text, enum level level)
{
	if (level != LEVEL_KERNEL)
		add(text, level == LEVEL_USER ? " user" : " guest");
}

static void add_arguments(char *text, const struct script_pmu *pmu,
			  const struct script_access *access)
{
	const struct script_register *call = script_register_at(pmu, access->reg);

	for (unsigned int n = 0; call && n < call->arguments; n++) {
		uint64_t value = access->arguments.value[n];

		if (!n && access->arguments.first_points)
			add(text, " @%" PRIu64, value);
		else if (value > -LARGEST_DECIMAL)
			add(text, " -%" PRIu64, -value);
		else
			add_number(text, value, n && value > 9);
	}
}

static void add_access(char *text, const struct script_pmu *pmu, const struct script_step *step)
{
	const struct script_access *access = &step->access;

	add_register(text, pmu, access->reg);
	if (script_is_call(pmu, access->reg))
		add_arguments(text, pmu, access);
	else if (access->negative)
		add(text, " -%" PRIu64, -access->value);
	else if (step->action == SCRIPT_WRITE)
		add_number(text, access->value, true);
	add_level(text, field_get(REG_LEVEL, access->reg));
	if (access->reg & REG_FORCE)
		add(text, " forced");
	if (access->name)
		add(text, " as %c", access->name);
	if (access->traps != SCRIPT_NO_TRAP)
		add(text, " traps");
	if (count_bits(access->traps) == 1 && script_trap_name(pmu, lowest_bit(access->traps)))
		add(text, " %s", script_trap_name(pmu, lowest_bit(access->traps)));
}

static void add_run(char *text, const struct script_pmu *pmu, const struct job *job,
		    const struct gate *gate)
{
	add(text, " %s %" PRIu64, job->work->name, job->loops);
	add_level(text, job->level);
	if (!gate->open_reg)
		return;
	add(text, " start");
	add_register(text, pmu, gate->open_reg);
	add_number(text, gate->open, true);
	add(text, " stop");
	add_register(text, pmu, gate->shut_reg);
	add_number(text, gate->shut, true);
}

bool script_expects_bits(const struct script_expectation *expect)
{
	if (expect->mask != UINT64_MAX && !expect->other && !expect->offset)
		return true;
	return expect->least > LARGEST_DECIMAL ||
	       (expect->most > LARGEST_DECIMAL && expect->most != UINT64_MAX && !expect->other);
}

static void add_expectation(char *text, const struct script_expectation *expect)
{
	bool as_bits = script_expects_bits(expect);

	if (expect->name == SCRIPT_INTERRUPTS)
		add(text, " interrupts");
	else
		add(text, " %c", expect->name);
	if (expect->work) {
		add(text, " %s %s", expect->outside ? "outside" : "in", expect->work->name);
		return;
	}
	if (expect->other)
		add(text, " - %c", expect->other);
	if (expect->offset)
		add(text, " - 0x%" PRIx64, expect->offset);
	if (expect->mask != UINT64_MAX)
		add(text, " & 0x%" PRIx64, expect->mask);
	if (expect->least != expect->most && expect->most == UINT64_MAX) {
		add(text, " >=");
		add_number(text, expect->least, as_bits);
		return;
	}
	add(text, expect->outside ? " !=" : expect->least || !expect->most ? " =" : " <=");
	if (expect->least && expect->least != expect->most) {
		add_number(text, expect->least, as_bits);
		add(text, " to");
	}
	add_number(text, expect->most, as_bits || expect->most > LARGEST_DECIMAL);
}

const char *script_format_step(const struct script_pmu *pmu, const struct script_step *step,
			       char text[SCRIPT_LINE_LIMIT])
{
	static const char *const starts[] = {
		[SCRIPT_WRITE] = "write",
		[SCRIPT_READ] = "read",
		[SCRIPT_RUN] = "run",
		[SCRIPT_SLEEP] = "sleep",
		[SCRIPT_WAIT] = "wait interrupts",
		[SCRIPT_RECOUNT] = "reset interrupts",
		[SCRIPT_EXPECT] = "expect",
		[SCRIPT_REPEAT] = "repeat",
		[SCRIPT_END] = "end",
		[SCRIPT_MASK] = "mask interrupts",
		[SCRIPT_UNMASK] = "unmask interrupts",
		[SCRIPT_RESET] = "reset pmu",
	};
	bool is_call = step->action == SCRIPT_READ && script_is_call(pmu, step->access.reg);

	snprintf(text, SCRIPT_LINE_LIMIT, "%s", is_call ? "call" : starts[step->action]);
	if (script_is_access(step))
		add_access(text, pmu, step);
	else if (step->action == SCRIPT_RUN)
		add_run(text, pmu, &step->run.job, &step->run.gate);
	else if (step->action == SCRIPT_EXPECT)
		add_expectation(text, &step->expect);
	else if (step->action == SCRIPT_WAIT || step->action == SCRIPT_REPEAT)
		add_number(text, step->number, false);
	return text;
}
