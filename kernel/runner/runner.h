/* Runs the plan on every target. */
#pragma once

#include <stdbool.h>

/* A quiet pass prints only failures that have not been printed before. */
void runner_pass(unsigned int number, bool quiet);
