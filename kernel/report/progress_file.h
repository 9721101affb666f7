/*
 * Notes on the boot medium which test is running. A later boot tries a test in which the machine
 * died once more, and fails it unrun after a second death.
 */
#pragma once

#include "lib/boot_info.h"

/*
 * Reads what earlier boots left, and prints the `# resumed:` lines. Call it once the PMUs are
 * probed. Returns NULL, or why the run cannot go on.
 */
const char *progress_file_open(const struct firmware *firmware);
/* Call it before the verdict is shown, since the power may then go at once. */
void progress_file_finish(void);
