/*
 * A loop for each class of instruction. Where a core may choose whether an instruction is a
 * branch (exceptions, their returns and ISB), the loop states no number of branches.
 */
#include "arch/aarch64/gic/version.h"
#include "arch/aarch64/workload_asm.h"

#define DFR0_PMUVER BITS(11, 8)
#define PFR0_FP	    BITS(19, 16)
#define NO_FP	    0xf
#define KEPT_VALUE  0x5a5a

WORKLOAD(exclusive_loop,
	 "ldaxr x3, [x1]\n"
	 "stlxr w4, x3, [x1]\n"
	 "clrex",
	 .instructions = 5, .branches = 1, .conditional_branches = 1, .traits = WORK_LOCKED);

WORKLOAD(barrier_loop,
	 "dmb ish\n"
	 "dsb ish\n"
	 "isb",
	 .instructions = 5);

WORKLOAD(pair_loop,
	 "ldp x3, x4, [x1]\n"
	 "stp x3, x4, [x1, #64]\n"
	 "prfm pldl1keep, [x1, #128]",
	 .instructions = 5, .branches = 1, .conditional_branches = 1);

WORKLOAD(call_loop,
	 "bl 1f\n"
	 "adr x3, 1f\n"
	 "blr x3\n"
	 "b 2f\n"
	 "1: ret\n"
	 "2:",
	 .instructions = 8, .branches = 6, .conditional_branches = 1);

WORKLOAD(divide_loop,
	 "udiv x3, x2, x0\n"
	 "madd x4, x3, x0, x2\n"
	 "cmp x4, x2\n"
	 "csel x3, x3, x4, lo",
	 .instructions = 6, .branches = 1, .conditional_branches = 1, .traits = WORK_DIVIDES);

static bool has_floating_point(void)
{
	return field_get(PFR0_FP, read_sysreg(id_aa64pfr0_el1)) != NO_FP;
}

/*
 * Encoded by hand, since the kernel is built without floating point. No caller keeps a value in v0.
 */
WORKLOAD(floating_point_loop,
	 ".inst 0x1e6e1000\n" /* fmov d0, #1.0 */
	 ".inst 0x1e602800\n" /* fadd d0, d0, d0 */
	 ".inst 0x4e60d400",  /* fadd v0.2d, v0.2d, v0.2d */
	 .instructions = 5, .branches = 1, .conditional_branches = 1,
	 .available = has_floating_point, .traits = WORK_FLOATING_POINT);

/* A hypervisor traps these three kinds of read, to hide features or to emulate. */
WORKLOAD(id_register_loop, "mrs x3, id_aa64dfr0_el1", .instructions = 3, .branches = 1,
	 .conditional_branches = 1, .intercepts = 1, .traits = WORK_KERNEL_ONLY | WORK_INTERCEPTED);

static bool has_pmuv3(void)
{
	uint64_t version = field_get(DFR0_PMUVER, read_sysreg(id_aa64dfr0_el1));

	return version != 0 && version != 0xf;
}

/* The one PMU register that EL0 may always read. */
WORKLOAD(pmu_register_loop, "mrs x3, pmuserenr_el0", .instructions = 3, .branches = 1,
	 .conditional_branches = 1, .intercepts = 1, .traits = WORK_INTERCEPTED,
	 .available = has_pmuv3);

/* Reads GICD_TYPER, a device register that a hypervisor emulates. */
WORKLOAD(device_loop,
	 "adrp x3, gic_distributor\n"
	 "ldr x3, [x3, :lo12:gic_distributor]\n"
	 "ldr w3, [x3, #4]",
	 .instructions = 5, .branches = 1, .conditional_branches = 1, .intercepts = 1,
	 .traits = WORK_KERNEL_ONLY | WORK_INTERCEPTED | WORK_SLOW);

/* PSCI_VERSION, with the loop's own registers kept in x14 and x15. */
#define FIRMWARE_CALL(conduit)                  \
	"mov x14, x0\n"                         \
	"mov x15, x1\n"                         \
	"mov w0, #0x84000000\n" conduit " #0\n" \
	"mov x0, x14\n"                         \
	"mov x1, x15"

#define CALL_AND_KEEP(conduit)                                                                \
	__asm__ volatile("mov x14, %1; mov x15, %1; mov x16, %1; mov x17, %1\n"               \
			 "mov w0, #0x84000000\n" conduit " #0\n"                              \
			 "cmp x14, %1; ccmp x15, %1, 0, eq; ccmp x16, %1, 0, eq\n"            \
			 "ccmp x17, %1, 0, eq; cset %w0, eq"                                  \
			 : "=r"(kept)                                                         \
			 : "r"((uint64_t)KEPT_VALUE)                                          \
			 : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", \
			   "x11", "x12", "x13", "x14", "x15", "x16", "x17", "cc", "memory")

/* Before version 1.1, the SMCCC lets firmware overwrite x4 to x17. */
static bool call_keeps_registers(enum psci_call conduit)
{
	bool kept = false;

	if (machine.psci_0_1_cpu_on)
		return false; /* it has no PSCI_VERSION */
	if (machine.psci == conduit && conduit == PSCI_HVC)
		CALL_AND_KEEP("hvc");
	else if (machine.psci == conduit)
		CALL_AND_KEEP("smc");
	return kept;
}

static bool can_call_hypervisor(void)
{
	return call_keeps_registers(PSCI_HVC);
}

static bool can_call_firmware(void)
{
	return call_keeps_registers(PSCI_SMC);
}

WORKLOAD(hypervisor_call_loop, FIRMWARE_CALL("hvc"), .instructions = 8, .intercepts = 1,
	 .traits = WORK_KERNEL_ONLY | WORK_INTERCEPTED | WORK_SLOW,
	 .available = can_call_hypervisor);

/* Secure firmware may let its own work be counted, so this gets the allowance of an exception. */
WORKLOAD(firmware_call_loop, FIRMWARE_CALL("smc"), .instructions = 8, .intercepts = 1,
	 .traits = WORK_KERNEL_ONLY | WORK_INTERCEPTED | WORK_TAKES_EXCEPTIONS | WORK_SLOW,
	 .available = can_call_firmware);

/* With the kernel at EL2, an SVC would pass through EL1, which portable tests do not expect. */
static bool kernel_is_at_el1(void)
{
	return !at_el2();
}

WORKLOAD(system_call_loop, "svc #0", .instructions = 3, .traits = WORK_TAKES_EXCEPTIONS | WORK_SLOW,
	 .available = kernel_is_at_el1);
