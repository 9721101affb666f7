/* What the machine is still fit for, from the report's `# use:` lines. */
#pragma once

#include "kernel/screen/text.h"

/* Takes the text of such a line. */
void screen_fitness_add(const char *text);
/* Lists the uses that a PMU of the machine's own is not fit for. Returns whether there are any. */
bool screen_fitness_list_unfit(char *text, size_t size);
/* A paragraph for each PMU, such as "Counting: no (1)  Sampling: yes", where 1 is the fault. */
void screen_fitness_write(struct pen *pen);
/* The reason for each "no" that has no fault's number. */
void screen_fitness_write_reasons(struct pen *pen);
