/* Sharing the boot CPU with firmware that stays resident. Boot CPU only, with interrupts masked. */
#pragma once

/* Saves the firmware's vectors, page tables and timer. Call it before take_over_memory(). */
void firmware_state_keep(void);
/* Saves the firmware's GIC state. Call it after gic_find() and before gic_init(). */
void firmware_state_keep_gic(void);
/* These load the firmware's state, and the kernel's again. Neither touches the PMU. */
void firmware_state_enter(void);
void firmware_state_leave(void);
