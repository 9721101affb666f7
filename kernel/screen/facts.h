/* What the screen knows of the run, most of it from the report's own lines. */
#pragma once

#include "kernel/runner/result.h"
#include "kernel/screen/text.h"

extern struct screen_facts {
	char build[SCREEN_LINE_SIZE], name[SCREEN_LINE_SIZE], serial[SCREEN_LINE_SIZE];
	char date[SCREEN_LINE_SIZE], firmware[SCREEN_LINE_SIZE], cpu[SCREEN_LINE_SIZE];
	char platform[SCREEN_LINE_SIZE]; /* the hypervisor, the mode and the CPUs */
	char pmus[SCREEN_LINE_SIZE];	 /* of several, only the first words of each */
	unsigned int pmu_count;
	bool cpus_are_named;
	unsigned int results[RESULT_COUNT];
} screen_facts;

/* Takes a line of the report. Returns whether it held one of these facts. */
bool screen_facts_take(const char *line);
/* If the line is the comment with that key, its text; else NULL. */
const char *screen_comment(const char *line, const char *key);

unsigned int screen_failures(void);
/* The machine's name, shortened so that its serial number fits too. */
char *screen_machine(char *text, size_t size);
/* Draws the top row: the machine and the date. */
void screen_draw_title(unsigned int columns);
