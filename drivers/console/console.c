#include "drivers/console/console.h"

#include <stdio.h>
#include <string.h>

#include "arch/cpu.h"
#include "arch/timer.h"
#include "drivers/console/console_option.h"
#include "drivers/console/uart.h"
#include "lib/options.h"

/*
 * A UART counts as stuck only after both this time and this many polls, so that a virtual machine
 * that was paused keeps its console. If the clock does not run, ten times as many polls end the
 * wait.
 */
#define STUCK_TIME  (5 * SECOND)
#define STUCK_POLLS 2000000

static struct console_choice choices[UART_LIMIT];
static unsigned int choice_count;
static struct serial_port ports[UART_LIMIT];
static unsigned int port_count;
static char names[UART_LIMIT * sizeof("ttyAMA4294967295@0xffffffffffffffff")];

static const char *parse_console(const struct option *option, const char *value)
{
	const char *error;

	(void)option;
	if (choice_count == UART_LIMIT)
		return "at most 8 consoles can be named";
	error = console_choice_parse(&choices[choice_count], value);
	choice_count += !error;
	return error;
}

OPTION(.name = "console", .form = "NAME[,RATE]", .parse = parse_console,
       .help = "Print on this serial port, named as in Linux, such as ttyS1,115200 or "
	       "uart,mmio32,ADDRESS; "
	       "may be repeated. Default: every port that is found");

static const struct uart_driver *driver_for(const struct uart *uart)
{
	switch (uart->kind) {
	case UART_16550_PORT:
	case UART_16550_MEMORY:
	case UART_16550_MINI:
		return &uart_16550_driver;
	case UART_PL011:
	case UART_SBSA:
		return &uart_pl011_driver;
	case UART_XEN:
		return &uart_xen_driver;
	case UART_FIRMWARE:
		return &uart_firmware_driver;
	case UART_GENI:
		return &uart_geni_driver;
	case UART_UARTDM:
		return &uart_uartdm_driver;
	default:
		return uart_soc_driver(uart->kind);
	}
}

static bool open_port(const struct uart *uart)
{
	struct serial_port port = { .uart = *uart, .driver = driver_for(uart) };
	size_t length = strlen(names);

	for (unsigned int i = 0; i < port_count; i++)
		if (ports[i].uart.base == uart->base)
			return true;
	if (uart->kind != UART_16550_PORT && uart->kind != UART_XEN &&
	    uart->kind != UART_FIRMWARE) {
		port.registers = device_map(uart->base, 4 * KIB, MAP_DEVICE);
		if (!port.registers)
			return false;
	}
	if (port_count == UART_LIMIT || !port.driver->open(&port))
		return false;
	ports[port_count++] = port;
	snprintf(names + length, sizeof(names) - length, "%s%s%u@%#llx", length ? " " : "",
		 port.driver->prefix, uart->unit, (unsigned long long)uart->base);
	return true;
}

static bool open_choice(const struct console_choice *choice, const struct machine *info)
{
	if (choice->naming != CONSOLE_BY_UNIT)
		return choice->naming == CONSOLE_NO_UART || open_port(&choice->uart);
	for (unsigned int i = 0; i < info->uart_count; i++) {
		struct uart uart = info->uart[i];

		if (driver_for(&uart) != driver_for(&choice->uart) ||
		    uart.unit != choice->uart.unit)
			continue;
		if (choice->uart.baud)
			uart.baud = choice->uart.baud;
		return open_port(&uart);
	}
	return false;
}

const char *console_init(const struct machine *info)
{
	bool missing = false;

	for (unsigned int i = 0; i < choice_count; i++)
		missing |= !open_choice(&choices[i], info);
	if (!choice_count || missing)
		for (unsigned int i = 0; i < info->uart_count; i++)
			if (!info->uart[i].is_spare)
				open_port(&info->uart[i]);
	return missing ? "console= names a UART that is not there; using those that were found"
		       : NULL;
}

/*
 * Waits until the UART has room or, with `idle`, has sent everything. Returns the room, or 1 for
 * idle. A UART that is stuck is dropped, and 0 is returned.
 */
static unsigned int wait_for(struct serial_port *port, bool idle)
{
	uint64_t deadline = 0;

	for (unsigned int polls = 0; port->driver; polls++) {
		unsigned int ready = idle ? port->driver->idle(port) : port->driver->room(port);

		if (ready)
			return ready;
		if (!polls)
			deadline = clock_now() + STUCK_TIME;
		if (polls > 10 * STUCK_POLLS || (polls > STUCK_POLLS && clock_now() > deadline))
			port->driver = NULL;
	}
	return 0;
}

void console_write(const char *text, size_t length)
{
	for (struct serial_port *port = ports; port < ports + port_count; port++) {
		unsigned int room = 0;
		bool returned = false;

		for (size_t at = 0; at < length && (room || (room = wait_for(port, false)));
		     room--) {
			returned = text[at] == '\n' && !returned;
			port->driver->put(port, returned ? '\r' : text[at++]);
		}
	}
}

void console_drain(void)
{
	for (unsigned int i = 0; i < port_count; i++)
		wait_for(&ports[i], true);
}

int console_read(void)
{
	int character = -1;

	for (unsigned int i = 0; i < port_count && character < 0; i++)
		if (ports[i].driver)
			character = ports[i].driver->get(&ports[i]);
	return character;
}

bool console_is_open(void)
{
	return port_count;
}

const char *console_names(void)
{
	return *names ? names : "none";
}
