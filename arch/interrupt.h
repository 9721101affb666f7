/* Interrupts, NMIs and exceptions. The layers above receive them through hooks. */
#pragma once

#include "lib/bits.h"

/* For interrupt handlers, where every instruction disturbs what is measured. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The interrupted code. Each architecture embeds this in a frame that holds all its registers. */
struct frame {
	uint64_t pc;
	bool user;
};

enum irq {
	IRQ_PMU,	/* x86: VECTOR_PMU. Arm: any line enabled through LINE_ENABLED() */
	IRQ_PMU_SECOND, /* x86: VECTOR_PMU_SECOND, to see that LVTPC's vector is obeyed */
	IRQ_NMI,	/* x86 only */
	IRQ_TIMER,
	IRQ_WAKE, /* ends cpu_sleep(), and needs no handler */
	IRQ_CALL,
	IRQ_OTHER, /* anything else; an Arm line is disabled so that it cannot storm */
	IRQ_COUNT
};

#define VECTOR_PMU	  0xe0
#define VECTOR_PMU_SECOND 0xe1

typedef void irq_handler(const struct frame *frame, enum irq irq);

/*
 * Sets the handler for all CPUs. It runs with interrupts masked. The EOI is sent after it returns,
 * except for IRQ_TIMER, IRQ_WAKE and IRQ_CALL: theirs is sent first, so that the handler may switch
 * threads.
 */
void irq_set_handler(enum irq irq, irq_handler *handler);
/*
 * Sends an IPI to any CPU, this one included, after all earlier stores are visible. It cannot send
 * IRQ_TIMER or IRQ_OTHER.
 */
void irq_send(unsigned int cpu, enum irq irq);
/* Masks interrupts on this CPU. Returns whether they were unmasked, for irq_restore(). */
bool irq_mask(void);
void irq_restore(bool unmasked);

struct named_value {
	const char *name;
	uint64_t value;
};

#define FRAME_REGISTERS 40

/* The general registers of a frame that a handler or hook was given. Returns how many. */
unsigned int frame_registers(const struct frame *frame, struct named_value *list);

struct exception {
	const char *name; /* such as "general protection fault" */
	uint64_t code;	  /* x86 error code, or ESR */
	uint64_t address; /* of a page fault */
	bool is_page_fault;
};

/*
 * The hook gets every exception but the traps that struct pmu_io returns as values. It must leave
 * by guarded_escape(), except that it may return from the page fault of page_fault_provoke().
 */
void exception_set_hook(void (*hook)(const struct frame *frame, const struct exception *exception));

#define PAGE_FAULT_PROVOKED_AT UINT64_C(0x00007ffffffff000)

/* Takes one real page fault at that address. The exception hook runs, and the load is skipped. */
void page_fault_provoke(void);

/* Calls `body`, like setjmp(): returns false if guarded_escape() ended it. Calls may nest. */
bool guarded_call(void (*body)(void *argument), void *argument);
bool guarded_call_active(void);
/*
 * Ends this CPU's innermost guarded call, from any depth of handlers, user mode or threads. It
 * ends the interrupts in service, unblocks NMIs and stops single-stepping. guarded_call() then
 * returns with interrupts masked.
 */
__attribute__((noreturn)) void guarded_escape(void);
