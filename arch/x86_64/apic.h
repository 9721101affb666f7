/* The local APIC, in either mode. Intel SDM vol. 3A, the chapter on the APIC. */
#pragma once

#include "arch/pmu_io.h"

#define APIC_ID		   0x020
#define APIC_VERSION	   0x030
#define APIC_TASK_PRIORITY 0x080
#define APIC_EOI	   0x0b0
#define APIC_SPURIOUS	   0x0f0
#define APIC_IN_SERVICE	   0x100
#define APIC_REQUESTED	   0x200
#define APIC_COMMAND	   0x300
#define APIC_COMMAND_HIGH  0x310
#define APIC_LVT_TIMER	   0x320
#define APIC_LVT_PMU	   0x340
#define APIC_LVT_LINT0	   0x350
#define APIC_TIMER_INITIAL 0x380
#define APIC_TIMER_CURRENT 0x390
#define APIC_TIMER_DIVIDE  0x3e0

#define APIC_LVT_MASKED	  BIT(16)
#define APIC_SEND_NMI	  0x400
#define APIC_SEND_INIT	  0x500
#define APIC_SEND_STARTUP 0x600

#define PIC_MASK_FIRST	0x21
#define PIC_MASK_SECOND 0xa1

/* Learns the mode in which the boot CPU was handed over. False if there is no APIC. */
bool apic_find(void);
/*
 * Chooses the mode for all CPUs. Under resident firmware the mode is kept, and the TPR holds the
 * firmware's interrupts pending. Returns NULL, or what is wrong.
 */
const char *apic_choose_mode(bool firmware_resident);
void apic_init_cpu(void);
bool apic_is_x2(void);
uint32_t apic_id(void);
bool apic_can_reach(uint64_t id);

uint32_t apic_read(unsigned int offset);
void apic_write(unsigned int offset, uint32_t value);
/* Takes any offset, and returns the trap if x2APIC mode has no MSR for it. */
enum trap apic_access(unsigned int offset, uint64_t *value, bool write);

void apic_send(uint32_t id, uint32_t command);
void apic_end_interrupt(void);
void apic_end_all_interrupts(void);
/* Serves those of the kernel's own interrupts that are pending on this CPU. */
void apic_drain(void);
