/* Writes the report's lines to the consoles and the saved file. Boot CPU only. */
#pragma once

#include "kernel/runner/verdict.h"
#include "lib/boot_info.h"

#define REPORT_FORMAT	  1
#define REPORT_LINE_LIMIT 1000

extern const char *const report_verdict_names[];

/* Prints the first two lines. With `firmware`, every line is also saved. */
void report_open(const struct firmware *firmware);
/* A line that is too long ends in "...". Anything but printable ASCII becomes a question mark. */
PRINTF(1, 2) void report_line(const char *format, ...);
PRINTF(2, 3) void report_comment(const char *key, const char *format, ...);
/* Adds to the string in `text`. If that is then too long, it ends in "...". */
PRINTF(3, 4) void report_append(char *text, size_t size, const char *format, ...);
/* One line of a YAML block, with the text quoted. */
void report_yaml_text(const char *key, const char *text);
/* Whether the next lines go to the saved file too, which a soak run must keep bounded. */
void report_save_lines(bool wanted);
/* Waits until the consoles and the saved file have everything so far. */
void report_flush(void);
/* Why the report could not be saved; NULL if it could, or if nothing saves it. */
const char *report_save_error(void);
/* Prints the checksum and the verdict. */
void report_close(enum verdict verdict);
