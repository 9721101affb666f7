/* The report's lines, as docs/report-format.md describes them. Boot CPU only. */
#pragma once

#include "kernel/main.h"

#define REPORT_FORMAT	  1
#define REPORT_LINE_LIMIT 1000

extern const char *const verdict_names[];

/* Prints the first two lines. With `firmware`, every line is also saved. */
void report_open(const struct firmware *firmware);
/* Cut at the limit; anything but printable ASCII becomes a question mark. */
PRINTF(1, 2) void report_line(const char *format, ...);
PRINTF(2, 3) void report_comment(const char *key, const char *format, ...);
/* One line of a YAML block, with the text quoted. */
void report_yaml_text(const char *key, const char *text);
/* Whether the next lines go to the saved file too, which a soak run must keep bounded. */
void report_save_lines(bool wanted);
/* Waits until the consoles and the saved file have everything so far. */
void report_flush(void);
/* Why the report could not be saved; NULL if it could, or if nothing saves it. */
const char *report_save_error(void);
/* The checksum and the verdict. */
void report_close(enum verdict verdict);
