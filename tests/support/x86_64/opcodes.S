/* The table of opcodes.h. arch/x86_64/workload_asm.h says which registers a loop may use. */
#include "tests/support/x86_64/opcodes.h"

#define LOOP_INSTRUCTIONS 9 /* the six that prepare, the opcode, DEC and JNZ */

/* The opcode finds 1 in RAX and RCX, 0 in RDX, ZF set, and addresses in RBX, RSI and RDI. */
.macro opcode_loop prefix, text, before, after
90:	lea 1024(%rbp), %rsi
	lea 1536(%rbp), %rdi
	mov %rsi, %rbx
	mov $1, %eax
	mov %eax, %ecx
	xor %edx, %edx
	\before
	.if \prefix
	ud2
	.ascii "kvm"
	.endif
	\text
	\after
	dec %r15
	jnz 90b
	ret
.endm

/* `others` is the number of instructions that `before` and `after` retire. None is a branch. */
.macro opcode text, flags=0, before="", after="", others=0, branch=0, conditional=0
	.pushsection .text.opcodes, "ax"
91:	opcode_loop 0, "\text", "\before", "\after"
92:	.if !((\flags) & OPCODE_UNEMULATED)
	opcode_loop 1, "\text", "\before", "\after"
	.endif
	.popsection
	.pushsection .rodata.opcode_texts, "a"
93:	.asciz "\text"
	.popsection
94:	.long 93b - 94b, 91b - 94b, 92b - 94b
	.byte LOOP_INSTRUCTIONS + \others, 1 + \branch, 1 + \conditional, \flags
.endm

.macro each flags, texts:vararg
	.irp text, \texts
	opcode "\text", \flags
	.endr
.endm

.macro jump_if text, flags=0, before="", others=0
	opcode "\text", \flags, "\before", "1:", \others, 1, 1
.endm

	.section .rodata.opcodes, "a"
	.balign 4
	.globl opcodes, opcodes_end
	.hidden opcodes, opcodes_end
opcodes:
	each 0, "nop", "nopl (%rax)"

	/* Moves and arithmetic. */
	each 0, "mov %rcx, %rdx", "mov (%rsi), %rdx", "mov %rdx, (%rdi)", "movb $1, (%rdi)"
	each 0, "movabs $0x123456789, %rdx", "movzbl (%rsi), %edx", "movswq %cx, %rdx"
	each 0, "movslq %ecx, %rdx", "lea 8(%rsi, %rcx), %rdx", "xchg %rcx, %rdx", "bswap %rax"
	each 0, "add %rcx, (%rdi)", "adc $1, %rdx", "sub %rcx, %rdx", "sbb %rcx, %rdx"
	each 0, "and %rcx, %rdx", "or $1, %al", "xor %rcx, %rdx", "cmp (%rsi), %rdx"
	each 0, "test %rcx, %rdx", "inc %rdx", "decq (%rdi)", "neg %rdx", "not %rdx"
	each 0, "mul %rcx", "imul %rcx, %rdx", "imul $3, %rcx, %rdx", "div %rcx", "idiv %rcx"
	each 0, "cltq", "cqto", "xadd %rcx, (%rdi)", "cmpxchg %rcx, (%rdi)", "cmpxchg8b (%rdi)"
	each 0, "xlat"

	/* Shifts, bits and flags. */
	each 0, "shl %cl, %rax", "shr $3, %rax", "sar %rax", "rol $3, %rax", "rcr %cl, %rax"
	each 0, "shld $3, %rcx, %rax", "shrd %cl, %rcx, %rax", "bsf %rcx, %rdx", "bsr %rcx, %rdx"
	each 0, "bt %rcx, (%rsi)", "bts $3, %rdx", "btr %rcx, %rdx", "btc %rcx, %rdx"
	each 0, "setz %dl", "setnz %dl", "clc", "stc", "cmc", "cld", "cli"
	each OPCODE_SSE2, "cmovz %rcx, %rdx", "cmovnz %rcx, %rdx"
	opcode "std", after="cld", others=1

	/* The stack. */
	opcode "push %rcx", after="add $8, %rsp", others=1
	opcode "push $1", after="add $8, %rsp", others=1
	opcode "pushq (%rsi)", after="add $8, %rsp", others=1
	opcode "push %fs", after="add $8, %rsp", others=1
	opcode "pushfq", after="add $8, %rsp", others=1
	opcode "pop %rdx", before="sub $8, %rsp", others=1
	opcode "popq (%rdi)", before="sub $8, %rsp", others=1
	opcode "popfq", before="pushfq", others=1
	opcode "enter $16, $0", after="mov %rbp, %rsp; pop %rbp", others=2
	opcode "enter $16, $1", OPCODE_UNEMULATED, after="mov %rbp, %rsp; pop %rbp", others=2
	opcode "leave", before="push %rbp; mov %rsp, %rbp", others=2

	/* Strings. A REP counts once, however often it repeats. */
	each 0, "movsb", "stosq", "lodsl", "cmpsb", "scasb"
	opcode "rep movsb", before="mov $3, %ecx", others=1
	opcode "rep stosq", before="xor %ecx, %ecx", others=1
	opcode "repe cmpsb", before="mov $3, %ecx; mov %rsi, %rdi", others=2
	opcode "repne scasb", before="mov $3, %ecx", others=1

	/* Branches, taken and not. */
	jump_if "jz 1f"
	jump_if "jnz 1f"
	jump_if "{disp32} jnc 1f"
	jump_if "{disp32} js 1f"
	jump_if "jrcxz 1f", OPCODE_LOOSE_KIND
	jump_if "jecxz 1f", OPCODE_LOOSE_KIND, "xor %ecx, %ecx", 1
	jump_if "loop 1f", OPCODE_LOOSE_KIND, "mov $2, %ecx", 1
	jump_if "loope 1f", OPCODE_LOOSE_KIND
	jump_if "loopne 1f", OPCODE_LOOSE_KIND
	opcode "jmp 1f", after="ud2; 1:", branch=1
	opcode "{disp32} jmp 1f", after="ud2; 1:", branch=1
	opcode "jmp *%rax", 0, "lea 1f(%rip), %rax", "1:", 1, branch=1
	opcode "jmp *(%rsi)", 0, "lea 1f(%rip), %rax; mov %rax, (%rsi)", "1:", 2, branch=1
	opcode "call 1f", after="ud2; 1: pop %rax", others=1, branch=1
	opcode "call *%rax", 0, "lea 1f(%rip), %rax", "1: pop %rax", 2, branch=1
	opcode "call *(%rsi)", 0, "lea 1f(%rip), %rax; mov %rax, (%rsi)", "1: pop %rax", 3, branch=1
	opcode "ret", 0, "lea 1f(%rip), %rax; push %rax", "1:", 2, branch=1
	opcode "ret $8", 0, "lea 1f(%rip), %rax; push %rax; push %rax", "1:", 3, branch=1
	opcode "lretq", OPCODE_FAR, "mov %cs, %edx; push %rdx; lea 1f(%rip), %rax; push %rax", \
		"1:", 4, branch=1
	opcode "ljmp *(%rsi)", (OPCODE_FAR|OPCODE_BELOW_4G), \
		"lea 1f(%rip), %rax; mov %eax, (%rsi); mov %cs, 4(%rsi)", "1:", 3, branch=1

	/* Caches, ordering and vectors. Nehalem takes some vector opcodes for branches. */
	each OPCODE_SSE2, "prefetcht0 (%rsi)", "clflush 2048(%rbp)", "movnti %rdx, (%rdi)"
	each (OPCODE_SSE2|OPCODE_UNEMULATED), "lfence", "mfence", "sfence"
	each (OPCODE_SSE2|OPCODE_LOOSE_KIND), "movups (%rsi), %xmm0", "movdqa %xmm0, (%rdi)"
	each (OPCODE_SSE2|OPCODE_LOOSE_KIND|OPCODE_UNEMULATED), "paddq %xmm0, %xmm1", \
		"xorps %xmm0, %xmm0", "cvtsi2sd %rcx, %xmm0", "ucomisd %xmm0, %xmm0", \
		"pshufd $0, %xmm0, %xmm1", "movq %xmm0, %rdx"
	each (OPCODE_SSE2|OPCODE_LOOSE_KIND|OPCODE_UNEMULATED), "stmxcsr (%rdi)"
	each (OPCODE_SSE2|OPCODE_X87|OPCODE_LOOSE_KIND|OPCODE_UNEMULATED), "fxsave (%rdi)"
	each OPCODE_SSE4, "lahf", "sahf"
	each (OPCODE_SSE4|OPCODE_UNEMULATED), "popcnt %rcx, %rdx", "crc32 %rcx, %rdx", \
		"cmpxchg16b (%rdi)"
	each (OPCODE_SSE4|OPCODE_LOOSE_KIND|OPCODE_UNEMULATED), "pshufb %xmm0, %xmm1", \
		"ptest %xmm0, %xmm1"
	opcode "pxor %mm0, %mm0", (OPCODE_SSE2|OPCODE_X87|OPCODE_LOOSE_KIND|OPCODE_UNEMULATED), \
		after="emms", others=1
	each (OPCODE_X87|OPCODE_LOOSE_KIND|OPCODE_UNEMULATED), "fninit", "fnop", "fnstcw (%rdi)"
	opcode "fld1", (OPCODE_X87|OPCODE_LOOSE_KIND|OPCODE_UNEMULATED), after="fstp %st", others=1

	/* System instructions. None changes the machine. */
	each 0, "mov %ds, %edx"
	each OPCODE_UNEMULATED, "lar %cx, %dx", "lsl %cx, %dx", "verr %cx"
	each OPCODE_INTERCEPTED, "mov %cr0, %rdx", "mov %cr3, %rdx", "mov %cr4, %rdx", "clts"
	each OPCODE_INTERCEPTED, "mov %cr8, %rdx", "mov %dr7, %rdx", "smsw %dx", "sgdt (%rdi)"
	each OPCODE_INTERCEPTED, "sidt (%rdi)", "sldt %dx", "str %dx", "invlpg (%rsi)", "rdtsc"
	each (OPCODE_INTERCEPTED|OPCODE_SSE2), "pause"
	opcode "mov %rdx, %cr4", OPCODE_INTERCEPTED, "mov %cr4, %rdx", others=1
	opcode "mov %rdx, %dr7", OPCODE_INTERCEPTED, "mov %dr7, %rdx", others=1
opcodes_end:

	.section .note.GNU-stack, "", @progbits
