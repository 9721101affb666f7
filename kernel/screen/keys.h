/* The keys after the verdict: from UEFI's keyboard or else PS/2, and from the serial consoles. */
#pragma once

#include "lib/boot_info.h"

enum command { COMMAND_RUN_AGAIN, COMMAND_REBOOT, COMMAND_SWITCH_OFF };

/* Call it just before the verdict is printed, so that no key from the run's time acts. */
void screen_keys_discard(const struct firmware *firmware);
/* Serves the keys of the last screen until one of them gives a command. */
enum command screen_keys_wait(const struct firmware *firmware, bool can_run_again);
