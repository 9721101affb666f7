/* Keeps a hardware watchdog that firmware left running from resetting the machine in mid-run. */
#pragma once

#include "lib/machine.h"

enum board_watchdog_state {
	WATCHDOG_WAS_OFF,
	WATCHDOG_STOPPED,
	WATCHDOG_FED,	    /* it cannot be stopped, so board_watchdog_feed() serves it */
	WATCHDOG_RUNS_ON,   /* it ignored the request to stop */
	WATCHDOG_UNTOUCHED, /* it is of another kind, or out of reach */
};

/* Boot CPU only, once for each watchdog. It writes nothing to one that is off. */
enum board_watchdog_state board_watchdog_take(const struct board_watchdog *watchdog);
/* Any CPU may call this at any time. It touches the hardware at most once a second. */
void board_watchdog_feed(void);
