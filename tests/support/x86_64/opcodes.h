/* One loop for each class of opcode, plain and under KVM's forced emulation. See opcodes.S. */
#pragma once

#define OPCODE_UNEMULATED  0x01 /* KVM's emulator lacks it */
#define OPCODE_SSE2	   0x02 /* it needs a CPU with SSE2, which Knights Corner lacks */
#define OPCODE_FAR	   0x04
#define OPCODE_INTERCEPTED 0x08
#define OPCODE_X87	   0x10 /* healthy CPUs count some of these twice */
#define OPCODE_LOOSE_KIND  0x20 /* CPUs disagree on whether it is a conditional branch */
#define OPCODE_BELOW_4G	   0x40 /* it holds an address of the kernel in 32 bits */
#define OPCODE_SSE4	   0x80 /* it needs a CPU of x86-64-v2 */

#ifndef __ASSEMBLER__

#include <stdint.h>

struct opcode {
	int32_t text, plain, forced; /* each is an offset from the start of this structure */
	/* What one iteration retires, with the instructions around the opcode. */
	uint8_t instructions, branches, conditional_branches;
	uint8_t flags;
};

/* The first is NOP. The loops run in ring 0 with interrupts masked, and have no gated form. */
extern const struct opcode opcodes[], opcodes_end[];

static inline const char *opcode_part(const struct opcode *opcode, int32_t offset)
{
	return (const char *)opcode + offset;
}

#endif
