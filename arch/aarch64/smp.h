/* Starting and stopping the other CPUs. */
#pragma once

/* Waits, for a bounded time, until every CPU that was started has switched itself off. */
void smp_wait_until_parked(void);
