/* pmutest.cfg, as any editor saves it. */
#pragma once

#include "lib/bits.h"

#define OPTIONS_FILE_LIMIT (256 * KIB)

/*
 * Takes UTF-8, UTF-16 or a Windows code page, with any line ends. `#` starts a comment, and
 * blanks may surround `=` and `,`. Each line goes to options_parse(), also after a bad one.
 * Returns NULL, or the first error with `name` and its line number.
 */
const char *options_file_parse(const char *name, const void *bytes, size_t size);
