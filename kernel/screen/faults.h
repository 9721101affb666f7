/* Each test that failed by itself, with those that follow it folded under it. */
#pragma once

#include "kernel/report/findings.h"
#include "kernel/screen/text.h"

/* New faults, which are numbered from 1. NULL past the last that is kept. */
const struct finding *screen_fault(unsigned int number);
/* The number of the fault that the test with this full name is, or follows; or 0. */
unsigned int screen_fault_number(const char *name);
/* The new faults, and then the known ones. */
void screen_faults_write(struct pen *pen);
