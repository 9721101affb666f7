/* Setting the machine up, and leaving it. Paging stays off, so every address is its own. */
#include "arch/riscv64/init.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "arch/riscv64/console.h"
#include "arch/riscv64/harts.h"
#include "arch/riscv64/sbi.h"
#include "arch/riscv64/smp.h"
#include "arch/riscv64/timer.h"
#include "lib/acpi/acpi.h"
#include "lib/fdt/device_tree.h"
#include "lib/smbios.h"

enum { RESET_SHUTDOWN, RESET_COLD };

const char arch_name[] = "riscv64";

static struct cpu_local boot_cpu;
static struct hart_pages boot_pages;

void take_over_hart(uint64_t hart)
{
	boot_cpu.hart = hart;
	boot_cpu.deadline = UINT64_MAX;
	cpu_locals[0] = &boot_cpu;
	cpu_adopt(&boot_cpu);
}

volatile void *device_map(uint64_t base, uint64_t size, enum mapping mapping)
{
	(void)size, (void)mapping;
	return (volatile void *)base;
}

uint8_t port_read(uint16_t port)
{
	(void)port;
	return UINT8_MAX;
}

void port_write(uint16_t port, uint8_t value)
{
	(void)port, (void)value;
}

/* UEFI runs on one hart, and leaves the others stopped. */
static uint64_t find_running_hart(void)
{
	for (unsigned int cpu = 0; cpu < machine.cpu_count; cpu++) {
		struct sbi_result status = sbi_call(SBI_HSM, HSM_STATUS, machine.cpu[cpu].id, 0, 0);

		if (machine.cpu[cpu].enabled && !status.error && status.value == HSM_STARTED)
			return machine.cpu[cpu].id;
	}
	return machine.cpu[0].id;
}

/* Like Linux, this prefers a device tree, unless it is a loader's stub without CPUs. */
static const char *describe_machine(const struct boot_info *boot)
{
	const char *problem = "the firmware gave neither a device tree nor ACPI tables";

	if (boot->device_tree)
		problem = device_tree_describe(&machine, boot->device_tree);

	bool by_tree = !problem;

	if (!by_tree && boot->acpi_rsdp)
		problem = acpi_describe(&machine, boot->acpi_rsdp);
	smbios_describe(&machine, boot->smbios);
	machine_set_boot_cpu(&machine,
			     boot_cpu.hart == HART_UNKNOWN ? find_running_hart() : boot_cpu.hart);
	if (by_tree) {
		device_tree_place_cpus(&machine, boot->device_tree, firmware_places);
		device_tree_read_harts(&machine, boot->device_tree, &firmware_harts);
	} else {
		acpi_place_cpus(&machine, boot->acpi_rsdp, firmware_places);
		acpi_read_harts(&machine, boot->acpi_rsdp, &firmware_harts);
	}
	/* RISC-V's SPCR tables may give a register width that is not the registers' spacing. */
	if (!by_tree || machine.console_problem)
		sbi_console_use(&machine);
	return problem;
}

const char *arch_init(const struct boot_info *boot)
{
	const char *problem = describe_machine(boot);

	harts_note_memory(boot);
	harts_prepare(&boot_cpu, 0, &boot_pages);
	return problem ? problem : clock_init(firmware_harts.timebase_hz);
}

/* The UEFI entry code restores the firmware's state itself. */
void arch_leave(void)
{
	smp_wait_until_parked();
	/* Take the last IPIs that they sent, so that none is pending for the firmware. */
	irq_restore(true);
	irq_mask();
}

void arch_power_off(void)
{
	sbi_call(SBI_RESET, 0, RESET_SHUTDOWN, 0, 0);
}

void arch_reboot(void)
{
	sbi_call(SBI_RESET, 0, RESET_COLD, 0, 0);
}
