/* Setting the machine up. */
#include "arch/aarch64/firmware_state.h"
#include "arch/aarch64/gic/gic.h"
#include "arch/aarch64/identify.h"
#include "arch/aarch64/mmu.h"
#include "arch/aarch64/smp.h"
#include "arch/aarch64/timer.h"
#include "arch/cpu.h"
#include "lib/acpi/acpi.h"
#include "lib/fdt/device_tree.h"
#include "lib/smbios.h"

const char arch_name[] = "aarch64";

uint8_t port_read(uint16_t port)
{
	(void)port;
	return UINT8_MAX;
}

void port_write(uint16_t port, uint8_t value)
{
	(void)port;
	(void)value;
}

/* Like Linux, this prefers a device tree, unless it is a loader's stub without CPUs. */
static const char *describe_machine(const struct boot_info *boot)
{
	const char *problem = "the firmware gave neither a device tree nor ACPI tables";

	firmware_set_mapper(mmu_map_memory);
	if (boot->device_tree)
		problem = device_tree_describe(&machine, boot->device_tree);

	bool by_tree = !problem;

	if (!by_tree && boot->acpi_rsdp)
		problem = acpi_describe(&machine, boot->acpi_rsdp);
	smbios_describe(&machine, boot->smbios);
	machine_set_boot_cpu(&machine, this_cpu()->mpidr);
	if (by_tree)
		device_tree_place_cpus(&machine, boot->device_tree, firmware_places);
	else
		acpi_place_cpus(&machine, boot->acpi_rsdp, firmware_places);
	return problem;
}

const char *arch_init(const struct boot_info *boot)
{
	const char *clock_problem = clock_init();
	const char *problem = describe_machine(boot);

	if (!problem)
		problem = clock_problem ? clock_problem : gic_find();
	if (problem)
		return problem;
	if (boot->firmware)
		firmware_state_keep_gic();
	gic_init();
	problem = gic_init_cpu();
	if (!problem)
		timer_init_cpu();
	return problem;
}

/* The UEFI entry code restores the firmware's state itself. */
void arch_leave(void)
{
	smp_wait_until_parked();
	/* Take the last SGIs that they sent, so that none is pending for the firmware. */
	irq_restore(true);
	irq_mask();
}
