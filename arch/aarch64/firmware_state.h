/* Sharing the boot CPU with firmware that stays resident. Boot CPU only, with interrupts masked. */
#pragma once

/* Before take_over_memory(): notes the firmware's vectors, page tables and timer. */
void firmware_state_keep(void);
/* Notes its interrupt controller too, once that is found and before it is changed. */
void firmware_state_keep_gic(void);
/* Swaps the firmware's state in, or back out. The PMU is no part of it. */
void firmware_state_enter(void);
void firmware_state_leave(void);
