/* A console that resident firmware drives, one character for each call. */
#include "drivers/console/uart.h"

static bool open(struct serial_port *port)
{
	return port->uart.send && port->uart.receive;
}

static unsigned int room(struct serial_port *port)
{
	(void)port;
	return 1;
}

static void put(struct serial_port *port, char character)
{
	port->uart.send(character);
}

static bool idle(struct serial_port *port)
{
	(void)port;
	return true;
}

static int get(struct serial_port *port)
{
	return port->uart.receive();
}

const struct uart_driver uart_firmware_driver = { "hvc", open, room, put, idle, get };
