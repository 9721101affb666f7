#include "arch/aarch64/psci.h"

#include "arch/cpu.h"

#define SMCCC_VERSION	   0x80000000
#define PSCI_VERSION	   0x84000000
#define PSCI_CPU_OFF	   0x84000002
#define PSCI_CPU_ON	   0xc4000003
#define PSCI_AFFINITY_INFO 0xc4000004
#define PSCI_SYSTEM_OFF	   0x84000008
#define PSCI_SYSTEM_RESET  0x84000009
#define PSCI_FEATURES	   0x8400000a
#define HYPERVISOR_UID	   0x8600ff01

#define VERSION_1_0    0x10000
#define KVM_UID_WORD_0 0xb66fb428

enum { SUCCESS, NOT_SUPPORTED = -1, INVALID_PARAMETERS = -2, DENIED = -3, ALREADY_ON = -4 };
enum { AFFINITY_ON, AFFINITY_OFF, AFFINITY_ON_PENDING };

#define CALL_BY(conduit)                                                                          \
	__asm__ volatile(conduit " #0"                                                            \
			 : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3)                                 \
			 :                                                                        \
			 : "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", \
			   "x15", "x16", "x17", "memory")

static int32_t call(uint32_t function, uint64_t first, uint64_t second)
{
	register uint64_t x0 __asm__("x0") = function;
	register uint64_t x1 __asm__("x1") = first;
	register uint64_t x2 __asm__("x2") = second;
	register uint64_t x3 __asm__("x3") = 0;

	if (machine.psci == PSCI_NONE)
		return NOT_SUPPORTED;
	if (machine.psci == PSCI_HVC)
		CALL_BY("hvc");
	else
		CALL_BY("smc");
	return (int32_t)x0;
}

static bool is_version_0_1(void)
{
	return machine.psci_0_1_cpu_on;
}

const char *psci_cpu_on(uint64_t mpidr, void (*entry)(void))
{
	uint32_t function = is_version_0_1() ? machine.psci_0_1_cpu_on : PSCI_CPU_ON;

	if (machine.psci == PSCI_NONE)
		return "the firmware offers neither PSCI nor a spin table";
	switch (call(function, mpidr, (uintptr_t)entry)) {
	case SUCCESS:
		return NULL;
	case INVALID_PARAMETERS:
		return "PSCI knows no such CPU";
	case DENIED:
		return "PSCI refuses to start it";
	case ALREADY_ON:
		return "PSCI says that it is running already";
	default:
		return "PSCI failed to start it";
	}
}

void psci_cpu_off(void)
{
	uint32_t function = is_version_0_1() ? machine.psci_0_1_cpu_off : PSCI_CPU_OFF;

	if (function)
		call(function, 0, 0);
}

bool psci_cpu_is_off(uint64_t mpidr)
{
	int32_t state = is_version_0_1() ? NOT_SUPPORTED : call(PSCI_AFFINITY_INFO, mpidr, 0);

	return state != AFFINITY_ON && state != AFFINITY_ON_PENDING;
}

/* Calling an unknown function is safe only if PSCI_FEATURES reports SMCCC_VERSION. */
const char *smccc_hypervisor(void)
{
	if (is_version_0_1() || call(PSCI_VERSION, 0, 0) < VERSION_1_0 ||
	    call(PSCI_FEATURES, SMCCC_VERSION, 0) < 0)
		return "";

	int32_t uid = call(HYPERVISOR_UID, 0, 0);

	if (uid == NOT_SUPPORTED)
		return "";
	return (uint32_t)uid == KVM_UID_WORD_0 ? "KVM" : "unknown";
}

void arch_power_off(void)
{
	call(PSCI_SYSTEM_OFF, 0, 0);
}

void arch_reboot(void)
{
	call(PSCI_SYSTEM_RESET, 0, 0);
}
