/* What `list` prints: the tests with their rules, the options, errata, shapes and faults. */
#pragma once

void report_catalog(void);
