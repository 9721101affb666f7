/*
 * Qualcomm's two UARTs, which send in transfers of a stated length. Each transfer here is of one
 * character, which works however firmware has the FIFO packed. The GENI's registers are as in Linux
 * and U-Boot, and those of the UARTDM 1.4 as in U-Boot and TF-A or Linux.
 */
#include "drivers/console/uart.h"

#define GENI_STATUS	    0x040
#define STATUS_M_CMD_ACTIVE BIT(0)
#define GENI_TX_TRANS_LEN   0x270
#define GENI_M_CMD0	    0x600
#define M_CMD0_START_TX	    BIT(27)
#define GENI_M_IRQ_STATUS   0x610
#define GENI_M_IRQ_CLEAR    0x618
#define M_IRQ_CMD_DONE	    BIT(0)
#define M_IRQ_TX_WATERMARK  BIT(30)
#define GENI_TX_FIFO	    0x700
#define GENI_RX_FIFO	    0x780
#define GENI_RX_FIFO_STATUS 0x804
#define RX_FIFO_WORDS	    BITS(24, 0)
#define GENI_TX_WATERMARK   0x80c

#define WATERMARK_WORDS 2
#define WATERMARK_POLLS 10000

#define UARTDM_NCF_TX	  0x040
#define UARTDM_SR	  0x0a4
#define SR_TX_EMPTY	  BIT(3)
#define UARTDM_CR	  0x0a8
#define CR_RESET_TX_READY BITS(9, 8)
#define UARTDM_ISR	  0x0b4
#define ISR_TX_READY	  BIT(7)
#define UARTDM_TF	  0x100

static bool open(struct serial_port *port)
{
	(void)port;
	return true;
}

static bool geni_idle(struct serial_port *port)
{
	return !(*uart_word(port, GENI_STATUS) & STATUS_M_CMD_ACTIVE);
}

static unsigned int geni_room(struct serial_port *port)
{
	return geni_idle(port);
}

static void geni_put(struct serial_port *port, char character)
{
	*uart_word(port, GENI_TX_WATERMARK) = WATERMARK_WORDS;
	*uart_word(port, GENI_M_IRQ_CLEAR) = M_IRQ_CMD_DONE;
	*uart_word(port, GENI_TX_TRANS_LEN) = 1;
	*uart_word(port, GENI_M_CMD0) = M_CMD0_START_TX;
	for (unsigned int polls = 0; polls < WATERMARK_POLLS; polls++)
		if (*uart_word(port, GENI_M_IRQ_STATUS) & M_IRQ_TX_WATERMARK)
			break;
	*uart_word(port, GENI_TX_FIFO) = (uint8_t)character;
	*uart_word(port, GENI_M_IRQ_CLEAR) = M_IRQ_TX_WATERMARK;
}

/* It receives only if firmware has left its read command running. */
static int geni_get(struct serial_port *port)
{
	if (!(*uart_word(port, GENI_RX_FIFO_STATUS) & RX_FIFO_WORDS))
		return -1;
	return (uint8_t)*uart_word(port, GENI_RX_FIFO);
}

static bool uartdm_idle(struct serial_port *port)
{
	return *uart_word(port, UARTDM_SR) & SR_TX_EMPTY;
}

static unsigned int uartdm_room(struct serial_port *port)
{
	return uartdm_idle(port) || (*uart_word(port, UARTDM_ISR) & ISR_TX_READY);
}

static void uartdm_put(struct serial_port *port, char character)
{
	*uart_word(port, UARTDM_CR) = CR_RESET_TX_READY;
	*uart_word(port, UARTDM_NCF_TX) = 1;
	/* The length must arrive before the data. */
	(void)*uart_word(port, UARTDM_NCF_TX);
	*uart_word(port, UARTDM_TF) = (uint8_t)character;
}

/* Receiving would need the receiver's packing mode to be set up anew. */
static int uartdm_get(struct serial_port *port)
{
	(void)port;
	return -1;
}

const struct uart_driver uart_geni_driver = { "ttyMSM", open,	   geni_room,
					      geni_put, geni_idle, geni_get };
const struct uart_driver uart_uartdm_driver = { "ttyMSM",   open,	 uartdm_room,
						uartdm_put, uartdm_idle, uartdm_get };
