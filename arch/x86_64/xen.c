/* Xen's public headers: xen.h, hvm/hvm_op.h, hvm/params.h, event_channel.h and sched.h. */
#include "arch/x86_64/xen.h"

#include <string.h>

#include "arch/x86_64/instructions.h"
#include "lib/boot_info.h"

#define LEAF_HYPERVISOR 0x40000000
#define DOMID_SELF	0x7ff0

enum hypercall { HYPERCALL_SCHED_OP = 29, HYPERCALL_EVENT_CHANNEL_OP = 32, HYPERCALL_HVM_OP = 34 };
enum { HVMOP_GET_PARAM = 1, SCHEDOP_SHUTDOWN = 2, EVTCHNOP_SEND = 4 };
enum { HVM_PARAM_CONSOLE_PFN = 17, HVM_PARAM_CONSOLE_EVTCHN = 18 };
enum { SHUTDOWN_POWEROFF };

static uint32_t console_channel;
static bool uses_vmmcall;

static bool find_xen(void)
{
	struct cpuid name = cpuid(LEAF_HYPERVISOR, 0), vendor = cpuid(0, 0);
	const uint32_t words[] = { name.ebx, name.ecx, name.edx };

	uses_vmmcall = !memcmp(&vendor.ebx, "Auth", 4) || !memcmp(&vendor.ebx, "Hygo", 4);
	return under_hypervisor() && !memcmp(words, "XenVMMXenVMM", sizeof(words));
}

/* Returns 0, or a negative error number. */
static int64_t hypercall(enum hypercall call, uint64_t command, void *argument)
{
	int64_t result = call;

	if (uses_vmmcall)
		asm volatile("vmmcall" : "+a"(result), "+D"(command), "+S"(argument)::"memory");
	else
		asm volatile("vmcall" : "+a"(result), "+D"(command), "+S"(argument)::"memory");
	return result;
}

static uint64_t parameter(uint32_t index)
{
	struct {
		uint16_t domain, padding;
		uint32_t index;
		uint64_t value;
	} request = { .domain = DOMID_SELF, .index = index };

	return hypercall(HYPERCALL_HVM_OP, HVMOP_GET_PARAM, &request) ? 0 : request.value;
}

static void notify_console(void)
{
	hypercall(HYPERCALL_EVENT_CHANNEL_OP, EVTCHNOP_SEND, &console_channel);
}

void xen_add_console(struct machine *info)
{
	if (!find_xen())
		return;

	uint64_t page = parameter(HVM_PARAM_CONSOLE_PFN) * PAGE_SIZE;

	console_channel = (uint32_t)parameter(HVM_PARAM_CONSOLE_EVTCHN);
	if (page && page < BIT(32) && console_channel)
		machine_add_uart(
			info,
			&(struct uart){ .kind = UART_XEN, .base = page, .notify = notify_console });
}

void xen_power_off(void)
{
	uint32_t reason = SHUTDOWN_POWEROFF;

	if (find_xen())
		hypercall(HYPERCALL_SCHED_OP, SCHEDOP_SHUTDOWN, &reason);
}
