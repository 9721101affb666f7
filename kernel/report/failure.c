#include "kernel/report/failure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/soak.h"
#include "lib/glob.h"
#include "lib/options.h"

#define VALUE_SIZE 56

/* These choose the tests, or what happens around them, so a rerun leaves them out. */
#define NOT_FOR_RERUN \
	"run=*,skip=*,cpus=*,seed=*,repeat=*,soak=*,stretch=*,order=*,xfail=*,exit=*,console=*"

char *register_name(const struct reg_desc *desc, char *text, size_t size)
{
	snprintf(text, size, desc->name, desc->index);
	return text;
}

static void format_value(char *text, enum comparison comparison, uint64_t value)
{
	static const char *const traps[] = { "no fault", "a protection fault",
					     "an undefined instruction" };

	if (comparison == SHOW_TRAPS || comparison == SHOW_TRUTH)
		strlcpy(text, comparison == SHOW_TRAPS ? traps[value] : (value ? "yes" : "no"),
			VALUE_SIZE);
	else
		snprintf(text, VALUE_SIZE, comparison == SHOW_BITS ? "0x%" PRIx64 : "%" PRIu64,
			 value);
}

static void format_expected(char *text, const struct failure *failure)
{
	if (failure->least == failure->most)
		format_value(text, failure->comparison, failure->least);
	else if (failure->most == UINT64_MAX)
		snprintf(text, VALUE_SIZE, "at least %" PRIu64, failure->least);
	else if (!failure->least)
		snprintf(text, VALUE_SIZE, "at most %" PRIu64, failure->most);
	else
		snprintf(text, VALUE_SIZE, "%" PRIu64 " to %" PRIu64, failure->least,
			 failure->most);
}

char *failure_summary(const struct failure *failure, char *text, size_t size)
{
	char expected[VALUE_SIZE], observed[VALUE_SIZE];

	format_expected(expected, failure);
	format_value(observed, failure->comparison, failure->observed);
	if (failure->comparison == SHOW_NOTHING)
		snprintf(text, size, "%s", failure->check);
	else if (failure->comparison == SHOW_TRUTH)
		snprintf(text, size, "expected that %s", failure->check);
	else
		snprintf(text, size, "%s: expected %s, observed %s", failure->check, expected,
			 observed);
	return text;
}

static void report_value(const char *key, const char *text)
{
	if (text[strspn(text, "0123456789")])
		report_yaml_text(key, text);
	else
		report_line("  %s: %s", key, text);
}

static void report_extent(const struct failure_group *group)
{
	char failed[160], ran[160], text[700];
	size_t length;

	length = snprintf(text, sizeof(text), "CPU%s %s of %s",
			  cpuset_count(group->failed_on) > 1 ? "s" : "",
			  cpuset_format(group->failed_on, failed, sizeof(failed)),
			  cpuset_format(group->ran_on, ran, sizeof(ran)));
	if (group->counters_failed && group->counters_failed != UINT64_MAX)
		snprintf(text + length, sizeof(text) - length, "; counter%s %s of %s",
			 count_bits(group->counters_failed) > 1 ? "s" : "",
			 mask_format(group->counters_failed, failed, sizeof(failed)),
			 mask_format(group->counters_run | group->counters_failed, ran,
				     sizeof(ran)));
	report_yaml_text("failed_on", text);
	if (group->others)
		report_line("  other_failures: %u", group->others);
}

static void report_registers(const struct failure *failure)
{
	char name[48];

	if (failure->registers.count || failure->cpu_register_count)
		report_line("  registers:");
	for (unsigned int i = 0; i < failure->registers.count; i++)
		report_line("    %s: \"0x%016" PRIx64 "\"",
			    register_name(failure->registers.line[i].desc, name, sizeof(name)),
			    failure->registers.line[i].value);
	for (unsigned int i = 0; i < failure->cpu_register_count; i++)
		report_line("    %s: \"0x%016" PRIx64 "\"", failure->cpu_registers[i].name,
			    failure->cpu_registers[i].value);
}

static void report_rerun(const char *name, const struct test *test,
			 const struct failure_group *group)
{
	char text[800], word[200];
	size_t length;

	if (test->scope == SCOPE_TOGETHER)
		cpuset_format(group->ran_on, word, sizeof(word));
	else
		snprintf(word, sizeof(word), "%u", group->cpu);
	length = snprintf(text, sizeof(text), "run=%s cpus=%s seed=%" PRIu64, name, word,
			  random_seed);
	if (soak_stretch())
		snprintf(text + length, sizeof(text) - length, " stretch=%" PRIu64, soak_stretch());
	for (const char *given = options_given(); *given;
	     given += length + (given[length] == ' ')) {
		length = strcspn(given, " ");
		snprintf(word, sizeof(word), " %.*s", (int)length, given);
		if (!globs_match(NOT_FOR_RERUN, word + 1))
			strlcat(text, word, sizeof(text));
	}
	report_yaml_text("rerun", text);
}

void failure_report(const char *name, const struct target *target, const struct test *test,
		    const struct failure_group *group)
{
	const struct failure *failure = group->shown;
	const char *manual = test->manual;
	char text[400];

	if (!manual && target->driver)
		manual = target->driver->manual[test->topic];
	report_line("  ---");
	report_yaml_text("rule", test->rule);
	if (manual)
		report_yaml_text("manual", manual);
	report_yaml_text("check", failure->check);
	if (failure->detail.format)
		report_yaml_text("detail",
				 deferred_format_print(&failure->detail, text, sizeof(text)));
	if (failure->comparison != SHOW_NOTHING) {
		format_expected(text, failure);
		report_value("expected", text);
		format_value(text, failure->comparison, failure->observed);
		report_value("observed", text);
	}
	report_line("  cpu: %u", group->cpu);
	if (failure->counter != NO_COUNTER)
		report_line("  counter: %u", failure->counter);
	if (failure->event != EVENT_COUNT)
		report_yaml_text("event", event_names[failure->event]);
	if (failure->delivery != DELIVER_NONE)
		report_yaml_text("delivery",
				 failure->delivery == DELIVER_NMI ? "NMI" : "interrupt");
	report_extent(group);
	report_registers(failure);
	report_rerun(name, test, group);
	report_line("  ...");
}
