#include "kernel/screen/faults.h"

#include <stdio.h>
#include <string.h>

#include "kernel/runner/suite.h"

#define INDENT 3

const struct finding *screen_fault(unsigned int number)
{
	for (unsigned int i = 0; i < findings.kept; i++)
		if (!findings.finding[i].is_known && !--number)
			return &findings.finding[i];
	return NULL;
}

static bool explains(const struct finding *fault, const char *name)
{
	const char *next = fault->follower_names;
	size_t length = strlen(fault->target->name);

	if (strncmp(name, fault->target->name, length) != 0 || name[length] != '.')
		return false;
	name += length + 1;
	for (; *next; next += length + strspn(next + length, ", ")) {
		length = strcspn(next, ",");
		if (length == strlen(name) && !strncmp(next, name, length))
			return true;
	}
	return !strcmp(name, fault->test->name);
}

unsigned int screen_fault_number(const char *name)
{
	for (unsigned int number = 1; screen_fault(number); number++)
		if (explains(screen_fault(number), name))
			return number;
	return 0;
}

static void write_detail(struct pen *pen, const char *label, const char *text)
{
	pen_start(pen, INDENT, INDENT + 2);
	pen_write(pen, LIGHT_CYAN, "%s: ", label);
	pen_write(pen, GREY, "%s", text);
	pen_end(pen);
}

static void write_fault(struct pen *pen, const struct finding *fault, const char *label)
{
	char name[TEST_NAME_LIMIT];

	pen_start(pen, 0, INDENT);
	pen_write(pen, fault->is_known ? YELLOW : LIGHT_RED, "%s %s", label, fault->text);
	pen_end(pen);
	pen_start(pen, INDENT, INDENT + 2);
	pen_write(pen, WHITE, "%s", test_name(name, fault->target, fault->test));
	if (fault->followers) {
		pen_write(pen, WHITE, ", and %u %s on it", fault->followers,
			  fault->followers == 1 ? "test that depends" : "tests that depend");
		pen_write(pen, DARK_GREY, ": %s", fault->follower_names);
	}
	pen_end(pen);
	write_detail(pen, "Rule", fault->test->rule);
	if (*fault->failed_on)
		write_detail(pen, "Failed on", fault->failed_on);
	write_detail(pen, "Repeat", fault->rerun);
}

void screen_faults_write(struct pen *pen)
{
	unsigned int all = findings.faults + findings.known_faults;
	char label[16];

	for (unsigned int number = 1; screen_fault(number); number++) {
		snprintf(label, sizeof(label), "%u.", number);
		write_fault(pen, screen_fault(number), label);
	}
	for (unsigned int i = 0; i < findings.kept; i++)
		if (findings.finding[i].is_known)
			write_fault(pen, &findings.finding[i], "Known:");
	if (all > findings.kept) {
		pen_start(pen, 0, 0);
		pen_write(pen, WHITE, "%u more in the report", all - findings.kept);
		pen_end(pen);
	}
}
