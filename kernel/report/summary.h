/* The lines between the last test and the verdict. */
#pragma once

void report_summary(void);
