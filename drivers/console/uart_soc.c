/*
 * The UARTs of SoCs that need only a status register and two data registers. Firmware has set the
 * rate. Each layout agrees with the drivers of both Linux and U-Boot; the Samsung's status bits
 * with Linux and QEMU, and the LPUART's STAT.TC with Linux and NXP's headers.
 */
#include "drivers/console/uart.h"

#define CADENCE_CR	   0x00
#define CADENCE_CR_ENABLE  (BIT(4) | BIT(2))
#define CADENCE_CR_DISABLE (BIT(5) | BIT(3))

/* It holds if any bit of `set` is set in the status, or any bit of `clear` is clear. */
struct condition {
	uint32_t set, clear;
};

struct layout {
	struct uart_driver driver;
	uint8_t transmit, receive, status; /* offsets */
	struct condition has_room, is_idle, has_input;
	uint32_t overrun; /* stops the receiver until 1 is written to it */
	bool is_scif;	  /* the status has 16 bits, and a flag stays until 0 is written to it */
};

static const struct layout *layout_of(const struct serial_port *port)
{
	return container_of(port->driver, const struct layout, driver);
}

static uint32_t read_status(struct serial_port *port)
{
	volatile uint8_t *address = port->registers + layout_of(port)->status;

	return layout_of(port)->is_scif ? *(volatile uint16_t *)address
					: *(volatile uint32_t *)address;
}

static bool holds(struct condition condition, uint32_t status)
{
	return (status & condition.set) || (~status & condition.clear);
}

static void clear_scif_flags(struct serial_port *port, uint32_t flags)
{
	if (layout_of(port)->is_scif)
		*(volatile uint16_t *)(port->registers + layout_of(port)->status) =
			read_status(port) & ~flags;
}

static bool open(struct serial_port *port)
{
	if (port->uart.kind == UART_CADENCE)
		*uart_word(port, CADENCE_CR) =
			(*uart_word(port, CADENCE_CR) & ~CADENCE_CR_DISABLE) | CADENCE_CR_ENABLE;
	return true;
}

static unsigned int room(struct serial_port *port)
{
	return holds(layout_of(port)->has_room, read_status(port));
}

static void put(struct serial_port *port, char character)
{
	const struct layout *layout = layout_of(port);

	if (port->uart.access == 4)
		*uart_word(port, layout->transmit) = (uint8_t)character;
	else
		port->registers[layout->transmit] = character;
	clear_scif_flags(port, layout->has_room.set | layout->is_idle.set);
}

static bool idle(struct serial_port *port)
{
	return holds(layout_of(port)->is_idle, read_status(port));
}

static int get(struct serial_port *port)
{
	const struct layout *layout = layout_of(port);
	uint32_t status = read_status(port);
	uint8_t character;

	if (status & layout->overrun)
		*uart_word(port, layout->status) = layout->overrun;
	if (!holds(layout->has_input, status))
		return -1;
	character = port->uart.access == 4 ? *uart_word(port, layout->receive)
					   : port->registers[layout->receive];
	clear_scif_flags(port, layout->has_input.set);
	return character;
}

#define DRIVER(prefix) .driver = { prefix, open, room, put, idle, get }

/* STAT's TDRE, TC, RDRF and OR. */
#define LPUART_FLAGS                                                               \
	.has_room.set = BIT(23), .is_idle.set = BIT(22), .has_input.set = BIT(21), \
	.overrun = BIT(19)
/* SCFSR's TDFE, TEND, and RDF or DR. */
#define SCIF_FLAGS \
	.has_room.set = BIT(5), .is_idle.set = BIT(6), .has_input.set = BITS(1, 0), .is_scif = true

#define AT(kind) [(kind)-UART_IMX]

static const struct layout layouts[] = {
	/* UTS's TXFULL, TXEMPTY and RXEMPTY. */
	AT(UART_IMX) = { DRIVER("ttymxc"), .transmit = 0x40, .receive = 0x00, .status = 0xb4,
			 .has_room.clear = BIT(4), .is_idle.set = BIT(6),
			 .has_input.clear = BIT(5) },
	AT(UART_LPUART) = { DRIVER("ttyLP"), .transmit = 0x0c, .receive = 0x0c, .status = 0x04,
			    LPUART_FLAGS },
	AT(UART_LPUART_IMX) = { DRIVER("ttyLP"), .transmit = 0x1c, .receive = 0x1c, .status = 0x14,
				LPUART_FLAGS },
	/* STATUS's TX_FULL, TX_EMPTY and RX_EMPTY. */
	AT(UART_MESON) = { DRIVER("ttyAML"), .transmit = 0x00, .receive = 0x04, .status = 0x0c,
			   .has_room.clear = BIT(21), .is_idle.set = BIT(22),
			   .has_input.clear = BIT(20) },
	/* SR's TXFULL, TXEMPTY and RXEMPTY. */
	AT(UART_CADENCE) = { DRIVER("ttyPS"), .transmit = 0x30, .receive = 0x30, .status = 0x2c,
			     .has_room.clear = BIT(4), .is_idle.set = BIT(3),
			     .has_input.clear = BIT(1) },
	/* STAT's TX_FIFO_FULL, TX_EMPTY and RX_READY. */
	AT(UART_ARMADA) = { DRIVER("ttyMV"), .transmit = 0x04, .receive = 0x00, .status = 0x0c,
			    .has_room.clear = BIT(11), .is_idle.set = BIT(6),
			    .has_input.set = BIT(4) },
	/* UTRSTAT's TXFE, TXE and RXDR. */
	AT(UART_SAMSUNG) = { DRIVER("ttySAC"), .transmit = 0x20, .receive = 0x24, .status = 0x10,
			     .has_room.set = BIT(1), .is_idle.set = BIT(2),
			     .has_input.set = BIT(0) },
	AT(UART_SCIF) = { DRIVER("ttySC"), .transmit = 0x0c, .receive = 0x14, .status = 0x10,
			  SCIF_FLAGS },
	AT(UART_SCIF_RZ) = { DRIVER("ttySC"), .transmit = 0x06, .receive = 0x0a, .status = 0x08,
			     SCIF_FLAGS },
};

const struct uart_driver *uart_soc_driver(enum uart_kind kind)
{
	size_t index = (size_t)kind - UART_IMX;

	return index < ARRAY_SIZE(layouts) ? &layouts[index].driver : NULL;
}
