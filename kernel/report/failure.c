#include "kernel/report/failure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/models.h"
#include "kernel/runner/requests.h"
#include "kernel/runner/soak.h"
#include "lib/glob.h"
#include "lib/options.h"

#define VALUE_SIZE 56

/* These choose the tests, or what happens around them, so the rerun line omits or replaces them. */
#define NOT_FOR_RERUN                                                                            \
	"run=*,skip=*,cpus=*,seed=*,repeat=*,soak=*,stretch=*,order=*,xfail=*,exit=*,console=*," \
	"model-seed=*"

char *report_register_name(const struct reg_desc *desc, char *text, size_t size)
{
	snprintf(text, size, desc->name, desc->index);
	return text;
}

const char *report_trap_name(enum trap trap)
{
	static const char *const names[] = { "no trap", "a protection fault",
					     "an undefined instruction" };
	/* SBI Specification, "Binary Encoding": the codes from 0 downward. */
	static const char *const sbi_names[] = {
		"SBI_SUCCESS",
		"SBI_ERR_FAILED",
		"SBI_ERR_NOT_SUPPORTED",
		"SBI_ERR_INVALID_PARAM",
		"SBI_ERR_DENIED",
		"SBI_ERR_INVALID_ADDRESS",
		"SBI_ERR_ALREADY_AVAILABLE",
		"SBI_ERR_ALREADY_STARTED",
		"SBI_ERR_ALREADY_STOPPED",
		"SBI_ERR_NO_SHMEM",
	};
	unsigned int code = trap - TRAP_SBI_FIRST;

	if (trap >= TRAP_SBI_FIRST)
		return code < ARRAY_SIZE(sbi_names) ? sbi_names[code] : "another SBI error";
	return trap < ARRAY_SIZE(names) ? names[trap] : "another kind of trap";
}

static void format_value(char *text, const struct failure *failure, uint64_t value)
{
	enum comparison comparison = failure->comparison;

	if (comparison == SHOW_TRAPS && value == TRAP_NONE &&
	    MAX(failure->least, failure->observed) >= TRAP_SBI_FIRST)
		strlcpy(text, report_trap_name(TRAP_SBI(0)), VALUE_SIZE);
	else if (comparison == SHOW_TRAPS || comparison == SHOW_TRUTH)
		strlcpy(text,
			comparison == SHOW_TRAPS ? report_trap_name(value) : (value ? "yes" : "no"),
			VALUE_SIZE);
	else
		snprintf(text, VALUE_SIZE, comparison == SHOW_BITS ? "0x%" PRIx64 : "%" PRIu64,
			 value);
}

static void format_expected(char *text, const struct failure *failure)
{
	if (failure->least == failure->most)
		format_value(text, failure, failure->least);
	else if (failure->most == UINT64_MAX)
		snprintf(text, VALUE_SIZE, "at least %" PRIu64, failure->least);
	else if (!failure->least)
		snprintf(text, VALUE_SIZE, "at most %" PRIu64, failure->most);
	else
		snprintf(text, VALUE_SIZE, "%" PRIu64 " to %" PRIu64, failure->least,
			 failure->most);
}

char *report_format_access(const struct io_error *error, char *text, size_t size)
{
	char name[64];

	pmu_register_name(error->pmu, error->reg, name, sizeof(name));
	if (error->is_write)
		snprintf(text, size, "a write of 0x%" PRIx64 " to %s", error->value, name);
	else if (field_get(REG_SPACE, error->reg) == SPACE_SBI)
		snprintf(text, size, "a call of %s", name);
	else
		snprintf(text, size, "a read of %s", name);
	return text;
}

/* For a trap that the test did not expect, the check is the register access itself. */
static const char *format_check(const struct failure *failure, char *text, size_t size)
{
	return failure->io_error.pmu ? report_format_access(&failure->io_error, text, size)
				     : failure->check;
}

char *report_format_failure(const struct failure *failure, char *text, size_t size)
{
	char expected[VALUE_SIZE], observed[VALUE_SIZE], access[128];
	const char *check = format_check(failure, access, sizeof(access));

	*text = '\0';
	format_expected(expected, failure);
	format_value(observed, failure, failure->observed);
	if (failure->comparison == SHOW_NOTHING)
		report_append(text, size, "%s", check);
	else if (failure->comparison == SHOW_TRUTH)
		report_append(text, size, "expected that %s", check);
	else
		report_append(text, size, "%s: expected %s, observed %s", check, expected,
			      observed);
	return text;
}

char *report_format_ground(const struct test *test, char *text, size_t size)
{
	static const char *const names[] = { "unstated", "manual", "peer", "gross", "none" };

	snprintf(text, size, "%s%s%s", names[test->ground], test->peer ? ": " : "",
		 test->peer ? test->peer : "");
	return text;
}

static void report_ground(const struct test *test, const struct failure *failure)
{
	char text[200];

	if (failure->only_strict)
		report_yaml_text("ground", "none: a deviation, which strict=on makes a failure");
	else if (failure->comparison == SHOW_NOTHING || test->ground == GROUND_NONE)
		report_yaml_text("ground", "gross"); /* an exception, a trap, a hang or a storm */
	else
		report_yaml_text("ground", report_format_ground(test, text, sizeof(text)));
}

static void report_value(const char *key, const char *text)
{
	if (text[strspn(text, "0123456789")])
		report_yaml_text(key, text);
	else
		report_line("  %s: %s", key, text);
}

static bool knows_cpu(const struct test_result *result)
{
	return result->failures.shown->mishap != MISHAP_LOST_MACHINE;
}

char *report_format_failed_on(const struct test_result *result, char *text, size_t size)
{
	const struct failure_group *group = &result->failures;
	char failed[160], ran[160];

	*text = '\0';
	if (!knows_cpu(result))
		return text;
	report_append(text, size, "CPU%s %s of %s", cpuset_count(result->failed_on) > 1 ? "s" : "",
		      cpuset_format(result->failed_on, failed, sizeof(failed)),
		      cpuset_format(result->ran_on, ran, sizeof(ran)));
	if (group->counters_failed && group->counters_failed != UINT64_MAX)
		report_append(text, size, "; counter%s %s of %s",
			      count_bits(group->counters_failed) > 1 ? "s" : "",
			      cpuset_format_mask(group->counters_failed, failed, sizeof(failed)),
			      cpuset_format_mask(group->counters_run | group->counters_failed, ran,
						 sizeof(ran)));
	return text;
}

static void report_registers(const struct failure *failure)
{
	char name[48];

	if (failure->registers.count || failure->cpu_register_count)
		report_line("  registers:");
	for (unsigned int i = 0; i < failure->registers.count; i++)
		report_line(
			"    %s: \"0x%016" PRIx64 "\"",
			report_register_name(failure->registers.line[i].desc, name, sizeof(name)),
			failure->registers.line[i].value);
	for (unsigned int i = 0; i < failure->cpu_register_count; i++)
		report_line("    %s: \"0x%016" PRIx64 "\"", failure->cpu_registers[i].name,
			    failure->cpu_registers[i].value);
}

static bool judges_whole_run(const struct test *test)
{
	return test->mandatory && test->stage == STAGE_LAST;
}

static bool is_for_rerun(const char *word, const struct test_result *result)
{
	if (judges_whole_run(result->test))
		return !globs_match("exit=*,console=*", word);
	if (globs_match("require=*", word))
		return result->test->mandatory;
	if (globs_match("cpus=*", word))
		return result->test->judges_cpus;
	return !globs_match(NOT_FOR_RERUN, word) && !requests_is_for_others(word, result->test) &&
	       (result->target->kind == TARGET_MODEL || !models_own_option(word, strlen(word)));
}

static void append_options(char *text, size_t size, const struct test_result *result)
{
	char word[200];
	size_t length;

	for (const char *given = options_given(); *given;
	     given += length + (given[length] == ' ')) {
		length = strcspn(given, " ");
		strlcpy(word, given, MIN(length + 1, sizeof(word)));
		if (is_for_rerun(word, result))
			report_append(text, size, " %.*s", (int)length, given);
	}
}

static void append_cpus(char *text, size_t size, const struct test_result *result)
{
	char list[200];

	if (!knows_cpu(result))
		cpuset_format(result->ran_on, list, sizeof(list));
	/* The partners of the CPU that failed may have skipped, and are still needed. */
	else if (result->test->scope == SCOPE_TOGETHER || result->test->min_cpus > 1)
		cpuset_format(result->asked, list, sizeof(list));
	else
		snprintf(list, sizeof(list), "%u", result->failures.cpu);
	report_append(text, size, " cpus=%s", list);
}

char *report_format_rerun(const struct test_result *result, char *text, size_t size)
{
	bool on_model = result->target->kind == TARGET_MODEL;

	*text = '\0';
	if (judges_whole_run(result->test)) {
		append_options(text, size, result);
		return *text ? memmove(text, text + 1, strlen(text)) : text;
	}
	report_append(text, size, "run=%s", result->name);
	if (!result->test->judges_cpus)
		append_cpus(text, size, result);
	report_append(text, size, " seed=%" PRIu64, random_seed);
	/* In a later pass the tests have a new seed, but the models still have their first. */
	if (on_model && models_seed() != random_seed)
		report_append(text, size, " model-seed=%" PRIu64, models_seed());
	if (soak_stretch())
		report_append(text, size, " stretch=%" PRIu64, soak_stretch());
	append_options(text, size, result);
	return text;
}

void report_failure(const struct test_result *result)
{
	const struct failure_group *group = &result->failures;
	const struct target *target = result->target;
	const struct test *test = result->test;
	const struct failure *failure = group->shown;
	const char *manual = test->manual;
	char text[REPORT_LINE_LIMIT];

	if (!manual && target->driver)
		manual = target->driver->manual[test->topic];
	report_line("  ---");
	report_yaml_text("rule", test->rule);
	if (result->follows)
		report_yaml_text("follows", test_name(text, target, result->follows));
	report_ground(test, failure);
	if (manual)
		report_yaml_text("manual", manual);
	report_yaml_text("check", format_check(failure, text, sizeof(text)));
	if (failure->detail.format)
		report_yaml_text("detail",
				 deferred_format_print(&failure->detail, text, sizeof(text)));
	if (failure->comparison != SHOW_NOTHING) {
		format_expected(text, failure);
		report_value("expected", text);
		format_value(text, failure, failure->observed);
		report_value("observed", text);
	}
	if (knows_cpu(result))
		report_line("  cpu: %u", group->cpu);
	if (failure->counter != NO_COUNTER)
		report_line("  counter: %u", failure->counter);
	if (failure->event != EVENT_COUNT)
		report_yaml_text("event", event_names[failure->event]);
	if (failure->delivery != DELIVER_NONE)
		report_yaml_text("delivery",
				 failure->delivery == DELIVER_NMI ? "NMI" : "interrupt");
	if (*report_format_failed_on(result, text, sizeof(text)))
		report_yaml_text("failed_on", text);
	if (group->others)
		report_line("  other_failures: %u", group->others);
	report_registers(failure);
	report_yaml_text("rerun", report_format_rerun(result, text, sizeof(text)));
	report_line("  ...");
}
