/* What the console needs from one kind of UART. */
#pragma once

#include "lib/machine.h"

struct serial_port {
	struct uart uart;
	volatile uint8_t *registers; /* NULL for I/O ports */
	const struct uart_driver *driver;
	unsigned int burst; /* characters that an empty transmitter takes */
};

struct uart_driver {
	const char *prefix; /* of its name in console= */
	/* False if nothing answers there. */
	bool (*open)(struct serial_port *port);
	/* How many characters it takes now without waiting. */
	unsigned int (*room)(struct serial_port *port);
	void (*put)(struct serial_port *port, char character);
	bool (*idle)(struct serial_port *port);
	/* The next character received, or -1. */
	int (*get)(struct serial_port *port);
};

extern const struct uart_driver uart_16550_driver, uart_pl011_driver, uart_xen_driver;
extern const struct uart_driver uart_geni_driver, uart_uartdm_driver, uart_firmware_driver;

/* NULL for a kind that has a driver of its own. */
const struct uart_driver *uart_soc_driver(enum uart_kind kind);

static inline volatile uint32_t *uart_word(struct serial_port *port, unsigned int offset)
{
	return (volatile uint32_t *)(port->registers + offset);
}
