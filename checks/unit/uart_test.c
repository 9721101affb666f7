/* Each kind of UART in memory, on a page of RAM in which the test sets the status. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "drivers/console/uart.h"

static union {
	uint8_t bytes[4096];
	uint32_t words[1024];
} page;

uint8_t port_read(uint16_t port)
{
	fail_msg("read of I/O port %#x", port);
	return 0;
}

void port_write(uint16_t port, uint8_t value)
{
	fail_msg("write of %#x to I/O port %#x", value, port);
}

static struct serial_port port_of(const struct uart_driver *driver, struct uart uart)
{
	memset(&page, 0, sizeof(page));
	return (struct serial_port){ .uart = uart, .registers = page.bytes, .driver = driver };
}

static void each_soc_uart_sends_and_receives(void **state)
{
	/* The status while it is full, while it has room, while it is idle, and idle with input. */
	static const struct {
		enum uart_kind kind;
		unsigned int access, transmit, receive, status;
		uint32_t full, room, idle, input;
	} kinds[] = {
		{ UART_IMX, 4, 0x40, 0, 0xb4, 0x30, 0x20, 0x60, 0x40 },
		{ UART_LPUART, 4, 0xc, 0xc, 4, 0, 0x800000, 0xc00000, 0xe00000 },
		{ UART_LPUART_IMX, 4, 0x1c, 0x1c, 0x14, 0, 0x800000, 0xc00000, 0xe00000 },
		{ UART_MESON, 4, 0, 4, 0xc, 0x300000, 0x100000, 0x500000, 0x400000 },
		{ UART_CADENCE, 4, 0x30, 0x30, 0x2c, 0x12, 0x2, 0xa, 0x8 },
		{ UART_ARMADA, 4, 4, 0, 0xc, 0x800, 0, 0x40, 0x50 },
		{ UART_SAMSUNG, 1, 0x20, 0x24, 0x10, 0, 2, 6, 7 },
		{ UART_SAMSUNG, 4, 0x20, 0x24, 0x10, 0, 2, 6, 7 },
		{ UART_SCIF, 1, 0xc, 0x14, 0x10, 0, 0x20, 0x60, 0x61 },
		{ UART_SCIF_RZ, 1, 6, 0xa, 8, 0, 0x20, 0x60, 0x62 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const struct uart_driver *driver = uart_soc_driver(kinds[i].kind);
		struct serial_port port =
			port_of(driver, (struct uart){ kinds[i].kind, .access = kinds[i].access });
		uint32_t *status = &page.words[kinds[i].status / 4];
		bool is_scif = kinds[i].kind == UART_SCIF || kinds[i].kind == UART_SCIF_RZ;

		assert_true(driver->open(&port));
		*status = kinds[i].full;
		assert_true(!driver->room(&port) && !driver->idle(&port));
		*status = kinds[i].room;
		assert_true(driver->room(&port) == 1 && !driver->idle(&port));
		*status = kinds[i].idle;
		assert_true(driver->idle(&port) && driver->get(&port) == -1);

		page.bytes[kinds[i].transmit + 1] = 0xff;
		driver->put(&port, 'x');
		assert_int_equal(page.bytes[kinds[i].transmit], 'x');
		assert_int_equal(page.bytes[kinds[i].transmit + 1],
				 kinds[i].access == 1 ? 0xff : 0);
		assert_int_equal(*status, is_scif ? 0 : kinds[i].idle);

		*status = kinds[i].input;
		page.bytes[kinds[i].receive] = 'r';
		assert_int_equal(driver->get(&port), 'r');
		assert_int_equal((uint16_t)*status,
				 (uint16_t)(is_scif ? kinds[i].idle : kinds[i].input));
	}
	assert_null(uart_soc_driver(UART_PL011));
}

static void a_geni_sends_one_character_in_each_command(void **state)
{
	const struct uart_driver *driver = &uart_geni_driver;
	struct serial_port port = port_of(driver, (struct uart){ .kind = UART_GENI });

	(void)state;
	assert_true(driver->room(&port) == 1 && driver->get(&port) == -1);
	/* Its watermark never comes, and the wait must end all the same. */
	driver->put(&port, 'x');
	assert_true(page.words[0x270 / 4] == 1 && page.words[0x600 / 4] == 0x8000000);
	assert_int_equal(page.words[0x700 / 4], 'x');
	page.words[0x40 / 4] = 1;
	assert_true(!driver->room(&port) && !driver->idle(&port));
	page.words[0x804 / 4] = 1;
	page.words[0x780 / 4] = 'r';
	assert_int_equal(driver->get(&port), 'r');
}

static void a_uartdm_is_told_the_length(void **state)
{
	const struct uart_driver *driver = &uart_uartdm_driver;
	struct serial_port port = port_of(driver, (struct uart){ .kind = UART_UARTDM });

	(void)state;
	assert_false(driver->room(&port));
	page.words[0xb4 / 4] = 0x80;
	assert_true(driver->room(&port) == 1 && !driver->idle(&port));
	driver->put(&port, 'x');
	assert_true(page.words[0xa8 / 4] == 0x300 && page.words[0x40 / 4] == 1);
	assert_int_equal(page.words[0x100 / 4], 'x');
	page.words[0xa4 / 4] = 8;
	assert_true(driver->idle(&port));
}

static void a_mini_uart_takes_one_character_for_each_poll(void **state)
{
	const struct uart_driver *driver = &uart_16550_driver;
	struct serial_port port =
		port_of(driver, (struct uart){ UART_16550_MINI, .shift = 2, .access = 4 });

	(void)state;
	page.words[2] = 0xc1;
	page.words[5] = 0x20;
	assert_true(driver->open(&port));
	assert_int_equal(driver->room(&port), 1);
	assert_int_equal(page.words[2], 0xc1);
}

static void an_xscale_stays_switched_on(void **state)
{
	struct serial_port port = port_of(
		&uart_16550_driver, (struct uart){ UART_16550_MEMORY, .shift = 2, .access = 1 });

	(void)state;
	page.words[1] = 0x4f;
	assert_true(port.driver->open(&port));
	assert_int_equal(page.words[1], 0x40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_soc_uart_sends_and_receives),
		cmocka_unit_test(a_geni_sends_one_character_in_each_command),
		cmocka_unit_test(a_uartdm_is_told_the_length),
		cmocka_unit_test(a_mini_uart_takes_one_character_for_each_poll),
		cmocka_unit_test(an_xscale_stays_switched_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
