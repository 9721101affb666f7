/* Loops of instructions that a hypervisor intercepts or emulates. None changes the machine. */
#include "arch/pmu_io.h"
#include "arch/x86_64/workload_asm.h"

#define LEAVES_GUEST (WORK_INTERCEPTED | WORK_SLOW)

#define CPUID_0	  "xor %eax, %eax; cpuid\n"
#define READ_EFER "mov $0xc0000080, %ecx; rdmsr\n"

WORKLOAD(cpuid_loop, CPUID_0, .instructions = 4, .branches = 1, .conditional_branches = 1,
	 .intercepts = 1, .traits = LEAVES_GUEST);

/* A hypervisor may interpret a short run between two exits, and forget to count it. */
WORKLOAD(cpuid_branch_loop,
	 CPUID_0 "   test %r15, %r15; jnz 1f; ud2\n"
		 "1:" CPUID_0 "   test %r15, %r15; jz 2f\n"
		 "2:" CPUID_0 "   jmp 3f; ud2\n"
		 "3: test %r15, %r15; jz 4f; jnz 4f; ud2\n"
		 "4:" CPUID_0,
	 .instructions = 18, .branches = 6, .conditional_branches = 5, .intercepts = 4,
	 .traits = LEAVES_GUEST);

WORKLOAD(msr_read_loop, READ_EFER, .instructions = 4, .branches = 1, .conditional_branches = 1,
	 .intercepts = 1, .traits = LEAVES_GUEST | WORK_KERNEL_ONLY);

WORKLOAD(msr_write_loop, READ_EFER "wrmsr", .instructions = 5, .branches = 1,
	 .conditional_branches = 1, .intercepts = 2, .traits = LEAVES_GUEST | WORK_KERNEL_ONLY);

/* KVM passes port 0x80 to user space, and emulates port 0x21 (the PIC's mask) in the kernel. */
WORKLOAD_KEEPING_RCX(port_read_loop, "in $0x80, %al", .instructions = 3, .branches = 1,
		     .conditional_branches = 1, .intercepts = 1, .traits = LEAVES_GUEST);

WORKLOAD_KEEPING_RCX(port_write_loop, "in $0x21, %al; out %al, $0x21", .instructions = 4,
		     .branches = 1, .conditional_branches = 1, .intercepts = 2,
		     .traits = LEAVES_GUEST);

/* Reads the I/O APIC's index register. */
WORKLOAD_KEEPING_RCX(mmio_loop, "mov $0xfec00000, %eax; mov (%rax), %eax", .instructions = 4,
		     .branches = 1, .conditional_branches = 1, .intercepts = 1,
		     .traits = LEAVES_GUEST);

/* With its force_emulation_prefix setting, KVM emulates the instruction after this. */
#define FORCED "ud2; .ascii \"kvm\"; "

static bool emulation_can_be_forced(void)
{
	uint64_t value;

	return hardware_io.read(&hardware_io, CPUID_EAX(0) | REG_FORCE, &value) == TRAP_NONE;
}

WORKLOAD_KEEPING_RCX(emulated_loop, FORCED "add $1, %rax; add $1, %rdx\n" FORCED "mov %rax, %rsi",
		     .instructions = 5, .branches = 1, .conditional_branches = 1, .intercepts = 2,
		     .traits = LEAVES_GUEST, .available = emulation_can_be_forced);

/* KVM counts emulated branches only as instructions and branches, so no other count is stated. */
WORKLOAD_KEEPING_RCX(emulated_branch_loop,
		     "   test %r15, %r15\n" FORCED "jz 1f\n" FORCED "jnz 2f\n"
		     "1: ud2\n"
		     "2:" FORCED "jmp 3f; ud2\n"
		     "3:",
		     .instructions = 6, .branches = 4, .intercepts = 3, .traits = LEAVES_GUEST,
		     .available = emulation_can_be_forced);
