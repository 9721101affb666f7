/* The worst result so far of each area on each CPU. Where CPUs are many, a cell holds several. */
#pragma once

#include "kernel/runner/result.h"
#include "kernel/screen/text.h"

/* Returns whether the grid has changed. */
bool screen_grid_add(const struct test_result *result);
/* It takes more than `most` lines only if the areas cannot fit otherwise. */
void screen_grid_write(struct pen *pen, unsigned int most);
