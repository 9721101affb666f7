/* Xen's console, which is a page of RAM shared with the control domain: its io/console.h. */
#include <stdatomic.h>

#include "drivers/console/uart.h"

struct ring {
	char in[1024], out[2048];
	_Atomic uint32_t in_consumed, in_produced, out_consumed, out_produced;
};

static struct ring *ring_of(const struct serial_port *port)
{
	return (struct ring *)(uintptr_t)port->uart.base;
}

static bool open(struct serial_port *port)
{
	return port->uart.notify;
}

static unsigned int room(struct serial_port *port)
{
	struct ring *ring = ring_of(port);

	return sizeof(ring->out) - (ring->out_produced - ring->out_consumed);
}

static void put(struct serial_port *port, char character)
{
	struct ring *ring = ring_of(port);

	ring->out[ring->out_produced % sizeof(ring->out)] = character;
	ring->out_produced++;
	if (character == '\n' || !room(port))
		port->uart.notify();
}

static bool idle(struct serial_port *port)
{
	return room(port) == sizeof(ring_of(port)->out);
}

static int get(struct serial_port *port)
{
	struct ring *ring = ring_of(port);
	uint8_t character;

	if (ring->in_consumed == ring->in_produced)
		return -1;
	character = (uint8_t)ring->in[ring->in_consumed % sizeof(ring->in)];
	ring->in_consumed++;
	port->uart.notify();
	return character;
}

const struct uart_driver uart_xen_driver = { "hvc", open, room, put, idle, get };
