/* The lines that say when a report was made, and on which machine. */
#pragma once

#include "lib/boot_info.h"

void report_identity(const struct firmware *firmware);
