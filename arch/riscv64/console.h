/* The firmware's console. */
#pragma once

#include "lib/machine.h"

/* Makes it the console, if there is one. The UARTs stay for console= to name. */
void sbi_console_use(struct machine *info);
