/* Starting and stopping harts, through the firmware's hart state management. */
#pragma once

/* Waits, for a few seconds at most, until the firmware has stopped every hart that was parked. */
void smp_wait_until_parked(void);
