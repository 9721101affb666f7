/* The 16550, at I/O ports or in memory. National Semiconductor PC16550D data sheet. */
#include "arch/cpu.h"
#include "drivers/console/uart.h"

enum { DATA, IER, FCR, LCR, MCR, LSR, MSR, SCRATCH };
enum { DIVISOR_LOW, DIVISOR_HIGH, IIR };

#define IER_UUE	       BIT(6) /* the XScale's: clearing it switches the UART off */
#define FCR_ENABLE     BIT(0)
#define IIR_FIFOS      BITS(7, 6)
#define LCR_8N1	       BITS(1, 0)
#define LCR_DLAB       BIT(7)
#define MCR_DTR_RTS    BITS(1, 0)
#define LSR_DATA_READY BIT(0)
#define LSR_THR_EMPTY  BIT(5)
#define LSR_IDLE       BIT(6)
#define FIFO_SIZE      16
#define IDLE_POLLS     1000000

static uint8_t get_register(struct serial_port *port, unsigned int index)
{
	volatile uint8_t *address;

	if (!port->registers)
		return port_read(port->uart.base + index);
	address = port->registers + (index << port->uart.shift);
	if (port->uart.access == 4)
		return *(volatile uint32_t *)address;
	return port->uart.access == 2 ? *(volatile uint16_t *)address : *address;
}

static void set_register(struct serial_port *port, unsigned int index, uint8_t value)
{
	volatile uint8_t *address;

	if (!port->registers) {
		port_write(port->uart.base + index, value);
		return;
	}
	address = port->registers + (index << port->uart.shift);
	if (port->uart.access == 4)
		*(volatile uint32_t *)address = value;
	else if (port->uart.access == 2)
		*(volatile uint16_t *)address = value;
	else
		*address = value;
}

static bool scratch_holds(struct serial_port *port, uint8_t value)
{
	set_register(port, SCRATCH, value);
	return get_register(port, SCRATCH) == value;
}

/* A DesignWare UART ignores a write to LCR while it sends or holds input. */
static void let_firmware_finish(struct serial_port *port)
{
	for (unsigned int polls = 0; polls < IDLE_POLLS; polls++) {
		uint8_t status = get_register(port, LSR);

		if (status & LSR_DATA_READY)
			get_register(port, DATA);
		else if (status & LSR_IDLE)
			return;
	}
}

static bool open(struct serial_port *port)
{
	const struct uart *uart = &port->uart;

	/* Its LSR.THRE promises room for only one character, although its IIR claims FIFOs. */
	if (uart->kind == UART_16550_MINI) {
		port->burst = 1;
		return true;
	}
	/* Only I/O ports need probing. Some memory-mapped clones have no scratch register. */
	if (!port->registers && !(scratch_holds(port, 0x5a) && scratch_holds(port, 0xa5)))
		return false;
	if (uart->clock_hz && uart->baud) {
		uint32_t divisor = MAX(1U, (uart->clock_hz / 16 + uart->baud / 2) / uart->baud);

		if (port->registers)
			let_firmware_finish(port);
		set_register(port, LCR, LCR_DLAB | LCR_8N1);
		set_register(port, DIVISOR_LOW, divisor % 256);
		set_register(port, DIVISOR_HIGH, divisor / 256);
	}
	set_register(port, LCR, LCR_8N1);
	set_register(port, IER, port->registers ? get_register(port, IER) & IER_UUE : 0);
	set_register(port, FCR, FCR_ENABLE);
	set_register(port, MCR, MCR_DTR_RTS);
	port->burst = (get_register(port, IIR) & IIR_FIFOS) == IIR_FIFOS ? FIFO_SIZE : 1;
	return true;
}

static unsigned int room(struct serial_port *port)
{
	return get_register(port, LSR) & LSR_THR_EMPTY ? port->burst : 0;
}

static void put(struct serial_port *port, char character)
{
	set_register(port, DATA, character);
}

static bool idle(struct serial_port *port)
{
	return get_register(port, LSR) & LSR_IDLE;
}

static int get(struct serial_port *port)
{
	return get_register(port, LSR) & LSR_DATA_READY ? get_register(port, DATA) : -1;
}

const struct uart_driver uart_16550_driver = { "ttyS", open, room, put, idle, get };
