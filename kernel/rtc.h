/* The real-time clock. It is only read. */
#pragma once

#include "lib/boot_info.h"

/* From UEFI, or else from the clock of a PC or of the device tree. False if none has a date. */
bool rtc_read(const struct firmware *firmware, struct date *date);
