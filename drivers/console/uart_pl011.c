/* The PL011 and its SBSA subset, by 32-bit accesses. Arm DDI 0183, "Programmers Model". */
#include "drivers/console/uart.h"

#define UARTDR	     0x00
#define UARTFR	     0x18
#define FR_RXFE	     BIT(4)
#define FR_TXFF	     BIT(5)
#define FR_TXFE	     BIT(7)
#define UARTIBRD     0x24
#define UARTFBRD     0x28
#define UARTLCR_H    0x2c
#define LCR_H_FEN    BIT(4)
#define LCR_H_8_BITS BITS(6, 5)
#define UARTCR	     0x30
#define CR_UARTEN    BIT(0)
#define CR_TXE	     BIT(8)
#define CR_RXE	     BIT(9)
#define FIFO_SIZE    16 /* 32 from revision r1p5 on */

static bool open(struct serial_port *port)
{
	const struct uart *uart = &port->uart;

	port->burst = FIFO_SIZE;
	if (uart->kind == UART_SBSA)
		return true;
	if (uart->clock_hz && uart->baud) {
		uint32_t sixty_fourths =
			(UINT64_C(4) * uart->clock_hz + uart->baud / 2) / uart->baud;

		*uart_word(port, UARTCR) = 0;
		*uart_word(port, UARTIBRD) = sixty_fourths / 64;
		*uart_word(port, UARTFBRD) = sixty_fourths % 64;
		*uart_word(port, UARTLCR_H) = LCR_H_8_BITS | LCR_H_FEN;
	} else if (!(*uart_word(port, UARTCR) & CR_UARTEN)) {
		*uart_word(port, UARTLCR_H) |= LCR_H_FEN;
	}
	/* UARTLCR_H must not change while firmware's UART is enabled. */
	if (!(*uart_word(port, UARTLCR_H) & LCR_H_FEN))
		port->burst = 1;
	*uart_word(port, UARTCR) |= CR_UARTEN | CR_TXE | CR_RXE;
	return true;
}

/* In a guest each poll is an exit, so an empty FIFO is filled without another. */
static unsigned int room(struct serial_port *port)
{
	uint32_t flags = *uart_word(port, UARTFR);

	return flags & FR_TXFE ? port->burst : !(flags & FR_TXFF);
}

static void put(struct serial_port *port, char character)
{
	*uart_word(port, UARTDR) = (uint8_t)character;
}

/* Tests UARTFR.TXFE, since UARTFR.BUSY sticks on Qualcomm's QDF2400. */
static bool idle(struct serial_port *port)
{
	return *uart_word(port, UARTFR) & FR_TXFE;
}

static int get(struct serial_port *port)
{
	return *uart_word(port, UARTFR) & FR_RXFE ? -1 : (uint8_t)*uart_word(port, UARTDR);
}

const struct uart_driver uart_pl011_driver = { "ttyAMA", open, room, put, idle, get };
