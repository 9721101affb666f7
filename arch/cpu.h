/* Setting the machine up, starting its CPUs and leaving it. */
#pragma once

#include "lib/boot_info.h"
#include "lib/machine.h"

extern const char arch_name[]; /* "x86_64" or "aarch64" */

/*
 * Fills `machine` from the firmware's tables, and sets up the boot CPU: vectors, paging,
 * interrupt controller and clock. Interrupts stay masked. Returns NULL, or why the kernel cannot
 * run here; device_map() and machine.uart work even then, so that the cause can be printed.
 */
const char *arch_init(const struct boot_info *boot);
/* Undoes arch_init() for a return to the loader. Every other CPU has called cpu_park(). */
void arch_leave(void);
/* Each returns only if the machine has no way to do it. */
void arch_power_off(void);
void arch_reboot(void);

enum mapping { MAP_DEVICE, MAP_FRAMEBUFFER };

/* Makes the range reachable at its own address. Boot CPU only. */
volatile void *device_map(uint64_t base, uint64_t size, enum mapping mapping);
/* I/O ports. Without them, reads give 0xff and writes do nothing. */
uint8_t port_read(uint16_t port);
void port_write(uint16_t port, uint8_t value);

#define CPU_STACK_SIZE (32 * KIB)

/*
 * Starts machine.cpu[cpu], sets it up as the boot CPU is, and waits until it is about to call
 * `run` with interrupts masked. Returns NULL, or why it did not start. Boot CPU only.
 */
const char *cpu_start(unsigned int cpu, void (*run)(void));
/* Stops this CPU, in a state from which firmware or a later kernel can start it. */
__attribute__((noreturn)) void cpu_park(void);
/* The boot CPU is 0. Works in any handler. */
unsigned int cpu_current(void);
/* Call with interrupts masked. Sleeps until one comes, serves it, and returns masked. */
void cpu_sleep(void);
/* The pause in a spin loop. */
void cpu_relax(void);

struct cpu_identity {
	char name[96];	     /* vendor, model numbers and brand */
	char hypervisor[16]; /* its signature; empty if none is detected */
	char mode[48];	     /* such as "x2APIC, 5-level paging" or "EL2, GICv3" */
	uint64_t microcode;  /* REVIDR_EL1 on Arm */
	uint32_t package, core, thread;
	uint32_t core_type; /* equal on CPUs of one design */
};

/* Describes the calling CPU. */
void cpu_identify(struct cpu_identity *identity);
