#pragma once

#include "kernel/main.h"

/* After the last pass: prints the summary, and decides. `cause` is set for ERROR and NO-PMU. */
enum verdict summarise(const char **cause);
