/* Starting and stopping harts, through the firmware's hart state management. */
#pragma once

struct cpu_local;

/* Makes `local` the calling hart's, and installs the vector. Paging is off from here on. */
void cpu_adopt(struct cpu_local *local);
/* Waits, for a few seconds at most, until the firmware has stopped every hart that was parked. */
void smp_wait_until_parked(void);
