/* Microsoft's Serial Port Console Redirection Table: the firmware's console. */
#include "lib/acpi/tables.h"

#define SPCR_REVISION	  8
#define SPCR_TYPE	  36
#define SPCR_BASE	  40
#define SPCR_BAUD_CODE	  58
#define SPCR_CLOCK	  76
#define SPCR_PRECISE_BAUD 80

enum {
	TYPE_16550,
	TYPE_16450,
	TYPE_PL011 = 3,
	TYPE_16550_NVIDIA = 5,
	TYPE_SBSA_32_BIT = 0xd,
	TYPE_SBSA,
	TYPE_16550_BY_GAS = 0x12,
};

static uint32_t baud_of(struct bytes spcr)
{
	static const uint32_t by_code[] = { [3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200 };
	uint64_t code = bytes_field(spcr, SPCR_BAUD_CODE, 1);
	uint32_t precise = bytes_field(spcr, SPCR_PRECISE_BAUD, 4);

	if (precise && bytes_field(spcr, SPCR_REVISION, 1) >= 4)
		return precise;
	return code < ARRAY_SIZE(by_code) ? by_code[code] : 0;
}

static void describe_16550(struct uart *uart, struct bytes spcr, bool is_port)
{
	uint64_t access_size = bytes_field(spcr, SPCR_BASE + GAS_ACCESS_SIZE, 1);
	uint64_t bit_width = bytes_field(spcr, SPCR_BASE + GAS_BIT_WIDTH, 1);

	uart->kind = is_port ? UART_16550_PORT : UART_16550_MEMORY;
	uart->access = 1;
	if (is_port)
		return;
	if (bit_width == 16 || bit_width == 32)
		uart->shift = lowest_bit(bit_width / 8);
	/* Access sizes 1 to 3 mean 1, 2 and 4 bytes; 0 means unspecified. */
	uart->access = BIT(access_size >= 1 && access_size <= 3 ? access_size - 1 : uart->shift);
	uart->shift = MAX(uart->shift, lowest_bit(uart->access));
}

void acpi_read_spcr(struct machine *info, struct bytes spcr)
{
	struct acpi_register base = acpi_register_at(spcr, SPCR_BASE);
	uint64_t type = bytes_field(spcr, SPCR_TYPE, 1);
	struct uart uart = { .base = base.address, .access = 4, .baud = baud_of(spcr) };

	if (!base.address)
		return;
	if (bytes_field(spcr, SPCR_REVISION, 1) >= 3)
		uart.clock_hz = bytes_field(spcr, SPCR_CLOCK, 4);

	if (type == TYPE_16550 || type == TYPE_16450 || type == TYPE_16550_NVIDIA ||
	    type == TYPE_16550_BY_GAS)
		describe_16550(&uart, spcr, base.is_port);
	else if (type == TYPE_PL011 && !base.is_port)
		uart.kind = UART_PL011;
	else if ((type == TYPE_SBSA || type == TYPE_SBSA_32_BIT) && !base.is_port)
		uart.kind = UART_SBSA;
	else
		return;
	machine_add_uart(info, &uart);
}
