/* What `list` prints: the tests with their rules, the options and the errata. */
#pragma once

void report_catalog(void);
