/*
 * Sorts out the files that a loader passed. Each holds options, attachments, or options and then
 * attachments; or it is a cpio archive of such files, for loaders that pass only one.
 */
#pragma once

#include "lib/boot_info.h"

/*
 * Applies the first file of options, and keeps the attachments. It needs memory_init(), and
 * nothing reads the loader's copies afterwards. Returns NULL, or the first error.
 */
const char *boot_files_read(const struct boot_info *boot);
/* NULL, or a sentence that names the options file that was read and those that were not. */
const char *boot_files_note(void);
