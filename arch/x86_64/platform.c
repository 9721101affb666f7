/* Setting a PC up, and leaving it. */
#include "arch/cpu.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/clock.h"
#include "arch/x86_64/instructions.h"
#include "arch/x86_64/paging.h"
#include "arch/x86_64/smp.h"
#include "arch/x86_64/xen.h"
#include "lib/acpi/acpi.h"
#include "lib/mp_table.h"
#include "lib/smbios.h"

#define COM_CLOCK_HZ	 1843200
#define COM1_LINE_STATUS 0x3fd

/* Where firmware and VMMs put the MP table's floating pointer. */
#define LAST_BASE_KIB 0x9fc00
#define BIOS_ROM      0xf0000

/* ACPI, "PM1 Control Registers". */
#define PM1_SLEEP_TYPE	 BITS(12, 10)
#define PM1_SLEEP_ENABLE BIT(13)
/* ACPI, "Sleep Control and Status Registers". */
#define SLEEP_CONTROL_TYPE   BITS(4, 2)
#define SLEEP_CONTROL_ENABLE BIT(5)

#define RESET_CONTROL	 0xcf9
#define RESET_SYSTEM	 0x02
#define RESET_NOW	 0x04
#define KEYBOARD_COMMAND 0x64
#define KEYBOARD_RESET	 0xfe
#define RESET_DELAY	 (50 * MILLISECOND)

const char arch_name[] = "x86_64";
static bool has_firmware;

static void add_com_ports(void)
{
	static const uint16_t ports[] = { 0x3f8, 0x2f8, 0x3e8, 0x2e8 };

	for (unsigned int unit = 0; unit < ARRAY_SIZE(ports); unit++)
		machine_add_uart(&machine, &(struct uart){ .kind = UART_16550_PORT,
							   .base = ports[unit],
							   .access = 1,
							   .clock_hz = COM_CLOCK_HZ,
							   .unit = unit });
}

static bool read_mp_table(void)
{
	return mp_table_describe(&machine, firmware_bytes(LAST_BASE_KIB, KIB)) ||
	       mp_table_describe(&machine, firmware_bytes(BIOS_ROM, MIB - BIOS_ROM));
}

const char *arch_init(const struct boot_info *boot)
{
	const char *problem;

	paging_init();
	paging_load();
	port_write(PIC_MASK_FIRST, UINT8_MAX);
	port_write(PIC_MASK_SECOND, UINT8_MAX);

	add_com_ports();
	if (port_read(COM1_LINE_STATUS) == UINT8_MAX)
		xen_add_console(&machine);
	/* With no list of CPUs, the boot CPU is tested alone. */
	machine.cpu_list_problem = acpi_describe(&machine, boot->acpi_rsdp);
	if (machine.cpu_list_problem && !boot->firmware && read_mp_table())
		machine.cpu_list_problem = NULL;
	has_firmware = boot->smbios;
	if (boot->smbios)
		smbios_describe(&machine, boot->smbios);

	problem = apic_choose_mode(boot->firmware);
	if (problem)
		return problem;
	apic_init_cpu();
	machine_set_boot_cpu(&machine, apic_id());
	smp_init(boot->low_page);
	return clock_init();
}

/* The loader's entry code puts back the tables and registers that it saved. */
void arch_leave(void)
{
	smp_stop_all();
}

static void enter_sleep_state(const struct acpi_register *control, uint8_t type)
{
	uint16_t request = (uint16_t)(field_put(PM1_SLEEP_TYPE, type) | PM1_SLEEP_ENABLE);
	uint16_t port = (uint16_t)control->address;

	if (!control->address)
		return;
	if (control->is_port) {
		port_write16(port, (port_read16(port) & ~PM1_SLEEP_TYPE) | request);
	} else {
		volatile uint16_t *at = device_map(control->address, sizeof(*at), MAP_DEVICE);

		*at = (*at & ~PM1_SLEEP_TYPE) | request;
	}
}

/* Returns false if there is no such register. */
static bool write_byte(const struct acpi_register *target, uint8_t value)
{
	if (!target->address)
		return false;
	if (target->is_port)
		port_write((uint16_t)target->address, value);
	else
		*(volatile uint8_t *)device_map(target->address, 1, MAP_DEVICE) = value;
	return true;
}

void arch_power_off(void)
{
	if (machine.can_sleep) {
		enter_sleep_state(&machine.pm1a_control, machine.sleep_type_a);
		enter_sleep_state(&machine.pm1b_control, machine.sleep_type_b);
		write_byte(&machine.sleep_control,
			   (uint8_t)(field_put(SLEEP_CONTROL_TYPE, machine.sleep_type_a) |
				     SLEEP_CONTROL_ENABLE));
		clock_delay(SECOND);
	}
	xen_power_off();
	/* Firecracker, kvmtool and microvm without ACPI have no power switch, and end on a reset.
	 */
	if (!machine.can_sleep && !has_firmware && under_hypervisor())
		arch_reboot();
}

void arch_reboot(void)
{
	static const struct table_pointer no_vectors;

	if (write_byte(&machine.reset, machine.reset_value))
		clock_delay(RESET_DELAY);
	port_write(RESET_CONTROL, RESET_SYSTEM);
	port_write(RESET_CONTROL, RESET_SYSTEM | RESET_NOW);
	clock_delay(RESET_DELAY);
	port_write(KEYBOARD_COMMAND, KEYBOARD_RESET);
	clock_delay(RESET_DELAY);
	/* A triple fault. */
	asm volatile("lidt %0; int3" ::"m"(no_vectors));
}
