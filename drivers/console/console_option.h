/* One console= value, in Linux's spelling. */
#pragma once

#include "lib/machine.h"

enum console_naming { CONSOLE_NO_UART, CONSOLE_BY_UNIT, CONSOLE_BY_ADDRESS };

struct console_choice {
	enum console_naming naming;
	struct uart uart; /* by unit: only kind, unit and baud */
};

/* Returns NULL, or what is wrong. */
const char *console_choice_parse(struct console_choice *choice, const char *value);
